#pragma once

#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/old_values.h"
#include "core/secret.h"
#include "engine/source.h"
#include "sync/state.h"

namespace ladle::sync {

/// What the mode log adds to the rows of one commit.
struct LogRows {
  /// For the copy of a history: the number that all its events have, and whether one comes first that voids the old.
  int64_t sequence_of_copy = 0;
  bool truncates = false;
  /// For changes that have holes.
  capture::FillHoles fill;
  /// The position that commits with them, given how many they were.
  std::function<Position(int64_t rows)> next;
};

/// How the rows of some shards become those of one target.
struct Shape {
  /// One for each shard, as in Shard.
  std::vector<std::string> labels;
  /// Empty for none.
  std::string shard_column;
  /// By the column's name in lower case.
  std::map<std::string, std::string> masks;
  std::optional<Secret> mask_key;
  /// Empty for the primary key.
  std::vector<std::string> key;
  /// As in SourceFacts.
  std::string identity;
  /// Where each shard starts, with any that have since gone.
  Position position;
  /// The event columns come last.
  bool is_history = false;
  LogRows log;
};

/// The shards of one target as one source, for a task in this process. Clear values go no further than its readers.
class TargetRows final : public Source {
 public:
  /// The `shards` have begun, and outlive it. Throws a usage Error unless all have the same columns.
  TargetRows(std::span<Source* const> shards, Shape shape);

  /// Before `facts` and all after it: the columns to offer, in order. Those that are gone are NULL.
  void arrange(const std::vector<KeptColumn>& columns);
  /// Otherwise a run that finds no new rows commits nothing.
  void commit_even_if_empty() { commits_without_rows_ = true; }

  SourceFacts facts() override;
  bool is_idle() const override;
  Schema schema() override;
  ReadPlan plan(std::span<const Wish> wishes) override;
  std::vector<Share> divide(int tasks) override;
  void adopt(const Packed& result) override;
  void finish() override;
  std::optional<Advance> advance() const override;

 private:
  class ShardsReader;

  enum class Making : uint8_t { kCopy, kHash, kKeyedHash, kNull, kLabel, kEvent };
  struct Made {
    Column column;
    Making making = Making::kCopy;
  };

  Made made_from(const Column& column) const;
  std::vector<std::string> key() const;

  std::span<Source* const> shards_;
  Shape shape_;
  std::vector<Made> offered_;
  std::optional<db::Target> declarations_;
  bool commits_without_rows_ = false;
  mutable std::atomic<int64_t> rows_ = 0;

  /// These three are set by `plan`. The columns are those on offer, and then any that only name a row.
  std::vector<Made> delivered_;
  std::vector<ReadPlan> plans_;
  std::list<std::stop_callback<std::function<void()>>> on_giving_way_;
};

}  // namespace ladle::sync
