#include "sqoop2/model.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/strings.h"
#include "store/run_json.h"

namespace ladle::sqoop2 {
namespace {

constexpr int kDeepestJson = 64;
constexpr std::array<std::string_view, 5> kStateNames = {"queued", "running", "succeeded", "failed", "stopped"};

// The library parses any depth, but copies and prints by recursion.
bool is_too_deep(std::string_view text) {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size() && depth <= kDeepestJson; ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++at;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return depth > kDeepestJson;
}

// Each of these gives `visit` every stored member with its key, so that writing and reading cannot differ.
void visit_entity(auto& entity, auto visit) {
  visit("id", entity.id);
  visit("name", entity.name);
  visit("enabled", entity.enabled);
  visit("creation_user", entity.creation_user);
  visit("creation_date", entity.creation_date);
  visit("update_user", entity.update_user);
  visit("update_date", entity.update_date);
}

void visit_link(auto& link, auto visit) {
  visit_entity(link, visit);
  visit("connector", link.connector);
  visit("values", link.values.entries);
  visit("sealed", link.sealed);
}

void visit_job(auto& job, auto visit) {
  visit_entity(job, visit);
  visit("from_link", job.from_link);
  visit("to_link", job.to_link);
  visit("from", job.from.entries);
  visit("to", job.to.entries);
  visit("driver", job.driver.entries);
}

void visit_run(auto& run, auto visit) {
  visit("id", run.id);
  visit("job", run.job);
  visit("user", run.user);
  visit("stopped_by", run.stopped_by);
  visit("created", run.created);
  visit("started", run.started);
  visit("ended", run.ended);
  visit("rows", run.rows);
  visit("expected_rows", run.details.expected_rows);
  visit("bytes", run.bytes);
  visit("files", run.files);
  visit("error", run.error);
  visit("external_id", run.details.external_id);
  visit("external_link", run.details.external_link);
  visit("last_value", run.last_value);
  visit("rows_read", run.details.rows_read);
  visit("counts", run.details.counts);
  visit("changed", run.details.changed);
}

auto member_writer(Json& json) {
  return [&json](const char* key, const auto& member) { json[key] = member; };
}

auto member_reader(const Json& json) {
  return [&json](const char* key, auto& member) {
    if (const auto found = json.find(key); found != json.end())
      member = found->template get<std::remove_reference_t<decltype(member)>>();
  };
}

}  // namespace

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json parse_json(std::string_view text) {
  if (is_too_deep(text)) fail(ErrorKind::kData, "The JSON is nested more than {} levels deep.", kDeepestJson);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    refuse(kUnparsable, "The JSON is malformed at byte {}.", error.byte);
  } catch (const Json::out_of_range&) {
    refuse(kUnparsable, "The JSON holds a number that is too large.");
  }
}

std::vector<std::string> Values::list(std::string_view name) const {
  return entries.value(name, std::vector<std::string>());
}

std::map<std::string, std::string> Values::map(std::string_view name) const {
  return entries.value(name, std::map<std::string, std::string>());
}

std::optional<int64_t> Values::integer(std::string_view name) const { return parse_integer<int64_t>(text(name)); }

std::string_view Job::position_input() const {
  if (!from.text("incrementalRead.checkColumn").empty()) return "incrementalRead.lastValue";
  return from.text("incremental.incrementalType") == "NEW_FILES" ? "incremental.lastImportedDate" : "";
}

std::string place_of(const Values& values) {
  for (const std::string_view name :
       {"tableName", "inputDirectory", "outputDirectory", "topic", "uri", "hiveTable", "icebergTable", "hbaseTable"}) {
    for (const std::string_view config : {"fromJobConfig", "toJobConfig"}) {
      if (std::string place = values.text(fmt::format("{}.{}", config, name)); !place.empty()) return place;
    }
  }
  return values.has("fromJobConfig.sql") ? "query" : "";
}

std::string_view name_of(State state) { return kStateNames.at(std::to_underlying(state)); }

void Run::end_badly(std::string why) {
  state = stopped_by.empty() ? State::kFailed : State::kStopped;
  error = std::move(why);
  ended = now_millis();
  rows = 0;
}

std::string Run::why_interrupted() const {
  return stopped_by.empty() ? "The server ended before the run did." : fmt::format("Stopped by {}.", stopped_by);
}

std::optional<double> Run::progress() const {
  if (state == State::kSucceeded) return 1.0;
  if (state != State::kRunning || details.expected_rows <= 0) return std::nullopt;
  return std::min(static_cast<double>(rows) / static_cast<double>(details.expected_rows), 0.99);
}

double Run::seconds() const {
  return started == 0 ? 0 : std::max(static_cast<double>((is_over() ? ended : now_millis()) - started) / 1000, 0.0);
}

void to_json(Json& json, const Link& link) { visit_link(link, member_writer(json)); }
void from_json(const Json& json, Link& link) { visit_link(link, member_reader(json)); }
void to_json(Json& json, const Job& job) { visit_job(job, member_writer(json)); }
void from_json(const Json& json, Job& job) { visit_job(job, member_reader(json)); }

void to_json(Json& json, const Run& run) {
  visit_run(run, member_writer(json));
  json["state"] = name_of(run.state);
}

void from_json(const Json& json, Run& run) {
  visit_run(run, member_reader(json));
  const auto* name = std::ranges::find(kStateNames, json.value("state", ""));
  run.state = name == kStateNames.end() ? State::kFailed : static_cast<State>(name - kStateNames.begin());
}

void Problems::error(std::string_view key, const std::string& message) {
  found_[key].push_back({{"status", "ERROR"}, {"message", message}});
  if (first_error_.empty()) first_error_ = message;
}

void Problems::warning(std::string_view key, const std::string& message) {
  found_[key].push_back({{"status", "WARNING"}, {"message", message}});
}

std::string first_error_of(std::span<const Problems> problems) {
  const auto found = std::ranges::find_if(problems, &Problems::has_error);
  return found == problems.end() ? "" : found->first_error();
}

}  // namespace ladle::sqoop2
