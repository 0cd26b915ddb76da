#include "cli/check_command.h"

#include <algorithm>

#include "cli/job_tool.h"
#include "cli/rehearsals.h"
#include "cli/rules.h"
#include "cli/saved_command.h"
#include "cli/tools.h"
#include "core/console.h"
#include "core/error.h"
#include "db/jdbc/jvm.h"
#include "db/jdbc/vendor.h"
#include "job/check.h"
#include "option/database.h"
#include "option/oraoop.h"
#include "option/settings.h"
#include "option/site.h"
#include "option/url_parameters.h"

namespace ladle::cli {
namespace {

using Lines = std::vector<std::string>;

struct Findings {
  Lines refused;
  Lines missing;
  Lines needs;
  Lines differences;
  Lines without_effect;
};

void add_jdbc_findings(const Arguments& arguments, bool imports, Findings& findings) {
  const db::Url url = database_url(arguments);
  const db::jdbc::Vendor& vendor = db::jdbc::vendor_of(url.jdbc);
  if (!db::jdbc::find_java()) findings.needs.emplace_back(db::jdbc::kJavaAdvice);
  findings.needs.push_back(db::jdbc::driver_advice(vendor));
  if (!imports) return;
  if (mappers(arguments) > 1 && arguments.text("snapshot") != "none") {
    findings.differences.push_back(
        fmt::format("{}; --snapshot none reads in parallel without a snapshot, as Sqoop did.",
                    vendor.moments.empty()
                        ? "Rows are read on one connection, since several cannot share a snapshot"
                        : fmt::format("Connections share one snapshot, which needs {}. Otherwise one reads all rows",
                                      vendor.sharing_needs)));
  }
  findings.differences.emplace_back(
      "Unless it is a timestamp on its way to a text file, a time with digits below a microsecond stops the job. Map "
      "its column to String, or add --allow-loss precision.");
}

void examine(const Tool& tool, const Invocation& invocation, Findings& findings);

void examine_job(const Invocation& invocation, Findings& findings) {
  findings.differences.emplace_back(
      "Jobs are kept in Ladle's own store, to which job --migrate copies Sqoop's. A job that is running is not started "
      "again, and a password in a URL or a property is saved only with sqoop.metastore.client.record.password.");
  const std::optional<store::Command> command = command_of_job(invocation);
  if (!command) return;
  const Tool& tool = require_tool(command->tool, "sqoop");
  const Invocation saved = invocation_of(*command);
  check_invocation(tool, saved);
  examine(tool, saved, findings);
}

Invocation checked_invocation(const Tool& tool, std::span<const std::string> words, bool as_sqoop) {
  Invocation invocation{.arguments = Arguments(all_options(), words, tool.groups, as_sqoop, tool.takes_paths)};
  add_site_properties(invocation.arguments, true);
  if (!invocation.arguments.has("help")) check_invocation(tool, invocation);
  return invocation;
}

void examine(std::span<const std::string> words, bool as_sqoop, Findings& findings) {
  if (words.front() == "help" && words.size() > 1 && words[1] != "help" && words[1] != "version")
    require_tool(words[1], "sqoop");
  if (words.front() == "help" || words.front() == "version") return;
  const Tool& tool = require_tool(words.front(), "sqoop");
  examine(tool, checked_invocation(tool, words.subspan(1), as_sqoop), findings);
}

void examine(const Tool& tool, const Invocation& invocation, Findings& findings) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("help")) return;

  findings.refused.append_range(refused_features(invocation));
  findings.missing.append_range(missing_features(invocation));
  if (tool.job != nullptr && findings.refused.empty()) {
    const JobSpec spec = tool.job(arguments);
    findings.differences.append_range(differences_of(spec));
    for (const IdleOptions& idle : idle_options(spec)) findings.without_effect.append_range(idle.options);
  }
  if (jdbc_vendor(arguments)) add_jdbc_findings(arguments, (tool.groups & group::kImport) != 0, findings);
  findings.differences.append_range(idle_parameters(invocation.arguments));
  if (oraoop_printed_times(arguments))
    findings.differences.emplace_back(
        "Dates and timestamps are written as without --direct, and not in Oracle's own text "
        "(oraoop.timestamp.string).");
  if (tool.name == "job") examine_job(invocation, findings);

  for (const Option* option : arguments.given()) {
    const bool unread = arguments.has("query") && (option->name == "where" || option->name == "columns");
    const bool only_for_jdbc =
        (option->name == "fetch-size" || option->name == "connection-manager") && !jdbc_vendor(arguments);
    if (unread || only_for_jdbc || option->support == Support::kNoEffect)
      findings.without_effect.push_back(fmt::format("--{}", option->name));
  }
  if ((tool.groups & group::kConnection) != 0)
    findings.without_effect.append_range(extra_options(invocation.arguments).ignored);
}

void print_section(std::string_view title, const Lines& lines) {
  if (!lines.empty()) print(redact(fmt::format("\n{}:\n  - {}\n", title, join(lines, "\n  - "))));
}

}  // namespace

int run_check_command(std::span<const std::string> words, bool as_sqoop) {
  const auto take = [&](std::string_view word) {
    const bool found = !words.empty() && words.front() == word;
    words = words.subspan(found ? 1 : 0);
    return found;
  };
  bool live = take("--live");
  const bool scan = take("--scan");
  live = take("--live") || live;
  as_sqoop = take("sqoop") || as_sqoop;
  if (words.empty()) fail(ErrorKind::kUsage, "check takes a command line: check [--live] [--scan] TOOL ARGS...");

  Findings findings;
  examine(words, as_sqoop, findings);
  if (!findings.refused.empty()) {
    print("The command is valid, but asks for what Ladle does not do.\n");
  } else {
    print(findings.missing.empty() ? "The command is valid.\n"
                                   : "The command is valid, but this version cannot run it.\n");
  }
  print_section("Refused", findings.refused);
  print_section("Not in this version", findings.missing);
  print_section("Needs", findings.needs);
  print_section("Differs from Sqoop", findings.differences);
  print_section("Has no effect", findings.without_effect);
  if (!findings.refused.empty()) return 2;
  if (!scan && !live) return 0;

  const Tool* tool = &require_tool(words.front(), "sqoop");
  Invocation invocation = checked_invocation(*tool, words.subspan(1), as_sqoop);
  if (const auto saved = tool->name == "job" ? command_of_job(invocation) : std::nullopt) {
    tool = &require_tool(saved->tool, "sqoop");
    invocation = invocation_of(*saved);
  }
  if (tool->job == nullptr || tool->name == "verify")
    fail(ErrorKind::kUsage, "--live and --scan are for import, import-all-tables, export and copy.");
  const JobSpec spec = tool->job(invocation.arguments);
  print("\n");
  if (live && try_job(spec) != 0) return 1;
  return scan ? scan_job(invocation, spec, tool->name.substr(0, tool->name.find('-'))) : 0;
}

}  // namespace ladle::cli
