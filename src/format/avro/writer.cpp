#include "format/avro/writer.h"

#include "format/avro/container.h"
#include "format/avro/long_decimal.h"
#include "format/avro_schema.h"
#include "format/row_encoder.h"
#include "format/stored_types.h"
#include "types/parse.h"

namespace ladle::avro_format {
namespace {

// The branches of the union ["null", T], as longs.
constexpr char kNull = 0;
constexpr char kPresent = 2;

constexpr Misfit kNoDecimal{.loss = Loss::kRange, .problem = "does not fit the column's decimal type"};
constexpr Misfit kBeyondScale{.loss = Loss::kPrecision, .problem = "has more decimal places than the column's type"};

template <class T, class Put>
ColumnEncoder short_encoder(const Column& column, Put put_value) {
  return [column, put_value](const Array& offered, Head* heads, ColumnLosses losses) {
    const Array values = within_calendar(column, offered, losses);
    fill_heads<kNull, kPresent>(values, heads,
                                [&](int64_t row, char* to) { return put_value(to, values.get<T>(row)); });
    return std::nullopt;
  };
}

std::optional<Array> encode_bytes(const Array& values, Head* heads, ColumnLosses /*losses*/) {
  fill_heads<kNull, kPresent>(values, heads, [&](int64_t row, char* to) {
    const auto size = std::ssize(values.bytes(row));
    return size < 64 ? store_little(to, static_cast<char>(2 * size)) : put_long(to, size);
  });
  return values;
}

// The fewest big-endian bytes that keep the sign, as Java writes them.
template <class Unsigned, class Signed>
char* put_unscaled(char* to, Signed value) {
  const int spare = (std::countl_zero(static_cast<Unsigned>(value < 0 ? ~value : value)) - 1) / 8;
  return store_big(to, static_cast<Unsigned>(value) << (8 * spare)) - spare;
}

char* put_narrow_decimal(char* to, int64_t value) {
  char* end = put_unscaled<uint64_t>(to + 1, value);
  *to = static_cast<char>(2 * (end - to - 1));
  return end;
}

template <class T>
ColumnEncoder wide_decimal_encoder(const Column& column) {
  return [binary = column.as(Kind::kBinary)](const Array& values, Head* heads, ColumnLosses losses) {
    const auto put_value = [&](int64_t row, char* to) { return put_unscaled<UInt128, Int128>(to, values.get<T>(row)); };
    return encode_bytes(map_short_bytes(binary, values, sizeof(Int128), put_value), heads, losses);
  };
}

char* put_long_decimal(char* to, std::string_view text, const Column& column, int64_t row, ColumnLosses losses) {
  const auto number = parse_numeral(text);
  std::string digits = number ? std::string(number->whole) + std::string(number->fraction) : "";
  if (number) {
    const size_t kept = number->whole.size() + column.scale;
    if (digits.find_first_not_of('0', kept) != std::string::npos) losses.report(row, kBeyondScale);
    digits.resize(kept, '0');
    digits.erase(0, digits.find_first_not_of('0'));
  }
  if (!number || std::ssize(digits) > column.precision) {
    losses.report(row, kNoDecimal);
    return nullptr;
  }
  return put(to, to_twos_complement((number->negative ? "-0" : "0") + digits));
}

ColumnEncoder long_decimal_encoder(const Column& column) {
  return [binary = column.as(Kind::kBinary)](const Array& values, Head* heads, ColumnLosses losses) {
    const auto put_value = [&](int64_t row, char* to) {
      return put_long_decimal(to, values.bytes(row), binary, row, losses);
    };
    return encode_bytes(map_short_bytes(binary, values, (binary.precision / 2) + 1, put_value), heads, losses);
  };
}

ColumnEncoder make_encoder(const Column& column) {
  const auto integer = [](char* to, int64_t value) { return put_long(to, value); };
  const auto as_held = [](char* to, auto value) { return store_little(to, value); };
  const auto decimal = [](char* to, int64_t value) { return put_narrow_decimal(to, value); };
  switch (column.kind) {
    case Kind::kBoolean: return short_encoder<bool>(column, as_held);
    case Kind::kInt32:
    case Kind::kDate: return short_encoder<int32_t>(column, integer);
    case Kind::kInt64:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant:
    case Kind::kEpochMillis: return short_encoder<int64_t>(column, integer);
    case Kind::kUInt64: return wide_decimal_encoder<uint64_t>(column);
    case Kind::kFloat: return short_encoder<float>(column, as_held);
    case Kind::kDouble: return short_encoder<double>(column, as_held);
    case Kind::kDecimal:
      return column.is_narrow_decimal() ? short_encoder<int64_t>(column, decimal)
                                        : wide_decimal_encoder<Int128>(column);
    case Kind::kNumberText: return column.precision > 0 ? long_decimal_encoder(column) : encode_bytes;
    case Kind::kString:
    case Kind::kBinary: return encode_bytes;
  }
  std::unreachable();
}

Header header_for(const Schema& stored, const FormatOptions& options) {
  if (options.types != TypeSystem::kHive)
    return states_zone(stored, options) ? Header{{kMillisZoneKey, options.zone}} : Header();
  return {{kWriterZoneKey, options.zone},
          {"writer.proleptic", options.for_old_hive ? "false" : "true"},
          {"writer.zone.conversion.legacy", options.for_old_hive ? "true" : "false"}};
}

class Writer final : public FileWriter {
 public:
  Writer(const Schema& stored, const FormatOptions& options, OutputFile& file)
      : rows_(stored, make_encoder),
        container_(file, avro_schema(stored, options), options, header_for(stored, options)) {}

  void write(const Batch& batch, LossLog& losses) override {
    rows_.encode(batch, losses);
    for (int64_t row = 0; row < batch.rows; ++row) {
      rows_.append_row(row, container_.block());
      container_.end_record();
    }
    rows_.release();
  }

  void finish() override { container_.finish(); }

 private:
  RowEncoder rows_;
  ContainerWriter container_;
};

}  // namespace

std::unique_ptr<FileWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<Writer>(stored, options, file);
}

}  // namespace ladle::avro_format
