#include "connector/file_source.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "connector/dataset.h"
#include "connector/file_rows.h"
#include "connector/parcel.h"
#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"

namespace ladle {
namespace {

constexpr size_t kMostFilesReported = 10;
// Splitting is about a quarter of the work, and one reader does it at a time.
constexpr size_t kMostReadersOfAFile = 4;
// Beyond this many, asking for each file's size is no longer cheap.
constexpr size_t kMostFilesMeasured = 64;

// Where two files differ in a column's type, its values travel as text, which holds either.
void widen(Column& column, const Column& other) {
  if (column.kind == other.kind && type_name(column) == type_name(other)) return;
  const auto is_exact = [](Kind kind) {
    return (kind >= Kind::kInt32 && kind <= Kind::kUInt64) || kind == Kind::kDecimal || kind == Kind::kNumberText;
  };
  Kind kind = is_exact(column.kind) && is_exact(other.kind) ? Kind::kNumberText : Kind::kString;
  if (column.kind == Kind::kBinary || other.kind == Kind::kBinary) kind = Kind::kBinary;
  column = {.name = column.name, .kind = kind};
}

/// Some of the files of a source that has found its schema.
struct FilesBrief {
  FileSourceSpec spec;
  std::optional<Schema> expected;
  std::vector<Location> files;
  Schema schema;
  std::string first_path;
};

class FileSource final : public Source, public DivisibleSource {
 public:
  explicit FileSource(FilesBrief brief)
      : spec_(std::move(brief.spec)),
        expected_(std::move(brief.expected)),
        files_(std::move(brief.files)),
        readers_(1),
        schema_(std::move(brief.schema)),
        first_path_(std::move(brief.first_path)) {}

  FileSource(FileSourceSpec spec, std::optional<Schema> expected, int readers)
      : spec_(std::move(spec)), expected_(std::move(expected)), files_(spec_.files()), readers_(readers) {
    find_first_rows();
    if (!first_) {
      if (!expected_) fail(ErrorKind::kUsage, "'{}' holds no data to make a table from.", spec_.dataset.shown());
      if (files_.empty()) log::warning(fmt::format("'{}' holds no data files.", spec_.dataset.shown()));
      for (const Column& column : *expected_) schema_.push_back({.name = column.name});
      return;
    }
    schema_ = first_->schema();
    guess_rows();
    const auto is_text = [](const Column& column) {
      return column.kind == Kind::kString || column.kind == Kind::kBinary;
    };
    if (std::ranges::all_of(schema_, is_text)) return;
    for (size_t file = next_ + 1; file < files_.size(); ++file) {
      const auto rows = open(file);
      if (!has_rows(*rows, file)) continue;
      for (size_t i = 0; i < schema_.size(); ++i) widen(schema_[i], rows->schema()[i]);
    }
  }

  Schema schema() override { return schema_; }
  std::optional<int64_t> expected_rows() override { return expected_rows_; }

  // A split is no more than a reader's leave to take files from the common queue.
  Plan plan(std::span<const Wish> /*wishes*/) override {
    const size_t useful = std::max(files_.size() - next_, first_ && is_shared(*first_) ? kMostReadersOfAFile : 1);
    const int readers = static_cast<int>(std::min<size_t>(useful, readers_));
    return {.delivered = schema_, .splits = std::vector<Split>(readers), .readers = readers};
  }

  void read(int /*reader*/, const Split& /*split*/, LossLog& losses, const BatchHandler& handler) override {
    while (true) {
      auto [file, rows] = take_file();
      if (file == files_.size()) return;
      if (!rows) rows = offer(file, open(file));
      if (has_rows(*rows, file)) read_file(*rows, losses, handler);
      const std::scoped_lock lock(mutex_);
      shared_.erase(file);
      note_skipped(file, *rows);
    }
  }

  // Only a reader that starts at the beginning of a text can tell where its records do, so files stay whole.
  std::vector<Brief> divide(const Plan& /*plan*/, int tasks) override {
    std::vector<Brief> briefs(std::clamp<size_t>(files_.size() - next_, 1, tasks));
    for (size_t task = 0; task < briefs.size(); ++task) {
      FilesBrief brief{.spec = spec_, .expected = expected_, .schema = schema_, .first_path = first_path_};
      brief.spec.only.clear();
      for (size_t i = next_ + task; i < files_.size(); i += briefs.size()) brief.files.push_back(files_[i]);
      briefs[task] = {.kind = Brief::kFileSource, .details = pack(brief)};
    }
    return briefs;
  }

  std::string receipt() const override { return pack(skipped_); }
  void adopt(const std::string& receipt) override { skipped_.merge(unpack<decltype(skipped_)>(receipt)); }

  void finish() override {
    size_t reported = 0;
    for (const auto& [file, what] : skipped_) {
      if (reported++ < kMostFilesReported) log::note(fmt::format("Skipped in '{}': {}.", file, what));
    }
    if (reported > kMostFilesReported)
      log::note(fmt::format("Skipped lines in {} more of the files.", reported - kMostFilesReported));
  }

