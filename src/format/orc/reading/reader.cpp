#include "format/orc/reader.h"

#include <arrow/adapters/orc/adapter.h>
#include <arrow/chunked_array.h>
#include <arrow/record_batch.h>

#include <map>
#include <orc/OrcFile.hh>
#include <ostream>
#include <set>

#include "format/arrow/io.h"
#include "format/arrow/nested_column.h"
#include "format/arrow/status.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "format/old_calendar.h"
#include "format/orc/reading/footer.h"
#include "format/orc/schema.h"
#include "format/row_count.h"
#include "format/stored_types.h"
#include "types/calendar.h"
#include "types/convert.h"
#include "types/utf8.h"

namespace ladle::orc_format {
namespace {

constexpr uint64_t kMostRows = 2048;
constexpr uint64_t kSlotBytes = 16;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

constexpr Misfit kTooLarge{.loss = Loss::kRange, .problem = "is too large for its column's type"};

class Input final : public orc::InputStream {
 public:
  explicit Input(InputFile& file) : file_(file) {}

  uint64_t getLength() const override { return file_.size(); }
  uint64_t getNaturalReadSize() const override { return uint64_t{64} << 10; }
  const std::string& getName() const override { return file_.path(); }
  void read(void* to, uint64_t size, uint64_t offset) override {
    if (offset > getLength() || file_.read_at(static_cast<int64_t>(offset), {static_cast<char*>(to), size}) < size)
      malformed("{} bytes are declared at offset {}, past the end", size, offset);
  }

 private:
  InputFile& file_;
};

/// liborc allocates whatever length a file declares. This refuses one that so small a file cannot hold.
class CheckedPool final : public orc::MemoryPool {
 public:
  explicit CheckedPool(int64_t file_size)
      : file_size_(file_size),
        largest_(std::min<uint64_t>((uint64_t{16} << 20) + (file_size * kBestRatio), uint64_t{4} << 30)) {}

  char* malloc(uint64_t size) override {
    if (size > largest_) malformed("a length of {} bytes is declared", size);
    if (size <= kStreamBuffer) return static_cast<char*>(::operator new(size));
    check_expansion(held_ + size, file_size_);
    char* memory = static_cast<char*>(::operator new(size));
    held_ += sizes_[memory] = size;
    return memory;
  }
  void free(char* memory) override {
    if (const auto large = sizes_.extract(memory)) held_ -= large.mapped();
    ::operator delete(memory);
  }

 private:
  static constexpr uint64_t kBestRatio = 32'768;  // That of zstd, on one byte repeated.
  /// Each stream has one, however little it holds, so they are not counted.
  static constexpr uint64_t kStreamBuffer = uint64_t{1} << 20;
  int64_t file_size_;
  uint64_t largest_;
  std::map<const char*, uint64_t> sizes_;
  uint64_t held_ = 0;
};

/// Some rows of one decoded column.
struct Rows {
  orc::ColumnVectorBatch& batch;
  int64_t first;
  int64_t count;
  const char* present = batch.hasNulls ? batch.notNull.data() + first : nullptr;

