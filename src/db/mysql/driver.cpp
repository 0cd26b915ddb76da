#include "db/mysql/driver.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "db/foreign_keys.h"
#include "db/mysql/alignment.h"
#include "db/mysql/change_log.h"
#include "db/mysql/decode.h"
#include "db/mysql/fence.h"
#include "db/mysql/hidden_keys.h"
#include "db/mysql/loading.h"
#include "db/mysql/lookout.h"
#include "db/mysql/session.h"
#include "db/mysql/snapshot.h"
#include "types/parse.h"

namespace ladle::db::mysql {
namespace {

// The catalog does not list built-in functions.
constexpr std::string_view kAggregates =
    " avg bit_and bit_or bit_xor count group_concat json_arrayagg json_objectagg max min st_collect std stddev"
    " stddev_pop stddev_samp sum var_pop var_samp variance ";
constexpr std::string_view kVolatile =
    " connection_id curtime found_rows last_insert_id nextval now rand random_bytes row_count rownum sleep sys_guid"
    " sysdate uuid uuid_short uuid_v4 uuid_v7 ";

// From the type and engine of a row of information_schema.tables.
std::string obstacle_of(const std::string& name, const std::string& type, const std::string& engine) {
  if (type.contains("VIEW")) return view_obstacle(name);
  return engine == "InnoDB" ? "" : fmt::format("'{}' is a {} table, which has no snapshots", name, engine);
}

class MySqlConnection final : public Connection, public Sharing {
 public:
  explicit MySqlConnection(const ConnectOptions& options)
      : rules_(type_rules(options)), session_(options), as_sqoop_(options.as_sqoop) {
    dialect_.backslash_escapes = session_.has_backslash_escapes();
    if (session_.is_mariadb()) dialect_.keep_order = " LIMIT 18446744073709551615";
    const Row zone =
        query(fmt::format("SELECT @@time_zone, @@system_time_zone, CONNECTION_ID(), {}", kWhichServer)).at(0);
    id_ = text_at(zone, 2);
    server_.assign(zone.begin() + 3, zone.end());
    const std::string name = text_at(zone, text_at(zone, 0) == "SYSTEM" ? 1 : 0);
    const bool named_utc = name == "UTC" || name == "Etc/UTC";
    rules_.session_has_fixed_offset = named_utc || text_at(zone, 0).contains(':');
    rules_.session_is_utc = named_utc || text_at(zone, 0) == "+00:00";
  }

  const Dialect& dialect() const override { return dialect_; }
  std::vector<Row> query(const std::string& sql) override { return session_.query(sql); }

  void transact(Step step) override {
    Connection::transact(step);
    // A trigger or a view may have written to one, and sending the rows again would repeat them there.
    if (step == Step::kReturnToSavepoint && session_.has_warnings())
      fail(ErrorKind::kData, "A table that cannot roll back, such as one of MyISAM, keeps some of the rows.");
  }

  std::string literal(const std::string& text, const Column& column) override {
    if (column.kind == Kind::kBinary) return fmt::format("x'{:02x}'", fmt::join(std::as_bytes(std::span(text)), ""));
    // In quotes, a number would be compared as a double.
    const bool number = column.kind != Kind::kString && !column.is_temporal() && parse_numeral(text);
    return number ? text : session_.literal(text);
  }

  std::optional<int64_t> evaluate(const std::string& sql, const ResultHandler& handler) override {
    return session_.evaluate(sql, handler);
  }

  std::vector<std::string> list_tables(const std::string& schema, bool /*all*/) override {
    return first_column(query(schema.empty() ? "SHOW TABLES" : "SHOW TABLES FROM " + dialect_.quote(schema)));
  }

  std::optional<Table> find_table(const std::string& schema, const std::string& name) override {
    const std::string named =
        fmt::format("table_schema = {} AND table_name = {}", schema.empty() ? "DATABASE()" : session_.literal(schema),
                    session_.literal(name));
    Table table{.sql_name = TableName{.schema = schema, .name = name}.sql(dialect_), .in_catalog = named};
    const std::vector<Row> found = query("SELECT table_type, engine FROM information_schema.tables WHERE " + named);
    if (found.empty()) return std::nullopt;
    table.is_view = first_value(found).contains("VIEW");
    table.obstacle = obstacle_of(name, first_value(found), text_at(found.front(), 1));

    for (const Row& column : query("SHOW COLUMNS FROM " + table.sql_name)) {
      table.columns.push_back(text_at(column, 0));
      if (as_sqoop_ && text_at(column, 5).contains("INVISIBLE")) table.left_out.push_back(table.columns.back());
    }
    // The catalog leaves out the columns that the user may not read, where a query would be refused.
    table.has_unlisted_columns = !session_.accepts("SELECT * FROM " + table.sql_name);
    for (const Row& part : query(fmt::format("SHOW KEYS FROM {} WHERE Key_name = 'PRIMARY'", table.sql_name))) {
      table.primary_key.push_back(text_at(part, 4));
    }
    if (!std::ranges::all_of(table.primary_key,
                             [&](const auto& part) { return std::ranges::contains(table.columns, part); })) {
      table.primary_key.clear();
    }
    return table;
  }

