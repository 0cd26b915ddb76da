#include "cli/iceberg_options.h"

#include <algorithm>

#include "cli/settings.h"
#include "connector/formats.h"
#include "connector/iceberg/destination.h"
#include "core/error.h"

namespace ladle::cli {
namespace {

constexpr std::string_view kNewTablePrefix = "iceberg.table.";

/// Splits at each `separator` outside backticks and brackets. The backticks stay.
std::vector<std::string> split_outside_quotes(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  bool bracketed = false;
  for (const char c : text) {
    if (c == '`') quoted = !quoted;
    if (!quoted && (c == '(' || c == ')')) bracketed = c == '(';
    if (c == separator && !quoted && !bracketed) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string without_backticks(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() >= 2 && text.starts_with('`') && text.ends_with('`');
  return quoted ? replace_all(text.substr(1, text.size() - 2), "``", "`") : std::string(text);
}

iceberg::TableName iceberg_name(const Arguments& arguments, const std::string& table) {
  const bool has_table = arguments.has("iceberg-table");
  const char* option = has_table ? "iceberg-table" : "iceberg-namespace";
  std::vector<std::string> parts = split_outside_quotes(arguments.text(option), '.');
  std::ranges::transform(parts, parts.begin(), without_backticks);
  const auto is_no_name = [](const std::string& part) { return part.find_first_not_of('.') == std::string::npos; };
  if (std::ranges::any_of(parts, is_no_name) || (has_table && parts.size() < 2)) {
    fail(ErrorKind::kUsage, "--{} takes {}, not '{}'.", option, has_table ? "NAMESPACE.TABLE" : "a namespace",
         arguments.text(option));
  }
  // Catalogs make a folder of the name, which must not lead out of the warehouse.
  if (!has_table && table.contains('/'))
    fail(ErrorKind::kUsage, "The name '{}' has a slash. Import that table by itself, with --iceberg-table.", table);
  if (!has_table) return {.levels = parts, .table = table};
  return {.levels = {parts.begin(), parts.end() - 1}, .table = parts.back()};
}

// As in Spark's and Trino's SQL: COLUMN, day(COLUMN), days(COLUMN), bucket(16, COLUMN) or bucket(COLUMN, 16).
iceberg::Partitioning parse_partitioning(std::string_view term) {
  const size_t bracket = term.find('(');
  if (!term.ends_with(')') || bracket == std::string_view::npos) return {.column = without_backticks(term)};
  std::string function = lower(trim(term.substr(0, bracket)));
  if (function.ends_with('s')) function.pop_back();
  std::vector<std::string> operands = split_outside_quotes(term.substr(bracket + 1, term.size() - bracket - 2), ',');
  if (operands.size() == 2) {
    if (parse_integer<int>(trim(operands[0]))) std::swap(operands[0], operands[1]);
    function += fmt::format("[{}]", trim(operands[1]));
  }
  const auto transform = iceberg::Transform::parse(function);
  if (!transform || operands.size() > 2 || transform->function == iceberg::Transform::Function::kVoid) {
    fail(ErrorKind::kUsage,
         "--iceberg-partition-by takes COLUMN, year(COLUMN), month(COLUMN), day(COLUMN), hour(COLUMN), bucket(N, "
         "COLUMN) or truncate(N, COLUMN), not '{}'.",
         term);
  }
  return {.column = without_backticks(operands[0]), .transform = *transform};
}

std::string catalog_url(const Arguments& arguments) {
  std::string url(trim(arguments.text("iceberg-catalog")));
  if (url.empty()) fail(ErrorKind::kUsage, "An Iceberg table needs --iceberg-catalog, the URL of a REST catalog.");
  if ((!url.starts_with("http://") && !url.starts_with("https://")) || url.find_first_of("@?# ") != std::string::npos) {
    fail(ErrorKind::kUsage,
         "--iceberg-catalog takes the http:// or https:// URL of a REST catalog, without a login or parameters.");
  }
  url.erase(url.find_last_not_of('/') + 1);
  return url.ends_with("/v1") ? url.substr(0, url.size() - 3) : url;
}

iceberg::Target iceberg_target(const Invocation& invocation, const std::string& table) {
  const Arguments& arguments = invocation.arguments;
  iceberg::Target target{.catalog = {.url = catalog_url(arguments), .warehouse = arguments.text("iceberg-warehouse")},
                         .name = iceberg_name(arguments, table),
                         .overwrite = arguments.has("iceberg-overwrite"),
                         .location = arguments.text("iceberg-location"),
                         .properties = arguments.properties()};
  if (arguments.has("compression-codec")) {
    const Codec codec = format_options(invocation, table).codec;
    make_format({.format = FileFormat::kParquet, .codec = codec});
    target.codec = codec;
  }
  if (const auto list = arguments.value("iceberg-partition-by")) {
    for (const std::string& term : split_outside_quotes(*list, ','))
      target.partitioning.push_back(parse_partitioning(trim(term)));
  }
  for (const auto& [name, value] : arguments.properties().entries()) {
    if (name.starts_with(kNewTablePrefix)) target.table_properties.set(name.substr(kNewTablePrefix.size()), value);
  }
  return target;
}

}  // namespace

void refuse_idle_iceberg_options(const Arguments& arguments) {
  if (arguments.has("iceberg-table") || arguments.has("iceberg-namespace")) return;
  for (const Option* option : arguments.given()) {
    if ((option->groups & group::kIceberg) != 0)
      fail(ErrorKind::kUsage, "--{} needs --iceberg-table or --iceberg-namespace.", option->name);
  }
}

void check_iceberg_options(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto refuse = [&](std::initializer_list<std::string_view> options, std::string_view why) {
    for (const std::string_view option : options) {
      if (arguments.has(option)) fail(ErrorKind::kUsage, "--{} cannot be used {}.", option, why);
    }
  };
  refuse({"as-textfile", "as-avrodatafile", "as-sequencefile", "as-orcfile"},
         "with Iceberg, whose files Ladle writes as Parquet");
  refuse({"target-dir", "warehouse-dir"}, "with Iceberg: the catalog, or --iceberg-location, says where a table is");
  if (arguments.has("iceberg-overwrite") || arguments.has("delete-target-dir"))
    refuse({"append", "incremental", "merge-key"}, "when an Iceberg table's rows are replaced");
  if (arguments.has("query")) refuse({"iceberg-namespace"}, "with a --query, which has no name: give --iceberg-table");
  if (!arguments.has("table") && !arguments.has("query"))
    refuse({"iceberg-table", "iceberg-location"},
           "without --table or --query: all tables go to an --iceberg-namespace");
  if (arguments.has("merge-key") && trim(arguments.text("merge-key")).empty())
    fail(ErrorKind::kUsage, "--merge-key names no column.");
  iceberg_target(invocation, "");
}

std::shared_ptr<const Destination> iceberg_destination(const Invocation& invocation, const std::string& table) {
  return iceberg::make_destination(iceberg_target(invocation, table));
}

std::vector<std::string> iceberg_differences(const Invocation& /*invocation*/) {
  return {
      "Sqoop had no Iceberg. All rows appear in one snapshot, and under either name decimals, dates and timestamps "
      "get their own types."};
}

}  // namespace ladle::cli
