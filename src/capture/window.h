#pragma once

#include <deque>
#include <span>
#include <vector>

#include "capture/changes.h"

namespace ladle::capture {

/// Some whole transactions of one or more logs, by the table that they change.
class Window final : public db::ChangeHandler {
 public:
  /// There are rules for each table, which must outlive it. Null ones are of tables whose events are dropped. If any
  /// value `is_secret`, none reaches a file in the clear.
  Window(std::span<const Rules* const> rules, bool is_secret);

  /// The next transactions are from a reader whose tables have these numbers here. They must outlive those.
  void listen_to(std::span<const size_t> tables) { heard_ = tables; }
  void begin(const db::Transaction& transaction) override;
  void take(size_t table, db::Change change, db::Values before, db::Values after) override;
  void doubt(size_t table, const std::string& why) override;

  size_t bytes() const { return bytes_; }
  /// When the latest transaction committed, as in db::Transaction.
  int64_t latest_time() const { return latest_.time; }

  /// After the last transaction, and before all that follows.
  void close() { writer_.flush(); }
  /// For a table that has rules.
  Changes& changes(size_t table) { return *changes_[table]; }
  const db::Transaction& transaction(uint32_t number) const { return transactions_[number]; }

 private:
  std::span<const Rules* const> rules_;
  Spool spool_;
  Spool::Writer writer_{spool_};
  std::vector<std::unique_ptr<Changes>> changes_;
  std::span<const size_t> heard_;
  size_t bytes_ = 0;

  /// Only those that a history has events of are kept, so the latest has the next number until it is.
  std::deque<db::Transaction> transactions_;
  db::Transaction latest_;
  uint32_t number_ = 0;
};

}  // namespace ladle::capture
