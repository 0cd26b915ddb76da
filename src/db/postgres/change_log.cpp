#include "db/postgres/change_log.h"

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/log.h"
#include "core/setback.h"
#include "db/fence.h"
#include "db/postgres/decode.h"
#include "db/postgres/logged_tables.h"
#include "db/postgres/replication.h"

namespace ladle::db::postgres {
namespace {

constexpr int kFirstWithPgoutput = 100'000;
constexpr int kFirstWithFailoverSlots = 170'000;
constexpr int kFirstToPublishGenerated = 180'000;
constexpr std::string_view kWalEnd =
    "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END";

// Slots are the whole cluster's, and their names have only these characters.
std::string slot_name(const std::string& follower, const std::string& database) {
  constexpr size_t kLongestPart = 40;
  std::string name = lower(follower.substr(0, kLongestPart));
  std::ranges::replace_if(name, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); }, '_');
  return fmt::format("ladle_{}_{:08x}", name, stable_digest(follower + "\n" + database) >> 32);
}

class PostgresLog final : public ChangeLog {
 public:
  PostgresLog(const ConnectOptions& options, const std::string& follower) : session_(options) {
    if (session_.server_version() < kFirstWithPgoutput || session_.is_distributed())
      fail(ErrorKind::kUsage, "The mode log needs PostgreSQL 10 or later.");
    const Row facts = session_.row("SELECT current_database(), getdatabaseencoding(), pg_is_in_recovery()");
    name_ = slot_name(follower, text_at(facts, 0));
    is_unicode_ = text_at(facts, 1) == "UTF8";
    is_standby_ = text_at(facts, 2) == "t";
  }

  std::vector<LoggedTable> describe(std::span<const TableName> tables) override {
    std::vector<LoggedTable> described;
    for (Family& family : describe_families(session_, tables, name_)) {
      members_[family.table.name.sql({})] = std::move(family.members);
      described.push_back(std::move(family.table));
    }
    return described;
  }

  std::vector<Need> needs(std::span<const LoggedTable> tables) override {
    enum : uint8_t { kWalLevel, kLogin, kMayReplicate, kMayCreate, kSlotsNeeded, kMostSlots, kMostSenders };
    const Row server = session_.row(fmt::format(
        "SELECT current_setting('wal_level'), quote_ident(current_user), rolsuper OR rolreplication OR EXISTS"
        " (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'MEMBER')),"
        " has_database_privilege(current_database(), 'CREATE'),"
        " (SELECT count(*) + 2 FROM pg_replication_slots WHERE slot_name <> '{}' AND NOT temporary),"
        " current_setting('max_replication_slots'), current_setting('max_wal_senders')"
        " FROM pg_roles WHERE rolname = current_user",
        name_));
    std::vector<Need> needs;
    const auto need_setting = [&](std::string_view setting, const std::string& value) {
      needs.push_back({.lack = fmt::format("PostgreSQL needs {} = {}, and then a restart.", setting, value),
                       .sql = fmt::format("ALTER SYSTEM SET {} = {};", setting, value)});
    };
    if (text_at(server, kWalLevel) != "logical") need_setting("wal_level", "logical");
    if (std::stoi(text_at(server, kMostSlots)) < std::stoi(text_at(server, kSlotsNeeded)))
      need_setting("max_replication_slots", text_at(server, kSlotsNeeded));
    if (std::stoi(text_at(server, kMostSenders)) < 2) need_setting("max_wal_senders", "10");
    if (text_at(server, kMayReplicate) != "t")
      needs.push_back({.lack = "The login may not replicate.",
                       .sql = fmt::format("ALTER ROLE {} REPLICATION;", text_at(server, kLogin))});

    const std::optional<Publication> publication = find_publication();
    const bool may_alter = !is_standby_ && (publication ? publication->is_ours : text_at(server, kMayCreate) == "t");
    if (!publication && !may_alter)
      needs.push_back({.lack = "The login may not make a publication.", .sql = create_sql()});
    if (publication && !publication->is_whole) {
      needs.push_back({.lack = "The publication leaves some changes out.",
                       .sql = fmt::format("DROP PUBLICATION {}; {}", name_, create_sql())});
    }
    for (size_t i = 0; i < tables.size(); ++i) {
      if (!tables[i].obstacle.empty()) continue;
      const std::vector<Member>& members = members_.at(tables[i].name.sql({}));
      if (std::ranges::all_of(members, [&](const Member& m) { return m.is_published || (m.is_ours && may_alter); }))
        continue;
      needs.push_back({.lack = "Only an owner of the table and of the publication may publish it.",
                       .sql = add_sql(members),
                       .table = i});
    }
    return needs;
  }

