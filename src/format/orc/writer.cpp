#include "format/orc/writer.h"

#include <orc/OrcFile.hh>

#include "format/orc/footer.h"
#include "format/orc/schema.h"
#include "format/stored_types.h"
#include "types/calendar.h"
#include "types/convert.h"

namespace ladle::orc_format {
namespace {

// A stripe is held in memory, compressed, until it is complete.
constexpr uint64_t kStripeBytes = uint64_t{32} << 20;
constexpr size_t kWriteBytes = size_t{256} << 10;

constexpr Misfit kLastSecondOf1969{
    .loss = Loss::kPrecision,
    .problem = "has a fraction in the last second before 1970, which ORC's readers would take for a second later",
    .remedy = "--as-parquetfile or --map-column-java {}=String"};

/// Gathers small writes, and holds back the last bytes, which `close` changes.
class Output final : public orc::OutputStream {
 public:
  Output(OutputFile& file, const FormatOptions& options)
      : file_(file), compressed_(options.codec != Codec::kNone), for_old_hive_(options.for_old_hive) {}

  uint64_t getLength() const override { return file_.size() + gathered_.size(); }
  uint64_t getNaturalWriteSize() const override { return kWriteBytes; }
  const std::string& getName() const override { return name_; }

  void write(const void* data, size_t size) override {
    gathered_.append({static_cast<const char*>(data), size});
    if (gathered_.size() < kWriteBytes) return;
    const size_t ready = gathered_.size() - kLongestPostscript;
    file_.write(gathered_.view().substr(0, ready));
    gathered_.drop_front(ready);
  }
  void close() override { file_.write(completed_tail(gathered_.view(), compressed_, for_old_hive_)); }

