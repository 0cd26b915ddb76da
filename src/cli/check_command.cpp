#include "cli/check_command.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/destinations.h"
#include "cli/jdbc_settings.h"
#include "cli/job_tool.h"
#include "cli/oraoop.h"
#include "cli/rules.h"
#include "cli/saved_command.h"
#include "cli/settings.h"
#include "cli/site.h"
#include "cli/tools.h"
#include "cli/url_parameters.h"
#include "core/error.h"
#include "db/jdbc/jvm.h"
#include "db/jdbc/vendor.h"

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

void add_text_differences(const TextOptions& text, Lines& lines) {
  if (!text.own_delimiters) {
    lines.emplace_back(
        "A value that holds a comma or line break, or equals the text for NULL, is quoted. Sqoop wrote it bare, which "
        "broke the row; --allow-loss delimiters,null-text does the same.");
  } else if (text.escape.empty()) {
    lines.emplace_back(
        "A value that these delimiters cannot hold stops the job, where Sqoop wrote a broken row. Add --escaped-by, or "
        "--allow-loss delimiters,null-text.");
  }
  lines.emplace_back("A TIME keeps its fraction of a second.");
  lines.emplace_back(
      "An instant in the hour that the clocks repeat in autumn stops the job, since its text names two. Add "
      "--time-zone UTC, or --allow-loss sqoop.");
}

Lines import_differences(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  Lines lines;
  if (mappers(arguments) > 1) {
    const bool shared = arguments.text("snapshot") != "none" && !jdbc_vendor(arguments);
    lines.push_back(
        fmt::format("{} with a NULL split key arrive. There are at most -m files, and which row is in which differs.",
                    shared ? "All connections read one snapshot, and rows" : "Rows"));
  }
  if (arguments.has("incremental")) {
    lines.emplace_back(
        "Open transactions are waited for, and the last value stays below any row that could still commit. With no "
        "--last-value, rows whose check column is NULL arrive too.");
  }
  const DestinationKind* kind = destination_kind(arguments);
  if (kind != nullptr && kind->differences != nullptr) lines.append_range(kind->differences(invocation));
  if (kind == nullptr && arguments.has("delete-target-dir"))
    lines.emplace_back("The old directory stays until the new one is complete.");
  if (kind == nullptr && !arguments.has("hcatalog-table") && !arguments.has("hbase-table") &&
      !arguments.has("hive-import")) {
    const FormatOptions format = format_options(invocation, "");
    if (format.format == FileFormat::kText) {
      add_text_differences(format.text, lines);
    } else if (format.format != FileFormat::kSequence) {
      lines.emplace_back(
          "Run as sqoop, a timestamp with microseconds stops the job, since Sqoop's types hold milliseconds "
          "(--allow-loss precision cuts it). Run as ladle, decimals, dates and timestamps get their own types.");
    }
    if (format.format == FileFormat::kParquet)
      lines.emplace_back("Parquet files are named part-m-NNNNN.parquet, and there is no .metadata folder.");
  }
  if (!jdbc_vendor(arguments) && db::engine_of(arguments.text("connect")) == db::Engine::kMySql) {
    const Properties parameters = db::parse_url(arguments.text("connect")).parameters;
    if (mappers(arguments) > 1 && arguments.text("snapshot") != "none")
      lines.emplace_back(
          "Without the LOCK TABLES privilege or GTIDs, one connection reads all rows; --snapshot none reads in "
          "parallel, as Sqoop did.");
    if (!parameters.get("zerodatetimebehavior"))
      lines.emplace_back(
          "A zero date stops the job, where Sqoop made it NULL. Add zeroDateTimeBehavior=convertToNull to the URL.");
    if (parameters.flag("tinyint1isbit", true))
      lines.emplace_back(
          "A TINYINT(1) other than 0 or 1 stops the job, where Sqoop made it true. Add tinyInt1isBit=false to the "
          "URL.");
  }
  if (arguments.has("direct"))
    lines.emplace_back("--direct gives the same text as any other import, not mysqldump's or psql's.");
  return lines;
}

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
  Invocation invocation{.arguments = Arguments(words, tool.groups, tool.takes_paths), .as_sqoop = as_sqoop};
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
  if (tool.run != nullptr) {
    findings.missing.append_range(missing_features(invocation));
  } else if (findings.refused.empty()) {
    findings.missing.push_back(fmt::format("the {} tool", tool.name));
  }
  if ((tool.groups & group::kImport) != 0) findings.differences.append_range(import_differences(invocation));
  if (jdbc_vendor(arguments)) add_jdbc_findings(arguments, (tool.groups & group::kImport) != 0, findings);
  if (tool.name == "export")
    findings.differences.emplace_back(
        "All rows are committed together or none is, so a MyISAM table needs --commit per-task. A malformed record, or "
        "a value that its column would round, stops the job; check --scan lists them.");
  findings.differences.append_range(idle_parameters(invocation));
  if (oraoop_printed_times(arguments))
    findings.differences.emplace_back(
        "Dates and timestamps are written as without --direct, and not in Oracle's own text "
        "(oraoop.timestamp.string).");
  if (tool.name == "job") examine_job(invocation, findings);

  const bool into_hive =
      arguments.has("hive-import") || arguments.has("hcatalog-table") || tool.name == "create-hive-table";
  for (const Option* option : arguments.given()) {
    const bool for_hive = (option->groups & (group::kHive | group::kHCatalog)) != 0;
    const bool unread = arguments.has("query") && (option->name == "where" || option->name == "columns");
    const bool only_for_jdbc =
        (option->name == "fetch-size" || option->name == "connection-manager") && !jdbc_vendor(arguments);
    if (unread || only_for_jdbc || (option->support == Support::kNoEffect && !(for_hive && into_hive)))
      findings.without_effect.push_back(fmt::format("--{}", option->name));
  }
  if ((tool.groups & group::kConnection) != 0) findings.without_effect.append_range(extra_options(invocation).ignored);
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
  if (tool->scan == nullptr) fail(ErrorKind::kUsage, "--live and --scan are for import, import-all-tables and export.");
  print("\n");
  if (live && tool->try_out(invocation) != 0) return 1;
  return scan ? tool->scan(invocation) : 0;
}

}  // namespace ladle::cli
