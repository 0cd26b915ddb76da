#include "db/mysql/change_log.h"

#include <mysqld_error.h>

#include <algorithm>
#include <random>

#include "core/setback.h"
#include "db/mysql/binlog.h"
#include "db/mysql/decode.h"
#include "db/mysql/logged_tables.h"
#include "db/mysql/recoding.h"

namespace ladle::db::mysql {
namespace {

using PositionForm = BinlogPosition::Form;

constexpr uint8_t kDumpCommand = 0x12;
constexpr uint8_t kGtidDumpCommand = 0x1E;
constexpr int kFirstWithNewNames = 80'200;
constexpr Dialect kQuoting{.name_quote = '`'};

// The file, the offset, and the databases that are logged and that are not.
std::vector<Row> log_status(Session& session) {
  return session.query(!session.is_mariadb() && session.version_number() >= kFirstWithNewNames
                           ? "SHOW BINARY LOG STATUS"
                           : "SHOW MASTER STATUS");
}

template <class T>
std::string little_bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Heartbeats tell that the log's end has been reached. Two readers with one id would end each other.
void ask_for_log(Session& session, const BinlogPosition& from) {
  constexpr uint32_t kFirstOffset = 4;
  constexpr int kHeartbeatNanos = 50'000'000;
  std::random_device random;
  const std::string flags_and_id = little_bytes<uint16_t>(0) + little_bytes<uint32_t>(random() | (1U << 31));
  session.query(fmt::format(
      "SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = @@global.binlog_checksum,"
      " @master_heartbeat_period = {0}, @source_heartbeat_period = {0}, @mariadb_slave_capability = 4",
      kHeartbeatNanos));
  if (from.form() == PositionForm::kGtids) {
    const std::string gtids = from.encoded_gtids();
    session.send_command(kGtidDumpCommand, flags_and_id + little_bytes<uint32_t>(0) +
                                               little_bytes<uint64_t>(kFirstOffset) +
                                               little_bytes<uint32_t>(gtids.size()) + gtids);
  } else if (from.form() == PositionForm::kDomains) {
    session.query(fmt::format("SET @slave_connect_state = '{}'", from.last_gtids()));
    session.send_command(kDumpCommand, little_bytes(kFirstOffset) + flags_and_id);
  } else {
    // The command has only 32 bits for it, and each table skips what it has.
    const uint32_t offset = from.offset() > UINT32_MAX ? kFirstOffset : from.offset();
    session.send_command(kDumpCommand, little_bytes(offset) + flags_and_id + from.file());
  }
}

class BinlogReader final : public LogReader {
 public:
  BinlogReader(const ConnectOptions& options, Binlog binlog, BinlogPosition end)
      : session_(options), binlog_(std::move(binlog)), end_(std::move(end)) {
    ask_for_log(session_, binlog_.reached());
  }

  bool read(ChangeHandler& handler) override {
    while (true) {
      const Binlog::Step step = binlog_.take(next_event(), handler);
      if (step != Binlog::Step::kInTransaction) return step == Binlog::Step::kBetween;
    }
  }

  bool has_reached_end() const override { return binlog_.reached().covers(end_); }

  std::vector<std::string> positions() const override {
    std::vector<std::string> all;
    for (const Binlog::Table& table : binlog_.tables()) {
      BinlogPosition position = table.position;
      position.unite(binlog_.reached());
      all.push_back(position.text());
    }
    return all;
  }

 private:
  std::string_view next_event() try { return session_.next_packet(); } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    fail(error.kind(), "{} If the log is lost, copy the tables afresh with --reload '*'.", error.what());
  }

  Session session_;
  Binlog binlog_;
  BinlogPosition end_;
};

class MySqlLog final : public ChangeLog {
 public:
  explicit MySqlLog(const ConnectOptions& options)
      : session_(options), rules_(type_rules(options)), recoder_(session_.same_server()) {}

  std::vector<LoggedTable> describe(std::span<const TableName> tables) override {
    std::vector<LoggedTable> described;
    for (auto& [logged, declared] : describe_logged_tables(session_, tables)) {
      declared_[logged.name.sql(kQuoting)] = {.logged = logged, .declared = std::move(declared)};
      described.push_back(std::move(logged));
    }
    return described;
  }

