#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/directory_sink.h"

namespace ladle {

/// What an incremental import asks its destination to commit together with the rows.
struct Receipt {
  /// A saved job's, as from a Witness. Empty for any other run.
  std::string token;
  std::string check_column;
  /// What the next run takes as --last-value.
  std::string last_value;
};

/// What a job asks of any destination.
struct Delivery {
  /// The options that a directory would get, such as the mode and the format. It has no target and no witness.
  DirectorySpec files;
  /// As in JobSpec.
  std::vector<std::string> merge_key;
  /// The source table's, as the database spells it. Empty for a query, or if there is none.
  std::vector<std::string> primary_key;
  /// The most writers that will be opened.
  int tasks = 1;
  /// For `check --scan`: report the values that could not be held, but change nothing, even on `commit`.
  bool rehearsal = false;

  /// Empty unless the import is incremental. The sink calls it once, just before its commit.
  ///
  /// A sink that can tell later whether it committed the token passes its `address`, which must hold no secret and
  /// start with a scheme that job/receipts.cpp lists. Any other passes "", and a saved job that is killed between
  /// the commit and saving its position then delivers those rows again.
  std::function<Receipt(const std::string& address)> receipt;
};

/// Where a job's rows go, if neither to a directory nor to Hive. It is immutable, and making one opens nothing.
class Destination {
 public:
  virtual ~Destination() = default;

  /// For messages, such as "the Iceberg table sales.orders".
  virtual std::string shown() const = 0;
  /// The sink may outlive the destination.
  virtual std::unique_ptr<Sink> open(Delivery delivery, const std::stop_token& stop) const = 0;
};

}  // namespace ladle