  // Any name in the query that is also a table's is taken for one. Too many only cost a needless lock.
  Footprint inspect(const QueryShape& shape) override {
    std::string names = "NULL";
    for (const std::string& name : shape.names) names += ", " + session_.literal(name);
    Footprint footprint;
    for (const Row& row :
         query(fmt::format("SELECT table_schema, table_name, table_type, engine FROM information_schema.tables"
                           " WHERE table_schema IN (DATABASE(), {0}) AND table_name IN ({0})",
                           names))) {
      footprint.tables.push_back(dialect_.quote(text_at(row, 0)) + "." + dialect_.quote(text_at(row, 1)));
      if (footprint.obstacle.empty())
        footprint.obstacle = obstacle_of(text_at(row, 1), text_at(row, 2), text_at(row, 3));
    }
    if (footprint.tables.empty()) footprint.obstacle = "the query names no table";
    const std::vector<std::string> stored =
        first_column(query(fmt::format("SELECT LOWER(routine_name) FROM information_schema.routines WHERE "
                                       "is_deterministic = 'NO' AND routine_name IN ({})",
                                       names)));
    for (const std::string& function : shape.functions) {
      const std::string word = " " + function + " ";
      if (kVolatile.contains(word) || std::ranges::contains(stored, function) ||
          (kAggregates.contains(word) && shape.outer_functions.contains(function))) {
        footprint.blame_query(function + "()");
      }
    }
    return footprint;
  }

  std::vector<ResultColumn> describe(const std::string& sql) override {
    std::vector<ResultColumn> columns;
    session_.describe(sql, [&](std::span<const MYSQL_FIELD> fields) {
      for (const MYSQL_FIELD& field : fields) {
        columns.push_back(describe_field(field, rules_));
        columns.back().is_shown_locally = field.type == MYSQL_TYPE_TIMESTAMP;
        if (has_empty_label(field)) columns.back().native_detail = kEnumWithEmptyLabel;
      }
    });
    return columns;
  }

  std::optional<Estimate> estimate(const std::string& sql) override {
    // MySQL has had columns for partitions and for the share that is kept since 5.7.
    constexpr size_t kShortPlan = 10;
    Estimate estimate{.rows = 1};
    try {
      for (const Row& step : query((session_.is_mariadb() ? "EXPLAIN " : "EXPLAIN FORMAT=TRADITIONAL ") + sql)) {
        if (step.size() < kShortPlan) return Estimate{};
        if (text_at(step, 0) != "1") continue;
        const bool is_short = step.size() == kShortPlan;
        const double percent_kept = is_short ? 100 : parse_real<double>(text_at(step, 10)).value_or(100);
        estimate.rows *= parse_real<double>(text_at(step, is_short ? 8 : 9)).value_or(0) * percent_kept / 100;
      }
    } catch (const Error& error) {
      // A view can be explained only by whoever may read its tables.
      if (error.kind() != ErrorKind::kUsage) throw;
      return Estimate{};
    }
    return estimate;
  }

  Fetch choose_fetch(const ResultColumn& column, Wish wish) override { return fetch_for(column, wish, rules_); }

  Companions begin_snapshot(const Scope& scope, int wanted) override {
    Companions companions = open_companions(
        wanted, [options = session_.same_server()] { return std::make_unique<MySqlConnection>(options); });
    std::vector<Session*> sessions{&session_};
    for (const auto& companion : companions.connections)
      sessions.push_back(&dynamic_cast<MySqlConnection&>(*companion).session_);
    const auto is_elsewhere = [&](const auto& other) {
      return dynamic_cast<MySqlConnection&>(*other).server_ != server_;
    };
    if (std::ranges::any_of(companions.connections, is_elsewhere)) {
      begin_in(std::span(sessions).first(1), scope);
      return {.shortfall = "a proxy leads the connections to different servers"};
    }
    std::string shortfall = begin_in(sessions, scope);
    return shortfall.empty() ? std::move(companions) : Companions{.shortfall = std::move(shortfall)};
  }

  std::string log_position() const override { return log_position_; }

  std::unique_ptr<Lookout> open_lookout(const Scope& scope, std::span<Connection* const> readers) const override {
    std::vector<std::string> ids;
    for (const Connection* reader : readers) ids.push_back(dynamic_cast<const MySqlConnection&>(*reader).id_);
    const std::vector<std::string> tables =
        scope.tables.empty() ? MySqlConnection(address()).inspect(scan_query(scope.query, dialect_)).tables
                             : scope.tables;
    return make_lookout(address(), tables, server_, std::move(ids));
  }

  ConnectOptions address() const override { return session_.same_server(); }
  Invitation invite(const Scope& scope, int wanted) override {
    begin_snapshot(scope, 0);
    return invite_guests(session_, scope, wanted);
  }
  Alignment align(const Invitation& invitation, int guests) override {
    return align_guests(session_, invitation, guests);
  }
  std::string accept(const Invitation& invitation, int guest) override {
    return join_as_guest(session_, invitation, guest);
  }

  void read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
            const BatchHandler& handler) override {
    session_.read(sql, fetches, losses, handler);
  }

