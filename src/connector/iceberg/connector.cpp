#include "connector/iceberg/connector.h"

#include <algorithm>

#include "catalog/iceberg/receipts.h"
#include "connector/formats.h"
#include "connector/iceberg/sink.h"
#include "connector/iceberg/source.h"
#include "connector/iceberg/writer.h"
#include "core/error.h"
#include "core/secret_names.h"
#include "db/url.h"
#include "option/rules.h"
#include "option/settings.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kDeclared = std::to_array<Option>({
    {"iceberg-table", "NAME", kImport | kExport | kNew, "An Iceberg table, as NAMESPACE.TABLE"},
    {"iceberg-namespace", "NAME", kImport | kNew, "Or a namespace, in which each table keeps its name"},
    {"iceberg-catalog", "URL", kImport | kExport | kOurs, "A REST catalog, thrift://HOST:PORT or hive for a Hive metastore, glue, or sqlite:FILE"},
    {"iceberg-warehouse", "NAME", kImport | kExport | kOurs, "The warehouse to ask a REST catalog for, or else the folder for new tables. A local one needs no catalog"},
    {"iceberg-overwrite", "", kImport | kNew, "Replace the table's rows"},
    {"iceberg-partition-by", "LIST", kImport | kNew, "A new table's partitions, such as region,day(placed),bucket(16,id)"},
    {"iceberg-location", "URI", kImport | kNew, "Where a new table's files go; by default the catalog chooses"},
});
// clang-format on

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
    fail(ErrorKind::kUsage,
         "The name '{}' has a slash. Give that table another, with --iceberg-table or a sync's 'into'.", table);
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

std::string without_last_slashes(std::string text) { return text.erase(text.find_last_not_of('/') + 1); }

iceberg::CatalogAddress catalog_address(const Arguments& arguments) {
  const std::string url = without_last_slashes(std::string(trim(arguments.text("iceberg-catalog"))));
  std::string warehouse = arguments.text("iceberg-warehouse");
  if ((url.starts_with("http://") || url.starts_with("https://")) && url.find_first_of("@?# ") == std::string::npos) {
    refuse_options(arguments, {"warehouse-dir"}, "with a REST catalog, which says where a table is");
    return {.url = url.ends_with("/v1") ? url.substr(0, url.size() - 3) : url, .warehouse = warehouse};
  }
  if (warehouse.empty()) warehouse = arguments.text("warehouse-dir");
  // A saved job's next run may start in another folder.
  if (!warehouse.empty() && !warehouse.contains("://")) warehouse = locate(warehouse, arguments.properties()).uri();
  warehouse = without_last_slashes(warehouse);
  if (url == "glue" || url == "hive" || url.starts_with("thrift://")) return {.url = url, .warehouse = warehouse};
  if (url.empty() && warehouse.starts_with("file://"))
    return {.url = "sqlite:" + locate(warehouse, {}).child("catalog.db").path, .warehouse = warehouse};
  if (url.empty())
    fail(ErrorKind::kUsage, "An Iceberg table needs --iceberg-catalog, or a local folder as its --iceberg-warehouse.");
  if (!url.starts_with("sqlite:") && !url.starts_with("jdbc:sqlite:")) {
    fail(
        ErrorKind::kUsage,
        "--iceberg-catalog takes the http:// or https:// URL of a REST catalog, without a login or parameters, or else "
        "thrift://HOST:PORT, hive, glue or sqlite:FILE.");
  }
  const Location file = local_location(db::parse_url(url).database);
  return {.url = "sqlite:" + file.path, .warehouse = warehouse.empty() ? "file://" + parent_of(file.path) : warehouse};
}

