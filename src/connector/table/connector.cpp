#include "connector/table/connector.h"

#include <algorithm>

#include "connector/table/all_tables.h"
#include "connector/table/commit_log.h"
#include "connector/table/grants.h"
#include "connector/table/sink.h"
#include "connector/table/ties.h"
#include "connector/table/trials.h"
#include "connector/table/writer.h"
#include "core/console.h"
#include "core/log.h"
#include "core/secret_names.h"
#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "engine/reach.h"
#include "option/database.h"
#include "option/oraoop.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/shared.h"
#include "option/values.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

using namespace group;

// clang-format off
constexpr auto kReading = std::to_array<Option>({
    Option{"table", "NAME", kOneTable | kTable, "The table or view"}.excluding("query call"),
    {"query", "SQL", kOneTable | kQuery, "A query instead, with $CONDITIONS in its WHERE clause", Support::kWorks, 'e'},
    {"columns", "LIST", kOneTable | kExport | kCopy, "The table's columns to take, in order"},
    {"where", "SQL", kOneTable | kCopy, "The table's rows to take"},
    {"split-by", "COLUMN", kOneTable | kCopy, "The column to divide among connections, where there is no better way"},
    {"split-limit", "N", kOneTable, "The widest range of that column in one statement; seconds for dates"},
    {"boundary-query", "SQL", kOneTable | kCopy, "Returns that column's least and greatest value to take"},
    {"autoreset-to-one-mapper", "", kImport, "Use one connection for a table with no primary key"},
    Option{"snapshot", "MODE", kImport | kCopy | kOurs, "shared, or none to read in parallel without a common point in time"}.one_of("shared none"),
    Option{"lock-policy", "MODE", kImport | kCopy | kOurs, "yield to a session that waits for our lock and start over, or hold the lock"}.one_of("yield hold"),
    {"direct", "", kImport | kExport, "Import from PostgreSQL's pages, given a superuser and pageinspect; otherwise no effect"},
    {"direct-split-size", "BYTES", kImport, "Start a new file at this size", Support::kNoEffect},
    {"fetch-size", "N", kImport, "Rows per round trip of a JDBC driver; by default it follows their size"},
    {"exclude-tables", "LIST", kAllTables, "The tables to leave out"},
    Option{"resume", "", kOneTable | kCopy | kNew, "Keep the finished ranges on this machine, for the next run if this one fails"}.excluding("query incremental"),
    {"masked-columns", "TEXT", kNew, "Those whose values may be in no statement or message, as a packed list"},
    {"column-names", "TEXT", kNew, "In place of --columns, as a packed list"},
    {"schema-name", "NAME", kNew, "The table's schema, on any database"},
    {"any-case", "", kNew, "Match names in any case, as --driver has it"},
});

constexpr auto kIncrements = std::to_array<Option>({
    Option{"incremental", "MODE", kIncremental, "append or lastmodified"}.needing("check-column").one_of("append lastmodified"),
    Option{"check-column", "COLUMN", kIncremental, "The column that tells new rows"}.needing("incremental"),
    {"follow-changes", "", kNew, "The mode is lastmodified if that column holds times"},
    {"last-value", "VALUE", kIncremental, "Its value at the last import"},
    {"incremental-wait", "SECONDS", kIncremental | kOurs, "The longest wait for open transactions; 5 by default"},
    {"incremental-overlap", "SECONDS", kIncremental | kOurs, "How far back a saved job looks for late rows; 300 by default"},
});

