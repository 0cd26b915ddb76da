#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "db/change_log.h"
#include "engine/spool.h"

/// From the events of a database's log to rows for a target.
namespace ladle::capture {

/// What is kept of one table's events.
struct Rules {
  /// The places among the log's columns of those that are copied, and the places among these of the key's.
  std::vector<size_t> columns;
  std::vector<size_t> key;
  /// Every event, and not just the last state of each row.
  bool is_history = false;
  /// With the row as it was before each update.
  bool keeps_old_rows = false;
};

enum class Event : uint8_t { kInsert, kUpdate, kDelete, kTruncate, kBefore };

/// The cells of a row, each as its size and then its bytes. A size may be that of a db::Value.
struct Record {
  std::string_view cells;
  Event event = Event::kInsert;
  /// Its number in the window, for a history.
  uint32_t transaction = 0;
  /// If any cell is absent: which of Changes::old_keys has it.
  size_t old_row = 0;
};

/// Takes the first cell off a Record's.
inline db::Value take_cell(std::string_view& cells) {
  const db::Value value{.data = cells.begin() + 4, .size = load_little<int32_t>(cells.begin())};
  cells = {value.bytes().end(), cells.end()};
  return value;
}

/// One table's events in one window, within a bound on memory however many they are.
class Changes {
 public:
  /// It takes the buckets `2 * number` and the next. The three must outlive it.
  Changes(const Rules& rules, Spool& spool, Spool::Writer& writer, size_t number)
      : rules_(rules), spool_(spool), writer_(writer), row_bucket_(2 * number), key_bucket_(row_bucket_ + 1) {}

  /// Returns the bytes that it has taken.
  size_t add(uint32_t transaction, db::Change change, db::Values before, db::Values after);
  /// As ChangeHandler::doubt. A history keeps the events of the earlier transactions.
  void doubt(uint32_t transaction, const std::string& why);

  /// Empty unless the table has to be copied again.
  const std::string& why_doubted() const { return doubt_; }
  /// As the source counts them.
  int64_t count() const { return count_; }

  /// Once the writer is flushed, and before all that follows. Throws NeedsCopy if too many cells are absent.
  void settle();

  using Visit = std::function<void(const Record&)>;
  /// The keys of the target's rows that have changed or gone, which are their only cells. A history has none.
  void read_deletions(const Visit& visit) const;
  /// The rows to add, in order.
  void read_rows(const Visit& visit) const;
  int64_t deletions() const { return deletions_; }
  int64_t rows() const { return rows_; }
  /// As those of deletions: the target's rows that have the cells which the window lacks.
  const std::vector<std::string>& old_keys() const { return old_keys_; }

 private:
  struct Head;
  struct Completed {
    std::string cells;
    std::string old_key;
    size_t old_row = 0;
  };

  void add_to_mirror(db::Change change, db::Values before, db::Values after);
  void add_to_history(db::Change change, db::Values before, db::Values after);
  void find_keys(db::Change change, db::Values before, db::Values after);
  void add_key(std::string_view key, bool had_row, bool has_row);
  void add_row(Event event, db::Values values, db::Values before);
  void hold(size_t bytes);

  void find_last_rows();
  void decide(std::string_view records);
  void complete_rows();
  Completed completed(std::string_view record, const std::unordered_map<std::string, Completed>& latest) const;
  void read_bucket(uint64_t bucket, const std::function<void(const Head&, std::string_view)>& visit) const;
  bool is_wanted(const Head& row) const;

  const Rules& rules_;
  Spool& spool_;
  Spool::Writer& writer_;
  uint64_t row_bucket_;
  uint64_t key_bucket_;

  std::string doubt_;
  int64_t count_ = 0;
  /// Records are numbered: a mirror's keys, each with any row that follows it, and a history's rows.
  uint32_t records_ = 0;
  size_t bytes_ = 0;
  size_t key_bytes_ = 0;
  /// The latest transaction, and the two counts as they were before it.
  uint32_t transaction_ = 0;
  int64_t earlier_count_ = 0;
  uint32_t earlier_records_ = 0;
  ByteBuffer old_key_;
  ByteBuffer new_key_;
  ByteBuffer record_;

  /// By number: the key is that of a row in the target, and the row is its key's last.
  std::vector<bool> deletes_;
  std::vector<bool> stays_;
  int64_t deletions_ = 0;
  int64_t rows_ = 0;

  /// Those of the rows with absent cells, before and after.
  std::unordered_set<std::string> incomplete_keys_;
  std::unordered_map<uint32_t, Completed> completed_;
  std::vector<std::string> old_keys_;
  size_t held_bytes_ = 0;
};

}  // namespace ladle::capture
