#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "types/array.h"
#include "types/loss.h"

/// The side of a connection that writes rows.
namespace ladle::db {

struct Table;

/// Is shown one part of a value, and which of TargetColumn::parts it goes into.
using TakePart = std::function<void(size_t part, std::string_view text)>;

/// What a column can hold. Servers round and cut without a word, so every value is checked against this first.
struct TargetColumn {
  /// In the kind that its loader takes: kInt64 or kUInt64 for any integer, and kNumberText for any decimal, whose scale
  /// may then be negative. A JdbcType of kBit marks an integer that also takes the words for true and false.
  Column column;
  /// As in a CREATE TABLE.
  std::string sql_type;
  /// What follows the type there for the column to compare and hold text as this one does.
  std::string collation;
  /// The driver's own code for the type.
  uint64_t native_type = 0;
  /// The database computes it, and refuses values for it.
  bool generated = false;
  /// It holds instants, though it may be of kind kTimestamp (ConnectOptions::session_timestamps).
  bool is_instant = false;
  /// NULL is sure to be refused, or to turn into something else.
  bool required = false;
  /// It is declared NOT NULL.
  bool is_not_null = false;

  Int128 least = std::numeric_limits<int64_t>::min();
  Int128 greatest = std::numeric_limits<int64_t>::max();
  size_t most_characters = SIZE_MAX;
  size_t most_bytes = SIZE_MAX;
  /// Spaces at the end do not count, as the type pads with them.
  bool padded = false;
  /// Of a second.
  int fraction_digits = 6;
  /// The digits after the point that a float is rounded to.
  std::optional<int> real_scale;
  /// If not 0, it holds so many bits, into which a number goes as its binary digits.
  int bits = 0;
  bool refuses_nul = false;
  /// It fills a shorter value up to `most_bytes` with zeros.
  bool fills_up = false;
  /// Its server would read a number or a date as something else, such as an address or a count of seconds.
  bool takes_only_text = false;
  /// It is of kind kString, and keeps bytes as bytes too.
  bool keeps_bytes = false;
  /// The user has mapped it to String, and so wants the text of whatever comes.
  bool takes_any_text = false;
  /// A further test of each value's text. If the misfit's loss is allowed, the value is sent as it is.
  std::function<std::optional<Misfit>(std::string_view)> check;
  /// For values that are made of others, which the server would round without a word. Only checked, never changed.
  std::function<void(std::string_view, const TakePart&)> split;
  std::vector<TargetColumn> parts;
};

/// For TargetColumn::check.
constexpr std::optional<Misfit> invalid_unless(bool holds, std::string_view problem) {
  return holds ? std::nullopt : std::optional(Misfit{.loss = Loss::kInvalid, .problem = problem});
}
constexpr std::optional<Misfit> inexact_unless(bool holds, std::string_view problem) {
  return holds ? std::nullopt
               : std::optional(Misfit{.loss = Loss::kPrecision, .problem = problem, .as_in_sqoop = true});
}

/// Whether values that are fitted and encoded for `model` go into `column` unchanged.
bool holds_all_of(const TargetColumn& column, const TargetColumn& model);

/// A table, or a procedure with its parameters as columns.
struct Target {
  /// As in Table.
  std::string sql_name;
  std::string in_catalog;
  std::vector<TargetColumn> columns;
  std::vector<std::vector<std::string>> unique_keys;
  bool can_roll_back = true;
  /// An upsert matches on its key even where no index makes that unique.
  bool merges = false;
  /// A row may refer to another that is loaded later.
  bool refers_to_itself = false;
  /// A view, rule, trigger or policy handles its rows in such a way that they cannot come from a staging table.
  bool routes_rows = false;
  /// The driver's own notes.
  uint32_t traits = 0;
};

std::vector<std::string> names_of(const Target& target);

/// Deleting needs Driver::deletes_rows. All columns of such a load are its key, and it counts nothing.
enum class Action : uint8_t { kInsert, kUpdate, kUpsert, kCall, kDelete };

struct Load {
  /// With only the columns that are loaded, in the batches' order. A column of kind kString or kBinary whose type is
  /// another takes the server's own text or bytes for it.
  Target target;
  Action action = Action::kInsert;
  /// The columns that an update or upsert matches on.
  std::vector<size_t> key;
  /// --allow-loss skipped-rows.
  bool may_skip = false;

  /// The columns that an update sets: the others or, if there are none, the key's.
  std::vector<size_t> updated_columns() const;
  /// Whether `key` holds all of one of the table's unique keys.
  bool has_unique_key() const;
  /// Whether it holds just that.
  bool key_is_unique() const;
};

/// Each record counts once, as if the records were applied one after another.
struct LoadCounts {
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t unmatched = 0;
  /// By a trigger or rule.
  int64_t skipped = 0;

  void operator+=(const LoadCounts& other) {
    inserted += other.inserted;
    updated += other.updated;
    unmatched += other.unmatched;
    skipped += other.skipped;
  }
};

/// Rows in a loader's own form, back to back.
struct EncodedRows {
  std::string_view bytes;
  /// Where each row starts, and then where the last ends.
  std::span<const size_t> starts;

  size_t count() const { return starts.size() - 1; }
  std::string_view range(size_t first, size_t end) const {
    return bytes.substr(starts[first], starts[end] - starts[first]);
  }
  std::string_view all() const { return range(0, count()); }
  EncodedRows part(size_t first, size_t end) const {
    return {.bytes = bytes, .starts = starts.subspan(first, end - first + 1)};
  }
};

class RowEncoder;

/// Applies rows within the transaction that is open on its connection.
class Loader {
 public:
  virtual ~Loader() = default;
  /// For one thread, which need not be the connection's.
  virtual RowEncoder make_encoder() const = 0;
  /// Throws a data Error if the server refuses, skips or alters any row. The caller must then roll back, at least to a
  /// savepoint from before the call.
  virtual LoadCounts load(const EncodedRows& rows) = 0;
  /// After the last rows and before the commit.
  virtual void finish() {}
};

class Loading {
 public:
  virtual ~Loading() = default;

  virtual Target describe_table(const Table& table) = 0;
  virtual std::optional<Target> find_procedure(const std::string& schema, const std::string& name) = 0;
  /// The type that a new table should have for `column`, as in a CREATE TABLE. `in_key_of` is the number of columns in
  /// the primary key, if it is among them, and else 0.
  virtual std::string type_for(const Column& column, int in_key_of) const = 0;
  /// For a type and collation from another database of this kind.
  virtual bool has_type(const TargetColumn& /*column*/) { return true; }

  /// Begins a transaction, which Connection::transact or the end of the connection ends.
  virtual void begin() = 0;
  /// The loader must not outlive the connection.
  virtual std::unique_ptr<Loader> open_loader(const Load& load) = 0;
  /// Runs a statement that changes rows, and returns how many. A server's warning is a data Error.
  virtual int64_t change(const std::string& sql) = 0;
  /// After the last rows, where their ids do not move the table's counters on by themselves. Returns what the user
  /// should know of those, in sentences.
  virtual std::string follow_ids(const Load& /*load*/, bool /*may_move*/) { return ""; }
};

/// For drivers: the error for a statement that took fewer rows than it was sent.
void check_all_taken(int64_t taken, size_t sent);
/// The same where triggers can skip rows, which the load may allow.
LoadCounts count_inserted(const Load& load, int64_t taken, int64_t sent);

}  // namespace ladle::db
