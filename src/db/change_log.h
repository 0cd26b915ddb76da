#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/foreign_keys.h"

/// A database's log of committed changes. docs/log.md gives the rules.
///
/// A position is a driver's own text for a set of transactions, such as all that a snapshot sees. Syncs keep them, so
/// every later release must read them.
namespace ladle::db {

/// All about a table that its values depend on, and that can change with no row in the log.
struct Layout {
  struct Part {
    std::string name;
    /// Digests of its type, and of what changes whenever that is declared anew.
    uint64_t type = 0;
    uint64_t declaration = 0;
    /// The rows from before it was added have NULL in it.
    bool starts_null = false;

    bool operator==(const Part&) const = default;
  };

  std::vector<Part> columns;
  /// Digests of what makes it this very table, and of its files. New files alone do not change a value.
  uint64_t identity = 0;
  uint64_t files = 0;

  bool operator==(const Layout&) const = default;
};

struct LoggedTable {
  TableName name;
  /// A phrase for why the log cannot tell all its changes; empty if it can.
  std::string obstacle;
  /// The same by the name of a column, for as long as that is copied.
  std::map<std::string, std::string> column_obstacles;
  Layout layout;
  /// A key whose old values come with every update and delete. Empty if there is none.
  std::vector<std::string> key;
  /// Whole old rows come with those.
  bool has_old_rows = false;
};

/// A setting or grant that is missing.
struct Need {
  /// A sentence, and what an administrator has to run.
  std::string lack;
  std::string sql;
  /// The one table that it concerns, if not all.
  std::optional<size_t> table;
};

/// One cell of an event, in the form that ChangeLog::choose_fetch decodes.
struct Value {
  static constexpr int32_t kNull = Cell::kNull;
  /// The log left it out.
  static constexpr int32_t kAbsent = -2;

  const char* data = nullptr;
  int32_t size = kAbsent;

  std::string_view bytes() const { return {data, static_cast<size_t>(std::max(size, 0))}; }
  bool operator==(const Value& other) const { return size == other.size && bytes() == other.bytes(); }
};

/// One for each of Layout::columns. Empty for a row that does not exist, or that the log does not give.
using Values = std::span<const Value>;

enum class Change : uint8_t { kInsert, kUpdate, kDelete, kTruncate };

struct Transaction {
  /// When it committed, in microseconds since 1970.
  int64_t time = 0;
  /// As the server's own tools show its place in the log. It needs no escapes in JSON.
  std::string shown;
};

/// Tables are numbered as they were given to ChangeLog::read. Values last until the call returns.
class ChangeHandler {
 public:
  virtual ~ChangeHandler() = default;

  virtual void begin(const Transaction& transaction) = 0;
  virtual void take(size_t table, Change change, Values before, Values after) = 0;
  /// The table has changed in a way that the log does not tell, for the reason in that phrase. This also holds for all
  /// that the transaction has given for it.
  virtual void doubt(size_t table, const std::string& why) = 0;
};

struct Followed {
  const LoggedTable* table;
  /// The transactions that it already has.
  std::string position;
  /// Otherwise an old row need only have these columns, and those that the new one lacks.
  bool wants_old_rows = false;
  std::vector<size_t> key;
};

/// For one thread at a time, which need not be that of its ChangeLog.
class LogReader {
 public:
  virtual ~LogReader() = default;

  /// Gives `handler` at most one whole transaction. Returns false if the server has had no more for a moment.
  virtual bool read(ChangeHandler& handler) = 0;
  /// Whether it has read all that had committed when ChangeLog::mark_end was called.
  virtual bool has_reached_end() const = 0;
  /// For each table, all that it has if it gets what has been read.
  virtual std::vector<std::string> positions() const = 0;

  /// Lets the server discard the log that none of these positions needs. They must have been saved.
  virtual void release(std::span<const std::string> /*positions*/) {}
  /// To be called about once a second while nothing is read.
  virtual void stay_connected() {}
};

/// For one thread at a time, apart from decoders. A lost connection is a Setback.
class ChangeLog {
 public:
  virtual ~ChangeLog() = default;

  /// The tables as they are now. One that is missing has an obstacle.
  virtual std::vector<LoggedTable> describe(std::span<const TableName> tables) = 0;
  /// What is missing for those of them that have no obstacle to be copied and followed.
  virtual std::vector<Need> needs(std::span<const LoggedTable> tables) = 0;
  /// A phrase for why the log no longer has all that came after that position; empty if it has.
  virtual std::string why_lost(const std::string& position) = 0;

  /// The name of what `keep` makes to hold the log back. Empty if it makes nothing.
  virtual std::string holder() const { return ""; }
  /// Has the server log just these tables for us, and keep that log from now on. They have been described, and have no
  /// obstacle or need. Returns whether their layouts have changed by this.
  virtual bool keep(std::span<const TableName> /*tables*/) { return false; }
  /// Nothing unless the holder exists.
  virtual std::optional<int64_t> held_bytes() { return std::nullopt; }
  /// Removes all that `keep` has made.
  virtual void drop() {}

  virtual void mark_end() = 0;
  /// From the earliest of their positions, none of which is lost. It must not outlive the log or the tables.
  virtual std::unique_ptr<LogReader> read(std::vector<Followed> tables) = 0;

  /// For some of a table's columns, as they are now: how a copy gets them, and what to give `choose_fetch` for each.
  using ChooseFetch = std::function<Fetch(Wish)>;
  /// Their decoders give the very values that a copy would, or throw NeedsCopy.
  virtual std::vector<ChooseFetch> fetches(const TableName& table, std::span<const std::string> columns) = 0;
};

}  // namespace ladle::db