constexpr auto kLoading = std::to_array<Option>({
    {"call", "NAME", kExport, "Call this procedure for each row instead"},
    Option{"update-key", "LIST", kLoad, "Update the rows that match on these columns"}.excluding("call"),
    Option{"update-mode", "MODE", kLoad, "updateonly, or allowinsert to insert the rows that match none"}.one_of("updateonly allowinsert"),
    Option{"staging-table", "NAME", kLoad, "Load this table in parallel, then move its rows in one transaction"}.excluding("update-key call"),
    Option{"clear-staging-table", "", kLoad, "Empty it first"}.needing("staging-table"),
    Option{"commit", "MODE", kLoad | kOurs, "atomic, or per-task to load on -m connections that each commit"}.one_of("atomic per-task"),
    Option{"create-table", "", kLoad | kNew, "Create the table if it does not exist"}.excluding("call"),
    {"before-sql", "SQL", kLoad | kNew, "Run these statements first, in the load's transaction"},
    {"after-sql", "SQL", kLoad | kNew, "Run these after the last row, in that transaction"},
    {"rejects", "FILE", kLoad | kNew, "Set bad records aside in this file, and commit the rest"},
    {"max-rejects", "N", kLoad | kOurs, "Fail if there are more of them; 100 by default"},
    {"batch", "", kExport, "Send batches of statements; Ladle always loads in bulk", Support::kNoEffect},
});

constexpr auto kOtherDatabase = std::to_array<Option>({
    {"to-connect", "URL", kCopy | kVerify | kNew, "The database to copy to, or to compare with"},
    {"to-table", "NAME", kCopy | kVerify | kNew, "The table there; by default the same name"},
    {"to-schema", "NAME", kCopy | kVerify | kNew, "Its schema"},
    {"to-username", "NAME", kCopy | kVerify | kNew, "The login there; by default the URL's or, on the same server, the source's"},
    Option{"to-password", "TEXT", kCopy | kVerify | kNew, "Its password"}.excluding("to-password-file"),
    {"to-password-file", "PATH", kCopy | kVerify | kNew, "Read that from a file"},
});
// clang-format on

constexpr int64_t kMostSeconds = int64_t{366} * 86'400;

// The options of the database that --to-connect names, as if it were the only one.
Arguments other_database(const Arguments& given, const std::string& table) {
  Arguments::Values values = given.values();
  values.extra.clear();
  values.as_sqoop = false;
  Arguments other(given.declared(), std::move(values));
  for (const Option& option : kReading) other.set(option.name, std::nullopt);
  other.set("any-case", given.has("driver") ? std::optional("") : std::nullopt);
  other.set("table", given.value("to-table").value_or(table));
  other.set("schema-name", given.text("to-schema"));
  other.set("connect", given.text("to-connect"));
  for (const Option& option : kConnectionOptions.options) {
    if (option.name != "connect") other.set(option.name, std::nullopt);
  }
  other.set("username", given.value("to-username"));
  other.set("password", given.value("to-password"));
  other.set("password-file", given.value("to-password-file"));

  // A password goes to no server but the one that it was given for.
  const db::Url url = database_url(other);
  const db::Url source = url_with_parameters(given);
  const auto place = [](const db::Host& host) { return std::pair(host.name, host.port); };
  const bool is_same_server =
      url.jdbc.url == source.jdbc.url && std::ranges::equal(url.hosts, source.hosts, {}, place, place);
  if (!is_same_server || !url.user.empty() || other.has("username")) return other;
  other.set("username", given.value("username").value_or(source.user));
  if (url.password || other.has("password") || other.has("password-file")) return other;
  if (source.password) other.set("password", source.password->reveal());
  for (const char* option : {"password", "P", "password-file", "password-alias"}) {
    if (given.has(option)) other.set(option, given.value(option));
  }
  return other;
}

// For `verify` and `copy`, whose source has the usual options.
Arguments second_end(const Arguments& given, const std::string& table) {
  return given.has("to-connect") ? other_database(given, table) : given;
}

std::string schema_of(const Arguments& arguments) {
  return arguments.has("schema-name") ? arguments.text("schema-name") : schema_option(arguments);
}

void require_server(const Arguments& arguments, const Situation& situation) {
  if (situation.is_remote && db::file_of(database_url(arguments)))
    refuse_remote_tasks("The cluster's nodes cannot reach a SQLite file");
}

