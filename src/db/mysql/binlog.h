#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/mysql/binlog_position.h"
#include "db/mysql/binlog_rows.h"
#include "db/mysql/binlog_statement.h"

namespace ladle::db::mysql {

/// The events of a binary log of MySQL or MariaDB, apart from any socket.
class Binlog {
 public:
  struct Table {
    Followed followed;
    DeclaredTable declared;
    BinlogPosition position;
  };

  struct Habits {
    /// lower_case_table_names is set.
    bool ignores_case = false;
    JsonStyle json_style;
  };

  /// The events start at `start`, or in its file.
  Binlog(std::vector<Table> tables, BinlogPosition start, Habits habits);

  enum class Step : uint8_t { kInTransaction, kBetween, kHeartbeat };
  /// Throws a data Error if it is malformed.
  Step take(std::string_view event, ChangeHandler& handler);

  /// All up to the last whole transaction.
  const BinlogPosition& reached() const { return reached_; }
  const std::vector<Table>& tables() const { return tables_; }

 private:
  /// A table of the server that concerns ours.
  struct Concern {
    std::vector<size_t> own;
    std::vector<std::pair<size_t, const Cascade*>> children;
  };

  struct Mapped {
    const Concern* concern;
    std::string map;
    std::optional<LoggedRows> rows;
  };

  std::pair<std::string, std::string> key_of(std::string_view schema, std::string_view name) const;
  void note_place(uint8_t type, std::string_view header, std::string_view body);
  void begin(uint8_t type, std::string_view header, EventBytes body, ChangeHandler& handler);
  void end();
  void dispatch(uint8_t type, std::string_view body, ChangeHandler& handler);
  void take_payload(EventBytes body, ChangeHandler& handler);
  void take_query(EventBytes body, bool is_compressed, ChangeHandler& handler);
  void act(const LoggedStatement& statement, ChangeHandler& handler);
  void prepare_xa(EventBytes body, ChangeHandler& handler);
  void commit_xa(const std::string& xid, ChangeHandler& handler);
  void forget_xa(const std::string& xid);
  void take_map(EventBytes body);
  void take_rows(uint8_t type, EventBytes body, ChangeHandler& handler);

  /// Whether the transaction under way is still to be given to that table.
  bool lacks_transaction(size_t table) const { return !tables_[table].position.covers(transaction_); }
  void doubt(const Concern& concern, const std::string& why, ChangeHandler& handler) const;
  void doubt_all(const std::string& why, ChangeHandler& handler) const;

  std::vector<Table> tables_;
  Habits habits_;
  std::map<std::pair<std::string, std::string>, Concern> concerns_;
  BinlogPosition reached_;

  /// Unset until the log has said.
  std::optional<bool> has_checksums_;
  std::string file_;
  uint64_t offset_ = 0;

  /// These five are of the transaction under way. It `awaits_commit` once it has said BEGIN.
  bool is_open_ = false;
  bool awaits_commit_ = false;
  BinlogPosition transaction_;
  std::map<uint64_t, Mapped> mapped_;
  std::set<const Concern*> touched_;

  /// An XA transaction's events wait for its commit. Past a limit they are forgotten, as if it had begun earlier.
  using Events = std::vector<std::pair<uint8_t, std::string>>;
  bool is_preparing_ = false;
  std::string xid_;
  Events preparing_;
  std::map<std::string, Events> prepared_;
  size_t held_bytes_ = 0;
};

}  // namespace ladle::db::mysql
