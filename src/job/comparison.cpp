#include "job/comparison.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

#include "connector/checksum.h"
#include "core/error.h"
#include "core/strings.h"
#include "engine/parallel.h"
#include "format/text/framing.h"

namespace ladle {
namespace {

// Rows are summed in buckets by their keys, so that a second reading need keep only those of a few that differ.
constexpr size_t kBuckets = size_t{1} << 17;
constexpr size_t kMostExamples = 10;
constexpr int64_t kMostValuesKept = 4'000'000;
constexpr size_t kLongestKeyShown = 200;

/// Hashes every batch, and shows it to `inspect` under a lock.
class HashingSink final : public Sink {
 public:
  using Inspect = std::function<void(const Schema&, const Batch&, const RowHasher&)>;

  HashingSink(const Schema& common, const std::vector<size_t>& key, const ComparedSide& side, Inspect inspect)
      : common_(common), key_(key), side_(side), zone_(side.options.zone), inspect_(std::move(inspect)) {}

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    if (!std::ranges::equal(offered, common_, equal_ignoring_case, &Column::name, &Column::name)) {
      fail(ErrorKind::kData, "One side has only the columns ({}) of ({}). Choose them with --columns.",
           join(names_of(offered), ", "), join(names_of(common_), ", "));
    }
    given_ = offered;
    for (Column& column : given_) {
      // A database's decimal may be NaN.
      if (column.kind == Kind::kDecimal && !side_.is_stored) column.kind = Kind::kNumberText;
    }
    return {.stored = given_,
            .open = [this](const Packed&, const TaskContext&) { return std::make_unique<Hasher>(*this); }};
  }

  CommitResult commit() override { return {}; }
  const Checksums& checksums() const { return checksums_; }

 private:
  class Lane final : public LaneWriter {
   public:
    explicit Lane(HashingSink& sink) : sink_(sink), hasher_(sink.given_, sink.common_, sink.key_, sink.zone_) {}

    void write(const Batch& batch, LossLog& /*losses*/) override {
      hasher_.add(batch);
      const std::scoped_lock lock(sink_.mutex_);
      sink_.inspect_(sink_.given_, batch, hasher_);
    }

    TaskResult close() override {
      const std::scoped_lock lock(sink_.mutex_);
      sink_.checksums_ += hasher_.checksums();
      return {.rows = hasher_.checksums().rows};
    }

   private:
    HashingSink& sink_;
    RowHasher hasher_;
  };

  class Hasher final : public Writer {
   public:
    explicit Hasher(HashingSink& sink) : sink_(sink) {}

    Converter converter(size_t column, const Column& from, const Column& stored, const Zone& zone) const override {
      if (!sink_.side_.hive_replacement || from.kind != Kind::kString)
        return Writer::converter(column, from, stored, zone);
      return [from, with = *sink_.side_.hive_replacement](const Array& values, ColumnLosses losses) {
        return text::replace_hive_delimiters(from, values, with, losses);
      };
    }

    std::unique_ptr<LaneWriter> open_lane(int /*lane*/) override { return std::make_unique<Lane>(sink_); }
    Staged close() override { return {}; }

   private:
    HashingSink& sink_;
  };

  const Schema& common_;
  const std::vector<size_t>& key_;
  const ComparedSide& side_;
  Zone zone_;
  Inspect inspect_;
  Schema given_;
  std::mutex mutex_;
  Checksums checksums_;
};

struct Bucket {
  /// The first side's hashes less the second's.
  uint64_t balance = 0;
  int64_t rows = 0;
};

struct KeptRow {
  std::string key;
  uint64_t key_hash = 0;
  std::vector<uint64_t> values;
  /// How many more of it the first side has.
  int64_t surplus = 0;
};

class Comparer {
 public:
  Comparer(const std::array<ComparedSide, 2>& sides, Schema columns, const std::vector<size_t>& key,
           const std::stop_token& stop)
      : sides_(sides), common_(std::move(columns)), key_(key), stop_(stop) {
    for (Column& column : common_) {
      if (column.kind == Kind::kDecimal) column.kind = Kind::kNumberText;
    }
  }

