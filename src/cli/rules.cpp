#include "cli/rules.h"

#include <algorithm>
#include <array>

#include "cli/codegen_tool.h"
#include "cli/destinations.h"
#include "cli/hive_options.h"
#include "cli/iceberg_options.h"
#include "cli/incremental_import.h"
#include "cli/oraoop.h"
#include "cli/settings.h"
#include "cli/url_parameters.h"
#include "cli/values.h"
#include "connector/formats.h"
#include "core/error.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

/// An option, and the options that it excludes or needs, with spaces between.
struct Rule {
  std::string_view option;
  std::string_view others;
};

constexpr auto kConflicts = std::to_array<Rule>({
    {"table", "query call"},
    {"target-dir", "warehouse-dir"},
    {"class-name", "package-name"},
    {"hive-drop-import-delims", "hive-delims-replacement"},
    {"hive-import", "hcatalog-table as-avrodatafile as-sequencefile"},
    {"hcatalog-table", "target-dir warehouse-dir export-dir append as-avrodatafile as-sequencefile as-parquetfile"},
    {"create-hcatalog-table", "drop-and-create-hcatalog-table"},
    {"hbase-table", "accumulo-table as-avrodatafile as-sequencefile as-parquetfile as-orcfile"},
    {"accumulo-table", "as-avrodatafile as-sequencefile as-parquetfile"},
    {"staging-table", "update-key call"},
    {"update-key", "call"},
    {"create-table", "call"},
    {"to-password", "to-password-file"},
});

// Sqoop did not look for these under --direct.
constexpr Rule kDeletesEarlierRows{"delete-target-dir", "append incremental"};
constexpr auto kConflictsUnlessDirect = std::to_array<Rule>({
    {"autoreset-to-one-mapper", "split-by"},
});

constexpr auto kNeeds = std::to_array<Rule>({
    {"jar-file", "class-name"},
    {"incremental", "check-column"},
    {"check-column", "incremental"},
    {"hs2-user", "hs2-url"},
    {"hs2-keytab", "hs2-user"},
    {"hcatalog-partition-keys", "hcatalog-partition-values"},
    {"hcatalog-partition-values", "hcatalog-partition-keys"},
    {"hbase-table", "column-family"},
    {"column-family", "hbase-table"},
    {"hbase-bulkload", "hbase-table"},
    {"accumulo-table", "accumulo-column-family accumulo-user accumulo-instance accumulo-zookeepers"},
    {"accumulo-column-family", "accumulo-table"},
    {"clear-staging-table", "staging-table"},
});

constexpr auto kChoices = std::to_array<Rule>({
    {"input-header", "yes no"},
    {"input-quotes", "none doubled backslash"},
    {"input-epoch-unit", "seconds millis micros nanos"},
    {"incremental", "append lastmodified"},
    {"update-mode", "updateonly allowinsert"},
    {"commit", "atomic per-task"},
    {"lock-policy", "yield hold"},
    {"runner", "local yarn"},
    {"input-decimal-mark", ", ."},
    {"hbase-null-incremental-mode", "ignore delete"},
    {"hbase-binary", "hex raw"},
    {"kafka-format", "text json"},
    {"datasettype", "p s g"},
    {"metadata-transaction-isolation-level",
     "TRANSACTION_NONE TRANSACTION_READ_UNCOMMITTED TRANSACTION_READ_COMMITTED "
     "TRANSACTION_REPEATABLE_READ TRANSACTION_SERIALIZABLE"},
});

constexpr std::array kNumbers = {"num-mappers",         "split-limit",          "fetch-size",
                                 "direct-split-size",   "inline-lob-limit",     "buffersize",
                                 "accumulo-batch-size", "accumulo-max-latency", "max-rejects"};

// The options that name a Java class, and the packages of the classes that come with Sqoop.
constexpr std::array kClassOptions = {"connection-manager", "validator", "validation-threshold",
                                      "validation-failurehandler"};
constexpr std::array kStockPackages = {"org.apache.sqoop.", "com.cloudera.sqoop.", "com.quest.oraoop."};