  int64_t size() const { return count; }
  bool is_null(int64_t row) const { return present != nullptr && present[row] == 0; }
  template <class Vector, class T>
  const T* values(orc::DataBuffer<T> Vector::* buffer) const {
    return (dynamic_cast<Vector&>(batch).*buffer).data() + first;
  }
};

size_t bytes_in(const Rows& rows) {
  if (dynamic_cast<orc::StringVectorBatch*>(&rows.batch) == nullptr) return 0;
  const int64_t* lengths = rows.values(&orc::StringVectorBatch::length);
  size_t bytes = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (rows.is_null(row)) continue;
    if (lengths[row] < 0 || lengths[row] > INT32_MAX) malformed("a value has a length of {}", lengths[row]);
    bytes += lengths[row];
  }
  return bytes;
}

Array take_bytes(const Column& column, const Rows& rows, ColumnLosses losses) {
  char* const* starts = rows.values(&orc::StringVectorBatch::data);
  const int64_t* lengths = rows.values(&orc::StringVectorBatch::length);
  const Column text = column.holds_bytes() ? column : column.as(Kind::kString);
  Array copied = map_bytes(
      text, rows, bytes_in(rows), [&](int64_t row) { return lengths[row]; },
      [&](int64_t row, char* to) { return std::copy_n(starts[row], lengths[row], to); });
  if (column.kind == Kind::kTime) return make_converter(text, column, Zone(), false)(copied, losses);
  return column.kind == Kind::kBinary ? copied : checked_utf8(column, std::move(copied), losses);
}

Int128 widened(orc::Int128 value) { return (Int128{value.getHighBits()} << 64) | value.getLowBits(); }

Array take_decimals(const Column& column, const Rows& rows, ColumnLosses losses) {
  if (column.is_narrow_decimal()) {
    const int64_t* values = rows.values(&orc::Decimal64VectorBatch::values);
    return map_decimals(column, rows, losses, [&](int64_t row) { return values[row]; });
  }
  const orc::Int128* values = rows.values(&orc::Decimal128VectorBatch::values);
  if (column.kind == Kind::kDecimal)
    return map_decimals(column, rows, losses, [&](int64_t row) { return widened(values[row]); });
  return map_values<uint64_t>(column, rows, [&](int64_t row) -> std::optional<uint64_t> {
    if (values[row].getHighBits() != 0) return losses.drop(row, kTooLarge);
    return values[row].getLowBits();
  });
}

std::optional<int32_t> our_day(int64_t days, bool julian, int64_t row, ColumnLosses losses) {
  if (!std::in_range<int32_t>(days)) return losses.drop(row, kTooLarge);
  return julian ? from_julian_day(days, row, losses) : days;
}

Array take_timestamps(const Column& column, const Rows& rows, bool julian, ColumnLosses losses) {
  const int64_t* seconds = rows.values(&orc::TimestampVectorBatch::data);
  const int64_t* nanos = rows.values(&orc::TimestampVectorBatch::nanoseconds);
  return map_values<int64_t>(column, rows, [&](int64_t row) {
    return our_day(floor_div(seconds[row], kSecondsPerDay), julian, row, losses).and_then([&](int64_t day) {
      const Int128 second = (day * kSecondsPerDay) + floor_mod(seconds[row], kSecondsPerDay);
      return micros_of_nanos((second * kNanosPerSecond) + nanos[row], row, losses);
    });
  });
}

template <class T, class Vector>
Array take_plain(const Column& column, const Rows& rows) {
  const auto* values = rows.values(&Vector::data);
  return map_values<T>(column, rows, [&](int64_t row) { return static_cast<T>(values[row]); });
}

Array take(const Column& column, const Rows& rows, bool julian, ColumnLosses losses) {
  switch (column.kind) {
    case Kind::kBoolean: return take_plain<bool, orc::LongVectorBatch>(column, rows);
    case Kind::kInt32: return take_plain<int32_t, orc::LongVectorBatch>(column, rows);
    case Kind::kInt64:
    case Kind::kEpochMillis: return take_plain<int64_t, orc::LongVectorBatch>(column, rows);
    case Kind::kFloat: return take_plain<float, orc::DoubleVectorBatch>(column, rows);
    case Kind::kDouble: return take_plain<double, orc::DoubleVectorBatch>(column, rows);
    case Kind::kUInt64:
    case Kind::kDecimal: return take_decimals(column, rows, losses);
    case Kind::kDate:
      return map_values<int32_t>(column, rows, [&, days = rows.values(&orc::LongVectorBatch::data)](int64_t row) {
        return our_day(days[row], julian, row, losses);
      });
    case Kind::kTimestamp:
    case Kind::kInstant: return take_timestamps(column, rows, julian, losses);
    default: return take_bytes(column, rows, losses);
  }
}

FlatType flat_type(const orc::Type& type) {
  FlatType flat{.kind = type.getKind(), .precision = type.getPrecision(), .scale = type.getScale()};
  for (const std::string& key : type.getAttributeKeys()) flat.attributes[key] = type.getAttributeValue(key);
  return flat;
}

uint64_t total_length(const orc::ColumnStatistics* statistics) {
  if (const auto* text = dynamic_cast<const orc::StringColumnStatistics*>(statistics))
    return text->hasTotalLength() ? text->getTotalLength() : 0;
  const auto* binary = dynamic_cast<const orc::BinaryColumnStatistics*>(statistics);
  return binary != nullptr && binary->hasTotalLength() ? binary->getTotalLength() : 0;
}

class OrcReader final : public FileReader, public RowCount {
 public:
  explicit OrcReader(InputFile& file)
      : file_(file), offset_(std::max<int64_t>(file.size() - 1, 0)), pool_(file.size()) {
    decoding([&] {
      check_footer(file);
      reader_ = orc::createReader(std::make_unique<Input>(file),
                                  orc::ReaderOptions().setMemoryPool(pool_).setErrorStream(warnings_));
      julian_ = counts_julian_days(reader_->getSerializedFileTail(), reader_->getWriterId() == orc::ORC_JAVA_WRITER);
      read_schema(reader_->getType());
    });
  }

