#include "connector/iceberg/partitioner.h"

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "engine/merge/row_bytes.h"
#include "engine/packed_rows.h"
#include "engine/parallel.h"
#include "engine/spool.h"

namespace ladle::iceberg {
namespace {

constexpr size_t kWaitingMemory = size_t{48} << 20;
// Bounds the temporary file. Past it the rows are written out, and their partitions get further files.
constexpr int64_t kWaitingBytes = int64_t{2} << 30;
constexpr size_t kMostPartitions = 100'000;
// A task leaves its open file for another partition only after this much, or scattered rows would make tiny files.
constexpr size_t kWorthAFile = size_t{32} << 20;
constexpr int64_t kFewestDirectRows = 64;
constexpr size_t kUnpackedBytes = size_t{256} << 10;
constexpr int kMostWritingThreads = 4;

struct KeyHash {
  using is_transparent = void;
  size_t operator()(std::string_view key) const { return std::hash<std::string_view>()(key); }
};
using PartitionNumbers = std::unordered_map<std::string, uint64_t, KeyHash, std::equal_to<>>;

}  // namespace

/// One round of rows that wait for their files. When it is full, the last task to leave it writes them out.
class Partitioner::Waiting {
 public:
  uint64_t number_of(std::string_view key, const std::function<std::vector<Value>()>& values) {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = numbers_.emplace(key, partitions_.size());
    if (is_new) partitions_.push_back(values());
    if (partitions_.size() > kMostPartitions) {
      fail(ErrorKind::kData,
           "The rows fall in more than {} partitions. Partition the table more coarsely, or import it in parts with "
           "--where.",
           with_commas(kMostPartitions));
    }
    return found->second;
  }

  TaskResult write_out(DataFiles& files, size_t threads, const std::stop_token& stop) {
    const PackedRows packed(files.columns());
    const std::vector<uint64_t> numbers = spool.buckets();
    TaskResult result;
    in_parallel(numbers.size(), threads, stop, [&](size_t i, const std::stop_token& ending) {
      DataFiles::Writer writer(files, partitions_[numbers[i]]);
      // With many partitions a piece has only a few rows, too few to be worth a batch.
      std::string pieces;
      spool.read(numbers[i], [&](std::string_view piece) {
        throw_if_stopped(ending);
        if (pieces.append(piece).size() < kUnpackedBytes) return;
        writer.write(packed.unpack(pieces));
        pieces.clear();
      });
      writer.write(packed.unpack(pieces));
      const TaskResult written = writer.close();
      const std::scoped_lock lock(mutex_);
      result += written;
    });
    return result;
  }

  Spool spool{kWaitingMemory};
  std::atomic<int64_t> bytes = 0;
  /// Under the partitioner's mutex.
  int tasks = 0;

 private:
  std::mutex mutex_;
  PartitionNumbers numbers_;
  std::vector<std::vector<Value>> partitions_;
};

class Partitioner::Task final : public LaneWriter {
 public:
  explicit Task(Partitioner& owner)
      : owner_(owner),
        files_(owner.files_),
        spec_(files_.table().spec(files_.table().default_spec)),
        key_columns_(key_columns()),
        keys_(key_columns_),
        packed_(files_.columns()) {
    if (spec_.fields.empty()) {
      direct_.emplace(files_, std::vector<Value>());
    } else {
      join();
    }
  }

  void write(const Batch& given, LossLog& /*losses*/) override {
    if (given.rows == 0) return;
    Batch batch{.rows = given.rows, .columns = given.columns};
    for (size_t i = batch.columns.size(); i < files_.columns().size(); ++i)
      batch.columns.push_back(all_null(files_.columns()[i], batch.rows));
    if (!spec_.fields.empty()) batch = set_others_aside(batch);
    if (!direct_) return;
    direct_->write(batch);
    direct_bytes_ += batch.memory();
  }

  TaskResult close() override {
    close_direct();
    if (waiting_) leave();
    return result_;
  }

 private:
  Schema key_columns() const {
    Schema columns;
    for (const Type& type : files_.table().partition_types(spec_)) columns.push_back(type.column(""));
    return columns;
  }

  Batch partitions_of(const Batch& batch) const {
    const std::vector<Field>& fields = files_.fields();
    Batch partitions{.rows = batch.rows};
    for (const PartitionField& part : spec_.fields) {
      const size_t source = std::ranges::find(fields, part.source, &Field::id) - fields.begin();
      // Only a void transform can have lost its column.
      if (source == fields.size()) {
        partitions.columns.push_back(all_null(key_columns_[partitions.columns.size()], batch.rows));
        continue;
      }
      const Transform transform = part.transform.value_or(Transform{});
      partitions.columns.push_back(transform.apply(fields[source].primitive(), batch.columns[source]));
    }
    return partitions;
  }

