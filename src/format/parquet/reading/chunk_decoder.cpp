#include "format/parquet/reading/chunk_decoder.h"

#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <parquet/column_reader.h>

#include "format/library_values.h"
#include "format/parquet/schema.h"
#include "format/stored_types.h"
#include "types/calendar.h"
#include "types/parse.h"
#include "types/print.h"
#include "types/utf8.h"

namespace ladle::parquet_format {
namespace {

using parquet::LogicalType;

/// Decoded rows, with a slot for each NULL.
template <class T>
struct Rows {
  const T* values;
  const int16_t* levels;  // Null if there is no NULL.
  int64_t count;

  int64_t size() const { return count; }
  bool is_null(int64_t row) const { return levels != nullptr && levels[row] == 0; }
};

template <class T>
using Conversion = std::function<Array(const Rows<T>&, ColumnLosses)>;

template <class T>
constexpr bool kIsBytes = std::is_same_v<T, parquet::ByteArray> || std::is_same_v<T, parquet::FLBA>;

std::string_view view(const parquet::ByteArray& value, size_t /*fixed_length*/) { return std::string_view(value); }
std::string_view view(const parquet::FLBA& value, size_t fixed_length) {
  return {reinterpret_cast<const char*>(value.ptr), fixed_length};
}

template <class T>
size_t bytes_in(const Rows<T>& rows, size_t fixed_length) {
  size_t bytes = 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    if (!rows.is_null(row)) bytes += view(rows.values[row], fixed_length).size();
  }
  return bytes;
}

// `value_of(stored, row, losses)` gives a To, or an optional one.
template <class To, class T, class ValueOf>
Conversion<T> each(const Column& column, ValueOf value_of) {
  return [&column, value_of](const Rows<T>& rows, ColumnLosses losses) {
    return map_values<To>(column, rows, [&](int64_t row) { return value_of(rows.values[row], row, losses); });
  };
}

template <class To, class T, class Through = To>
Conversion<T> cast(const Column& column) {
  return each<To, T>(column,
                     [](T value, int64_t, ColumnLosses) { return static_cast<To>(static_cast<Through>(value)); });
}

int64_t nanos_per_unit(const LogicalType& type) {
  const auto unit = type.is_time() ? static_cast<const parquet::TimeLogicalType&>(type).time_unit()
                                   : static_cast<const parquet::TimestampLogicalType&>(type).time_unit();
  if (unit == LogicalType::TimeUnit::MILLIS) return 1'000'000;
  return unit == LogicalType::TimeUnit::MICROS ? 1000 : 1;
}

// DuckDB writes its infinities as the largest value and its negative.
template <class T>
bool stands_for_infinity(T value) {
  return is_infinite(value) || value == -infinity<T>(true);
}

template <class T>
Conversion<T> from_integers(const Column& column, const LogicalType& type) {
  switch (column.kind) {
    case Kind::kDecimal:
      return [&column](const Rows<T>& rows, ColumnLosses losses) {
        return map_decimals(column, rows, losses, [&](int64_t row) { return rows.values[row]; });
      };
    case Kind::kDate:
      return each<int32_t, T>(column, [](T days, int64_t, ColumnLosses) {
        return stands_for_infinity(days) ? infinity<int32_t>(days > 0) : static_cast<int32_t>(days);
      });
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant:
      return each<int64_t, T>(column,
                              [unit = nanos_per_unit(type), has_infinity = type.is_timestamp()](
                                  T value, int64_t row, ColumnLosses losses) -> std::optional<int64_t> {
                                if (has_infinity && stands_for_infinity(value)) return infinity<int64_t>(value > 0);
                                return micros_of_nanos(Int128{value} * unit, row, losses);
                              });
    case Kind::kInt32: return cast<int32_t, T>(column);
    // Only an unsigned int is wider for us than it is in the file.
    default: return cast<int64_t, T, std::make_unsigned_t<T>>(column);
  }
}

Conversion<parquet::Int96> from_int96(const Column& column) {
  return each<int64_t, parquet::Int96>(column, [](const parquet::Int96& value, int64_t row, ColumnLosses losses) {
    const auto* bytes = reinterpret_cast<const char*>(&value);
    const int64_t days = load_little<int32_t>(bytes + 8) - kJulianDayOf1970;
    return micros_of_nanos((Int128{days} * kMicrosPerDay * 1000) + load_little<int64_t>(bytes), row, losses);
  });
}

// Two's complement, big end first, with any number of bytes that only repeat the sign.
template <class Decimal>
Decimal unscaled_of(std::string_view bytes) {
  while (bytes.size() > sizeof(Decimal) && bytes[0] == (bytes[1] < 0 ? -1 : 0)) bytes.remove_prefix(1);
  const auto value =
      Decimal::FromBigEndian(reinterpret_cast<const uint8_t*>(bytes.begin()), static_cast<int32_t>(bytes.size()));
  if (!value.ok()) malformed("a decimal has {} bytes", bytes.size());
  return *value;
}

char* put_wide_decimal(char* to, std::string_view bytes, int scale) {
  const std::string digits = unscaled_of<arrow::Decimal256>(bytes).ToIntegerString();
  const bool negative = digits.starts_with('-');
  return put(
      to, to_plain_text(
              {.negative = negative, .whole = std::string_view(digits).substr(negative ? 1 : 0), .exponent = -scale}));
}

template <class T>
Conversion<T> from_bytes(const Column& column, const LogicalType& type, size_t length) {
  if (column.kind == Kind::kFloat) {
    return each<float, T>(column, [length](const T& value, int64_t, ColumnLosses) {
      return arrow::util::Float16::FromBits(load_little<uint16_t>(view(value, length).begin())).ToFloat();
    });
  }
  return [&column, length, is_decimal = type.is_decimal(), is_uuid = type.is_UUID()](const Rows<T>& rows,
                                                                                     ColumnLosses losses) {
    const auto bytes = [&](int64_t row) { return view(rows.values[row], length); };
    if (column.kind == Kind::kDecimal) {
      return map_decimals(column, rows, losses, [&](int64_t row) {
        return std::bit_cast<Int128>(unscaled_of<arrow::Decimal128>(bytes(row)).little_endian_array());
      });
    }
    if (is_decimal) {
      return map_short_bytes(column, rows, arrow::Decimal256::kMaxPrecision + 4,
                             [&](int64_t row, char* to) { return put_wide_decimal(to, bytes(row), column.scale); });
    }
    if (is_uuid)
      return map_short_bytes(column, rows, kLongestPrinted,
                             [&](int64_t row, char* to) { return print_uuid(to, bytes(row)); });
    Array copied = map_bytes(
        column, rows, bytes_in(rows, length), [&](int64_t row) { return bytes(row).size(); },
        [&](int64_t row, char* to) { return put(to, bytes(row)); });
    return column.kind == Kind::kBinary ? copied : checked_utf8(column, std::move(copied), losses);
  };
}

template <class Physical>
class Decoder final : public ChunkDecoder {
 public:
  using T = Physical::c_type;