  const Schema& schema() const override { return schema_; }
  int64_t declared_rows() const override { return static_cast<int64_t>(reader_->getNumberOfRows()); }

  void read(LossLog& losses, const BatchHandler& handler) override {
    for (const size_t i : std::set(needed_)) {
      if (unreadable_.contains(i)) refuse_column(file_, schema_[i].name, unreadable_.at(i));
      if (schema_[i].is_nested) decoding([&] { open_nested(i); });
    }
    orc::RowReaderOptions options;
    if (needed_.size() < schema_.size()) options.include(std::list<uint64_t>(needed_.begin(), needed_.end()));
    const auto rows = decoding([&] { return reader_->createRowReader(options); });
    uint64_t total = 0;
    for (uint64_t stripe = 0; stripe < reader_->getNumberOfStripes(); ++stripe) {
      const auto extent = reader_->getStripe(stripe);
      const uint64_t in_stripe = extent->getNumberOfRows();
      offset_ = static_cast<int64_t>(extent->getOffset());
      const auto decoded = decoding([&] { return rows->createRowBatch(rows_per_step(stripe, in_stripe)); });
      for (uint64_t done = 0; done < in_stripe; done += decoded->numElements) {
        decoding([&] {
          if (!rows->next(*decoded)) malformed("the stripe has fewer than its {} rows", in_stripe);
        });
        deliver(dynamic_cast<orc::StructVectorBatch&>(*decoded), losses, handler);
      }
      total += in_stripe;
    }
    decoding([&] {
      if (total != reader_->getNumberOfRows())
        malformed("the stripes do not hold the {} rows that the footer declares", reader_->getNumberOfRows());
    });
  }

  void need_only(std::span<const size_t> columns) override { needed_ = {columns.begin(), columns.end()}; }

  std::string zone() const override {
    return reader_->hasMetadataValue(kMillisZoneKey) ? reader_->getMetadataValue(kMillisZoneKey) : "";
  }

  void recall(FormatOptions& options) const override {
    switch (reader_->getCompression()) {
      case orc::CompressionKind_NONE: options.codec = Codec::kNone; break;
      case orc::CompressionKind_ZLIB: options.codec = Codec::kDeflate; break;
      case orc::CompressionKind_LZ4: options.codec = Codec::kLz4; break;
      case orc::CompressionKind_ZSTD: options.codec = Codec::kZstd; break;
      default: options.codec = Codec::kSnappy;
    }
  }

 private:
  template <class Decode>
  std::invoke_result_t<Decode> decoding(Decode decode) {
    return locating_in_library(file_, offset_, decode);
  }

  void read_schema(const orc::Type& root) {
    if (root.getKind() != orc::STRUCT || (root.getSubtypeCount() == 0 && reader_->getNumberOfRows() > 0))
      fail(ErrorKind::kData, "{} has no columns.", file_.path());
    for (uint64_t i = 0; i < root.getSubtypeCount(); ++i) {
      const orc::Type& type = *root.getSubtype(i);
      const std::string& name = root.getFieldName(i);
      const auto column = type.getSubtypeCount() > 0 ? nested_column(name) : from_orc(name, flat_type(type));
      if (!column) unreadable_[i] = type.toString();
      schema_.push_back(column.value_or(Column{.name = name}));
      needed_.insert(i);
    }
    if (schema_.size() == 6 && schema_[1].name == "originalTransaction" && schema_.back().is_nested) {
      fail(ErrorKind::kData,
           "{} holds changes to a transactional table of Hive, and not simply rows. Export the table with "
           "--hcatalog-table and --hs2-url.",
           file_.path());
    }
  }