void refuse_conflicts(const Arguments& arguments, std::span<const Rule> rules) {
  for (const Rule& rule : rules) {
    for (const std::string& other : split(rule.others, ' ')) {
      if (arguments.has(rule.option) && arguments.has(other))
        fail(ErrorKind::kUsage, "--{} and --{} cannot be used together.", rule.option, other);
    }
  }
}

void require(const Arguments& arguments, std::string_view tool, std::initializer_list<std::string_view> alternatives) {
  std::vector<std::string> names;
  for (const std::string_view option : alternatives) {
    if (!trim(arguments.text(option)).empty()) return;
    names.push_back(fmt::format("--{}", option));
  }
  fail(ErrorKind::kUsage, "{} is required for {}.", join(names, " or "), tool);
}

void check_query(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const bool has_destination =
      std::ranges::any_of(std::array{"target-dir", "hbase-table", "hcatalog-table", "accumulo-table"},
                          [&](const char* option) { return arguments.has(option); });
  if (!has_destination && destination_kind(arguments) == nullptr)
    fail(ErrorKind::kUsage, "Must specify destination with --target-dir, since a --query has no name.");
  if (arguments.has("hive-import")) require(arguments, "importing a query to Hive", {"hive-table"});
  if (mappers(arguments) > 1 && !arguments.has("split-by")) {
    fail(ErrorKind::kUsage, "When importing query results in parallel, you must specify --split-by. Or use -m 1.");
  }
  if (!arguments.text("query").contains(db::kConditions)) {
    fail(ErrorKind::kUsage,
         "Query [{}] must contain '$CONDITIONS' in WHERE clause. Within double quotes, write \\$CONDITIONS.",
         arguments.text("query"));
  }
}

}  // namespace

void check_combinations(const Invocation& invocation, Groups groups) {
  const Arguments& arguments = invocation.arguments;
  if ((groups & group::kConnection) != 0 && !arguments.has("left")) check_connection_options(invocation);
  refuse_conflicts(arguments, kConflicts);
  if (!arguments.has("direct")) refuse_conflicts(arguments, kConflictsUnlessDirect);
  if (!arguments.has("direct") || !invocation.as_sqoop) refuse_conflicts(arguments, {&kDeletesEarlierRows, 1});
  for (const Rule& rule : kNeeds) {
    for (const std::string& other : split(rule.others, ' ')) {
      if (arguments.has(rule.option) && !arguments.has(other))
        fail(ErrorKind::kUsage, "--{} needs --{}.", rule.option, other);
    }
  }
  for (const Rule& rule : kChoices) {
    const std::vector<std::string> choices = split(rule.others, ' ');
    if (const auto given = arguments.value(rule.option); given && !std::ranges::contains(choices, *given)) {
      fail(ErrorKind::kUsage, "--{} takes {}, not '{}'.", rule.option, join(choices, " or "), *given);
    }
  }
  for (const char* option : kNumbers) arguments.integer(option);
  if (parse_list(arguments.text("hcatalog-partition-keys")).size() !=
      parse_list(arguments.text("hcatalog-partition-values")).size()) {
    fail(ErrorKind::kUsage, "--hcatalog-partition-keys and --hcatalog-partition-values must list equally many.");
  }
  if (arguments.has("hcatalog-table") && arguments.has("hive-partition-key") != arguments.has("hive-partition-value")) {
    fail(ErrorKind::kUsage, "--hive-partition-key and --hive-partition-value need each other.");
  }
  check_hive_options(arguments, groups);
  refuse_idle_iceberg_options(arguments);
  if (const DestinationKind* kind = destination_kind(arguments)) kind->check(invocation);
  // Not among kNeeds, since a site may set some of these for all jobs.
  for (const Option* option : arguments.given()) {
    if ((option->groups & group::kKafka) != 0 && !arguments.has("kafka-topic"))
      fail(ErrorKind::kUsage, "--{} needs --kafka-topic.", option->name);
  }
  parse_mapping(arguments.text("map-column-hive"), "map-column-hive");
  if ((groups & group::kLadle) == 0) return;
  transfer_options(invocation);
  input_text_options(arguments);
  make_format(format_options(invocation, ""));
}

