#include "core/strings.h"
#include "format/lob/reference.h"
#include "format/sequence/record.h"
#include "format/sequence/writable.h"
#include "types/convert.h"
#include "types/java.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::sequence {
namespace {

constexpr Misfit kNoSuchDay{.loss = Loss::kRange, .problem = "is a day that has no place in today's calendar"};
constexpr Misfit kBeyondType{.loss = Loss::kRange, .problem = "has more digits than the column's type"};
constexpr Misfit kRounded{.loss = Loss::kPrecision, .problem = "is more precise than the column's type"};

/// PostgreSQL's numbers, the longest of any database, have this many digits before the point.
constexpr int32_t kLargestScale = 131'072;

template <class Decode>
CellDecoder nullable(Decode decode) {
  return [decode = std::move(decode)](ByteCursor& from, Cell& cell) mutable {
    if (take_boolean(from)) {
      cell.set_null();
    } else {
      decode(from, cell);
    }
  };
}

template <class Bits>
CellDecoder number_decoder() {
  return nullable([](ByteCursor& from, Cell& cell) { cell.set(take_big<Bits>(from)); });
}

// A Date's time of day and a Time's day are no part of their values.
CellDecoder date_or_time_decoder(Kind kind, Zone zone) {
  return nullable([kind, zone = std::move(zone)](ByteCursor& from, Cell& cell) mutable {
    const auto fields = from_java_millis(take_big<int64_t>(from), zone);
    if (!fields) {
      cell.drop(kNoSuchDay);
    } else if (kind == Kind::kDate) {
      cell.set(fields->days);
    } else {
      cell.set(fields->micros_of_day);
    }
  });
}

CellDecoder timestamp_decoder(Kind kind, Zone zone) {
  return nullable([kind, zone = std::move(zone)](ByteCursor& from, Cell& cell) mutable {
    const auto millis = take_big<int64_t>(from);
    const auto nanos = take_big<uint32_t>(from);
    if (nanos >= 1'000'000'000) malformed("a timestamp's fraction is more than a second");
    if (nanos % 1000 != 0) cell.losses.report(cell.row, kRounded);
    // The milliseconds hold the fraction too, and the nanoseconds replace it.
    Int128 micros = (Int128{millis} - floor_mod(millis, 1000)) * 1000;
    if (kind == Kind::kTimestamp) {
      const auto fields = from_java_millis(millis, zone);
      micros = fields ? (Int128{fields->days} * kMicrosPerDay) +
                            (fields->micros_of_day / kMicrosPerSecond * kMicrosPerSecond)
                      : INT64_MAX;
    }
    micros += nanos / 1000;
    if (micros <= INT64_MIN || micros >= INT64_MAX) {
      cell.drop(kNoSuchDay);
    } else {
      cell.set(static_cast<int64_t>(micros));
    }
  });
}

void set_unscaled(const Column& column, Int128 unscaled, const Cell& cell) {
  if (column.is_narrow_decimal()) {
    cell.set(static_cast<int64_t>(unscaled));
  } else {
    cell.set(unscaled);
  }
}

void set_decimal(const Column& column, std::string_view unscaled, int32_t scale, Cell& cell) {
  Numeral number{.negative = unscaled.starts_with('-')};
  number.whole = unscaled.substr(number.negative ? 1 : 0);
  if (number.whole.empty() || !std::ranges::all_of(number.whole, is_digit) || scale > kLargestScale ||
      scale < -kLargestScale)
    malformed("a decimal's digits or scale are impossible");
  number.exponent = -scale;
  if (column.kind == Kind::kNumberText) {
    cell.set_bytes(to_plain_text(number));
  } else if (const auto fitted = to_unscaled(number, column.precision, column.scale, Rounding::kHalfUp)) {
    if (!fitted->exact) cell.losses.report(cell.row, kRounded);
    set_unscaled(column, fitted->value, cell);
  } else {
    cell.drop(kBeyondType);
  }
}

CellDecoder decimal_decoder(const Column& column) {
  const Int128 bound = column.kind == Kind::kDecimal ? kPowersOfTen.at(column.precision) : 0;
  return nullable([column, bound](ByteCursor& from, Cell& cell) {
    const auto scale = take_big<int32_t>(from);
    if (!take_boolean(from)) {
      set_decimal(column, take_text(from), scale, cell);
      return;
    }
    const auto unscaled = take_big<int64_t>(from);
    std::array<char, kLongestPrinted + kPadding> text;
    if (scale == column.scale && unscaled < bound && unscaled > -bound) {
      set_unscaled(column, unscaled, cell);
    } else if (column.kind == Kind::kNumberText && scale >= 0 && scale <= kMaxPrecision) {
      cell.set_bytes({text.data(), print_decimal(text.data(), unscaled, scale)});
    } else {
      set_decimal(column, {text.data(), print_integer(text.data(), unscaled)}, scale, cell);
    }
  });
}

void take_bytes(ByteCursor& from, Cell& cell) { cell.set_padded(from.take(take_big<int32_t>(from))); }

void take_string(ByteCursor& from, Cell& cell) { cell.set_padded(take_text(from)); }

template <auto kTakeInline>
void take_lob(ByteCursor& from, Cell& cell) {
  if (!take_boolean(from)) {
    kTakeInline(from, cell);
    return;
  }
  if (take_text(from) != kLobFile) malformed("a large object is kept in something other than a LobFile");
  const lob::Reference reference{
      .file = std::string(take_text(from)), .offset = take_big<int64_t>(from), .length = take_big<int64_t>(from)};
  const std::string text = reference.text();
  if (!lob::Reference::parse(text)) malformed("a large object's file has an impossible name");
  cell.set_bytes(text);
}

}  // namespace

CellDecoder make_decoder(const Column& column, const Zone& zone) {
  switch (java_type_of(column)) {
    case JavaType::kBoolean: return nullable([](ByteCursor& from, Cell& cell) { cell.set(take_boolean(from)); });
    case JavaType::kInteger:
    case JavaType::kFloat: return number_decoder<uint32_t>();
    case JavaType::kLong:
    case JavaType::kDouble: return number_decoder<uint64_t>();
    case JavaType::kBigDecimal: return decimal_decoder(column);
    case JavaType::kDate:
    case JavaType::kTime: return date_or_time_decoder(column.kind, zone);
    case JavaType::kTimestamp: return timestamp_decoder(column.kind, zone);
    case JavaType::kString: return column.is_lob ? nullable(take_lob<take_string>) : nullable(take_string);
    case JavaType::kBytesWritable: return nullable(take_bytes);
    case JavaType::kBlobRef: return nullable(take_lob<take_bytes>);
  }
  std::unreachable();
}

}  // namespace ladle::sequence
