#include "connector/directory/source.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "connector/dataset.h"
#include "connector/directory/file_rows.h"
#include "connector/directory/inference.h"
#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"
#include "engine/pack.h"
#include "format/sqoop2/csv.h"
#include "format/sqoop2/format.h"
#include "format/sqoop2/reader.h"
#include "format/text/typing.h"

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

/// Some of a dataset's files, once its schema is known.
struct FilesShare {
  FileSourceSpec spec;
  std::optional<Schema> expected;
  std::vector<Location> files;
  Schema schema;
  /// The file that the schema comes from.
  std::string first_path;

  std::shared_ptr<FileRows> open(size_t index) const {
    return open_rows({.location = files[index], .spec = spec, .expected = expected});
  }

  bool has_rows(const FileRows& rows, size_t file) const {
    if (rows.schema().empty()) return false;
    if (names_of(rows.schema()) == names_of(schema)) return true;
    fail(ErrorKind::kData, "'{}' has the columns ({}), but '{}' has ({}). Export them apart, or choose with --columns.",
         files[file].shown(), join(names_of(rows.schema()), ", "), first_path, join(names_of(schema), ", "));
  }

  bool is_shared(const FileRows& rows) const { return spec.share_files && rows.can_be_shared(); }
};

/// What was passed over, by file.
using Skipped = std::map<std::string, std::string>;

void note_skipped(const Location& file, const FileRows& rows, Skipped& skipped) {
  if (std::string what = rows.skipped(); !what.empty()) skipped[file.shown()] = std::move(what);
}

/// A split is no more than a lane's turn to take files from the common queue.
class DatasetReader final : public Reader {
 public:
  /// `first` is the first of the files, if that is open already.
  DatasetReader(FilesShare share, std::shared_ptr<FileRows> first)
      : share_(std::move(share)), first_(std::move(first)) {}

  void read(int /*lane*/, const Split& /*split*/, LossLog& losses, const BatchHandler& handler) override {
    while (true) {
      auto [file, rows] = take_file();
      if (file == share_.files.size()) return;
      if (!rows) rows = offer(file, share_.open(file));
      if (share_.has_rows(*rows, file)) read_file(*rows, losses, handler);
      const std::scoped_lock lock(mutex_);
      shared_.erase(file);
      note_skipped(share_.files[file], *rows, skipped_);
    }
  }

  Packed close() override { return pack(skipped_); }

 private:
  /// The next file, which may be yet to open, or else one that another reader is at. Past the last if there is neither.
  std::pair<size_t, std::shared_ptr<FileRows>> take_file() {
    const std::scoped_lock lock(mutex_);
    if (first_ && share_.is_shared(*first_)) shared_[next_] = first_;
    if (next_ < share_.files.size()) return {next_++, std::move(first_)};
    if (shared_.empty()) return {share_.files.size(), nullptr};
    return *shared_.begin();
  }

  std::shared_ptr<FileRows> offer(size_t file, std::shared_ptr<FileRows> rows) {
    const std::scoped_lock lock(mutex_);
    if (share_.is_shared(*rows)) shared_[file] = rows;
    return rows;
  }

  void read_file(FileRows& rows, LossLog& losses, const BatchHandler& handler) const {
    const Zone zone(share_.spec.format.zone);
    std::vector<Converter> converters;
    converters.reserve(share_.schema.size());
    for (size_t i = 0; i < share_.schema.size(); ++i)
      converters.push_back(make_converter(rows.schema()[i], share_.schema[i], zone, false));
    rows.read(losses, [&](Batch batch) {
      for (size_t i = 0; i < converters.size(); ++i)
        batch.columns[i] = converters[i](batch.columns[i], {.log = &losses, .column = i});
      handler(std::move(batch));
    });
  }

  FilesShare share_;
  std::mutex mutex_;
  size_t next_ = 0;
  /// The file at `next_`, until a lane takes it.
  std::shared_ptr<FileRows> first_;
  std::map<size_t, std::shared_ptr<FileRows>> shared_;
  Skipped skipped_;
};

class FileSource final : public Source {
 public:
  FileSource(FileSourceSpec spec, Listing listing, const ReadRequest& request)
      : listing_(std::move(listing)),
        all_{.spec = std::move(spec), .files = listing_.files},
        readers_(request.readers) {}

  SourceFacts facts() override {
    return {.files = listing_.files,
            .can_be_read_again = can_be_read_again(listing_.files),
            .has_nothing_new = listing_.advance && listing_.files.empty(),
            .hive_replacement = listing_.hive_replacement};
  }

  Declared declared() override {
    for (const Location& location : all_.files) {
      DataFile file(location, all_.spec.format, all_.spec.record_columns);
      const Schema columns = file.reader().schema();
      if (columns.empty()) continue;
      if (is_any_text(file.format())) return {.columns = columns, .detail = 1};
      // This adds the columns of key=value folders, and turns Sqoop's milliseconds into dates and times.
      FileSource whole(all_.spec, listing_, {});
      whole.begin({});
      return {.columns = whole.schema(), .detail = 2 + std::ranges::count_if(columns, &Column::is_temporal)};
    }
    return {};
  }