  std::string why_lost(const std::string& position) override {
    const Slot slot = slot_ ? *slot_ : slot_.emplace(find_slot());
    if (!slot.exists) return fmt::format("the replication slot {} is gone", name_);
    if (slot.is_lost) return fmt::format("the server has removed log that the replication slot {} needs", name_);
    const WalPosition place = WalPosition::of(position);
    if (!replication().descends_from(place)) return "this server's log is not the one that was being read";
    if (slot.confirmed <= place.lsn) return "";
    return fmt::format("the replication slot {} starts at {}, so the changes from {} up to there are missing", name_,
                       lsn_text(slot.confirmed), lsn_text(place.lsn));
  }

  std::string holder() const override { return name_; }

  // The publication comes first, since the slot can make nothing of log from before it.
  bool keep(std::span<const TableName> tables) override {
    std::vector<Member> members;
    for (const TableName& table : tables) members.append_range(members_.at(table.sql({})));
    const std::optional<Publication> publication = find_publication();
    std::string sql = (publication ? "" : create_sql()) + add_sql(members);
    if (publication && publication->is_ours && !is_standby_) sql += removal_sql(members);
    if (!sql.empty()) alter(sql);
    Slot slot = find_slot();
    if (slot.exists && (slot.is_lost || !publication)) drop_slot(std::exchange(slot, {}));
    if (!slot.exists)
      replication().create_slot(name_, session_.server_version() >= kFirstWithFailoverSlots && !is_standby_);
    slot_.reset();
    return !sql.empty();
  }

  std::optional<int64_t> held_bytes() override { return find_slot().held_bytes; }

  void drop() override {
    drop_slot(find_slot());
    const std::optional<Publication> publication = find_publication();
    const std::string sql = fmt::format("DROP PUBLICATION {};", name_);
    if (publication && publication->is_ours && !is_standby_) {
      alter(sql);
    } else if (publication) {
      log::warning("The publication is another role's. To remove it, run: " + sql);
    }
  }

  // Only flushed log is sent, which a transaction that committed asynchronously may not be yet. One of our own has all
  // of it flushed soon.
  void mark_end() override {
    const Row ends =
        session_.row(fmt::format("SELECT {}, {}", kWalEnd, is_standby_ ? kWalEnd : "pg_current_wal_flush_lsn()"));
    end_ = lsn_of(text_at(ends, 0));
    if (lsn_of(text_at(ends, 1)) < end_) session_.execute("SELECT txid_current()");
  }

  std::unique_ptr<LogReader> read(std::vector<Followed> tables) override {
    std::vector<PgOutput::Table> wanted;
    for (Followed& followed : tables) {
      const std::vector<Member>& members = members_.at(followed.table->name.sql({}));
      const uint64_t lsn = WalPosition::of(followed.position).lsn;
      wanted.push_back({.followed = std::move(followed),
                        .lsn = lsn,
                        .members = {std::from_range, members | std::views::transform(&Member::oid)}});
    }
    wait_for_slot();
    replication();
    return Replication::read(std::move(replication_), name_, std::move(wanted), end_);
  }

  std::vector<ChooseFetch> fetches(const TableName& table, std::span<const std::string> columns) override {
    std::vector<ChooseFetch> all;
    for (const Session::Field& field : session_.describe(
             fmt::format("SELECT {} FROM {}", Dialect().quoted_list({std::from_range, columns}), table.sql({})))) {
      all.emplace_back(
          [column = describe_type(field.name, field.oid, field.modifier, field.money_scale),
           is_unicode = is_unicode_](Wish wish) { return fetch_from_text(fetch_for(column, wish), is_unicode); });
    }
    return all;
  }

 private:
  struct Publication {
    bool is_ours;
    /// It has every kind of change, and generated columns where the server can log them.
    bool is_whole;
  };

  struct Slot {
    bool exists = false;
    bool is_active = false;
    bool is_lost = false;
    uint64_t confirmed = 0;
    std::optional<int64_t> held_bytes;
  };

