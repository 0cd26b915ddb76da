#include "sqoop2/dump.h"

#include <algorithm>
#include <ranges>

#include "core/version.h"
#include "sqoop2/checks.h"
#include "sqoop2/secrets.h"
#include "sqoop2/wire.h"

namespace ladle::sqoop2 {
namespace {

// A section is {"links": [...]}, or the list alone.
Json dump_section(const Json& dump, const std::string& kind) {
  const auto section = dump.find(kind + "s");
  if (section == dump.end()) return Json::array();
  const Json& entities = section->contains(kind + "s") ? section->at(kind + "s") : *section;
  if (!entities.is_array()) fail(ErrorKind::kData, "The dump's {}s are not a list.", kind);
  return entities;
}

class DumpLoader {
 public:
  explicit DumpLoader(const Json& dump)
      : dump_(dump), has_secrets_(dump.value(Json::json_pointer("/metadata/include-sensitive"), Json(true)) != false) {
    repository_.own();
  }

  LoadedDump load() {
    repository_.atomically([&] {
      for (const Json& link : dump_section(dump_, "link")) attempt("link", link, [&] { return load_link(link); });
      for (const Json& job : dump_section(dump_, "job")) attempt("job", job, [&] { return load_job(job); });
      load_runs();
    });
    return std::move(loaded_);
  }

 private:
  // By their names and their ids in the dump, which need not be ours.
  struct Known {
    std::map<std::string, int64_t> by_name;
    std::map<std::string, int64_t> by_id;

    void add(const Json& json, int64_t id) {
      by_name[reference_in(json, "name")] = id;
      by_id[reference_in(json, "id")] = id;
    }
    // 0 if it was not loaded.
    int64_t find(const Json& json, std::string_view name_key, std::string_view id_key) const {
      const bool named = !reference_in(json, name_key).empty();
      const std::string key = reference_in(json, named ? name_key : id_key);
      const auto& ids = named ? by_name : by_id;
      return !key.empty() && ids.contains(key) ? ids.at(key) : 0;
    }
  };

  void attempt(std::string_view kind, const Json& json, const std::function<std::string()>& load_one) {
    const std::string name = reference_in(json, "name");
    const std::string shown = fmt::format("{} {:?}", kind, name.empty() ? reference_in(json, "id") : name);
    try {
      loaded_.outcomes.push_back(fmt::format("{}: {}", shown, load_one()));
    } catch (const Refusal& refusal) {
      loaded_.outcomes.push_back(fmt::format("{}: NOT loaded. {}", shown, refusal.what()));
      ++loaded_.left_out;
    }
  }

  // Checks that would only keep it from running come later, since the user can mend those here.
  static void require_whole(const Entity& entity, std::span<const Problems> problems) {
    if (const std::string error = first_error_of(problems); !error.empty()) throw Refusal(kInvalidArgument, error);
    try {
      check_name(entity.name);
    } catch (const Error& error) {
      throw Refusal(kInvalidArgument, error.what());
    }
  }

  static std::string outcome(const Entity& entity, const std::string& error) {
    return fmt::format("loaded with id {}{}{}", entity.id, error.empty() ? "" : ", but it cannot run as it is. ",
                       error);
  }

  // 1.99.6 lets an entity have no name, and then only its date tells that it has been loaded before.
  template <class T>
  static const T* loaded_before(const T& entity, const std::map<int64_t, std::shared_ptr<const T>>& others) {
    for (const auto& [id, other] : others) {
      const bool same = entity.name.empty() ? entity.creation_date > 0 && other->creation_date == entity.creation_date
                                            : other->name == entity.name;
      if (same) return other.get();
    }
    return nullptr;
  }

  std::string load_link(const Json& json) {
    Problems problems;
    Link link = link_from_json(json, problems);
    require_whole(link, {&problems, 1});
    if (const Link* same = loaded_before(link, before_->links)) {
      if (same->connector != link.connector) refuse(kInvalidArgument, "A link of another connector has that name.");
      links_.add(json, same->id);
      return "left as it is, since a link of that name exists";
    }
    const std::shared_ptr<const Contents> contents = repository_.contents();
    if (contents->link_named(link.name) != nullptr) refuse(kInvalidArgument, "The dump has two links of that name.");
    if (contents->links.contains(link.id)) link.id = 0;
    check_link(link, problems);
    const bool lacks_password =
        !has_secrets_ &&
        !(link.values.text("linkConfig.username") + link.values.text("connectionConfig.username")).empty();
    seal(link, vault_);
    repository_.save(link);
    links_.add(json, link.id);
    return outcome(link, problems.first_error()) + (lacks_password ? " (the dump has no passwords)" : "");
  }