  // Reads are short, and the handler ends them.
  void interrupt() noexcept override {}

 private:
  std::shared_ptr<FileRows> open(size_t index) const {
    const FileToRead what{.location = files_[index], .spec = spec_, .expected = expected_};
    std::unique_ptr<InputFile> file = what.location.open();
    const bool is_text =
        file->size() == 0 || (format_of(*file) == FileFormat::kText && spec_.format.types != TypeSystem::kSqoop2);
    return is_text ? open_text_rows(what, std::move(file)) : open_typed_rows(what, std::move(file));
  }

  // It stays open, as a pipe can be read only once.
  void find_first_rows() {
    for (; next_ < files_.size(); ++next_) {
      std::shared_ptr<FileRows> rows = open(next_);
      if (!rows->schema().empty()) {
        first_ = std::move(rows);
        first_path_ = files_[next_].shown();
        return;
      }
      note_skipped(next_, *rows);
    }
  }

  // The other files are taken to be as dense as the first.
  void guess_rows() {
    const auto size_of = [](const Location& file) {
      return static_cast<double>(file.files->stat(file.path).value_or(FileInfo{}).size);
    };
    const auto rows = first_->expected_rows();
    const double first_size = rows ? size_of(files_[next_]) : 0;
    if (!rows || first_size == 0) return;
    const size_t count = files_.size() - next_;
    const size_t measured = std::min(count, kMostFilesMeasured);
    double bytes = first_size;
    for (size_t i = 1; i < measured; ++i) bytes += size_of(files_[next_ + (i * count / measured)]);
    const double guess = *rows * (bytes / first_size) * static_cast<double>(count) / static_cast<double>(measured);
    // A corrupt footer may declare anything.
    if (guess >= 0 && guess < 1e18) expected_rows_ = static_cast<int64_t>(guess);
  }

  bool has_rows(const FileRows& rows, size_t file) const {
    if (rows.schema().empty()) return false;
    if (names_of(rows.schema()) == names_of(schema_)) return true;
    fail(ErrorKind::kData, "'{}' has the columns ({}), but '{}' has ({}). Export them apart, or choose with --columns.",
         files_[file].shown(), join(names_of(rows.schema()), ", "), first_path_, join(names_of(schema_), ", "));
  }

  /// The next file, which may be yet to open, or else one that another reader is at. Past the last if there is neither.
  std::pair<size_t, std::shared_ptr<FileRows>> take_file() {
    const std::scoped_lock lock(mutex_);
    if (first_ && is_shared(*first_)) shared_[next_] = first_;
    if (next_ < files_.size()) return {next_++, std::move(first_)};
    if (shared_.empty()) return {files_.size(), nullptr};
    return *shared_.begin();
  }

  bool is_shared(const FileRows& rows) const { return spec_.share_files && rows.can_be_shared(); }

  std::shared_ptr<FileRows> offer(size_t file, std::shared_ptr<FileRows> rows) {
    const std::scoped_lock lock(mutex_);
    if (is_shared(*rows)) shared_[file] = rows;
    return rows;
  }

  void read_file(FileRows& rows, LossLog& losses, const BatchHandler& handler) const {
    const Zone zone(spec_.format.zone);
    std::vector<Converter> converters;
    converters.reserve(schema_.size());
    for (size_t i = 0; i < schema_.size(); ++i)
      converters.push_back(make_converter(rows.schema()[i], schema_[i], zone, false));
    rows.read(losses, [&](Batch batch) {
      for (size_t i = 0; i < converters.size(); ++i)
        batch.columns[i] = converters[i](batch.columns[i], {.log = &losses, .column = i});
      handler(std::move(batch));
    });
  }

  void note_skipped(size_t file, const FileRows& rows) {
    if (std::string what = rows.skipped(); !what.empty()) skipped_[files_[file].shown()] = std::move(what);
  }

  FileSourceSpec spec_;
  std::optional<Schema> expected_;
  std::vector<Location> files_;
  int readers_;
  Schema schema_;
  std::string first_path_;
  std::optional<int64_t> expected_rows_;

  std::mutex mutex_;
  size_t next_ = 0;
  /// The file at `next_`, until a reader takes it.
  std::shared_ptr<FileRows> first_;
  std::map<size_t, std::shared_ptr<FileRows>> shared_;
  std::map<std::string, std::string> skipped_;  // By file.
};

}  // namespace

std::unique_ptr<Source> make_file_source(const FileSourceSpec& spec, const std::optional<Schema>& expected,
                                         int readers) {
  return std::make_unique<FileSource>(spec, expected, readers);
}

std::unique_ptr<Source> make_file_task_source(const Brief& brief, const TaskContext& context) {
  return std::make_unique<FileSource>(unpack<FilesBrief>(brief.details, context.site));
}

}  // namespace ladle
