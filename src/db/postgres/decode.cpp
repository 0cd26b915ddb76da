#include "db/postgres/decode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/error.h"
#include "types/calendar.h"
#include "types/print.h"
#include "types/utf8.h"

namespace ladle::db::postgres {
namespace {

constexpr std::array kStoredAsText = {kTextOid, kJsonOid, kCharOid, kVarcharOid};
constexpr size_t kNameBytes = 64;
constexpr int kWide = 1000;

constexpr Misfit kNotFinite{.loss = Loss::kRange, .problem = "is NaN or infinite, which a decimal cannot be"};
constexpr Misfit kTooWide{.loss = Loss::kRange, .problem = "has more digits than its column declares"};
constexpr Misfit kTooLate{.loss = Loss::kRange, .problem = "is later than a timestamp can be"};

[[noreturn]] void fail_malformed(const Column& column) {
  fail(ErrorKind::kTransient, "PostgreSQL sent a malformed value for column '{}'.", column.name);
}

/// The binary forms of values differ from those in a table's pages in their byte order, and in a numeric's header.
enum class Encoding : uint8_t { kSent, kStored };

template <Encoding kFrom, class T>
T load_number(const char* bytes) {
  return kFrom == Encoding::kSent ? load_big<T>(bytes) : load_little<T>(bytes);
}

template <Encoding kFrom, class Wire>
Wire load(std::string_view cell, const Column& column) {
  if (cell.size() != sizeof(Wire)) [[unlikely]]
    fail_malformed(column);
  return load_number<kFrom, Wire>(cell.begin());
}

template <Encoding kFrom, class Wire, class T>
Array decode_integer(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<T>(column, cells,
                       [&](int64_t row) { return static_cast<T>(load<kFrom, Wire>(cells[row], column)); });
}

Array decode_bit(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<bool>(column, cells, [&](int64_t row) { return cells[row] == "1"; });
}

template <Encoding kFrom>
Array decode_date(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<int32_t>(column, cells, [&](int64_t row) {
    const auto days = load<kFrom, int32_t>(cells[row], column);
    return is_infinite(days) ? days : static_cast<int32_t>(int64_t{days} + kDaysTo2000);
  });
}

template <Encoding kFrom>
Array decode_timestamp(const Cells& cells, const Column& column, ColumnLosses losses) {
  constexpr int64_t kShift = kDaysTo2000 * kMicrosPerDay;
  constexpr int64_t kLatest = infinity<int64_t>(true) - kShift - (3 * kMicrosPerDay);
  return map_values<int64_t>(column, cells, [&](int64_t row) -> std::optional<int64_t> {
    const auto micros = load<kFrom, int64_t>(cells[row], column);
    if (is_infinite(micros)) return micros;
    if (micros > kLatest) return losses.drop(row, kTooLate);
    return micros + kShift;
  });
}

/// Base-10000 digits, the first of which counts 10000^weight. Zero digits at either end are left out.
template <Encoding kFrom>
class Numeric {
 public:
  [[gnu::always_inline]] Numeric(std::string_view cell, const Column& column) {
    const size_t header = kFrom == Encoding::kSent ? take_sent_header(cell.begin()) : take_stored_header(cell);
    if (cell.size() < header || cell.size() != header + (2 * static_cast<size_t>(count_))) [[unlikely]]
      fail_malformed(column);
    digits_ = cell.begin() + header;
  }
  int count() const { return count_; }
  int weight() const { return weight_; }
  bool negative() const { return sign_ == kNegative; }
  bool finite() const { return (sign_ & 0x8000) == 0; }
  std::string_view special_name() const {
    if (sign_ == 0xC000) return "NaN";
    return sign_ == 0xD000 ? "Infinity" : "-Infinity";
  }
  int shown_scale() const { return shown_scale_; }
  unsigned digit(int index) const { return load_number<kFrom, uint16_t>(digits_ + (2 * ptrdiff_t{index})); }
  unsigned digit_or_zero(int index) const { return index >= 0 && index < count() ? std::min(digit(index), 9999U) : 0; }

 private:
  static constexpr unsigned kNegative = 0x4000;

  size_t take_sent_header(const char* bytes) {
    count_ = load_big<uint16_t>(bytes);
    weight_ = load_big<int16_t>(bytes + 2);
    sign_ = load_big<uint16_t>(bytes + 4);
    shown_scale_ = load_big<uint16_t>(bytes + 6);
    return 8;
  }