  Decoder(std::shared_ptr<parquet::ColumnReader> reader, Conversion<T> convert)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(std::move(reader))),
        convert_(std::move(convert)) {}

  int64_t available(int64_t most) override {
    if (taken_ < count_) return count_ - taken_;
    if (std::cmp_greater(most, levels_.size())) {
      levels_.resize(most);
      values_ = std::make_unique<T[]>(most);
    }
    int64_t present = 0;
    taken_ = 0;
    count_ = reader_->ReadBatch(most, levels_.data(), nullptr, values_.get(), &present);
    if (count_ <= 0) malformed("a column has fewer values than its row group has rows");
    has_nulls_ = present < count_;
    if (has_nulls_) make_room_for_nulls(present);
    return count_;
  }

  size_t bytes_of(int64_t rows) const override {
    if constexpr (kIsBytes<T>) return bytes_in(next(rows), reader_->descr()->type_length());
    return rows * sizeof(T);
  }

  Array take(int64_t rows, ColumnLosses losses) override {
    Array taken = convert_(next(rows), losses);
    taken_ += rows;
    return taken;
  }

 private:
  Rows<T> next(int64_t rows) const {
    return {.values = &values_[taken_], .levels = has_nulls_ ? &levels_[taken_] : nullptr, .count = rows};
  }

  void make_room_for_nulls(int64_t present) {
    if (reader_->descr()->max_definition_level() == 0 ||
        std::count(levels_.begin(), levels_.begin() + count_, 0) != count_ - present) {
      malformed("a page has fewer values than it declares");
    }
    for (int64_t row = count_ - 1; present > 0; --row) {
      if (levels_[row] != 0) values_[row] = values_[--present];
    }
  }

  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
  Conversion<T> convert_;
  std::vector<int16_t> levels_;
  std::unique_ptr<T[]> values_;
  int64_t count_ = 0;
  int64_t taken_ = 0;
  bool has_nulls_ = false;
};

}  // namespace

std::unique_ptr<ChunkDecoder> make_chunk_decoder(const Column& column, std::shared_ptr<parquet::ColumnReader> reader) {
  const LogicalType& type = *reader->descr()->logical_type();
  const size_t length = reader->descr()->type_length();
  const auto make = [&]<class Physical>(Physical, auto convert) -> std::unique_ptr<ChunkDecoder> {
    return std::make_unique<Decoder<Physical>>(std::move(reader), std::move(convert));
  };
  switch (reader->type()) {
    case parquet::Type::BOOLEAN: return make(parquet::BooleanType(), cast<bool, bool>(column));
    case parquet::Type::INT32: return make(parquet::Int32Type(), from_integers<int32_t>(column, type));
    case parquet::Type::INT64: return make(parquet::Int64Type(), from_integers<int64_t>(column, type));
    case parquet::Type::INT96: return make(parquet::Int96Type(), from_int96(column));
    case parquet::Type::FLOAT: return make(parquet::FloatType(), cast<float, float>(column));
    case parquet::Type::DOUBLE: return make(parquet::DoubleType(), cast<double, double>(column));
    case parquet::Type::BYTE_ARRAY:
      return make(parquet::ByteArrayType(), from_bytes<parquet::ByteArray>(column, type, length));
    default: return make(parquet::FLBAType(), from_bytes<parquet::FLBA>(column, type, length));
  }
}

}  // namespace ladle::parquet_format