  Comparison run(Progress* progress) {
    std::array<Checksums, 2> sums;
    // The files are read while the database is at work.
    in_parallel(2, 2, stop_, [&](size_t side, const std::stop_token& stop) {
      sums.at(side) = read(side, stop, side == 0 ? progress : nullptr,
                           [&](const Schema&, const Batch& batch, const RowHasher& hashes) {
                             const std::scoped_lock lock(buckets_mutex_);
                             for (int64_t row = 0; row < batch.rows; ++row) {
                               Bucket& bucket = buckets_[hashes.key(row) % kBuckets];
                               bucket.balance += side == 0 ? hashes.row(row) : -hashes.row(row);
                               ++bucket.rows;
                             }
                           });
    });
    Comparison result{.rows = {sums[0].rows, sums[1].rows}, .columns = differing(sums[0].columns, sums[1].columns)};
    result.equal = sums[0].rows == sums[1].rows && result.columns.empty() &&
                   std::ranges::all_of(buckets_, [](const Bucket& bucket) { return bucket.balance == 0; });
    if (!result.equal) result.examples = find_examples();
    return result;
  }

 private:
  Checksums read(size_t side, const std::stop_token& stop, Progress* progress, HashingSink::Inspect inspect) const {
    const ComparedSide& what = sides_.at(side);
    HashingSink sink(common_, key_, what, std::move(inspect));
    transfer(what.source, sink, what.options, stop, progress);
    return sink.checksums();
  }

  std::vector<std::string> differing(std::span<const uint64_t> a, std::span<const uint64_t> b) const {
    std::vector<std::string> names;
    for (size_t i = 0; i < common_.size(); ++i) {
      if (a[i] != b[i]) names.push_back(common_[i].name);
    }
    return names;
  }

  std::vector<bool> choose_buckets() const {
    std::vector<bool> chosen(kBuckets);
    // A row also takes about as much room as this many values.
    int64_t room = kMostValuesKept / (std::ssize(common_) + 16);
    for (size_t i = 0, count = 0; i < kBuckets && count < kMostExamples; ++i) {
      if (buckets_[i].balance == 0 || buckets_[i].rows > room) continue;
      room -= buckets_[i].rows;
      chosen[i] = true;
      ++count;
    }
    return chosen;
  }

  KeptRow keep(const Schema& given, const Batch& batch, const RowHasher& hashes, int64_t row) const {
    KeptRow kept{.key_hash = hashes.key(row)};
    std::vector<std::string> parts;
    for (size_t i = 0; i < given.size(); ++i) {
      kept.values.push_back(hashes.value(i, row));
      if (!key_.empty() && !std::ranges::contains(key_, i)) continue;
      const std::string text = value_text(given[i], batch.columns[i], row).value_or("NULL");
      parts.push_back(fmt::format("{}={:.{}}", given[i].name, text, kLongestKeyShown));
    }
    kept.key = fmt::format("{:.{}}", join(parts, ", "), kLongestKeyShown);
    return kept;
  }

  std::vector<RowDifference> find_examples() const {
    const std::vector<bool> chosen = choose_buckets();
    std::unordered_map<uint64_t, KeptRow> kept;
    for (const size_t side : {0, 1}) {
      read(side, stop_, nullptr, [&](const Schema& given, const Batch& batch, const RowHasher& hashes) {
        for (int64_t row = 0; row < batch.rows; ++row) {
          if (!chosen[hashes.key(row) % kBuckets]) continue;
          const auto [entry, is_new] = kept.try_emplace(hashes.row(row));
          if (is_new) entry->second = keep(given, batch, hashes, row);
          entry->second.surplus += side == 0 ? 1 : -1;
        }
      });
    }
    std::map<uint64_t, std::vector<const KeptRow*>> by_key;
    for (const auto& [hash, row] : kept) {
      if (row.surplus != 0) by_key[row.key_hash].push_back(&row);
    }
    std::vector<RowDifference> examples;
    for (const auto& [hash, rows] : by_key) {
      RowDifference& example = examples.emplace_back(RowDifference{.key = rows.front()->key});
      for (const KeptRow* row : rows) example.rows.at(row->surplus > 0 ? 0 : 1) += std::abs(row->surplus);
      if (example.rows == std::array<int64_t, 2>{1, 1}) example.columns = differing(rows[0]->values, rows[1]->values);
    }
    std::ranges::sort(examples, {}, &RowDifference::key);
    examples.resize(std::min(examples.size(), kMostExamples));
    return examples;
  }

  const std::array<ComparedSide, 2>& sides_;
  Schema common_;
  const std::vector<size_t>& key_;
  const std::stop_token& stop_;
  std::mutex buckets_mutex_;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(kBuckets);
};

}  // namespace

Comparison compare(const std::array<ComparedSide, 2>& sides, const Schema& columns, const std::vector<size_t>& key,
                   const std::stop_token& stop, Progress* progress) {
  return Comparer(sides, columns, key, stop).run(progress);
}

}  // namespace ladle
