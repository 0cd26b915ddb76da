#include "connector/hive/connector.h"

#include <array>

#include "catalog/hive/link.h"
#include "connector/hive/sink.h"
#include "connector/hive/source.h"
#include "connector/hive/writer.h"
#include "core/error.h"
#include "core/log.h"
#include "option/rules.h"
#include "option/shared.h"
#include "option/values.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kOfHive = std::to_array<Option>({
    Option{"hive-import", "", kHive, "Load the rows into a Hive table"}.excluding("hcatalog-table as-avrodatafile as-sequencefile"),
    {"hive-ddl-only", "", kHive | kNew, "Print the statements for a new table, and run nothing"},
    {"hive-table", "NAME", kHive, "That table"},
    {"hive-database", "NAME", kHive, "Its database"},
    {"hive-overwrite", "", kHive, "Replace its rows"},
    {"create-hive-table", "", kHive, "Fail if it exists"},
    {"hive-partition-key", "NAME", kHive | kHCatalog, "A partition column"},
    {"hive-partition-value", "TEXT", kHive | kHCatalog, "Its value"},
    {"external-table-dir", "DIR", kHive, "Make it an external table there"},
    {"map-column-hive", "COLUMN=TYPE,...", kHive | kHCatalog, "Declare columns with these types"},
    {"hive-home", "DIR", kHive | kHCatalog, "Where Hive's conf and bin folders are"},
    {"hs2-url", "URL", kHive | kHCatalog | kOurs, "HiveServer2, as jdbc:hive2://HOST:PORT/DATABASE"},
    Option{"hs2-user", "NAME", kHive | kHCatalog | kOurs, "Its login"}.needing("hs2-url"),
    {"hs2-password", "TEXT", kHive | kHCatalog | kOurs, "Its password"},
    Option{"hs2-keytab", "FILE", kHive | kHCatalog | kOurs, "Its Kerberos key"}.needing("hs2-user"),
});

constexpr auto kOfHCatalog = std::to_array<Option>({
    Option{"hcatalog-table", "NAME", kHCatalog, "A Hive table, in its own format"}.excluding("target-dir warehouse-dir export-dir append as-avrodatafile as-sequencefile as-parquetfile"),
    {"hcatalog-database", "NAME", kHCatalog, "Its database"},
    Option{"hcatalog-partition-keys", "LIST", kHCatalog, "Partition columns"}.needing("hcatalog-partition-values"),
    Option{"hcatalog-partition-values", "LIST", kHCatalog, "Their values"}.needing("hcatalog-partition-keys"),
    {"hcatalog-home", "DIR", kHCatalog, "Where HCatalog is installed", Support::kNoEffect},
    {"hcatalog-external-table", "", kHCatalog, "Create it as an external table"},
    Option{"create-hcatalog-table", "", kHCatalog, "Create it"}.excluding("drop-and-create-hcatalog-table"),
    {"drop-and-create-hcatalog-table", "", kHCatalog, "Drop it and create it"},
    {"hcatalog-storage-stanza", "SQL", kHCatalog, "The end of its CREATE TABLE"},
});
// clang-format on

constexpr std::array kOnlyForHiveImport = {"hive-table", "hive-database", "hive-overwrite", "create-hive-table"};
constexpr std::array kOnlyForHCatalog = {
    "hcatalog-database",     "hcatalog-partition-keys",        "hcatalog-external-table",
    "create-hcatalog-table", "drop-and-create-hcatalog-table", "hcatalog-storage-stanza"};

// Scripts written for Sqoop's Hive client may have put the backticks in themselves.
std::string plain_name(std::string_view given) { return lower(replace_all(trim(given), "`", "")); }

hive::Name table_name(const Arguments& arguments, const std::string& source, const std::string& usual_database) {
  const bool hcatalog = arguments.has("hcatalog-table");
  const std::string table = plain_name(arguments.value(hcatalog ? "hcatalog-table" : "hive-table").value_or(source));
  const std::string database = plain_name(arguments.text(hcatalog ? "hcatalog-database" : "hive-database"));
  hive::Name name{.database = database.empty() ? usual_database : database, .table = table};
  if (const size_t dot = table.find('.'); dot != std::string::npos) {
    // The source's schema gives way to --hive-database.
    const bool is_own = hcatalog || arguments.has("hive-table");
    name = {.database = is_own || database.empty() ? table.substr(0, dot) : database, .table = table.substr(dot + 1)};
    if (!database.empty() && name.database != database)
      fail(ErrorKind::kUsage, "The Hive table '{}' is not in the database '{}', which the command also names.", table,
           database);
  }
  hive::quote_name(name);
  return name;
}