  // The top two bits are 10 for the short form and 11 for NaN or an infinity. Otherwise they are the long form's sign.
  size_t take_stored_header(std::string_view cell) {
    const unsigned bits = load_little<uint16_t>(cell.begin());
    size_t header = 2;
    if (bits >> 14 == 2) [[likely]] {
      // One bit of sign, six of scale, and seven of a signed weight.
      sign_ = (bits << 1) & kNegative;
      shown_scale_ = static_cast<int>((bits >> 7) & 0x3F);
      weight_ = static_cast<int>((bits & 0x7F) ^ 64) - 64;
    } else if (bits >> 14 == 3) {
      sign_ = bits & 0xF000;
    } else {
      sign_ = bits & kNegative;
      shown_scale_ = static_cast<int>(bits & 0x3FFF);
      weight_ = load_little<int16_t>(cell.begin() + 2);
      header = 4;
    }
    count_ = static_cast<int>((cell.size() - header) / 2);
    return header;
  }

  const char* digits_ = nullptr;
  int count_ = 0;
  int weight_ = 0;
  unsigned sign_ = 0;
  int shown_scale_ = 0;
};

template <Encoding kFrom, class T, class Unsigned>
Array decode_decimal(const Cells& cells, const Column& column, ColumnLosses losses) {
  const auto power = [](int exponent) { return static_cast<Unsigned>(kPowersOfTen[exponent]); };
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const Numeric<kFrom> number(cells[row], column);
    if (!number.finite()) return losses.drop(row, kNotFinite);
    const int last = number.count() - 1;
    if (last < 0) return 0;
    // The power of ten that the last digit counts in the unscaled value. Down to -3, its end is only zeros.
    const int exponent = (4 * (number.weight() - last)) + column.scale;
    if (exponent < -3 || (4 * last) + exponent >= column.precision) return losses.drop(row, kTooWide);
    Unsigned value = 0;
    for (int i = 0; i < last; ++i) value = (value * 10'000) + number.digit(i);
    if (exponent >= 0) {
      value = ((value * 10'000) + number.digit(last)) * power(exponent);
    } else {
      value = (value * power(4 + exponent)) + (number.digit(last) / static_cast<unsigned>(power(-exponent)));
    }
    return static_cast<T>(number.negative() ? 0 - value : value);
  });
}

template <Encoding kFrom>
Array decode_number_text(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  const auto longest = [&](int64_t row) {
    const Numeric<kFrom> number(cells[row], column);
    return 16 + (4 * static_cast<size_t>(std::max(number.weight(), 0))) + number.shown_scale();
  };
  return map_bytes(column, cells, cells.size() * 16, longest, [&](int64_t row, char* to) {
    const Numeric<kFrom> number(cells[row], column);
    if (!number.finite()) return put(to, number.special_name());
    *to = '-';
    to = print_unsigned(to + (number.negative() ? 1 : 0), number.weight() < 0 ? 0 : number.digit_or_zero(0));
    for (int i = 1; i <= number.weight(); ++i) to = print_four_digits(to, number.digit_or_zero(i));
    if (number.shown_scale() == 0) return to;
    *to++ = '.';
    char* end = to + number.shown_scale();
    for (int i = number.weight() + 1; to < end; ++i) to = print_four_digits(to, number.digit_or_zero(i));
    return end;
  });
}

Array decode_stored_name(const Cells& cells, const Column& column, ColumnLosses losses) {
  const auto print = [&](int64_t row, char* to) { return put(to, cells[row].substr(0, cells[row].find('\0'))); };
  return checked_utf8(column, map_short_bytes(column, cells, kNameBytes, print), losses, false);
}

Array decode_stored_uuid(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_short_bytes(column, cells, 36, [&](int64_t row, char* to) { return print_uuid(to, cells[row]); });
}

Decoder stored_enum_decoder(EnumLabels labels) {
  return [labels = std::move(labels)](const Cells& cells, const Column& column, ColumnLosses losses) {
    const auto print = [&](int64_t row, char* to) {
      const auto label = labels.find(load<Encoding::kStored, uint32_t>(cells[row], column));
      if (label == labels.end() || label->second.size() > kNameBytes) fail_malformed(column);
      return put(to, label->second);
    };
    const auto longest = [](int64_t) { return kNameBytes; };
    return checked_utf8(column, map_bytes(column, cells, 8 * cells.size(), longest, print), losses, false);
  };
}

struct Type {
  uint32_t oid;
  Kind kind;
  JdbcType jdbc;
  bool orderable;
  int width;
  Array (*decode)(const Cells&, const Column&, ColumnLosses);
};

// A float is decoded as an integer with the same bits.
// NOLINTBEGIN(modernize-avoid-c-style-cast): the check takes a template's argument for a cast.
// clang-format off
template <Encoding kFrom>
constexpr auto kTypes = std::to_array<Type>({
    {kBooleanOid,   Kind::kBoolean,   JdbcType::kBit,       true,  1,     decode_integer<kFrom, uint8_t, bool>},
    {kByteaOid,     Kind::kBinary,    JdbcType::kBinary,    true,  kWide, decode_bytes},
    {kOneByteOid,   Kind::kString,    JdbcType::kChar,      false, 1,     nullptr},
    {kNameOid,      Kind::kString,    JdbcType::kVarChar,   true,  kWide, nullptr},
    {kInt8Oid,      Kind::kInt64,     JdbcType::kBigInt,    true,  20,    decode_integer<kFrom, int64_t, int64_t>},
    {kInt2Oid,      Kind::kInt32,     JdbcType::kSmallInt,  true,  6,     decode_integer<kFrom, int16_t, int32_t>},
    {kInt4Oid,      Kind::kInt32,     JdbcType::kInteger,   true,  11,    decode_integer<kFrom, int32_t, int32_t>},
    {kTextOid,      Kind::kString,    JdbcType::kVarChar,   true,  kWide, nullptr},
    {kOidOid,       Kind::kInt64,     JdbcType::kBigInt,    true,  10,    decode_integer<kFrom, uint32_t, int64_t>},
    {kTidOid,       Kind::kString,    JdbcType::kOther,     true,  kWide, nullptr},
    {kFloat4Oid,    Kind::kFloat,     JdbcType::kReal,      true,  15,    decode_integer<kFrom, uint32_t, uint32_t>},
    {kFloat8Oid,    Kind::kDouble,    JdbcType::kDouble,    true,  25,    decode_integer<kFrom, uint64_t, uint64_t>},
    {kMoneyOid,     Kind::kDecimal,   JdbcType::kDouble,    false, kWide, decode_integer<kFrom, int64_t, Int128>},
    {kCharOid,      Kind::kString,    JdbcType::kChar,      true,  kWide, nullptr},
    {kVarcharOid,   Kind::kString,    JdbcType::kVarChar,   true,  kWide, nullptr},
    {kDateOid,      Kind::kDate,      JdbcType::kDate,      true,  13,    decode_date<kFrom>},
    {kTimeOid,      Kind::kTime,      JdbcType::kTime,      true,  15,    decode_integer<kFrom, int64_t, int64_t>},
    {kTimestampOid, Kind::kTimestamp, JdbcType::kTimestamp, true,  29,    decode_timestamp<kFrom>},
    {kInstantOid,   Kind::kInstant,   JdbcType::kTimestamp, true,  35,    decode_timestamp<kFrom>},
    {kNumericOid,   Kind::kDecimal,   JdbcType::kNumeric,   true,  kWide, decode_number_text<kFrom>},
    {kUuidOid,      Kind::kString,    JdbcType::kOther,     true,  kWide, nullptr},
});
// clang-format on
// NOLINTEND(modernize-avoid-c-style-cast)

template <Encoding kFrom = Encoding::kSent>
const Type& type_of(uint32_t oid) {
  static constexpr Type kOther{
      .oid = 0, .kind = Kind::kString, .jdbc = JdbcType::kOther, .orderable = false, .width = kWide, .decode = nullptr};
  const auto* found = std::ranges::find(kTypes<kFrom>, oid, &Type::oid);
  return found == kTypes<kFrom>.end() ? kOther : *found;
}

template <Encoding kFrom>
Decoder decimal_decoder(const Column& column) {
  return column.is_narrow_decimal() ? decode_decimal<kFrom, int64_t, uint64_t> : decode_decimal<kFrom, Int128, UInt128>;
}

}  // namespace

std::pair<int, int> numeric_size(int32_t modifier) {
  // Less four, the modifier is the precision above a signed 11-bit scale.
  const int32_t packed = std::max(modifier - 4, 0);
  return {packed >> 16, ((packed & 0x7FF) ^ 1024) - 1024};
}

ResultColumn describe_type(std::string name, uint32_t oid, int32_t modifier, int money_scale) {
  const Type& type = type_of(oid);
  Column column{.name = std::move(name), .kind = type.kind, .jdbc = type.jdbc, .counts_bc = true};
  if (oid == kNumericOid) {
    const auto [precision, scale] = numeric_size(modifier);
    column = decimal_column(column.name, type.jdbc, precision, scale);
  } else if (oid == kMoneyOid) {
    column = decimal_column(column.name, type.jdbc, 19, money_scale);
  } else if (oid == kBitOid && modifier == 1) {
    column.kind = Kind::kBoolean;
    column.jdbc = JdbcType::kBit;
  }
  return {.column = column, .native_type = wire_form(oid, modifier, false), .orderable = type.orderable};
}

int64_t display_width(uint32_t oid, int32_t modifier) {
  const Type& type = type_of(oid);
  if (modifier >= 4 && oid == kNumericOid) return 1 + ((modifier - 4) >> 16) + (((modifier - 4) & 0xFFFF) != 0 ? 1 : 0);
  if (modifier >= 4 && (type.jdbc == JdbcType::kChar || type.jdbc == JdbcType::kVarChar)) return modifier - 4;
  if (modifier == 0 && type.kind == Kind::kTime) return 8;
  return oid == kBitOid ? std::max(modifier, 1) : type.width;
}

Fetch fetch_for(const ResultColumn& source, Wish wish) {
  const uint32_t oid = oid_of(source.native_type);
  Fetch fetch{.column = source.column, .decode = type_of(oid).decode, .wire = source.native_type | 1};
  if (oid == kBitOid && source.column.kind == Kind::kBoolean && wish.kind != Kind::kString) {
    fetch.decode = decode_bit;
    fetch.wire = source.native_type;
  } else if (source.column.kind == Kind::kString && wish.kind == Kind::kBinary && wish.named) {
    // As they are stored, since they may be no text that the server could convert.
    fetch = {.column = source.column.as(Kind::kBinary), .decode = type_of(kByteaOid).decode};
    fetch.expression = "convert_to(CASE WHEN {} IS DISTINCT FROM NULL THEN concat({}) END, getdatabaseencoding())";
    fetch.wire = wire_form(kByteaOid, -1, true);
  } else if (!fetch.decode || wish.kind == Kind::kString) {
    fetch = {.column = source.column.as(Kind::kString), .decode = text_decoder(), .wire = source.native_type};
    if (oid == kXmlOid) {
      // The output form drops the document's declaration.
      fetch.expression = "{}::text";
      fetch.wire = wire_form(kTextOid, -1, false);
    }
  } else if (oid == kNumericOid && (wish.kind != Kind::kDecimal || source.column.kind != Kind::kDecimal)) {
    fetch.column.kind = Kind::kNumberText;
  } else if (oid == kNumericOid) {
    fetch.decode = decimal_decoder<Encoding::kSent>(source.column);
  }
  return fetch;
}

Decoder stored_decoder(const Fetch& fetch, int length, const std::function<EnumLabels(uint32_t type)>& labels_of) {
  // A domain is sent as its base type, and xml is fetched as the very text that is stored.
  const uint32_t oid = oid_of(fetch.wire);
  if (is_binary(fetch.wire)) {
    if (oid == kNumericOid && fetch.column.kind == Kind::kDecimal)
      return decimal_decoder<Encoding::kStored>(fetch.column);
    return type_of<Encoding::kStored>(oid).decode;
  }
  if (std::ranges::contains(kStoredAsText, oid)) return length == -1 ? text_decoder() : nullptr;
  if (oid == kNameOid) return std::cmp_equal(length, kNameBytes) ? decode_stored_name : nullptr;
  if (oid == kUuidOid) return length == 16 ? decode_stored_uuid : nullptr;
  EnumLabels labels = length == 4 ? labels_of(oid) : EnumLabels();
  return labels.empty() ? nullptr : stored_enum_decoder(std::move(labels));
}

}  // namespace ladle::db::postgres