iceberg::Target iceberg_target(const Arguments& arguments, const std::string& table) {
  iceberg::Target target{.catalog = catalog_address(arguments),
                         .name = iceberg_name(arguments, table),
                         .overwrite = arguments.has("iceberg-overwrite"),
                         .location = arguments.text("iceberg-location"),
                         .properties = arguments.properties()};
  if (arguments.has("compression-codec")) {
    const Codec codec = format_options(arguments, table).codec;
    make_format({.format = FileFormat::kParquet, .codec = codec});  // Throws for a codec that Parquet lacks.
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

void check_iceberg_source(const Arguments& arguments, const Situation& situation) {
  iceberg_target(arguments, situation.table);
}

void check_iceberg_sink(const Arguments& arguments, const Situation& situation) {
  refuse_together(arguments, "iceberg-table", "iceberg-namespace");
  refuse_options(arguments, {"as-textfile", "as-avrodatafile", "as-sequencefile", "as-orcfile"},
                 "with Iceberg, whose files Ladle writes as Parquet");
  refuse_options(arguments, {"target-dir"}, "with Iceberg: the catalog, or --iceberg-location, says where a table is");
  if (arguments.has("iceberg-overwrite") || arguments.has("delete-target-dir"))
    refuse_options(arguments, {"append", "incremental", "merge-key"}, "when an Iceberg table's rows are replaced");
  if (situation.takes_all_tables) {
    refuse_options(arguments, {"iceberg-table", "iceberg-location"},
                   "without --table or --query: all tables go to an --iceberg-namespace");
  } else if (situation.table.empty()) {
    refuse_options(arguments, {"iceberg-namespace"}, "with a --query, which has no name: give --iceberg-table");
  }
  iceberg_target(arguments, "");
}

std::vector<std::string> iceberg_differences(const Arguments& /*arguments*/, const Situation& /*situation*/) {
  return {
      "Sqoop had no Iceberg. All rows appear in one snapshot, and under either name decimals, dates and timestamps "
      "get their own types."};
}

std::string shown_table(const iceberg::Target& target) { return "the Iceberg table " + target.name.shown(); }

class IcebergOrigin final : public Origin {
 public:
  IcebergOrigin(const Arguments& arguments, const Situation& situation)
      : target_(iceberg_target(arguments, situation.table)) {}

  std::string shown() const override { return shown_table(target_); }

  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const override {
    return iceberg::open_source(target_, request, stop);
  }

  Trial trial(const ReadRequest& request, const std::stop_token& stop) const override {
    const auto run = [this, request, stop] {
      const std::unique_ptr<Source> source = open(request, stop);
      source->begin({.columns = Schema()});
      return fmt::format("The files of {} hold {} rows.", target_.name.shown(),
                         with_commas(source->expected_rows().value_or(0)));
    };
    return {.subject = "Iceberg", .run = run};
  }

 private:
  iceberg::Target target_;
};

class IcebergDestination final : public Destination {
 public:
  IcebergDestination(const Arguments& arguments, const Situation& situation)
      : target_(iceberg_target(arguments, situation.table)) {}

  std::string shown() const override { return shown_table(target_); }

  // Hive and Glue keep their names in lower case.
  std::string address() const override {
    const iceberg::CatalogAddress& catalog = target_.catalog;
    const bool keeps_case = catalog.is_rest() || catalog.url.starts_with("sqlite:");
    return fmt::format("{} in {}{}", keeps_case ? shown() : lower(shown()), masked("", catalog.url),
                       catalog.is_rest() ? " " + catalog.warehouse : "");
  }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    return iceberg::open_sink(target_, std::move(request), stop);
  }

 private:
  iceberg::Target target_;
};

bool is_token_in_table(const Arguments& arguments, const Promise& promise, const std::stop_token& stop) {
  return iceberg::was_published(promise.target, promise.token, arguments.properties(), stop);
}

}  // namespace

const Connector& iceberg_connector() {
  static const Connector connector{
      .name = "iceberg",
      .title = "Iceberg",
      .number = 12,
      .options = {{"Iceberg", kDeclared}},
      .source = SourceRole{.role = {.chosen_by = "iceberg-table", .runs_on_yarn = true, .check = check_iceberg_source},
                           .make = make_as<IcebergOrigin, Origin>,
                           .open_reader = iceberg::open_reader},
      .sink = SinkRole{.role = {.chosen_by = "iceberg-table iceberg-namespace",
                                .also_takes = "as-parquetfile compress compression-codec warehouse-dir",
                                .runs_on_yarn = true,
                                .check = check_iceberg_sink,
                                .differences = iceberg_differences},
                       .replaced_by = "iceberg-overwrite",
                       .merging = Merging::kAlways,
                       .validates = true,
                       .tokens = {.scheme = iceberg::kReceiptScheme, .was_committed = is_token_in_table},
                       .keeps_instants = always,
                       .make = make_as<IcebergDestination, Destination>,
                       .open_writer = iceberg::open_writer}};
  return connector;
}

}  // namespace ladle