NamedValues partition_of(const Arguments& arguments) {
  NamedValues partition;
  if (arguments.has("hcatalog-table") && arguments.has("hcatalog-partition-keys")) {
    const std::vector<std::string> values = parse_list(arguments.text("hcatalog-partition-values"));
    for (const std::string& key : parse_list(arguments.text("hcatalog-partition-keys")))
      partition.emplace_back(plain_name(key), values.at(partition.size()));
  } else if (arguments.has("hive-partition-key")) {
    partition.emplace_back(plain_name(arguments.text("hive-partition-key")), arguments.text("hive-partition-value"));
  }
  return partition;
}

HiveCreation creation_of(const Arguments& arguments) {
  if (!arguments.has("hcatalog-table"))
    return arguments.has("create-hive-table") ? HiveCreation::kNew : HiveCreation::kIfMissing;
  if (arguments.has("drop-and-create-hcatalog-table")) return HiveCreation::kReplace;
  return arguments.has("create-hcatalog-table") ? HiveCreation::kNew : HiveCreation::kNever;
}

void warn_of_idle_options(const Arguments& arguments) {
  const bool hcatalog = arguments.has("hcatalog-table");
  std::vector<std::string> idle;
  for (const char* option : hcatalog ? std::span<const char* const>(kOnlyForHiveImport) : kOnlyForHCatalog) {
    if (arguments.has(option)) idle.push_back(fmt::format("--{}", option));
  }
  if (!idle.empty())
    log::warning(fmt::format("Without --{}, these have no effect: {}.", hcatalog ? "hive-import" : "hcatalog-table",
                             join(idle, ", ")));
}

void check_hive_table(const Arguments& arguments, const Situation& /*situation*/) {
  if (arguments.has("hive-partition-key") != arguments.has("hive-partition-value"))
    fail(ErrorKind::kUsage, "--hive-partition-key and --hive-partition-value need each other.");
  if (parse_list(arguments.text("hcatalog-partition-keys")).size() !=
      parse_list(arguments.text("hcatalog-partition-values")).size())
    fail(ErrorKind::kUsage, "--hcatalog-partition-keys and --hcatalog-partition-values must list equally many.");
}

void check_hive_sink(const Arguments& arguments, const Situation& situation) {
  check_hive_table(arguments, situation);
  if (arguments.has("hcatalog-table")) {
    if (arguments.has("external-table-dir")) fail(ErrorKind::kUsage, "--external-table-dir needs --hive-import.");
    if (arguments.has("drop-and-create-hcatalog-table") && arguments.has("merge-key"))
      fail(ErrorKind::kUsage, "--drop-and-create-hcatalog-table would leave --merge-key nothing to merge onto.");
    if (arguments.has("hcatalog-external-table") && creation_of(arguments) == HiveCreation::kNever)
      fail(ErrorKind::kUsage,
           "--hcatalog-external-table needs --create-hcatalog-table or --drop-and-create-hcatalog-table.");
    return;
  }
  if (arguments.has("query") && !arguments.has("target-dir"))
    fail(ErrorKind::kUsage, "Must specify destination with --target-dir, since a --query has no name.");
  if (arguments.has("query")) require_option(arguments, "importing a query to Hive", {"hive-table"});
  if (arguments.has("append") && !arguments.has("incremental"))
    fail(ErrorKind::kUsage,
         "--hive-import and --append cannot be used together; Hive adds to a table unless told --hive-overwrite.");
  if (arguments.has("hive-table") && situation.takes_all_tables)
    log::warning("Every table will go to the one that --hive-table names.");
}

std::string shown_table(const HiveSpec& spec) { return "the Hive table " + spec.name.shown(); }

std::string try_hive(const HiveSpec& spec, const std::stop_token& stop) {
  hive::Link link(spec.access, spec.hcatalog, stop);
  return fmt::format("{}, through {}. The table {} {}.", hive::title_of(link.habits().release), link.way(),
                     spec.name.shown(), link.describe(spec.name) ? "exists" : "does not exist yet");
}

class HiveOrigin final : public Origin {
 public:
  HiveOrigin(const Arguments& arguments, const Situation& situation)
      : spec_(hive_spec(arguments, situation.table)), format_(directory_spec(arguments, situation.table).format) {}

