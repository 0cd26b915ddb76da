#include "format/avro/decode.h"

#include "format/avro/binary.h"
#include "format/avro/long_decimal.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::avro_format {
namespace {

constexpr Misfit kBeyondType{.loss = Loss::kRange, .problem = "does not fit the type that its file declares"};
constexpr Misfit kBeyondMicros{.loss = Loss::kRange, .problem = "is too far from 1970 for a timestamp"};
constexpr Misfit kNanoseconds{.loss = Loss::kPrecision, .problem = "has nanoseconds, and only microseconds are kept"};

template <class Decode>
CellDecoder in_union(const Field& field, const Decode& decode) {
  if (field.branches == 0) return decode;
  return [decode, branches = field.branches, null = field.null_branch](ByteCursor& from, Cell& cell) {
    const auto code = static_cast<uint8_t>(take_byte(from));
    if (code % 2 != 0 || code / 2 >= branches) malformed("a value is of a branch that its union does not have");
    if (code / 2 == null) {
      cell.set_null();
    } else {
      decode(from, cell);
    }
  };
}

// `decode` is given the bytes of a value that is bytes, a string or a fixed.
template <class Decode>
CellDecoder of_bytes(const Field& field, const Decode& decode) {
  const int64_t size = field.encoding == Encoding::kFixed ? field.fixed_size : -1;
  return in_union(field, [decode, size](ByteCursor& from, Cell& cell) {
    decode(from.take(size < 0 ? take_padded_long(from) : size), cell);
  });
}

template <class T>
CellDecoder real_decoder(const Field& field) {
  return in_union(field, [](ByteCursor& from, Cell& cell) { cell.set(load_little<T>(from.take(sizeof(T)).begin())); });
}

CellDecoder long_decoder(const Field& field) {
  if (field.nanos_per_unit == 1) {
    return in_union(field, [](ByteCursor& from, Cell& cell) {
      const int64_t nanos = take_padded_long(from);
      if (nanos % 1000 != 0) cell.losses.report(cell.row, kNanoseconds);
      cell.set(floor_div(nanos, 1000));
    });
  }
  return in_union(field, [factor = field.nanos_per_unit / 1000](ByteCursor& from, Cell& cell) {
    int64_t value = 0;
    if (__builtin_mul_overflow(take_padded_long(from), factor, &value)) {
      cell.drop(kBeyondMicros);
    } else {
      cell.set(value);
    }
  });
}

template <class T>
CellDecoder decimal_decoder(const Field& field, Int128 least, Int128 most) {
  return of_bytes(field, [least, most](std::string_view bytes, Cell& cell) {
    if (bytes.empty()) malformed("a decimal has no bytes");
    if (bytes.size() > sizeof(Int128)) bytes = without_sign_extension(bytes);
    const auto spare = static_cast<int>(sizeof(Int128)) - std::ssize(bytes);
    const Int128 value = spare < 0 ? most + 1 : load_big<Int128>(bytes.begin()) >> (8 * spare);
    if (value < least || value > most) {
      cell.drop(kBeyondType);
    } else {
      cell.set(static_cast<T>(value));
    }
  });
}

CellDecoder long_decimal_decoder(const Field& field) {
  return of_bytes(field, [column = field.column](std::string_view bytes, Cell& cell) {
    if (bytes.empty()) malformed("a decimal has no bytes");
    bytes = without_sign_extension(bytes);
    if (std::ssize(bytes) > (column.precision / 2) + 1) {
      cell.drop(kBeyondType);
      return;
    }
    const std::string integer = from_twos_complement(bytes);
    const bool negative = integer.starts_with('-');
    cell.set_bytes(to_plain_text({.negative = negative,
                                  .whole = std::string_view(integer).substr(negative ? 1 : 0),
                                  .exponent = -column.scale}));
  });
}

void set_uuid(std::string_view bytes, Cell& cell) {
  std::array<char, kLongestPrinted + kPadding> text{};
  cell.set_bytes({text.data(), print_uuid(text.data(), bytes)});
}

CellDecoder string_decoder(const Field& field) {
  switch (field.encoding) {
    case Encoding::kNull: return in_union(field, [](ByteCursor&, Cell& cell) { cell.set_null(); });
    case Encoding::kEnum:
      return in_union(field, [symbols = field.symbols](ByteCursor& from, Cell& cell) {
        const auto index = static_cast<uint64_t>(take_padded_long(from));
        if (index >= symbols->size()) malformed("a value is not among the symbols of its enum");
        cell.set_bytes((*symbols)[index]);
      });
    default:
      if (field.encoding == Encoding::kFixed && field.column.kind == Kind::kString) return of_bytes(field, set_uuid);
      return of_bytes(field, [](std::string_view bytes, Cell& cell) { cell.set_padded(bytes); });
  }
}

}  // namespace

CellDecoder make_decoder(const Field& field) {
  switch (field.column.kind) {
    case Kind::kBoolean: return in_union(field, [](ByteCursor& from, Cell& cell) { cell.set(take_boolean(from)); });
    case Kind::kInt32:
    case Kind::kDate:
      return in_union(field, [](ByteCursor& from, Cell& cell) {
        const int64_t value = take_padded_long(from);
        if (!std::in_range<int32_t>(value)) malformed("an int has more than 32 bits");
        cell.set(static_cast<int32_t>(value));
      });
    case Kind::kInt64:
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kInstant:
    case Kind::kEpochMillis: return long_decoder(field);
    case Kind::kUInt64: return decimal_decoder<uint64_t>(field, 0, UINT64_MAX);
    case Kind::kFloat: return real_decoder<float>(field);
    case Kind::kDouble: return real_decoder<double>(field);
    case Kind::kDecimal: {
      const Int128 most = kPowersOfTen.at(field.column.precision) - 1;
      return field.column.is_narrow_decimal() ? decimal_decoder<int64_t>(field, -most, most)
                                              : decimal_decoder<Int128>(field, -most, most);
    }
    case Kind::kNumberText: return long_decimal_decoder(field);
    case Kind::kString:
    case Kind::kBinary: return string_decoder(field);
  }
  std::unreachable();
}

}  // namespace ladle::avro_format
