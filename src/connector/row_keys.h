#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connector/connector.h"
#include "connector/outbox.h"
#include "engine/merge/key_contest.h"

namespace ladle {

/// The keys of a store in which a row overwrites any other with its key, such as HBase. A key is the texts of some
/// columns, with '_' between them.
class RowKeys {
 public:
  struct Rules {
    /// The store's name, and what its options NAME-row-key and NAME-allow-duplicates start with.
    std::string store;
    std::string prefix;
    /// As the user names them. If there are none, they are the primary key or else the split column.
    std::vector<std::string> columns;
    bool allows_duplicates = false;
    size_t longest = SIZE_MAX;
    /// Binary values are their own text, and not hexadecimal.
    bool has_raw_bytes = false;

    /// With `columns` and `allows_duplicates` from those options.
    static Rules of(std::string store, std::string prefix, const Arguments& arguments);
  };

  /// Throws a usage Error if there are no such columns.
  RowKeys(Rules rules, const Schema& stored, const WriteRequest& request);

  const std::vector<size_t>& columns() const { return columns_; }

  /// For one thread.
  class Lane {
   public:
    Lane(RowKeys& keys, int number)
        : keys_(keys), number_(number), seen_(keys.seen_, number), entrance_(keys.contest_) {}

    /// `texts` has those of the key's columns. Returns the key until the next call, or reports why the row has none.
    std::optional<std::string_view> take(std::span<const Array> texts, int64_t row, LossLog& losses);
    void close();

   private:
    RowKeys& keys_;
    int number_;
    Outbox::Writer seen_;
    KeyContest::Entrance entrance_;
    std::string key_;
    int64_t rows_ = 0;
  };

  /// Once, when all lanes are closed. Returns whether rows share a key, or throws a data Error if that is not allowed.
  bool settle_duplicates(const std::stop_token& stop);

 private:
  Rules rules_;
  int lanes_;
  std::vector<size_t> columns_;
  /// The columns of the key that must not hold a '_'.
  std::vector<size_t> plain_parts_;
  Outbox seen_;
  KeyContest contest_;
};

}  // namespace ladle