  std::vector<Need> needs(std::span<const LoggedTable> tables) override {
    const std::string login = session_.value(std::string(with_mysql_ways({}).own_login));
    std::vector<Need> needs = setting_needs();
    if (session_.variable("log_bin") != "1") return needs;
    std::vector<Row> status;
    const bool has_grants = refusal_of([&] { status = log_status(session_); }).empty() &&
                            !refusal_of_log(end_of_log(session_)).contains("denied");
    if (!has_grants) {
      needs.push_back({.lack = "The login may not read the binary log.",
                       .sql = fmt::format("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {};", login)});
    }
    const bool needs_lock = !session_.is_mariadb() && session_.variable("gtid_mode") != "ON";
    std::map<std::string, std::optional<Need>> by_database;
    for (size_t i = 0; i < tables.size(); ++i) {
      const std::string& database = declared_of(tables[i].name).declared.name.schema;
      if (!by_database.contains(database))
        by_database[database] = database_need(database, status, needs_lock ? login : "");
      if (const std::optional<Need>& need = by_database[database]) needs.push_back({need->lack, need->sql, i});
    }
    return needs;
  }

  std::string why_lost(const std::string& position) override {
    if (!why_lost_.contains(position)) why_lost_.emplace(position, ask_why_lost(position));
    return why_lost_.at(position);
  }

  void mark_end() override { end_ = end_of_log(session_); }

  std::unique_ptr<LogReader> read(std::vector<Followed> tables) override {
    std::vector<Binlog::Table> wanted;
    BinlogPosition start = BinlogPosition::of_text(tables.front().position);
    for (const Followed& followed : tables) {
      wanted.push_back(
          {followed, declared_of(followed.table->name).declared, BinlogPosition::of_text(followed.position)});
      start.intersect(wanted.back().position);
    }
    const Binlog::Habits habits{.ignores_case = session_.variable("lower_case_table_names") != "0",
                                .json_style = json_style()};
    return std::make_unique<BinlogReader>(session_.same_server(), Binlog(std::move(wanted), start, habits), end_);
  }

  std::vector<ChooseFetch> fetches(const TableName& table, std::span<const std::string> columns) override {
    const auto& [logged, declared] = declared_of(table);
    std::vector<ChooseFetch> all;
    const std::string sql =
        fmt::format("SELECT {} FROM {}", kQuoting.quoted_list({std::from_range, columns}), table.sql(kQuoting));
    session_.describe(sql, [&](std::span<const MYSQL_FIELD> fields) {
      for (const MYSQL_FIELD& field : fields) {
        const ResultColumn column = describe_field(field, rules_);
        const auto part = std::ranges::find(logged.layout.columns, column.column.name, &Layout::Part::name);
        if (part == logged.layout.columns.end()) fail_columns_changed();
        all.emplace_back([this, column, own = declared.columns[part - logged.layout.columns.begin()]](Wish wish) {
          return logged_fetch(column, own, wish);
        });
      }
    });
    return all;
  }

 private:
  const DescribedTable& declared_of(const TableName& name) const { return declared_.at(name.sql(kQuoting)); }

  std::string ask_why_lost(const std::string& position) {
    const BinlogPosition end = end_of_log(session_);
    // Another kind of database may have had its address.
    if (is_digit(position.front())) return "this server's log is not the one that was being read";
    const BinlogPosition place = BinlogPosition::of_text(position);
    if (place.form() != end.form()) return "the server's gtid_mode has changed";
    if (place.form() == PositionForm::kFile && place.server() != end.server())
      return "this is another server, and without GTIDs a position in one log means nothing in another";
    if (!end.covers(place)) return "this server lacks transactions that the target has";
    const std::string refusal = refusal_of_log(place);
    return refusal.empty() ? "" : fmt::format("the binary log no longer reaches back to it ({})", refusal);
  }

  // The rules are those of a session in UTC, as the log's times are.
  Fetch logged_fetch(const ResultColumn& column, const DeclaredColumn& declared, Wish wish) {
    const Fetch fetch = fetch_for(column, wish, rules_);
    const bool is_text = fetch.column.kind == Kind::kString;
    const bool is_recoded = !declared.charset.empty() && !declared.charset.starts_with("utf8");
    const bool has_labels = !declared.labels.empty();
    if ((is_text && declared.family == TypeFamily::kTimestamp) || (!is_text && has_labels && is_recoded))
      throw NeedsCopy(fmt::format("only the server can give '{}' as it is mapped", column.column.name));
    if (!is_text || !is_recoded || has_labels) return {.column = fetch.column, .decode = fetch.decode};
    return {.column = fetch.column, .decode = recoder_.decoder(declared.charset, fetch)};
  }