  void begin(const Demand& demand) override {
    all_.expected = demand.takes_lines && starts_with_lines() ? Schema{sqoop2_format::whole_line()} : demand.columns;
    const std::optional<Schema> inferred = all_.expected ? std::nullopt : infer_columns(all_.spec, all_.files);
    if (inferred) all_.expected = inferred;
    all_.spec.share_files = demand.is_parallel;
    all_.spec.keep_records = demand.keeps_records;
    if (demand.in_order) readers_ = 1;
    find_first_rows();
    if (first_) {
      take_schema(*first_);
      if (inferred) all_.schema = text::typed_by_name(names_of(all_.schema), inferred);
      guess_rows();
      return;
    }
    const std::string dataset = all_.spec.dataset.shown();
    if (!all_.expected) fail(ErrorKind::kUsage, "'{}' holds no data to make a table from.", dataset);
    if (all_.files.empty()) log::warning(fmt::format("'{}' holds no data files.", dataset));
    for (const Column& column : *all_.expected) all_.schema.push_back({.name = column.name});
  }

  Schema schema() override { return all_.schema; }
  std::optional<int64_t> expected_rows() override { return expected_rows_; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    const size_t useful =
        std::max(all_.files.size() - next_, first_ && all_.is_shared(*first_) ? kMostReadersOfAFile : 1);
    lanes_ = static_cast<int>(std::min<size_t>(useful, readers_));
    const auto open = [this](const Packed& details, const TaskContext& /*context*/) {
      return std::make_unique<DatasetReader>(unpack<FilesShare>(details), std::move(first_));
    };
    return {.delivered = all_.schema, .readers = lanes_, .open = open};
  }

  // Only a reader that starts at the beginning of a text can tell where its records do, so files stay whole.
  std::vector<Share> divide(int tasks) override {
    FilesShare share = all_;
    std::vector<Share> shares;
    for (std::vector<Location>& files : deal<Location>(std::span(all_.files).subspan(next_), tasks)) {
      share.files = std::move(files);
      shares.push_back({.details = pack(share), .splits = std::vector<Split>(lanes_)});
    }
    return shares;
  }

  void adopt(const Packed& result) override { skipped_.merge(unpack<Skipped>(result)); }

  void finish() override {
    size_t reported = 0;
    for (const auto& [file, what] : skipped_) {
      if (reported++ < kMostFilesReported) log::note(fmt::format("Skipped in '{}': {}.", file, what));
    }
    if (reported > kMostFilesReported)
      log::note(fmt::format("Skipped lines in {} more of the files.", reported - kMostFilesReported));
  }

  std::optional<Advance> advance() const override { return listing_.advance; }

 private:
  // Whether the first of the files that has any bytes holds lines of Sqoop 2's text.
  bool starts_with_lines() const {
    if (all_.spec.format.types != TypeSystem::kSqoop2) return false;
    for (const Location& location : all_.files) {
      const std::unique_ptr<InputFile> file = location.open();
      if (file->size() > 0) return sqoop2_format::holds_lines(*file, format_of(*file, all_.spec.format));
    }
    return true;
  }

  // It stays open, as a pipe can be read only once.
  void find_first_rows() {
    for (; next_ < all_.files.size(); ++next_) {
      std::shared_ptr<FileRows> rows = all_.open(next_);
      if (!rows->schema().empty()) {
        first_ = std::move(rows);
        all_.first_path = all_.files[next_].shown();
        return;
      }
      note_skipped(all_.files[next_], *rows, skipped_);
    }
  }

  void take_schema(const FileRows& first) {
    Schema& schema = all_.schema = first.schema();
    const auto is_text = [](const Column& column) {
      return column.kind == Kind::kString || column.kind == Kind::kBinary;
    };
    if (std::ranges::all_of(schema, is_text)) return;
    for (size_t file = next_ + 1; file < all_.files.size(); ++file) {
      const auto rows = all_.open(file);
      if (!all_.has_rows(*rows, file)) continue;
      for (size_t i = 0; i < schema.size(); ++i) widen(schema[i], rows->schema()[i]);
    }
  }

  // The other files are taken to be as dense as the first.
  void guess_rows() {
    const auto size_of = [](const Location& file) {
      return static_cast<double>(file.files->stat(file.path).value_or(FileInfo{}).size);
    };
    const auto rows = first_->expected_rows();
    const double first_size = rows ? size_of(all_.files[next_]) : 0;
    if (!rows || first_size == 0) return;
    const size_t count = all_.files.size() - next_;
    const size_t measured = std::min(count, kMostFilesMeasured);
    double bytes = first_size;
    for (size_t i = 1; i < measured; ++i) bytes += size_of(all_.files[next_ + (i * count / measured)]);
    const double guess = *rows * (bytes / first_size) * static_cast<double>(count) / static_cast<double>(measured);
    // A corrupt footer may declare anything.
    if (guess >= 0 && guess < 1e18) expected_rows_ = static_cast<int64_t>(guess);
  }

  Listing listing_;
  FilesShare all_;
  int readers_;
  int lanes_ = 1;
  std::optional<int64_t> expected_rows_;
  /// The first file that has rows, which stays open until a reader takes it.
  size_t next_ = 0;
  std::shared_ptr<FileRows> first_;
  Skipped skipped_;
};

}  // namespace

std::unique_ptr<Source> open_file_source(FileSourceSpec spec, Listing listing, const ReadRequest& request) {
  return std::make_unique<FileSource>(std::move(spec), std::move(listing), request);
}

std::unique_ptr<Reader> open_file_reader(const Packed& details, const TaskContext& /*context*/) {
  return std::make_unique<DatasetReader>(unpack<FilesShare>(details), nullptr);
}

}  // namespace ladle
