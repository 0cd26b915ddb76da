#include "connector/hive/files.h"

#include <algorithm>

#include "connector/formats.h"
#include "core/error.h"
#include "engine/staging/publisher.h"

namespace ladle {
namespace {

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

class HiveFiles::OneFile final : public PartitionFile {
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
    result_.rows += batch.rows;
  }

  void finish() override {
    if (writer_) std::exchange(writer_, nullptr)->finish();
  }

  TaskResult close() override {
    finish();
    file_->close();
    if (escaped_) {
      const Location marked = files_.folder_.child(stem_ + ".escaped" + files_.format_->extension());
      marked.files->rename(std::exchange(result_.location, marked).path, marked.path);
    }
    files_.record(result_);
    return {.rows = result_.rows, .bytes = file_->size(), .files = 1};
  }

 private:
  HiveFiles& files_;
  std::string stem_;
  HiveFile result_;
  std::unique_ptr<OutputFile> file_;
  std::unique_ptr<FileWriter> writer_;
  bool escaped_ = false;
};

class HiveFiles::Sorter final : public LaneWriter {
 public:
  explicit Sorter(HiveFiles& files) : files_(files), lane_(*files.sorted_) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    const HiveLayout& layout = files_.layout_;
    const Batch arranged = layout.arranged(batch);
    for (int64_t row = 0; row < batch.rows; ++row) {
      layout.partition_of(batch, row, values_);
      lane_.add(arranged, row, values_);
    }
  }

  TaskResult close() override {
    lane_.flush();
    const std::scoped_lock lock(files_.sorting_mutex_);
    if (--files_.sorters_ > 0) return {};
    return std::exchange(files_.sorted_, nullptr)->write([this](const std::string& folder) {
      return files_.open_file(folder);
    });
  }

 private:
  HiveFiles& files_;
  PartitionSorter::Lane lane_;
  std::vector<std::string> values_;
};

HiveFiles::HiveFiles(const HiveLayout& layout, Location folder, std::string basename, std::stop_token stop)
    : layout_(layout),
      format_(make_format(layout.format())),
      folder_(std::move(folder)),
      basename_(std::move(basename)),
      stop_(std::move(stop)) {}

std::unique_ptr<LaneWriter> HiveFiles::open_writer() {
  if (!layout_.is_dynamic()) return std::make_unique<Arranger>(layout_, open_file());
  const std::scoped_lock lock(sorting_mutex_);
  if (sorters_++ == 0) {
    sorted_ = std::make_unique<PartitionSorter>(layout_.written(), hive::names_of(layout_.partition_keys()), stop_);
  }
  return std::make_unique<Sorter>(*this);
}

std::unique_ptr<PartitionFile> HiveFiles::open_file(std::string partition) {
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

}  // namespace ladle