  std::vector<Value> values_at(const Batch& partitions, int64_t row) const {
    std::vector<Value> values;
    values.reserve(key_columns_.size());
    for (size_t i = 0; i < key_columns_.size(); ++i)
      values.push_back(value_at(key_columns_[i], partitions.columns[i], row));
    return values;
  }

  /// Returns the rows for the open file.
  Batch set_others_aside(const Batch& batch) {
    const Batch partitions = partitions_of(batch);
    const std::string first(keys_.of(partitions, 0));
    int64_t alike = 1;
    while (alike < batch.rows && keys_.of(partitions, alike) == first) ++alike;
    const bool may_move_on = batch.rows >= kFewestDirectRows && (!direct_ || direct_bytes_ >= kWorthAFile);
    if (alike == batch.rows && first != direct_key_ && may_move_on) {
      close_direct();
      direct_.emplace(files_, values_at(partitions, 0));
      direct_key_ = first;
    }
    if (alike == batch.rows && first == direct_key_) return batch;

    std::vector<int64_t> direct_rows;
    int64_t bytes = 0;
    for (int64_t row = 0; row < batch.rows; ++row) {
      const std::string_view key = keys_.of(partitions, row);
      if (key == direct_key_) {
        direct_rows.push_back(row);
        continue;
      }
      auto known = numbers_.find(key);
      if (known == numbers_.end())
        known = numbers_.emplace(key, waiting_->number_of(key, [&] { return values_at(partitions, row); })).first;
      record_.clear();
      packed_.pack(batch, row, record_);
      spooler_->add_bytes(known->second, record_.view());
      bytes += std::ssize(record_);
    }
    waiting_->bytes += bytes;
    if (waiting_->bytes >= kWaitingBytes) {
      leave();
      join();
    }
    return take_rows(files_.columns(), batch, direct_rows);
  }

  void close_direct() {
    if (direct_) result_ += direct_->close();
    direct_.reset();
    direct_bytes_ = 0;
  }

  void join() {
    waiting_ = owner_.join();
    spooler_ = std::make_unique<Spool::Writer>(waiting_->spool);
  }

  void leave() {
    std::exchange(spooler_, nullptr)->flush();
    numbers_.clear();
    result_ += owner_.leave(std::exchange(waiting_, nullptr));
  }

  Partitioner& owner_;
  DataFiles& files_;
  const PartitionSpec& spec_;
  Schema key_columns_;
  RowBytes keys_;
  PackedRows packed_;
  ByteBuffer record_;
  TaskResult result_;

  /// The open file, to which the rows of one partition go without waiting.
  std::optional<DataFiles::Writer> direct_;
  std::string direct_key_;  // No partition's key is empty.
  size_t direct_bytes_ = 0;

  std::shared_ptr<Waiting> waiting_;
  std::unique_ptr<Spool::Writer> spooler_;
  PartitionNumbers numbers_;
};

Partitioner::Partitioner(DataFiles& files, int threads, std::stop_token stop)
    : files_(files), threads_(std::min(threads, kMostWritingThreads)), stop_(std::move(stop)) {}

std::unique_ptr<LaneWriter> Partitioner::open_writer() { return std::make_unique<Task>(*this); }

TaskResult Partitioner::finish() {
  return current_ ? std::exchange(current_, nullptr)->write_out(files_, threads_, stop_) : TaskResult{};
}

std::shared_ptr<Partitioner::Waiting> Partitioner::join() {
  const std::scoped_lock lock(mutex_);
  if (!current_ || current_->bytes >= kWaitingBytes) current_ = std::make_shared<Waiting>();
  ++current_->tasks;
  return current_;
}

TaskResult Partitioner::leave(const std::shared_ptr<Waiting>& waiting) {
  {
    const std::scoped_lock lock(mutex_);
    if (--waiting->tasks > 0 || waiting->bytes < kWaitingBytes) return {};
    if (current_ == waiting) current_.reset();
  }
  // One spool at a time, so that reading cannot run far ahead of writing.
  const std::scoped_lock lock(writing_);
  return waiting->write_out(files_, threads_, stop_);
}

}  // namespace ladle::iceberg
