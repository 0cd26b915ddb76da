#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>

#include "format/arrow/status.h"
#include "format/ipc/streams.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "types/calendar.h"

namespace ladle::ipc {
namespace {

constexpr int64_t kLargestMessage = int64_t{1} << 30;
constexpr int64_t kMostRowsInAPiece = 8192;

class Inlet final : public arrow::io::InputStream {
 public:
  explicit Inlet(Receive receive) : receive_(std::move(receive)) {}

  arrow::Result<int64_t> Read(int64_t size, void* to) override {
    receive_({static_cast<char*>(to), static_cast<size_t>(size)});
    position_ += size;
    return size;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    if (size < 0 || size > kLargestMessage) return arrow::Status::Invalid("a message is larger than 1 GB");
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size));
    ARROW_RETURN_NOT_OK(Read(size, buffer->mutable_data()));
    return buffer;
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  Receive receive_;
  int64_t position_ = 0;
};

/// As map_values takes it.
struct Slots {
  const arrow::Array& array;

  int64_t size() const { return array.length(); }
  bool is_null(int64_t row) const { return array.IsNull(row); }
};

using Take = Array (*)(const Column&, const arrow::Array&, ColumnLosses);

template <class T, class Stored>
Array take_plain(const Column& column, const arrow::Array& array, ColumnLosses /*losses*/) {
  return map_values<T>(column, Slots{array}, [&](int64_t row) { return static_cast<const Stored&>(array).Value(row); });
}

template <class Stored>
Array take_bytes(const Column& column, const arrow::Array& array, ColumnLosses /*losses*/) {
  const auto value = [&](int64_t row) { return static_cast<const Stored&>(array).GetView(row); };
  return map_bytes(
      column, Slots{array}, 0, [&](int64_t row) { return value(row).size(); },
      [&](int64_t row, char* to) { return put(to, value(row)); });
}

template <class Stored>
Array take_times(const Column& column, const arrow::Array& array, ColumnLosses losses) {
  constexpr std::array<int64_t, 4> kNanosIn = {1'000'000'000, 1'000'000, 1000, 1};
  const int64_t nanos = kNanosIn.at(static_cast<const Stored::TypeClass&>(*array.type()).unit());
  return map_values<int64_t>(column, Slots{array}, [&](int64_t row) {
    return micros_of_nanos(Int128{static_cast<const Stored&>(array).Value(row)} * nanos, row, losses);
  });
}

Array take_decimals(const Column& column, const arrow::Array& array, ColumnLosses losses) {
  return map_decimals(column, Slots{array}, losses, [&](int64_t row) {
    return load_little<Int128>(static_cast<const arrow::Decimal128Array&>(array).GetView(row).begin());
  });
}

Array take_nulls(const Column& column, const arrow::Array& array, ColumnLosses /*losses*/) {
  return all_null(column, array.length());
}

struct Reading {
  arrow::Type::type type;
  Kind kind;
  JdbcType jdbc;
  Take take;
};

using enum arrow::Type::type;

// clang-format off
constexpr auto kReadings = std::to_array<Reading>({
    {NA,                Kind::kString,    JdbcType::kVarChar,   take_nulls},
    {BOOL,              Kind::kBoolean,   JdbcType::kBoolean,   take_plain<bool, arrow::BooleanArray>},
    {INT8,              Kind::kInt32,     JdbcType::kTinyInt,   take_plain<int32_t, arrow::Int8Array>},
    {INT16,             Kind::kInt32,     JdbcType::kSmallInt,  take_plain<int32_t, arrow::Int16Array>},
    {INT32,             Kind::kInt32,     JdbcType::kInteger,   take_plain<int32_t, arrow::Int32Array>},
    {INT64,             Kind::kInt64,     JdbcType::kBigInt,    take_plain<int64_t, arrow::Int64Array>},
    {UINT8,             Kind::kInt32,     JdbcType::kSmallInt,  take_plain<int32_t, arrow::UInt8Array>},
    {UINT16,            Kind::kInt32,     JdbcType::kInteger,   take_plain<int32_t, arrow::UInt16Array>},
    {UINT32,            Kind::kInt64,     JdbcType::kBigInt,    take_plain<int64_t, arrow::UInt32Array>},
    {UINT64,            Kind::kUInt64,    JdbcType::kBigInt,    take_plain<uint64_t, arrow::UInt64Array>},
    {FLOAT,             Kind::kFloat,     JdbcType::kReal,      take_plain<float, arrow::FloatArray>},
    {DOUBLE,            Kind::kDouble,    JdbcType::kDouble,    take_plain<double, arrow::DoubleArray>},
    {DECIMAL128,        Kind::kDecimal,   JdbcType::kDecimal,   take_decimals},
    {DATE32,            Kind::kDate,      JdbcType::kDate,      take_plain<int32_t, arrow::Date32Array>},
    {TIME32,            Kind::kTime,      JdbcType::kTime,      take_times<arrow::Time32Array>},
    {TIME64,            Kind::kTime,      JdbcType::kTime,      take_times<arrow::Time64Array>},
    {TIMESTAMP,         Kind::kTimestamp, JdbcType::kTimestamp, take_times<arrow::TimestampArray>},
    {STRING,            Kind::kString,    JdbcType::kVarChar,   take_bytes<arrow::StringArray>},
    {LARGE_STRING,      Kind::kString,    JdbcType::kVarChar,   take_bytes<arrow::LargeStringArray>},
    {STRING_VIEW,       Kind::kString,    JdbcType::kVarChar,   take_bytes<arrow::StringViewArray>},
    {BINARY,            Kind::kBinary,    JdbcType::kVarBinary, take_bytes<arrow::BinaryArray>},
    {LARGE_BINARY,      Kind::kBinary,    JdbcType::kVarBinary, take_bytes<arrow::LargeBinaryArray>},
    {BINARY_VIEW,       Kind::kBinary,    JdbcType::kVarBinary, take_bytes<arrow::BinaryViewArray>},
    {FIXED_SIZE_BINARY, Kind::kBinary,    JdbcType::kBinary,    take_bytes<arrow::FixedSizeBinaryArray>},
});
// clang-format on

class ArrowReader final : public StreamReader {
 public:
  explicit ArrowReader(Receive receive)
      : inlet_(std::move(receive)),
        reader_(or_malformed(arrow::ipc::RecordBatchStreamReader::Open(&inlet_, {.use_threads = false}))) {
    check_column_count(reader_->schema()->num_fields());
    for (const auto& field : reader_->schema()->fields()) add_column(*field);
    if (schema_.empty()) malformed("it has no columns");
  }

  const Schema& schema() const override { return schema_; }

  bool read(LossLog& losses, const BatchHandler& handler) override {
    const int64_t start = or_malformed(inlet_.Tell());
    const std::shared_ptr<arrow::RecordBatch> whole = or_malformed(reader_->Next());
    if (!whole) return false;
    or_malformed(whole->ValidateFull());
    const int64_t row_bytes = (or_malformed(inlet_.Tell()) - start) / std::max<int64_t>(whole->num_rows(), 1);
    const int64_t step =
        rows_for_batch(kMostRowsInAPiece, [&](int64_t rows) { return static_cast<size_t>(rows * row_bytes); });
    for (int64_t first = 0; first < whole->num_rows(); first += step) {
      const std::shared_ptr<arrow::RecordBatch> piece = whole->Slice(first, step);
      Batch batch{.rows = piece->num_rows()};
      for (size_t i = 0; i < schema_.size(); ++i)
        batch.columns.push_back(
            takes_[i](schema_[i], *piece->column(static_cast<int>(i)), {.log = &losses, .column = i}));
      handler(std::move(batch));
    }
    return true;
  }

 private:
  void add_column(const arrow::Field& field) {
    const auto* reading = std::ranges::find(kReadings, field.type()->id(), &Reading::type);
    const auto* decimal = dynamic_cast<const arrow::DecimalType*>(field.type().get());
    if (reading == kReadings.end() ||
        (decimal != nullptr && (decimal->scale() < 0 || decimal->scale() > decimal->precision())))
      malformed("Ladle takes no column of type {}, as '{}' is", field.type()->ToString(), field.name());
    Column& column = schema_.emplace_back(field.name(), reading->kind, reading->jdbc);
    if (decimal != nullptr) column = decimal_column(field.name(), column.jdbc, decimal->precision(), decimal->scale());
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(field.type().get());
    if (timestamp != nullptr && !timestamp->timezone().empty()) column.kind = Kind::kInstant;
    takes_.push_back(reading->take);
  }

  Inlet inlet_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;
  Schema schema_;
  std::vector<Take> takes_;
};

}  // namespace

std::unique_ptr<StreamReader> make_reader(Receive receive) { return std::make_unique<ArrowReader>(std::move(receive)); }

}  // namespace ladle::ipc
