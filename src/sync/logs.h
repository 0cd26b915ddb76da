#pragma once

#include <deque>
#include <map>
#include <memory>
#include <stop_token>

#include "sync/log_table.h"

namespace ladle::sync {

/// The row of the store that lists the servers which hold their logs back for a sync, under a name that no table has.
inline const std::string kHeldLogsRow = "\tlogs";

/// The logs of a sync's servers, and which of its tables they are kept for.
class Logs {
 public:
  /// Connects to the servers of those tables. All must outlive it. `held` is the text of kHeldLogsRow.
  Logs(const File& file, std::deque<LogTable>& tables, store::SyncStore& store, std::string& held,
       const std::stop_token& stop);

  /// Has each table decide its step, and fails those that a server cannot serve. Returns whether there are any such.
  /// If it `changes` the servers, they then keep their logs for the others.
  bool survey(bool changes);
  /// Those of the tables that are no longer as the survey found them.
  std::vector<LogTable*> find_altered(std::span<LogTable* const> tables);

  /// By the server's number in the file.
  const std::map<size_t, std::unique_ptr<db::ChangeLog>>& servers() const { return servers_; }
  /// Tells `metrics` how much they hold back and, if it `warns`, the user of any that has grown large.
  void measure(Metrics& metrics, bool warns);

 private:
  struct Member {
    LogTable* table;
    size_t shard;
  };

  static std::vector<Member> members_of(const db::ChangeLog& log, std::span<LogTable* const> tables);
  static std::vector<db::LoggedTable> describe(db::ChangeLog& log, std::span<const Member> members);
  void look_at_all();
  bool check(size_t server, std::set<const LogTable*>& lacking);
  bool keep(size_t server, const std::set<const LogTable*>& lacking);
  void save_held(const std::string& holder, int64_t bytes);

  std::vector<LogTable*> tables_;
  store::SyncStore& store_;
  std::string& held_;
  std::map<size_t, std::unique_ptr<db::ChangeLog>> servers_;
};

/// Removes what the sync has made on the file's servers.
void drop_logs(const File& file, const std::stop_token& stop);

}  // namespace ladle::sync