  std::string shown() const override { return shown_table(spec_); }

  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const override {
    SourceFacts facts{.identity = shown()};
    if (spec_.hcatalog || format_.format == FileFormat::kText) facts.hive_replacement = format_.text.hive_replacement;
    return open_hive_source(spec_, request.readers, format_.zone, std::move(facts), stop);
  }

  Trial trial(const ReadRequest& request, const std::stop_token& stop) const override {
    const auto run = [this, request, stop] {
      open(request, stop)->begin({.columns = Schema()});
      return try_hive(spec_, stop);
    };
    return {.subject = "Hive", .run = run};
  }

 private:
  HiveSpec spec_;
  FormatOptions format_;
};

class HiveDestination final : public Destination {
 public:
  HiveDestination(const Arguments& arguments, const Situation& situation)
      : spec_(hive_spec(arguments, situation.table)),
        directory_(directory_spec(arguments, situation.table)),
        is_named_(spec_.hcatalog || arguments.has("hive-table")) {
    spec_.types_may_miss = situation.takes_all_tables;
    if (!spec_.hcatalog) directory_.target = target_directory(arguments, situation.table);
    if (!situation.takes_all_tables) warn_of_idle_options(arguments);
  }

  std::string shown() const override { return shown_table(spec_); }
  bool can_be_shared() const override {
    return is_named_ && !spec_.overwrite && spec_.creation != HiveCreation::kReplace;
  }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    return open_hive_sink(spec_, directory_, std::move(request), stop);
  }

  std::vector<Trial> trials(const Prepare& prepare, const std::stop_token& stop) const override {
    return {{.subject = "Hive", .run = [this, stop] { return try_hive(spec_, stop); }}, writing_trial(prepare)};
  }

 private:
  HiveSpec spec_;
  DirectorySpec directory_;
  bool is_named_;
};

}  // namespace

const Connector& hive_connector() {
  static const Connector connector{.name = "hive",
                                   .title = "Hive",
                                   .number = 11,
                                   .options = {{"Hive", kOfHive}, {"HCatalog", kOfHCatalog}},
                                   .source = SourceRole{.role = {.chosen_by = "hcatalog-table",
                                                                 .was_in_sqoop = true,
                                                                 .runs_on_yarn = true,
                                                                 .check = check_hive_table},
                                                        .make = make_as<HiveOrigin, Origin>,
                                                        .open_reader = open_hive_reader},
                                   .sink = SinkRole{.role = {.chosen_by = "hive-import hcatalog-table",
                                                             .takes = {&kFileOptions, &kWritingText},
                                                             .was_in_sqoop = true,
                                                             .runs_on_yarn = true,
                                                             .check = check_hive_sink},
                                                    .replaced_by = "hive-overwrite",
                                                    .merging = Merging::kLastModified,
                                                    .validates = true,
                                                    .tokens = kTokensBesideFiles,
                                                    .syncing = {.chosen_by = "hive-database", .implies = "hive-import"},
                                                    .keeps_instants = writes_typed_files,
                                                    .make = make_as<HiveDestination, Destination>,
                                                    .open_writer = open_hive_writer}};
  return connector;
}

HiveSpec hive_spec(const Arguments& arguments, const std::string& table) {
  const bool hcatalog = arguments.has("hcatalog-table");
  const hive::AccessOptions access{
      .url = arguments.text("hs2-url"),
      .user = arguments.text("hs2-user"),
      .password = arguments.value("hs2-password").transform([](const std::string& text) { return Secret(text); }),
      .keytab = arguments.text("hs2-keytab"),
      .hive_home = arguments.text("hive-home")};
  HiveSpec spec{.access = hive::Access(access, arguments.properties()),
                .properties = arguments.properties(),
                .hcatalog = hcatalog,
                .partition = partition_of(arguments),
                .creation = creation_of(arguments),
                .overwrite = !hcatalog && (arguments.has("hive-overwrite") || arguments.has("replace")),
                .external = arguments.has(hcatalog ? "hcatalog-external-table" : "external-table-dir"),
                .stanza = hcatalog ? arguments.text("hcatalog-storage-stanza") : "",
                .types = parse_mapping(arguments.text("map-column-hive"), "map-column-hive")};
  spec.name = table_name(arguments, table, spec.access.default_database());
  if (!hcatalog && spec.external) spec.location = locate(arguments.text("external-table-dir"), spec.properties).uri();
  return spec;
}

}  // namespace ladle
