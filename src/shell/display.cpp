#include "shell/display.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "core/error.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::shell {
namespace {

std::string shown_at(const Json& object, const std::string& key) { return visible(text_at(object, key)); }

std::string local_time(int64_t millis) {
  const std::time_t seconds = millis / 1000;
  std::tm fields{};
  std::array<char, 64> text{};
  if (localtime_r(&seconds, &fields) == nullptr) return std::to_string(millis);
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T %Z", &fields)};
}

std::string value_text(const Input& input) {
  if (input.secret || input.value.is_null()) return "";
  if (input.type == InputType::kDateTime) return local_time(parse_integer<int64_t>(input.text()).value_or(0));
  if (input.value.is_string()) return visible(masked("", input.text()));
  std::string lines;
  for (const auto& [key, each] : input.value.items())
    lines +=
        "\n      " + visible(each.is_string() && input.value.is_array() ? each.get<std::string>()
                                                                        : masked_entry(key, text_at(input.value, key)));
  return lines;
}

}  // namespace

std::string table_text(const std::vector<Cells>& rows) {
  std::vector<size_t> widths(rows.front().size());
  const auto width_of = [](const std::string& cell) {
    std::string shown;
    return append_visible(shown, cell, false);
  };
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string rule = "+";
  for (const size_t width : widths) rule += std::string(width + 2, '-') + "+";
  rule += '\n';
  std::string text = rule;
  for (const Cells& row : rows) {
    const bool is_header = &row == &rows.front();
    for (size_t i = 0; i < row.size(); ++i) {
      const size_t spare = widths[i] - width_of(row[i]);
      const size_t before = is_header ? spare / 2 : 0;
      text += fmt::format("| {}{}{} ", std::string(before, ' '), visible(row[i]), std::string(spare - before, ' '));
    }
    text += is_header ? "|\n" + rule : "|\n";
  }
  return text + rule;
}

std::string date_at(const Json& object, const std::string& key) {
  return parse_integer<int64_t>(text_at(object, key)).transform(local_time).value_or("");
}

std::string directions_of(const Json& connector) {
  Cells directions;
  for (const char* direction : {"FROM", "TO"}) {
    if (connector.at("job-config").contains(direction)) directions.emplace_back(direction);
  }
  return join(directions, "/");
}

std::string declaration_text(const std::vector<Config>& configs, const Json& owner) {
  static const std::map<std::string, std::string> kinds = {
      {"link", "link"}, {"from", "FROM Job"}, {"to", "TO Job"}, {"driver", "Job"}};
  const auto help_of = [&](const std::string& name) {
    return shown_at(owner.at("all-config-resources"), name + ".help");
  };
  std::string text;
  std::map<std::string, int> counts;
  for (const Config& config : configs) {
    text += fmt::format("    {} config {}:\n      Name: {}\n      Label: {}\n      Help: {}\n", kinds.at(config.part),
                        ++counts[config.part], visible(config.name), visible(config.label), help_of(config.name));
    int number = 0;
    for (const Input& input : config.inputs) {
      text += fmt::format("      Input {}:\n", ++number);
      const auto add = [&](std::string_view name, const std::string& value) {
        if (!value.empty()) text += fmt::format("        {}: {}\n", name, value);
      };
      add("Name", visible(input.name));
      add("Label", visible(input.label));
      add("Help", help_of(input.name));
      add("Type", shown_at(input.declared, "type"));
      add("Sensitive", input.secret ? "true" : "false");
      add("Editable By", shown_at(input.declared, "editable"));
      add("Size", shown_at(input.declared, "size"));
      add("Possible values", shown_at(input.declared, "values"));
      add("Option", "--" + visible(config.option_of(input)));
    }
  }
  return text;
}

std::string draft_text(const Draft& draft) {
  const Json& entity = draft.entity;
  const bool is_link = draft.kind == Entity::kLink;
  std::string text = fmt::format(
      "{} with id {} and name {} (Enabled: {}, Created by {} at {}, Updated by {} at {})\n", is_link ? "link" : "Job",
      shown_at(entity, "id"), visible(draft.name), shown_at(entity, "enabled"), shown_at(entity, "creation-user"),
      date_at(entity, "creation-date"), shown_at(entity, "update-user"), date_at(entity, "update-date"));
  text += is_link ? fmt::format("Using Connector {} with id {}\n", shown_at(entity, "connector-name"),
                                shown_at(entity, "connector-id"))
                  : fmt::format("From link: {}\nTo link: {}\n", shown_at(entity, "from-link-name"),
                                shown_at(entity, "to-link-name"));
  for (const Config& config : draft.configs) {
    text += fmt::format("  {}\n", visible(config.label));
    for (const Input& input : config.inputs)
      text += fmt::format("    {}: {}\n", visible(input.label), value_text(input));
  }
  return text;
}

std::string submission_header(const Json& submission, const std::string& server_url, Release release) {
  std::string text =
      fmt::format("Submission details\n{}\nServer URL: {}\nCreated by: {}\nCreation date: {}\nLastly updated by: {}\n",
                  release == Release::k1996 ? "Job ID: " + shown_at(submission, "job")
                                            : "Job Name: " + shown_at(submission, "job-name"),
                  server_url, shown_at(submission, "creation-user"), date_at(submission, "creation-date"),
                  shown_at(submission, "last-udpate-user"));
  if (const std::string id = shown_at(submission, "external-id"); !id.empty()) text += "External ID: " + id + "\n";
  if (const std::string link = shown_at(submission, "external-link"); !link.empty()) text += "\t" + link + "\n";
  return text;
}

std::string submission_state(const Json& submission, bool verbose) {
  const std::string status = shown_at(submission, "status");
  std::string text = fmt::format("{}: {} ", date_at(submission, "last-update-date"), status);
  if (is_running(submission)) {
    const double progress = submission.value("progress", -1.0);
    return text + (progress < 0 ? " - Progress is not available\n" : fmt::format(" - {:.2f} %\n", progress * 100));
  }
  text += '\n';
  if (status == "SUCCEEDED") {
    const Json groups = submission.value("counters", Json::object());
    if (!groups.empty()) text += "Counters:\n";
    for (const auto& [group, counters] : groups.items()) {
      text += fmt::format("\t{}\n", visible(group));
      for (const auto& counter : counters.items())
        text += fmt::format("\t\t{}: {}\n", visible(counter.key()), shown_at(counters, counter.key()));
    }
    return text + "Job executed successfully\n";
  }
  if (const std::string error = shown_at(submission, "error-summary"); !error.empty())
    text += fmt::format("Exception: {}\n", error);
  if (const std::string details = shown_at(submission, "error-details"); verbose && !details.empty())
    text += fmt::format("Stack trace: {}\n", details);
  return text;
}

bool is_running(const Json& submission) {
  return submission.at("status") == "BOOTING" || submission.at("status") == "RUNNING";
}

}  // namespace ladle::shell
