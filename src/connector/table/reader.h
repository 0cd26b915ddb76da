#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connector/table/selection.h"
#include "connector/table/snapshot.h"
#include "db/pages.h"

namespace ladle {

/// The rows that splits are parts of. A split is a condition in SQL, or else a range of pages.
struct PlannedRows {
  Selection selection;
  /// What the user's boundary query gave, as a condition that `selection.rows` has too.
  std::string bounds;
  std::vector<Wish> wishes;
};

Split split_of_pages(db::PageRange range);

class RowReader final : public Reader {
 public:
  /// There is a connection for each lane, and they outlive it. With their `snapshot`, one that is lost is replaced.
  RowReader(PlannedRows rows, std::span<db::Connection*> connections, Snapshot* snapshot = nullptr);

  Schema delivered() const;
  /// Null unless the table is read by its pages.
  db::PageReader* page_reader(int lane);
  /// Those that `other` has opened for the same rows. It must outlive this.
  void take_page_readers(RowReader& other) { page_readers_ = std::move(other.page_readers_); }

  void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) override;
  void interrupt() noexcept override;
  bool may_reconnect(const Split& split) const override;
  bool reconnect(int lane) override;
  Packed close() override;

 private:
  [[noreturn]] void fail_at_row(db::Connection& connection, const db::UnreadableText& error) const;
  std::string select_list() const;
  std::string statement(const std::string& range) const;

  Selection selection_;
  std::string bounds_;
  std::span<db::Connection*> connections_;
  std::mutex replacing_;
  Snapshot* snapshot_;
  const db::Dialect& dialect_;
  std::vector<db::Fetch> fetches_;
  /// For each connection, once it has needed one.
  std::vector<std::unique_ptr<db::PageReader>> page_readers_;
  std::stop_callback<std::function<void()>> on_giving_way_;
};

}  // namespace ladle