bool ignores_case(const Arguments& arguments) { return arguments.has("driver") || arguments.has("any-case"); }

void take_seconds(const Arguments& arguments, std::string_view option, std::chrono::seconds& seconds) {
  const int64_t given = arguments.integer(option).value_or(seconds.count());
  if (given < 0 || given > kMostSeconds) fail(ErrorKind::kUsage, "--{} takes 0 to {} seconds.", option, kMostSeconds);
  seconds = std::chrono::seconds(given);
}

std::optional<IncrementalSpec> incremental_spec(const Arguments& arguments) {
  if (!arguments.has("incremental")) return std::nullopt;
  IncrementalSpec spec{
      .mode = arguments.text("incremental") == "append" ? IncrementalMode::kAppend : IncrementalMode::kLastModified,
      .check_column = arguments.text("check-column"),
      .follows_changes = arguments.has("follow-changes"),
      .from = {.last_value = arguments.value("last-value")}};
  take_seconds(arguments, "incremental-wait", spec.wait);
  take_seconds(arguments, "incremental-overlap", spec.overlap);
  return spec;
}

class TableOrigin final : public Origin {
 public:
  explicit TableOrigin(const Arguments& arguments)
      : arguments_(arguments),
        read_{.database = connect_options(arguments),
              .rows = {.schema = schema_of(arguments),
                       .table = arguments.text("table"),
                       .columns = parse_list(arguments.text("columns")),
                       .where = std::string(trim(arguments.text("where"))),
                       .query = arguments.text("query"),
                       .split_by = arguments.text("split-by"),
                       .boundary_query = arguments.text("boundary-query"),
                       .split_limit = arguments.integer("split-limit").value_or(0),
                       .one_reader_without_key = arguments.has("autoreset-to-one-mapper"),
                       .independent_readers = arguments.text("snapshot") == "none",
                       .names_ignore_case = ignores_case(arguments),
                       .direct = arguments.has("direct"),
                       .lasting_ranges = arguments.has("resume")},
              .incremental = incremental_spec(arguments),
              .server = arguments.text("connect") + "\n" + arguments.text("username")} {
    if (const auto names = arguments.value("masked-columns"))
      read_.rows.masked = unpack<std::vector<std::string>>({*names});
    if (const auto names = arguments.value("column-names"))
      read_.rows.columns = unpack<std::vector<std::string>>({*names});
  }

  std::string shown() const override { return read_.rows.table.empty() ? "a query" : read_.rows.table; }

  std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const override {
    return open_table_source(read_for(request, read_.rows.table), request, stop);
  }

  Trial trial(const ReadRequest& request, const std::stop_token& stop) const override {
    return {.subject = "Database", .run = [read = read_for(request, read_.rows.table), request, stop] {
              return try_reading(read, request.readers, stop);
            }};
  }

  std::vector<std::string> list_tables(const std::stop_token& stop) const override {
    return chosen(db::connect_database(read_.database, stop)->list_tables(read_.rows.schema, false));
  }

  void read_all(const ReadRequest& request, const EachTable& each, const RetryPolicy& retry,
                const std::stop_token& stop, Progress* progress) const override {
    const auto choose = [&](db::Connection& connection) {
      std::vector<std::string> names = chosen(connection.list_tables(read_.rows.schema, false));
      std::map<std::string, std::string> filters = without_descendants(connection, read_.rows.schema, names);
      each.approve(names);
      std::vector<TableOfMany> tables;
      for (const std::string& name : names) {
        TableRead read = read_for(request, name);
        read.rows.where = filters[name];
        tables.push_back({.name = name, .shards = {{std::move(read), request}}});
      }
      return tables;
    };
    read_all_tables({.common = {read_for(request, ""), request}, .choose = choose, .each = each}, retry, stop,
                    progress);
  }

