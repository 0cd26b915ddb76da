#include <arrow/api.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>

#include <ranges>

#include "format/arrow/status.h"
#include "format/ipc/streams.h"

namespace ladle::ipc {
namespace {

std::shared_ptr<arrow::DataType> arrow_type(const Column& column) {
  switch (column.kind) {
    case Kind::kBoolean: return arrow::boolean();
    case Kind::kInt32: return arrow::int32();
    case Kind::kEpochMillis:
    case Kind::kInt64: return arrow::int64();
    case Kind::kUInt64: return arrow::uint64();
    case Kind::kFloat: return arrow::float32();
    case Kind::kDouble: return arrow::float64();
    case Kind::kDecimal: return arrow::decimal128(column.precision, column.scale);
    case Kind::kDate: return arrow::date32();
    case Kind::kTime: return arrow::time64(arrow::TimeUnit::MICRO);
    case Kind::kTimestamp: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case Kind::kInstant: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case Kind::kNumberText:
    case Kind::kString: return arrow::utf8();
    case Kind::kBinary: return arrow::binary();
  }
  std::unreachable();
}

std::shared_ptr<arrow::Buffer> borrowed(std::string_view bytes) { return std::make_shared<arrow::Buffer>(bytes); }

// Our arrays have Arrow's layout, but for decimals of up to 18 digits.
std::shared_ptr<arrow::ArrayData> arrow_array(const Column& column, const std::shared_ptr<arrow::DataType>& type,
                                              const Array& values) {
  const int64_t rows = values.size();
  const auto bits = static_cast<size_t>((rows + 7) / 8);
  arrow::BufferVector buffers{values.null_count() > 0 ? borrowed({values.validity(), bits}) : nullptr};
  if (column.holds_bytes()) {
    buffers.push_back(arrow::Buffer::Wrap(values.offsets(), rows + 1));
    buffers.push_back(borrowed(values.all_bytes()));
  } else if (column.is_narrow_decimal()) {
    std::vector<Int128> wide(rows);
    for (int64_t row = 0; row < rows; ++row) wide[row] = values.get<int64_t>(row);
    buffers.push_back(arrow::Buffer::FromVector(std::move(wide)));
  } else if (column.kind == Kind::kBoolean) {
    buffers.push_back(borrowed(values.all_values(1).substr(0, bits)));
  } else {
    buffers.push_back(borrowed(values.all_values(value_width(column))));
  }
  return arrow::ArrayData::Make(type, rows, std::move(buffers), values.null_count());
}

/// Gathers Arrow's many small writes.
class Outlet final : public arrow::io::OutputStream {
 public:
  explicit Outlet(Send send) : send_(std::move(send)) {}

  arrow::Status Write(const void* data, int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    position_ += size;
    if (gathered_.size() + bytes.size() > kGatheredBytes) send_gathered();
    bytes.size() > kGatheredBytes ? send_(bytes) : gathered_.append(bytes);
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  void send_gathered() {
    send_(gathered_.view());
    gathered_.clear();
  }

 private:
  static constexpr size_t kGatheredBytes = size_t{256} << 10;

  Send send_;
  ByteBuffer gathered_;
  int64_t position_ = 0;
};

class ArrowWriter final : public StreamWriter {
 public:
  ArrowWriter(Schema columns, Send send) : columns_(std::move(columns)), outlet_(std::move(send)) {
    arrow::FieldVector fields;
    for (const Column& column : columns_) fields.push_back(arrow::field(column.name, arrow_type(column)));
    schema_ = arrow::schema(std::move(fields));
    writer_ = or_malformed(arrow::ipc::MakeStreamWriter(&outlet_, schema_));
  }

  void write(const Batch& batch) override {
    arrow::ArrayDataVector arrays;
    for (const auto& [column, field, values] : std::views::zip(columns_, schema_->fields(), batch.columns))
      arrays.push_back(arrow_array(column, field->type(), values));
    or_malformed(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, batch.rows, std::move(arrays))));
    outlet_.send_gathered();
  }

  void finish() override {
    or_malformed(writer_->Close());
    outlet_.send_gathered();
  }

 private:
  Schema columns_;
  Outlet outlet_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<StreamWriter> make_writer(const Schema& schema, Send send) {
  return std::make_unique<ArrowWriter>(schema, std::move(send));
}

extern "C" const void* ladle_part() {
  static constexpr Streams kFunctions{make_writer, make_reader};
  return &kFunctions;
}

}  // namespace ladle::ipc