  Replication& replication() {
    if (!replication_) replication_ = std::make_unique<Replication>(session_);
    return *replication_;
  }

  std::optional<Publication> find_publication() {
    const std::vector<Row> rows = session_.query(
        fmt::format("SELECT pg_has_role(pubowner, 'USAGE'), pubinsert AND pubupdate AND pubdelete AND NOT"
                    " (to_jsonb(p) @> '{{\"pubtruncate\": false}}' OR to_jsonb(p) @> '{{\"pubviaroot\": true}}'"
                    " OR to_jsonb(p) @> '{{\"pubgencols\": \"n\"}}') FROM pg_publication p WHERE pubname = '{}'",
                    name_));
    if (rows.empty()) return std::nullopt;
    return Publication{.is_ours = text_at(rows[0], 0) == "t", .is_whole = text_at(rows[0], 1) == "t"};
  }

  Slot find_slot() {
    const std::vector<Row> rows = session_.query(
        fmt::format("SELECT active,"
                    " restart_lsn IS NULL OR confirmed_flush_lsn IS NULL OR to_jsonb(s) ->> 'wal_status' = 'lost',"
                    " coalesce(confirmed_flush_lsn, '0/0'), pg_wal_lsn_diff({}, restart_lsn)"
                    " FROM pg_replication_slots s WHERE slot_name = '{}'",
                    kWalEnd, name_));
    if (rows.empty()) return {};
    return {.exists = true,
            .is_active = text_at(rows[0], 0) == "t",
            .is_lost = text_at(rows[0], 1) == "t",
            .confirmed = lsn_of(text_at(rows[0], 2)),
            .held_bytes = parse_integer<int64_t>(text_at(rows[0], 3))};
  }

  // The server may not yet have noticed the end of a run that was killed.
  void wait_for_slot() {
    if (!poll(std::chrono::seconds(10), session_.stop(), [this] { return !find_slot().is_active; }))
      fail(Setback::kConflict, "Another connection is reading the replication slot {}.", name_);
  }

  void drop_slot(const Slot& slot) {
    if (!slot.exists) return;
    wait_for_slot();
    session_.execute(fmt::format("SELECT pg_drop_replication_slot('{}')", name_));
  }

  // It holds up no reader or writer, but it would hold up others' DDL while it waited.
  void alter(const std::string& sql) { session_.execute("SET LOCAL lock_timeout = '5s';" + sql); }

  std::string create_sql() const {
    const bool has_option = session_.server_version() >= kFirstToPublishGenerated;
    return fmt::format("CREATE PUBLICATION {}{};", name_,
                       has_option ? " WITH (publish_generated_columns = stored)" : "");
  }

  std::string add_sql(std::span<const Member> members) const {
    std::set<std::string> names;
    for (const Member& member : members) {
      if (!member.is_published) names.insert("ONLY " + member.sql_name);
    }
    if (names.empty()) return "";
    return fmt::format("ALTER PUBLICATION {} ADD TABLE {};", name_, join(std::vector(std::from_range, names), ", "));
  }

  std::string removal_sql(std::span<const Member> kept) {
    std::string ids = "0";
    for (const Member& member : kept) ids += fmt::format(",{}", member.oid);
    const std::vector<std::string> others = first_column(session_.query(fmt::format(
        "SELECT 'ONLY ' || prrelid::regclass FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid"
        " WHERE pubname = '{}' AND prrelid NOT IN (SELECT unnest('{{{}}}'::oid[]))",
        name_, ids)));
    return others.empty() ? "" : fmt::format("ALTER PUBLICATION {} DROP TABLE {};", name_, join(others, ", "));
  }

  Session session_;
  std::string name_;
  bool is_unicode_ = false;
  bool is_standby_ = false;
  /// By the table's name in SQL, as they were last described.
  std::map<std::string, std::vector<Member>> members_;
  /// As `why_lost` first saw it.
  std::optional<Slot> slot_;
  std::unique_ptr<Replication> replication_;
  uint64_t end_ = 0;
};

}  // namespace

std::unique_ptr<ChangeLog> open_log(const ConnectOptions& options, const std::string& follower) {
  return std::make_unique<PostgresLog>(options, follower);
}

}  // namespace ladle::db::postgres