 private:
  OutputFile& file_;
  bool compressed_;
  bool for_old_hive_;
  std::string name_;
  ByteBuffer gathered_;
};

orc::CompressionKind compression_of(Codec codec) {
  switch (codec) {
    case Codec::kNone: return orc::CompressionKind_NONE;
    case Codec::kSnappy: return orc::CompressionKind_SNAPPY;
    case Codec::kLz4: return orc::CompressionKind_LZ4;
    case Codec::kZstd: return orc::CompressionKind_ZSTD;
    default: return orc::CompressionKind_ZLIB;
  }
}

template <class T, class Stored>
void copy_values(const Array& values, orc::DataBuffer<Stored>& to) {
  Stored* slots = to.data();
  for (int64_t row = 0; row < values.size(); ++row) slots[row] = values.get<T>(row);
}

template <class T>
void copy_wide(const Array& values, orc::Decimal128VectorBatch& to) {
  for (int64_t row = 0; row < values.size(); ++row) {
    const Int128 value{values.get<T>(row)};
    to.values[row] = orc::Int128(static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value));
  }
}

void copy_timestamps(const Array& values, orc::TimestampVectorBatch& to, ColumnLosses losses) {
  int64_t* seconds = to.data.data();
  int64_t* nanos = to.nanoseconds.data();
  for (int64_t row = 0; row < values.size(); ++row) {
    seconds[row] = floor_div(values.get<int64_t>(row), kMicrosPerSecond);
    nanos[row] = floor_mod(values.get<int64_t>(row), kMicrosPerSecond) * 1000;
    // ORC rounds seconds toward zero when there are milliseconds, and so loses this one's sign.
    if (seconds[row] == -1 && nanos[row] >= 1'000'000) {
      losses.report(row, kLastSecondOf1969);
      nanos[row] = 0;
    }
  }
}

void point_at_bytes(const Array& values, orc::StringVectorBatch& to) {
  char** starts = to.data.data();
  int64_t* lengths = to.length.data();
  for (int64_t row = 0; row < values.size(); ++row) {
    starts[row] = const_cast<char*>(values.bytes(row).begin());
    lengths[row] = std::ssize(values.bytes(row));
  }
}

// `to` may point into `values`.
void fill(const Column& column, const Array& values, orc::ColumnVectorBatch& to, ColumnLosses losses) {
  to.resize(values.size());
  to.numElements = values.size();
  to.hasNulls = values.null_count() > 0;
  char* present = to.notNull.data();
  for (int64_t row = 0; row < values.size(); ++row) present[row] = values.is_null(row) ? 0 : 1;

  const auto longs = [&]() -> auto& { return dynamic_cast<orc::LongVectorBatch&>(to).data; };
  const auto doubles = [&]() -> auto& { return dynamic_cast<orc::DoubleVectorBatch&>(to).data; };
  switch (column.kind) {
    case Kind::kBoolean: copy_values<bool>(values, longs()); break;
    case Kind::kInt32:
    case Kind::kDate: copy_values<int32_t>(values, longs()); break;
    case Kind::kInt64:
    case Kind::kEpochMillis: copy_values<int64_t>(values, longs()); break;
    case Kind::kUInt64: copy_wide<uint64_t>(values, dynamic_cast<orc::Decimal128VectorBatch&>(to)); break;
    case Kind::kFloat: copy_values<float>(values, doubles()); break;
    case Kind::kDouble: copy_values<double>(values, doubles()); break;
    case Kind::kDecimal:
      if (column.is_narrow_decimal()) {
        copy_values<int64_t>(values, dynamic_cast<orc::Decimal64VectorBatch&>(to).values);
      } else {
        copy_wide<Int128>(values, dynamic_cast<orc::Decimal128VectorBatch&>(to));
      }
      break;
    case Kind::kTimestamp:
    case Kind::kInstant: copy_timestamps(values, dynamic_cast<orc::TimestampVectorBatch&>(to), losses); break;
    case Kind::kTime:
    case Kind::kNumberText:
    case Kind::kString:
    case Kind::kBinary: point_at_bytes(values, dynamic_cast<orc::StringVectorBatch&>(to)); break;
  }
}

orc::WriterOptions writer_options(const FormatOptions& format, const Schema& stored) {
  const Codec codec = format.codec;
  const size_t columns = stored.size();
  // Each column has several streams, and each stream several blocks.
  const uint64_t block = std::clamp<uint64_t>(std::bit_floor((size_t{4} << 20) / columns), 4096, 65'536);
  orc::WriterOptions options;
  options.setCompression(compression_of(codec))
      .setStripeSize(kStripeBytes)
      .setOutputBufferCapacity(block)
      .setCompressionBlockSize(block)
      .setMemoryBlockSize(block);
  // At its speed setting, liborc's lz4 hardly compresses.
  if (codec == Codec::kLz4) options.setCompressionStrategy(orc::CompressionStrategy_COMPRESSION);
  if (format.types == TypeSystem::kHive && format.zone != "UTC") options.setTimezoneName(format.zone);
  // Such a Hive finds no bounds in today's index of timestamps, and would skip their rows as if all were NULL.
  if (format.for_old_hive && std::ranges::contains(stored, Kind::kTimestamp, &Column::kind))
    options.setRowIndexStride(0);
  return options;
}

class OrcWriter final : public FileWriter {
 public:
  OrcWriter(const Schema& stored, const FormatOptions& options, OutputFile& file)
      : stored_(stored),
        print_time_(make_printer({.kind = Kind::kTime}, Zone())),
        type_(to_orc(stored, options)),
        out_(file, options),
        writer_(orc::createWriter(*type_, &out_, writer_options(options, stored))),
        rows_(writer_->createRowBatch(1)) {
    if (states_zone(stored, options)) writer_->addUserMetadata(kMillisZoneKey, options.zone);
  }

  void write(const Batch& batch, LossLog& log) override {
    auto& rows = dynamic_cast<orc::StructVectorBatch&>(*rows_);
    std::vector<Array> columns(stored_.size());
    for (size_t i = 0; i < stored_.size(); ++i) {
      const ColumnLosses losses{.log = &log, .column = i};
      columns[i] = stored_[i].kind == Kind::kTime ? print_time_(batch.columns[i], losses)
                                                  : within_calendar(stored_[i], batch.columns[i], losses);
      fill(stored_[i], columns[i], *rows.fields[i], losses);
    }
    rows.resize(batch.rows);
    rows.numElements = batch.rows;
    std::memset(rows.notNull.data(), 1, batch.rows);
    writer_->add(rows);
  }

  void finish() override { writer_->close(); }

 private:
  Schema stored_;
  Converter print_time_;
  std::unique_ptr<orc::Type> type_;
  Output out_;
  std::unique_ptr<orc::Writer> writer_;
  std::unique_ptr<orc::ColumnVectorBatch> rows_;
};

}  // namespace

std::unique_ptr<FileWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<OrcWriter>(stored, options, file);
}

}  // namespace ladle::orc_format