  std::string load_job(const Json& json) {
    const std::shared_ptr<const Contents> contents = repository_.contents();
    const auto link_of = [&](const std::string& side) -> const Link& {
      const int64_t id = links_.find(json, side + "-link-name", side + "-link-id");
      if (id == 0) refuse(kNoSuchEntity, "Its '{}' link was not loaded.", side);
      return *contents->links.at(id);
    };
    JobProblems problems;
    Job job = job_from_json(json, link_of("from"), link_of("to"), problems);
    require_whole(job, problems);
    if (loaded_before(job, before_->jobs) != nullptr) return "left as it is, since a job of that name exists";
    if (contents->job_named(job.name) != nullptr) refuse(kInvalidArgument, "The dump has two jobs of that name.");
    if (contents->jobs.contains(job.id)) job.id = 0;
    check_job(job, link_of("from").connector, link_of("to").connector, problems);
    const auto position = json.find("ladle-position");
    const Checkpoint checkpoint{.position =
                                    position == json.end() ? Position() : position_from_text(json_text(*position))};
    repository_.save(job);
    if (checkpoint.position.last_value) repository_.save(job.id, checkpoint);
    jobs_.add(json, job.id);
    return outcome(job, first_error_of(problems));
  }

  void load_runs() {
    std::vector<Run> runs;
    for (const Json& json : dump_section(dump_, "submission")) {
      Run run = run_from_json(json);
      run.job = jobs_.find(json, "job-name", "job");
      if (run.job != 0) runs.push_back(std::move(run));
    }
    std::ranges::stable_sort(runs, {}, &Run::created);
    for (Run& run : runs) repository_.save(run);
  }

  const Json& dump_;
  bool has_secrets_;
  Repository repository_;
  store::Vault vault_ = open_vault();
  std::shared_ptr<const Contents> before_ = repository_.contents();
  Known links_;
  Known jobs_;
  LoadedDump loaded_;
};

}  // namespace

std::string dump_repository(bool include_secrets) {
  Repository repository;
  const std::shared_ptr<const Contents> contents = repository.contents();
  Json links = Json::array();
  for (const auto& [id, sealed] : contents->links) {
    Link link = *sealed;
    if (include_secrets) link.values = require_unsealed(link, open_vault());
    links.push_back(link_json(link));
  }
  Json jobs = Json::array();
  Json submissions = Json::array();
  for (const auto& [id, job] : contents->jobs) {
    jobs.push_back(job_json(*job, *contents));
    // A position knows of late rows and files, which its last value alone would lose.
    if (const Position position = repository.checkpoint(id).position; position.last_value)
      jobs.back()["ladle-position"] = parse_json(to_text(position));
    for (const Run& run : repository.runs(id, INT64_MAX, INT32_MAX) | std::views::reverse)
      submissions.push_back(submission_json(*job, &run));
  }
  return json_text({{"links", {{"links", std::move(links)}}},
                    {"jobs", {{"jobs", std::move(jobs)}}},
                    {"submissions", {{"submissions", std::move(submissions)}}},
                    {"metadata",
                     {{"version", kSqoopVersion},
                      {"revision", fmt::format("ladle-{}", version())},
                      {"compile-date", "unknown"},
                      {"compile-user", "Ladle"},
                      {"include-sensitive", include_secrets}}}}) +
         "\n";
}

LoadedDump load_repository(std::string_view dump) {
  const Json json = parse_json(dump);
  if (!json.is_object() || !json.contains("links"))
    fail(ErrorKind::kData, "That is no dump of a Sqoop 2 repository: it has no links.");
  return DumpLoader(json).load();
}

void upgrade_repository() { const Repository upgraded; }

std::vector<std::string> verify_repository() {
  const store::Vault vault = open_vault();
  const std::shared_ptr<const Contents> contents = Repository().contents();
  std::vector<std::string> lines;
  for (const auto& [id, sealed] : contents->links) {
    Link link = *sealed;
    Problems problems;
    link.values = require_unsealed(link, vault);
    check_link(link, problems);
    if (problems.has_error())
      lines.push_back(fmt::format("Link '{}' cannot be used. {}", link.name, problems.first_error()));
  }
  for (const auto& [id, job] : contents->jobs) {
    JobProblems problems;
    check_job(*job, contents->source_of(*job).connector, contents->target_of(*job).connector, problems);
    if (const std::string error = first_error_of(problems); !error.empty())
      lines.push_back(fmt::format("Job '{}' cannot run. {}", job->name, error));
  }
  return lines;
}

}  // namespace ladle::sqoop2
