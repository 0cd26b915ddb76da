#include "connector/hive/files.h"

#include <algorithm>
#include <ranges>
#include <semaphore>
#include <thread>
#include <unordered_map>

#include "connector/formats.h"
#include "core/error.h"
#include "core/scoped.h"
#include "engine/staging/publisher.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

constexpr size_t kMostPartitions = 20'000;
constexpr size_t kLongestFolderName = 255;
constexpr size_t kSpoolBytes = size_t{32} << 20;
constexpr size_t kBatchBytes = size_t{1} << 20;
constexpr ptrdiff_t kMostFilesEncoded = 4;
constexpr uint32_t kNull = UINT32_MAX;

// Each value is its size, or kNull, and then its bytes.
void pack_row(const Schema& schema, const Batch& batch, int64_t row, ByteBuffer& to) {
  for (size_t i = 0; i < schema.size(); ++i) {
    const Array& values = batch.columns[i];
    const size_t width = value_width(schema[i]);
    const size_t size = width == 0 ? values.bytes(row).size() : width;
    char* at = store_little<uint32_t>(to.reserve(4 + size), values.is_null(row) ? kNull : size);
    if (width == 0) put_padded(at, values.bytes(row));
    if (width == 1) store_little(at, values.get<bool>(row));
    if (width == 4) store_little(at, values.get<uint32_t>(row));
    if (width == 8) store_little(at, values.get<uint64_t>(row));
    if (width == 16) store_little(at, values.get<Int128>(row));
    to.commit(values.is_null(row) ? at : at + size);
  }
}

// Each record is its size, and then a packed row.
Batch unpack_rows(const Schema& schema, std::string_view records) {
  std::vector<const char*> cursors;
  for (const char* at = records.begin(); at != records.end(); at += 4 + load_little<uint32_t>(at))
    cursors.push_back(at + 4);
  Batch batch{.rows = std::ssize(cursors)};
  for (const Column& column : schema) {
    const size_t width = value_width(column);
    ArrayBuilder builder(column, batch.rows);
    std::memset(builder.values(), 0, batch.rows * width);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const auto size = load_little<uint32_t>(cursors[row]);
      const std::string_view bytes(cursors[row] + 4, size == kNull ? 0 : size);
      cursors[row] = bytes.end();
      if (size == kNull) {
        builder.set_null(row);
      } else if (width == 0) {
        builder.set_bytes(row, bytes);
      } else {
        put(builder.values() + (row * width), bytes);
      }
    }
    batch.columns.push_back(builder.finish());
  }
  return batch;
}

// Whether export, which knows nothing of the table, would misread these fields of text as they stand.
bool needs_decoding(const Batch& batch, const TextOptions& text) {
  return std::ranges::any_of(batch.columns, [&](const Array& values) {
    if (values.all_bytes().contains('\\') || (values.null_count() > 0 && text.null_string != "null")) return true;
    if (!values.all_bytes().contains("null")) return false;
    for (int64_t row = 0; row < values.size(); ++row) {
      if (values.bytes(row) == "null") return true;
    }
    return false;
  });
}

class Arranger final : public LaneWriter {
 public:
  Arranger(const HiveLayout& layout, std::unique_ptr<LaneWriter> file) : layout_(layout), file_(std::move(file)) {}
  void write(const Batch& batch, LossLog& losses) override { file_->write(layout_.arranged(batch), losses); }
  TaskResult close() override { return file_->close(); }

 private:
  const HiveLayout& layout_;
  std::unique_ptr<LaneWriter> file_;
};

}  // namespace

class HiveFiles::OneFile final : public LaneWriter {
 public:
  OneFile(HiveFiles& files, std::string partition)
      : files_(files),
        stem_(files.next_stem()),
        result_{.location = files.folder_.child(stem_ + files.format_->extension()), .partition = std::move(partition)},
        file_(result_.location.files->create(result_.location.path)),
        writer_(files.format_->open_writer(files.layout_.written(), *file_)) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    const FormatOptions& format = files_.layout_.format();
    if (format.format == FileFormat::kText && format.text.escape == "\\")
      escaped_ = escaped_ || needs_decoding(batch, format.text);
    LossLog late;
    writer_->write(batch, late);
    if (const auto refusal = late.refused())
      fail(ErrorKind::kInternal, "A value for Hive {}.", refusal->misfit.problem);
    rows_ += batch.rows;
  }

  /// Writes all that the format has held back, and frees its memory.
  void finish() {
    if (writer_) std::exchange(writer_, nullptr)->finish();
  }

  TaskResult close() override {
    finish();
    file_->close();
    if (escaped_) {
      const Location marked = files_.folder_.child(stem_ + ".escaped" + files_.format_->extension());
      marked.files->rename(std::exchange(result_.location, marked).path, marked.path);
    }
    result_.rows = rows_;
    files_.record(result_);
    return {.rows = rows_, .bytes = file_->size(), .files = 1};
  }

 private:
  HiveFiles& files_;
  std::string stem_;
  HiveFile result_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<FileWriter> writer_;
  int64_t rows_ = 0;
  bool escaped_ = false;
};