  void read_together(std::span<const TableToRead> tables, const EachTable& each, const RetryPolicy& retry,
                     const std::stop_token& stop, Progress* progress) const override {
    const auto shard_of = [](const TableToRead::Shard& shard) {
      const auto& origin = dynamic_cast<const TableOrigin&>(*shard.origin);
      return TableOfMany::Shard{origin.read_for(shard.request, origin.read_.rows.table), shard.request};
    };
    const auto choose = [&](db::Connection& /*connection*/) {
      std::vector<TableOfMany> all;
      for (const auto& [name, shards, demand, after] : tables)
        all.push_back({name, {std::from_range, shards | std::views::transform(shard_of)}, demand, after});
      return all;
    };
    read_all_tables({.common = shard_of(tables.front().shards.front()), .choose = choose, .each = each}, retry, stop,
                    progress);
  }

 private:
  TableRead read_for(const ReadRequest& request, const std::string& table) const {
    TableRead read = read_;
    read.rows.table = table;
    read.database.session_timestamps = arguments_.as_sqoop() && !arguments_.has("time-zone") && !request.keeps_instants;
    if (request.rereads) read.incremental.reset();
    if (read.incremental && request.position) read.incremental->from = *request.position;
    if (!request.columns.empty()) {
      read.rows.columns = request.columns;
      read.rows.names_ignore_case = true;
    }
    read.rows.sought = request.sought;
    // What the job reads, and not from which value on, which changes with every run.
    std::vector<std::string> parts = {arguments_.text("connect"), read.rows.schema, table};
    hide_in_url(parts.front(), "");
    for (const char* option : {"username", "query", "where", "columns", "check-column"})
      parts.push_back(arguments_.text(option));
    read.identity = join(parts, "\n");
    return read;
  }

  std::vector<std::string> chosen(std::vector<std::string> tables) const {
    const std::vector<std::string> listed = tables;
    for (const std::string& name : parse_list(arguments_.text("exclude-tables"))) {
      if (std::erase(tables, name) > 0) {
        print(fmt::format("Skipping table: {}\n", name));
      } else if (!std::ranges::contains(listed, name)) {
        log::warning(
            fmt::format("--exclude-tables names '{}', which is no table.{}", name, did_you_mean(name, listed)));
      }
    }
    return tables;
  }

  Arguments arguments_;
  TableRead read_;
};

void check_table_source(const Arguments& arguments, const Situation& situation) {
  incremental_spec(arguments);
  require_server(arguments, situation);
  if (situation.is_remote) refuse_options(arguments, {"resume"}, "with --runner yarn");
}

std::vector<std::string> reading_differences(const Arguments& arguments, const Situation& /*situation*/) {
  std::vector<std::string> lines;
  const bool shares_snapshot = mappers(arguments) > 1 && arguments.text("snapshot") != "none";
  if (mappers(arguments) > 1) {
    lines.push_back(fmt::format(
        "{} with a NULL split key arrive. There are at most -m files, and which row is in which differs.",
        shares_snapshot && !jdbc_vendor(arguments) ? "All connections read one snapshot, and rows" : "Rows"));
  }
  if (arguments.has("incremental")) {
    lines.emplace_back(
        "Open transactions are waited for, and the last value stays below any row that could still commit. With no "
        "--last-value, rows whose check column is NULL arrive too.");
  }
  const db::Url url = database_url(arguments);
  if (const auto differences = db::driver_of(url).differences) lines.append_range(differences(url, shares_snapshot));
  if (arguments.has("direct"))
    lines.emplace_back("--direct gives the same text as any other import, not mysqldump's or psql's.");
  return lines;
}

std::unique_ptr<Origin> make_table_origin(const Arguments& arguments, const Situation& situation) {
  if (situation.is_target) return std::make_unique<TableOrigin>(second_end(arguments, situation.table));
  for (const std::string_view option : {"where", "columns"}) {
    if (arguments.has("query") && arguments.has(option))
      log::warning(fmt::format("--{} has no effect with --query.", option));
  }
  return std::make_unique<TableOrigin>(arguments);
}

