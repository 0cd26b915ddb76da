#include "sync/logs.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/log.h"
#include "db/drivers/drivers.h"
#include "option/database.h"

namespace ladle::sync {
namespace {

// A few of the log's files are always held.
constexpr int64_t kMuchLog = int64_t{64} << 20;

// Null if the database has none that we can read.
std::unique_ptr<db::ChangeLog> open_log_of(const File& file, size_t server, const std::stop_token& stop) {
  db::ConnectOptions options = connect_options(file.arguments_of_server(server));
  options.stop = stop;
  const auto open = db::driver_of(options.url).open_log;
  return open == nullptr ? nullptr : open(options, file.name);
}

nlohmann::json held_in(const std::string& text) {
  return text.empty() ? nlohmann::json::object() : nlohmann::json::parse(text);
}

}  // namespace

Logs::Logs(const File& file, std::deque<LogTable>& tables, store::SyncStore& store, std::string& held,
           const std::stop_token& stop)
    : store_(store), held_(held) {
  for (LogTable& table : tables) {
    tables_.push_back(&table);
    for (const auto& [shard, given] : std::views::zip(table.shards(), table.job().table().shards)) {
      std::unique_ptr<db::ChangeLog>& log = servers_[given.server];
      if (!log) log = open_log_of(file, given.server, stop);
      if (!log)
        file.fail_at(table.job().table().line,
                     "The mode log needs MySQL, MariaDB or PostgreSQL, through Ladle's own driver.");
      shard.log = log.get();
    }
  }
}

std::vector<Logs::Member> Logs::members_of(const db::ChangeLog& log, std::span<LogTable* const> tables) {
  std::vector<Member> members;
  for (LogTable* table : tables) {
    for (size_t i = 0; i < table->shards().size(); ++i) {
      if (table->shards()[i].log == &log) members.push_back({table, i});
    }
  }
  return members;
}

std::vector<db::LoggedTable> Logs::describe(db::ChangeLog& log, std::span<const Member> members) {
  if (members.empty()) return {};
  const auto name_of_member = [](const Member& member) { return member.table->shards()[member.shard].name; };
  return log.describe(std::vector(std::from_range, members | std::views::transform(name_of_member)));
}

void Logs::look_at_all() {
  for (const auto& [server, log] : servers_) {
    const std::vector<Member> members = members_of(*log, tables_);
    for (auto&& [member, logged] : std::views::zip(members, describe(*log, members)))
      member.table->shards()[member.shard].logged = std::move(logged);
  }
  std::ranges::for_each(tables_, &LogTable::look);
}

bool Logs::survey(bool changes) {
  // Before the tables can decide on a copy, which would hide the loss.
  bool has_failures = false;
  for (const auto& [server, log] : servers_) {
    for (const auto& [table, shard] : members_of(*log, tables_)) {
      if (!table->needs_log() || table->position(shard).empty()) continue;
      const std::string why = log->why_lost(table->position(shard));
      if (why.empty()) continue;
      has_failures |= table->step() != LogTable::Step::kNone;
      table->lose_position(why);
    }
  }
  look_at_all();
  std::set<const LogTable*> lacking;
  for (const auto& [server, log] : servers_) has_failures |= !check(server, lacking);
  bool have_changed = false;
  for (const auto& [server, log] : servers_) have_changed |= changes && keep(server, lacking);
  if (have_changed) look_at_all();
  return has_failures;
}

// Returns whether nothing is missing for the tables that run.
bool Logs::check(size_t server, std::set<const LogTable*>& lacking) {
  db::ChangeLog& log = *servers_.at(server);
  std::vector<Member> members = members_of(log, tables_);
  std::erase_if(members, [](const Member& member) { return !member.table->can_be_followed(); });
  if (members.empty()) return true;
  std::vector<db::LoggedTable> logged;
  logged.reserve(members.size());
  for (const auto& [table, shard] : members) logged.push_back(table->shards()[shard].logged);
  std::vector<db::Need> needs = log.needs(logged);
  const std::string holder = log.holder();
  if (!held_in(held_).contains(holder) && log.held_bytes()) {
    needs.push_back({.lack = fmt::format("The replication slot {} is that of another sync with this name, or with "
                                         "another store. Give this one another name.",
                                         holder),
                     .sql = "ladle sync FILE --drop, if that one is no longer used"});
  }
  bool is_ready = true;
  for (size_t i = 0; i < members.size(); ++i) {
    std::vector<std::string> sentences;
    for (const db::Need& need : needs) {
      if (need.table.value_or(i) == i) sentences.push_back(fmt::format("{} Run: {}", need.lack, need.sql));
    }
    if (sentences.empty()) continue;
    is_ready &= members[i].table->step() == LogTable::Step::kNone;
    lacking.insert(members[i].table);
    members[i].table->fail(join(sentences, " "));
  }
  return is_ready;
}

// Returns whether that has changed any layout.
bool Logs::keep(size_t server, const std::set<const LogTable*>& lacking) {
  db::ChangeLog& log = *servers_.at(server);
  std::vector<db::TableName> names;
  bool is_used = false;
  bool is_wanted = false;
  for (const auto& [table, shard] : members_of(log, tables_)) {
    const bool runs = table->step() == LogTable::Step::kFollow || table->step() == LogTable::Step::kCopy;
    is_used |= runs;
    is_wanted |= table->can_be_followed();
    if (runs || (table->needs_log() && !lacking.contains(table))) names.push_back(table->shards()[shard].name);
  }
  const std::string name = log.holder();
  if (name.empty()) return false;
  const bool is_ours = held_in(held_).contains(name);
  if (!is_used) {
    if (is_ours && !is_wanted) log.drop();
    return false;
  }
  if (!is_ours) save_held(name, 0);
  return log.keep(names);
}

std::vector<LogTable*> Logs::find_altered(std::span<LogTable* const> tables) {
  std::vector<LogTable*> altered;
  for (const auto& [server, log] : servers_) {
    const std::vector<Member> members = members_of(*log, tables);
    for (const auto& [member, now] : std::views::zip(members, describe(*log, members))) {
      const db::LoggedTable& old = member.table->shards()[member.shard].logged;
      if (!capture::drift_between(old.layout, now.layout).is_none() || old.key != now.key || !now.obstacle.empty())
        altered.push_back(member.table);
    }
  }
  return altered;
}

void Logs::save_held(const std::string& holder, int64_t bytes) {
  nlohmann::json held = held_in(held_);
  held[holder] = bytes;
  store_.save({{kHeldLogsRow, {.state = held.dump()}}});
  held_ = held.dump();
}

void Logs::measure(Metrics& metrics, bool warns) {
  std::map<std::string, int64_t> sums;
  for (const auto& [server, log] : servers_) {
    if (const std::optional<int64_t> bytes = log->held_bytes()) sums[log->holder()] += *bytes;
  }
  for (const auto& [holder, bytes] : sums) {
    metrics.set_held_bytes(holder, bytes);
    const int64_t before = held_in(held_).value(holder, int64_t{-1});
    if (!warns || before < 0 || std::max(before, bytes) < kMuchLog) continue;
    save_held(holder, bytes);
    if (bytes <= before) continue;
    log::warning(
        fmt::format("The log that the replication slot {} holds back has grown to {} MB. A table that fails or is left "
                    "out by --only holds it, and so does a transaction that stays open. --drop lets it go.",
                    holder, with_commas(bytes >> 20)));
  }
}

void drop_logs(const File& file, const std::stop_token& stop) {
  for (size_t server = 0; server < file.servers.size(); ++server) {
    if (const std::unique_ptr<db::ChangeLog> log = open_log_of(file, server, stop)) log->drop();
  }
}

}  // namespace ladle::sync