  std::string product() override { return "MySQL " + session_.version(); }
  std::unique_ptr<Fence> fence() override { return make_fence(*this, session_); }
  std::unique_ptr<Loading> loading() override { return make_loading(session_, dialect_, rules_); }
  bool check_hidden_keys(const Target& target) override { return mysql::check_hidden_keys(*this, session_, target); }
  void interrupt() noexcept override { session_.interrupt(); }

 private:
  std::string begin_in(std::span<Session* const> sessions, const Scope& scope) {
    if (scope.needs_log_position && !session_.is_mariadb())
      return begin_snapshots_at_position(sessions, scope.tables,
                                         [this] { log_position_ = end_of_log(session_).text(); });
    std::string shortfall = begin_snapshots(sessions, scope.tables);
    if (scope.needs_log_position) log_position_ = position_of_snapshot(session_).text();
    return shortfall;
  }

  bool has_empty_label(const MYSQL_FIELD& field) {
    if ((field.flags & ENUM_FLAG) == 0 || field.org_table_length == 0) return false;
    return !query(fmt::format("SELECT 1 FROM information_schema.columns WHERE table_schema = {} AND table_name = {}"
                              " AND column_name = {} AND column_type REGEXP '[(,]''''[,)]'",
                              session_.literal(field.db), session_.literal(field.org_table),
                              session_.literal(field.org_name)))
                .empty();
  }

  // IS NULL will not do: a zero date in a NOT NULL column satisfies it, and a range as well.
  Dialect dialect_ = with_mysql_ways({.name_quote = '`',
                                      .columns_ignore_case = true,
                                      .random = "RAND()",
                                      .is_null = "{} <=> NULL",
                                      .list_databases = "SHOW DATABASES",
                                      .has_transactional_ddl = false,
                                      .no_rows = "FROM DUAL WHERE 1 = 0"});
  TypeRules rules_;
  Session session_;
  bool as_sqoop_;
  std::string id_;
  Row server_;
  std::string log_position_;
};

std::unique_ptr<Connection> connect(const ConnectOptions& options) {
  return std::make_unique<MySqlConnection>(options);
}

void follow_sqoop(Url& url, const SqoopUse& use) {
  // Its MySQL connector took a YEAR for a number. The generic one asked Connector/J.
  if (use.has_its_defaults)
    url.set_parameter("yearIsDateType",
                      use.is_generic && url.parameters.flag("yearisdatetype", true) ? "true" : "false");
  if (use.imports_table_as_it_did && !url.parameters.get("zerodatetimebehavior"))
    url.set_parameter("zeroDateTimeBehavior", "convertToNull");
}

std::vector<std::string> differences(const Url& url, bool shares_snapshot) {
  std::vector<std::string> lines;
  if (shares_snapshot) {
    lines.emplace_back(
        "Without the LOCK TABLES privilege or GTIDs, one connection reads all rows; --snapshot none reads in "
        "parallel, as Sqoop did.");
  }
  if (!url.parameters.get("zerodatetimebehavior")) {
    lines.emplace_back(
        "A zero date stops the job, where Sqoop made it NULL. Add zeroDateTimeBehavior=convertToNull to the URL.");
  }
  if (url.parameters.flag("tinyint1isbit", true)) {
    lines.emplace_back(
        "A TINYINT(1) other than 0 or 1 stops the job, where Sqoop made it true. Add tinyInt1isBit=false to the URL.");
  }
  return lines;
}

}  // namespace

const Driver& driver() {
  static constexpr auto kIdle = std::to_array<IdleParameter>({
      {"blobsAreStrings"},
      {"characterSetResults", kUnicodeNames},
      {"clobCharacterEncoding", kUnicodeNames},
      {"customCharsetMapping", ""},
      {"functionsNeverReturnBlobs"},
      {"jdbcCompliantTruncation", " true yes "},
      {"maxRows", " -1 0 "},
      {"noDatetimeStringSync"},
      {"padCharsWithSpace"},
      {"sendFractionalSeconds", " true yes "},
      {"sendFractionalSecondsForTime", " true yes "},
      {"useBlobToStoreUTF8OutsideBMP"},
      {"useGmtMillisForDatetimes"},
      {"useJDBCCompliantTimezoneShift"},
      {"useOldAliasMetadataBehavior"},
      {"useOldUTF8Behavior"},
      {"useSSPSCompatibleTimezoneShift"},
  });
  static constexpr Driver kDriver{.name = "mysql",
                                  .connect = connect,
                                  .renames_tables = true,
                                  .deletes_rows = true,
                                  .store = {.name_type = "VARBINARY(255)",
                                            .text_type = "LONGBLOB",
                                            .setup = "SET autocommit = 1",
                                            .place = "DATABASE()",
                                            .try_lock = "GET_LOCK('ladle {}', 0)",
                                            .unlock = "RELEASE_LOCK('ladle {}')"},
                                  .idle_parameters = kIdle,
                                  .follow_sqoop = follow_sqoop,
                                  .differences = differences,
                                  .named_zone = named_zone,
                                  .open_log = open_log};
  return kDriver;
}

}  // namespace ladle::db::mysql