class TableDestination final : public Destination {
 public:
  explicit TableDestination(const Arguments& arguments)
      : load_{.database = connect_options(arguments),
              .target = {.schema = schema_of(arguments),
                         .table = arguments.text("table"),
                         .procedure = arguments.text("call"),
                         .columns = parse_list(arguments.text("columns")),
                         .mappings = transfer_options(arguments).mappings,
                         .names_ignore_case = ignores_case(arguments),
                         .update_key = parse_list(arguments.text("update-key")),
                         .upsert = arguments.text("update-mode") == "allowinsert",
                         .staging_table = arguments.text("staging-table"),
                         .clear_staging_table = arguments.has("clear-staging-table"),
                         .commit_per_task = arguments.text("commit") == "per-task",
                         .create_table = arguments.has("create-table"),
                         .before_sql = arguments.text("before-sql"),
                         .after_sql = arguments.text("after-sql")}},
        takes_local_times_(arguments.as_sqoop() && !arguments.has("time-zone")) {
    TargetSpec& target = load_.target;
    if (const auto names = arguments.value("column-names")) target.columns = unpack<std::vector<std::string>>({*names});
    apply_oraoop(arguments, target.update_key, target.upsert);
    if (target.upsert && target.update_key.empty()) log::warning("--update-mode has no effect without --update-key.");
    if (const auto path = arguments.value("rejects")) load_.rejects_file = locate(*path, arguments.properties());
    load_.max_rejects = std::max<int64_t>(arguments.integer("max-rejects").value_or(load_.max_rejects), 0);
  }

  std::string shown() const override { return load_.target.table + load_.target.procedure; }

  // PostgreSQL cuts a long name short. The others ignore case, or may be set to.
  std::string address() const override {
    const db::Url& url = load_.database.url;
    const std::string table = url.engine == db::Engine::kPostgres ? db::as_postgres_keeps(shown()) : lower(shown());
    const std::string& schema = load_.target.schema;
    const auto file = db::file_of(url);
    return fmt::format("{}{}{} in {}", schema, schema.empty() ? "" : ".", table,
                       file ? local_location(*file).path : db::address_of(url));
  }

  std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const override {
    const TableLoad load = load_for(request);
    return open_table_sink(load, std::move(request), stop);
  }

  std::string missing_grant(const WriteRequest& request, const std::stop_token& stop) const override {
    return ladle::missing_grant(load_for(request), stop);
  }

  std::vector<Trial> trials(const Prepare& /*prepare*/, const std::stop_token& stop) const override {
    return {{.subject = "Database", .run = [load = load_, stop] { return try_loading(load, stop); }}};
  }

 private:
  TableLoad load_for(const WriteRequest& request) const {
    TableLoad load = load_;
    load.database.session_timestamps = takes_local_times_ && !request.source.is_database;
    load.target.replaces = request.mode == TargetMode::kReplace;
    load.target.keys_are_lifted = request.upkeep.has_value();
    load.target.may_skip = allows(request.allowed_losses, Loss::kSkippedRows);
    if (request.upkeep && request.upkeep->follows_log) {
      load.target.delete_key = request.key;
    } else if (!request.key.empty()) {
      load.target.update_key = request.key;
      load.target.upsert = true;
    }
    return load;
  }

  TableLoad load_;
  bool takes_local_times_;
};

// As far as the options show.
bool is_same_table(const Arguments& a, const Arguments& b) {
  const auto place = [](const Arguments& end) {
    const db::Url url = database_url(end);
    const std::string schema = end.text("schema-name");
    const db::Host host = url.hosts.empty() ? db::Host() : url.hosts.front();
    return std::tuple(
        host.name == "localhost" ? "127.0.0.1" : host.name, host.port, url.jdbc.url,
        db::file_of(url).transform([](const auto& file) { return local_location(file).path; }).value_or(url.database),
        schema == "public" || schema == url.database ? "" : schema, lower(end.text("table")));
  };
  return place(a) == place(b);
}

