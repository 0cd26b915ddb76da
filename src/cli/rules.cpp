#include "cli/rules.h"

#include <algorithm>
#include <array>

#include "cli/codegen_tool.h"
#include "connector/formats.h"
#include "core/error.h"
#include "core/log.h"
#include "option/database.h"
#include "option/oraoop.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/url_parameters.h"
#include "option/values.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

// The options that name a Java class, and the packages of the classes that come with Sqoop.
constexpr std::array kClassOptions = {"connection-manager", "validator", "validation-threshold",
                                      "validation-failurehandler"};
constexpr std::array kStockPackages = {"org.apache.sqoop.", "com.cloudera.sqoop.", "com.quest.oraoop."};

bool needs_database(const Arguments& arguments, Groups groups) {
  if ((groups & group::kConnection) == 0 || (groups & group::kMainframe) != 0 || arguments.has("left")) return false;
  if ((groups & group::kExport) != 0) return exported_end(arguments).connector == kTableConnector;
  return (groups & group::kOneTable) == 0 || imported_end(arguments).connector == kTableConnector;
}

void check_query(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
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
  if ((groups & group::kConnection) != 0) check_password_options(arguments);
  if (needs_database(arguments, groups)) check_connection_options(arguments);
  check_declared_rules(arguments);
  // Sqoop did not look for these under --direct.
  if (!arguments.has("direct")) refuse_together(arguments, "autoreset-to-one-mapper", "split-by");
  if (!arguments.has("direct") || !arguments.as_sqoop()) {
    for (const char* other : {"append", "incremental"}) refuse_together(arguments, "delete-target-dir", other);
  }
  if ((groups & group::kLadle) == 0) return;
  transfer_options(invocation.arguments);
  input_text_options(arguments);
  make_format(format_options(invocation.arguments, ""));
}

void check_import(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("query")) check_query(invocation);
  check_record_class_options(invocation, arguments.text("table"));
  if (arguments.has("external-table-dir") && !arguments.has("hive-import"))
    fail(ErrorKind::kUsage, "--external-table-dir needs --hive-import.");
}

void check_eval(const Invocation& invocation) { require_option(invocation.arguments, "eval", {"query"}); }

void check_merge(const Invocation& invocation) {
  for (const std::string_view option : {"new-data", "onto", "target-dir", "merge-key"})
    require_option(invocation.arguments, "merge", {option});
}

void check_create_hive_table(const Invocation& invocation) {
  require_option(invocation.arguments, "create-hive-table", {"table"});
}

std::vector<std::string> refused_features(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::vector<std::string> features;
  features.append_range(refused_oraoop_properties(arguments));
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
  for (const char* option : {"target-dir", "warehouse-dir", "export-dir", "password-file"}) {
    const auto path = arguments.value(option);
    if (const auto other = path ? unreachable_file_system(*path, arguments.properties()) : std::nullopt) {
      features.push_back(fmt::format("files on {} (for a local --{}, write file:///PATH)", *other, option));
    }
  }
  return features;
}

void require_supported(const Invocation& invocation) {
  for (const std::string& line : idle_parameters(invocation.arguments)) log::warning(line);
  if (oraoop_printed_times(invocation.arguments) && invocation.arguments.properties().get("oraoop.timestamp.string"))
    log::warning("oraoop.timestamp.string has no effect: dates and timestamps are written as without --direct.");
  if (const auto refused = refused_features(invocation); !refused.empty())
    fail(ErrorKind::kUsage, "Ladle does not support {}.", join(refused, ", or "));
  if (const auto missing = missing_features(invocation); !missing.empty())
    fail(ErrorKind::kUsage, "This version of Ladle does not support {}.", join(missing, ", or "));
}

}  // namespace ladle::cli