  // Through Arrow, so that such values are spelt in one place for Parquet and ORC.
  void open_nested(size_t i) {
    const std::shared_ptr reader =
        or_malformed(arrow::adapters::orc::ORCFileReader::Open(arrow_input(file_), arrow::default_memory_pool()));
    const auto rows = or_malformed(reader->GetRecordBatchReader(NestedColumn::kStep, {schema_[i].name}));
    const auto next = [reader, rows]() -> std::shared_ptr<arrow::ChunkedArray> {
      const auto batch = or_malformed(rows->Next());
      return batch ? std::make_shared<arrow::ChunkedArray>(batch->column(0)) : nullptr;
    };
    nested_.try_emplace(i, next, file_.size(), julian_);
    needed_.erase(i);
  }

  // liborc files each index under its stream's column, and does not check that there is one.
  void check_streams(uint64_t stripe) const {
    const uint32_t columns = reader_->getStripeStatistics(stripe, false)->getNumberOfColumns();
    const auto extent = reader_->getStripe(stripe);
    for (uint64_t i = 0; i < extent->getNumberOfStreams(); ++i) {
      if (extent->getStreamInformation(i)->getColumnId() >= columns) malformed("a stream belongs to no column");
    }
  }

  // liborc decodes a given number of rows at once, so that number follows the mean row: of the stripe or, where the
  // file has an index, of its heaviest group of rows.
  uint64_t rows_per_step(uint64_t stripe, uint64_t rows) const {
    uint64_t row_bytes = kSlotBytes * std::max<size_t>(schema_.size(), 1);
    if (stripe < reader_->getNumberOfStripeStatistics() && rows > 0) {
      check_streams(stripe);
      const uint64_t stride = reader_->getRowIndexStride();
      const auto statistics = reader_->getStripeStatistics(stripe, stride > 0);
      for (uint32_t i = 0; i < statistics->getNumberOfColumns(); ++i) {
        uint64_t mean = total_length(statistics->getColumnStatistics(i)) / rows;
        const uint32_t groups = stride > 0 ? statistics->getNumberOfRowIndexStats(i) : 0;
        for (uint32_t group = 0; group < groups && group * stride < rows; ++group) {
          const uint64_t in_group = std::min(stride, rows - (group * stride));
          mean = std::max(mean, total_length(statistics->getRowIndexStatistics(i, group)) / in_group);
        }
        row_bytes += std::min<uint64_t>(mean, INT32_MAX);
      }
    }
    return std::clamp<uint64_t>(kDecodedBatchBytes / row_bytes, 1, kMostRows);
  }

  void deliver(orc::StructVectorBatch& decoded, LossLog& losses, const BatchHandler& handler) {
    const auto count = static_cast<int64_t>(decoded.numElements);
    for (int64_t first = 0; first < count;) {
      Batch batch = decoding([&] { return take_batch(decoded.fields, first, count - first, losses); });
      first += batch.rows;
      handler(std::move(batch));
    }
  }

  Batch take_batch(const std::vector<orc::ColumnVectorBatch*>& fields, int64_t first, int64_t most, LossLog& losses) {
    for (auto& [i, column] : nested_) most = column.available(most);
    Batch batch{.rows = rows_for_batch(most, [&](int64_t count) {
                  size_t bytes = 0;
                  for (orc::ColumnVectorBatch* field : fields) bytes += bytes_in({*field, first, count});
                  return bytes;
                })};
    batch.columns.resize(schema_.size());
    for (auto field = fields.begin(); const size_t i : needed_)
      batch.columns[i] = take(schema_[i], {**field++, first, batch.rows}, julian_, {.log = &losses, .column = i});
    for (auto& [i, column] : nested_) batch.columns[i] = column.take(batch.rows);
    return batch;
  }

  InputFile& file_;
  /// Of the file's end, or the stripe that is being decoded.
  int64_t offset_;
  CheckedPool pool_;
  /// Discards what liborc would print.
  std::ostream warnings_{nullptr};
  std::unique_ptr<orc::Reader> reader_;
  bool julian_ = false;
  Schema schema_;
  /// Without those in `nested_`.
  std::set<size_t> needed_;
  /// The types that no Kind can hold, by column.
  std::map<size_t, std::string> unreadable_;
  std::map<size_t, NestedColumn> nested_;
};

}  // namespace

extern "C" const void* ladle_part() {
  static constexpr Reading kFunctions{
      [](InputFile& file) -> std::unique_ptr<FileReader> { return std::make_unique<OrcReader>(file); }};
  return &kFunctions;
}

}  // namespace ladle::orc_format