void check_table_sink(const Arguments& given, const Situation& situation) {
  if (given.has("to-connect")) {
    db::parse_url(given.text("to-connect"));
    require_option(given, "a query", {"to-table", "table"});
  }
  const Arguments arguments = second_end(given, situation.table);
  require_server(arguments, situation);
  if (arguments.has("staging-table") && equal_ignoring_case(arguments.text("staging-table"), arguments.text("table")))
    fail(ErrorKind::kUsage, "The staging table cannot be the target table itself.");
  if (situation.takes_all_tables && is_same_table(given, arguments))
    fail(ErrorKind::kUsage, "The table '{}' would be its own target. Give the target another database or schema.",
         situation.table);
  if (arguments.text("commit") == "per-task")
    refuse_options(arguments, {"replace", "before-sql", "after-sql"},
                   "with --commit per-task, as it needs one transaction");
  for (const char* other : {"update-key", "staging-table"}) refuse_together(arguments, "merge-key", other);
  if (arguments.text("incremental") == "lastmodified")
    require_option(arguments, "--incremental lastmodified, so that a changed row replaces its old one",
                   {"merge-key", "update-key"});
}

std::vector<std::string> loading_differences(const Arguments& /*arguments*/, const Situation& /*situation*/) {
  return {
      "All rows are committed together or none is, so a MyISAM table needs --commit per-task. A malformed record, or a "
      "value that its column would round, stops the job; check --scan lists them."};
}

std::unique_ptr<Destination> make_table_destination(const Arguments& arguments, const Situation& situation) {
  return std::make_unique<TableDestination>(second_end(arguments, situation.table));
}

std::unique_ptr<Ties> open_database_ties(const Arguments& arguments, Ties::Request request) {
  const Arguments target = second_end(arguments, "");
  return open_ties(connect_options(target), schema_of(target), std::move(request));
}

bool is_token_in_database(const Arguments& arguments, const Promise& promise, const std::stop_token& stop) {
  return has_token(connect_options(second_end(arguments, "")), promise, stop);
}

void discard_token_in_database(const Arguments& arguments, const Promise& promise) {
  discard_token(connect_options(second_end(arguments, "")), promise);
}

}  // namespace

const Connector& table_connector() {
  static const Connector connector{
      .name = "table",
      .title = "a database table",
      .number = 1,
      .options = {{"What to read", kReading},
                  {"Incremental import", kIncrements},
                  {"Loading a table", kLoading},
                  {"The other database", kOtherDatabase}},
      // The options for reading text shape the record class that an import leaves.
      .source = SourceRole{.role = {.takes = {&kConnectionOptions, &kReadingText},
                                    .was_in_sqoop = true,
                                    .runs_on_yarn = true,
                                    .check = check_table_source,
                                    .differences = reading_differences},
                           .is_incremental = true,
                           .lists_tables = true,
                           .make = make_table_origin,
                           .open_reader = open_table_reader},
      .sink = SinkRole{.role = {.chosen_by = "to-connect",
                                .takes = {&kConnectionOptions},
                                .was_in_sqoop = true,
                                .runs_on_yarn = true,
                                .check = check_table_sink,
                                .differences = loading_differences},
                       .replaced_by = "replace",
                       .merging = Merging::kAlways,
                       .validates = true,
                       .tokens = {.scheme = kDatabaseScheme,
                                  .was_committed = is_token_in_database,
                                  .discard = discard_token_in_database},
                       .syncing = {.implies = "create-table", .open_ties = open_database_ties, .commits_cheaply = true},
                       .keeps_instants = always,
                       .make = make_table_destination,
                       .open_writer = open_table_writer}};
  return connector;
}

}  // namespace ladle