void check_import(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  require(arguments, "import", {"table", "query"});
  if (arguments.has("query")) check_query(invocation);
  check_record_class_options(invocation, arguments.text("table"));
  if (arguments.has("incremental")) incremental_spec(invocation);
  if (arguments.has("hive-import") && arguments.has("append") && !arguments.has("incremental")) {
    fail(ErrorKind::kUsage,
         "--hive-import and --append cannot be used together; Hive adds to a table unless told --hive-overwrite.");
  }
  if (arguments.has("external-table-dir") && !arguments.has("hive-import"))
    fail(ErrorKind::kUsage, "--external-table-dir needs --hive-import.");
}

void check_export(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  require(arguments, "export", {"table", "call"});
  require(arguments, "export", {"export-dir", "hcatalog-table"});
  if (arguments.has("staging-table") && equal_ignoring_case(arguments.text("staging-table"), arguments.text("table"))) {
    fail(ErrorKind::kUsage, "The staging table cannot be the target table itself.");
  }
}

void check_copy(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  require(arguments, "copy", {"table", "query"});
  require(arguments, "copy", {"to-connect"});
  require(arguments, "copying a query", {"to-table", "table"});
  db::parse_url(arguments.text("to-connect"));
}

void check_eval(const Invocation& invocation) { require(invocation.arguments, "eval", {"query"}); }

void check_merge(const Invocation& invocation) {
  for (const std::string_view option : {"new-data", "onto", "target-dir", "merge-key"})
    require(invocation.arguments, "merge", {option});
}

void check_create_hive_table(const Invocation& invocation) {
  require(invocation.arguments, "create-hive-table", {"table"});
}

void check_mainframe(const Invocation& invocation) { require(invocation.arguments, "import-mainframe", {"dataset"}); }

std::vector<std::string> refused_features(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::vector<std::string> features;
  if (arguments.has("accumulo-table")) features.emplace_back("Accumulo (--accumulo-table)");
  features.append_range(refused_oraoop_properties(arguments));
  if (arguments.has("dataset")) features.emplace_back("mainframe data sets (import-mainframe)");
  for (const char* option : kClassOptions) {
    const auto name = arguments.value(option);
    if (name && std::ranges::none_of(kStockPackages, [&](const char* package) { return name->starts_with(package); })) {
      features.push_back(fmt::format("Java classes of your own (--{} {})", option, *name));
    }
  }
  return features;
}

std::vector<std::string> missing_features(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::vector<std::string> features;
  for (const Option* option : arguments.given()) {
    if (option->support == Support::kMissing) features.push_back(fmt::format("--{}", option->name));
  }
  for (const char* option : {"target-dir", "warehouse-dir", "export-dir", "password-file"}) {
    const auto path = arguments.value(option);
    if (const auto other = path ? unreachable_file_system(*path, arguments.properties()) : std::nullopt) {
      features.push_back(fmt::format("files on {} (for a local --{}, write file:///PATH)", *other, option));
    }
  }
  return features;
}

void require_supported(const Tool& tool, const Invocation& invocation) {
  for (const std::string& line : idle_parameters(invocation)) log::warning(line);
  if (oraoop_printed_times(invocation.arguments) && invocation.arguments.properties().get("oraoop.timestamp.string"))
    log::warning("oraoop.timestamp.string has no effect: dates and timestamps are written as without --direct.");
  if (const auto refused = refused_features(invocation); !refused.empty())
    fail(ErrorKind::kUsage, "Ladle does not support {}.", join(refused, ", or "));
  if (tool.run == nullptr) fail(ErrorKind::kUsage, "This version of Ladle does not support the {} tool.", tool.name);
  if (const auto missing = missing_features(invocation); !missing.empty())
    fail(ErrorKind::kUsage, "This version of Ladle does not support {}.", join(missing, ", or "));
}

}  // namespace ladle::cli