  static std::string refusal_of(const std::function<void()>& step) try {
    step();
    return "";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    return error.what();
  }

  std::string refusal_of_log(const BinlogPosition& from) const {
    return refusal_of([&] {
      Session trial(session_.same_server());
      ask_for_log(trial, from);
      trial.next_packet();
      trial.next_packet();
    });
  }

  // MariaDB stores JSON as text.
  JsonStyle json_style() {
    if (session_.is_mariadb()) return {};
    const std::string sample = session_.value("SELECT JSON_ARRAY(1e0, CHAR(31 USING utf8mb4))");
    return {.has_point = sample.contains('.'), .escapes_unit_separator = sample.contains('u')};
  }

  std::vector<Need> setting_needs() {
    std::vector<Need> needs;
    if (session_.variable("log_bin") != "1")
      needs.push_back({.lack = "The server keeps no binary log.", .sql = "-- Start it with --log-bin --server-id=1"});
    if (session_.variable("binlog_format") != "ROW") {
      needs.push_back({.lack = "The server needs binlog_format = ROW, in its option file too.",
                       .sql = "SET GLOBAL binlog_format = ROW;"});
    }
    const std::string replicas =
        "SELECT 1 FROM information_schema.global_status WHERE variable_name = 'slaves_running' AND variable_value > 0";
    const bool passes_on =
        session_.variable("log_replica_updates") == "1" || session_.variable("log_slave_updates") == "1";
    bool is_replica = false;
    refusal_of([&] {
      is_replica = !passes_on && !session_.query(session_.is_mariadb() ? replicas : status_of_replica()).empty();
    });
    if (is_replica)
      needs.push_back(
          {.lack = "This replica does not log what it applies.", .sql = "-- Start it with --log-slave-updates"});
    return needs;
  }

  std::string status_of_replica() const {
    return session_.version_number() >= kFirstWithNewNames ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
  }

  // The grant to lock is tried on a table that is not there. No `login` means that none is needed.
  std::optional<Need> database_need(const std::string& database, const std::vector<Row>& status,
                                    const std::string& login) {
    const auto lists = [&](size_t column) {
      return std::ranges::contains(split(text_at(status[0], column), ','), database);
    };
    if (!status.empty() && (text_at(status[0], 2).empty() ? lists(3) : !lists(2))) {
      return Need{.lack = fmt::format("The server leaves '{}' out of its binary log.", database),
                  .sql = "-- Start it without --binlog-do-db and --binlog-ignore-db"};
    }
    const std::string quoted = kQuoting.quote(database);
    if (login.empty() ||
        session_.attempt(fmt::format("LOCK TABLES {}.`ladle: no table` READ", quoted)) != ER_DBACCESS_DENIED_ERROR)
      return std::nullopt;
    return Need{.lack = "Without GTIDs, a copy needs a short lock for an exact position in the log.",
                .sql = fmt::format("GRANT LOCK TABLES ON {}.* TO {};", quoted, login)};
  }

  Session session_;
  TypeRules rules_;
  Recoder recoder_;
  /// By the table's name in SQL, as they were last described.
  std::map<std::string, DescribedTable> declared_;
  std::map<std::string, std::string> why_lost_;
  BinlogPosition end_;
};

}  // namespace

std::unique_ptr<ChangeLog> open_log(const ConnectOptions& options, const std::string& /*follower*/) {
  return std::make_unique<MySqlLog>(options);
}

BinlogPosition end_of_log(Session& session) {
  if (session.is_mariadb()) return BinlogPosition::of_domains(session.variable("gtid_binlog_pos"));
  if (session.variable("gtid_mode") == "ON") return BinlogPosition::of_gtids(session.variable("gtid_executed"));
  const Row status = log_status(session).at(0);
  return BinlogPosition::of_file(session.variable("server_uuid"), text_at(status, 0), std::stoull(text_at(status, 1)));
}

BinlogPosition position_of_snapshot(Session& session) {
  const std::vector<Row> status = session.query("SHOW STATUS LIKE 'binlog_snapshot_%'");
  const Row gtids = session
                        .query(fmt::format("SELECT BINLOG_GTID_POS({}, {})", session.literal(text_at(status.at(0), 1)),
                                           std::stoull(text_at(status.at(1), 1))))
                        .at(0);
  if (!gtids.at(0)) fail(Setback::kConflict, "The binary log was purged as the copy began.");
  return BinlogPosition::of_domains(text_at(gtids, 0));
}

}  // namespace ladle::db::mysql