class HiveFiles::Sorter final : public LaneWriter {
 public:
  explicit Sorter(HiveFiles& files) : files_(files), spool_(*files.spool_) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    const HiveLayout& layout = files_.layout_;
    const Batch arranged = layout.arranged(batch);
    for (int64_t row = 0; row < batch.rows; ++row) {
      layout.partition_of(batch, row, values_);
      key_.clear();
      for (const std::string& value : values_) key_.append(value).push_back('\xFF');
      const auto [known, is_new] = numbers_.try_emplace(key_);
      if (is_new) known->second = files_.number_of(values_);
      packed_.clear();
      pack_row(layout.written(), arranged, row, packed_);
      spool_.add(known->second, static_cast<uint32_t>(packed_.size()), packed_.view());
    }
  }

  TaskResult close() override {
    spool_.flush();
    const std::scoped_lock lock(files_.sorting_mutex_);
    return --files_.sorters_ == 0 ? files_.write_partitions() : TaskResult{};
  }

 private:
  HiveFiles& files_;
  Spool::Writer spool_;
  std::unordered_map<std::string, uint64_t> numbers_;
  std::vector<std::string> values_;
  std::string key_;
  ByteBuffer packed_;
};

HiveFiles::HiveFiles(const HiveLayout& layout, const std::vector<hive::Field>& keys, Location folder,
                     std::string basename, std::stop_token stop)
    : layout_(layout),
      keys_(keys),
      format_(make_format(layout.format())),
      folder_(std::move(folder)),
      basename_(std::move(basename)),
      stop_(std::move(stop)) {}

std::unique_ptr<LaneWriter> HiveFiles::open_writer() {
  if (!layout_.is_dynamic()) return std::make_unique<Arranger>(layout_, open_file());
  const std::scoped_lock lock(sorting_mutex_);
  if (sorters_++ == 0) spool_ = std::make_unique<Spool>(kSpoolBytes);
  return std::make_unique<Sorter>(*this);
}

std::unique_ptr<LaneWriter> HiveFiles::open_file(std::string partition) {
  return std::make_unique<OneFile>(*this, std::move(partition));
}

void HiveFiles::add(const Location& file) {
  const std::scoped_lock lock(files_mutex_);
  const Location added = folder_.child(name_like(file, opened_++));
  if (file.files != added.files || !added.files->link(file.path, added.path))
    copy_file(file, *added.files->create(added.path));
  finished_.push_back({.location = added});
}

void HiveFiles::adopt(HiveFile file) {
  const std::scoped_lock lock(files_mutex_);
  const int64_t number = opened_++;
  if (parent_of(file.location.path) != folder_.path) {
    const Location moved = folder_.child(name_like(file.location, number));
    moved.files->rename(std::exchange(file.location, moved).path, moved.path);
  }
  finished_.push_back(std::move(file));
}

std::string HiveFiles::name_like(const Location& file, int64_t number) const {
  const std::string name = name_of(file.path);
  return fmt::format("{}-m-{:05}{}", basename_, number, name.substr(std::min(name.find('.'), name.size())));
}

std::string HiveFiles::next_stem() {
  const std::scoped_lock lock(files_mutex_);
  return name_like({}, opened_++);
}

void HiveFiles::record(HiveFile file) {
  const std::scoped_lock lock(files_mutex_);
  finished_.push_back(std::move(file));
}

uint64_t HiveFiles::number_of(const std::vector<std::string>& partition) {
  const std::string name = hive::partition_name(keys_, partition);
  for (const std::string& folder : split(name, '/')) {
    if (folder.size() > kLongestFolderName)
      fail(ErrorKind::kData, "The partition '{:.60}...' needs a folder name of more than {} bytes.", folder,
           kLongestFolderName);
  }
  const std::scoped_lock lock(sorting_mutex_);
  const uint64_t number = partitions_.try_emplace(name, partitions_.size()).first->second;
  if (partitions_.size() > kMostPartitions) {
    fail(ErrorKind::kData, "The rows fall into more than {} partitions. Import some at a time, with --where.",
         with_commas(kMostPartitions));
  }
  return number;
}

TaskResult HiveFiles::write_partitions() {
  const std::map<std::string, uint64_t> partitions = std::exchange(partitions_, {});
  // Encoding takes memory and a core. Creating and closing a file is mostly waiting, which many can do at once.
  std::counting_semaphore<> encoders(std::clamp<ptrdiff_t>(std::thread::hardware_concurrency(), 1, kMostFilesEncoded));
  std::mutex adding;
  TaskResult total;
  side_by_side(std::vector(std::from_range, std::views::keys(partitions)), [&](const std::string& partition) {
    OneFile file(*this, partition);
    {
      encoders.acquire();
      const ScopeExit release([&] { encoders.release(); });
      LossLog none;
      std::string records;
      spool_->read(partitions.at(partition), [&](std::string_view piece) {
        throw_if_stopped(stop_);
        records += piece;
        if (records.size() >= kBatchBytes) file.write(unpack_rows(layout_.written(), std::exchange(records, {})), none);
      });
      if (!records.empty()) file.write(unpack_rows(layout_.written(), records), none);
      file.finish();
    }
    const TaskResult result = file.close();
    const std::scoped_lock lock(adding);
    total += result;
  });
  spool_.reset();
  return total;
}

}  // namespace ladle
