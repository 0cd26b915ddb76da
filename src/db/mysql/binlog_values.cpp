#include "db/mysql/binlog_values.h"

#include <mysql.h>

#include <algorithm>
#include <array>

#include "db/mysql/decode.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

constexpr uint8_t kVectorType = 242;
constexpr size_t kGroupDigits = 9;
constexpr size_t kMostDecimalDigits = 90;

struct Family {
  TypeFamily id;
  /// Between spaces.
  std::string_view names;
  std::array<uint8_t, 3> types;
};

constexpr auto kFamilies = std::to_array<Family>({
    {TypeFamily::kTinyInt, " tinyint ", {MYSQL_TYPE_TINY}},
    {TypeFamily::kSmallInt, " smallint ", {MYSQL_TYPE_SHORT}},
    {TypeFamily::kMediumInt, " mediumint ", {MYSQL_TYPE_INT24}},
    {TypeFamily::kInt, " int ", {MYSQL_TYPE_LONG}},
    {TypeFamily::kBigInt, " bigint ", {MYSQL_TYPE_LONGLONG}},
    {TypeFamily::kFloat, " float ", {MYSQL_TYPE_FLOAT}},
    {TypeFamily::kDouble, " double ", {MYSQL_TYPE_DOUBLE}},
    {TypeFamily::kDecimal, " decimal ", {MYSQL_TYPE_NEWDECIMAL}},
    {TypeFamily::kYear, " year ", {MYSQL_TYPE_YEAR}},
    {TypeFamily::kDate, " date ", {MYSQL_TYPE_DATE, MYSQL_TYPE_NEWDATE}},
    {TypeFamily::kTime, " time ", {MYSQL_TYPE_TIME, MYSQL_TYPE_TIME2}},
    {TypeFamily::kDateTime, " datetime ", {MYSQL_TYPE_DATETIME, MYSQL_TYPE_DATETIME2}},
    {TypeFamily::kTimestamp, " timestamp ", {MYSQL_TYPE_TIMESTAMP, MYSQL_TYPE_TIMESTAMP2}},
    {TypeFamily::kBit, " bit ", {MYSQL_TYPE_BIT}},
    {TypeFamily::kEnum, " enum ", {MYSQL_TYPE_ENUM}},
    {TypeFamily::kSet, " set ", {MYSQL_TYPE_SET}},
    {TypeFamily::kChar, " char binary ", {MYSQL_TYPE_STRING}},
    {TypeFamily::kVarChar, " varchar varbinary ", {MYSQL_TYPE_VARCHAR}},
    {TypeFamily::kJson, " json ", {MYSQL_TYPE_JSON}},
    {TypeFamily::kBlob,
     " tinytext text mediumtext longtext tinyblob blob mediumblob longblob vector geometry point linestring polygon"
     " multipoint multilinestring multipolygon geometrycollection geomcollection ",
     {MYSQL_TYPE_BLOB, MYSQL_TYPE_GEOMETRY, kVectorType}},
});

// Nine digits take four bytes, and the rest as few as hold them.
size_t bytes_for_digits(size_t digits) { return (4 * (digits / kGroupDigits)) + (((digits % kGroupDigits) + 1) / 2); }

struct TimeOfDay {
  uint64_t hour = 0;
  uint64_t minute = 0;
  uint64_t second = 0;
  uint64_t micros = 0;

  static TimeOfDay of_bits(uint64_t bits, uint64_t micros) { return {bits >> 12, (bits >> 6) & 63, bits & 63, micros}; }
  static TimeOfDay of_digits(uint64_t digits) { return {digits / 10'000, digits / 100 % 100, digits % 100}; }

  char* put_at(char* to) const {
    for (const uint64_t part : {hour % 24, minute, second}) *to++ = static_cast<char>(part);
    return store_little<uint32_t>(to, micros);
  }
};

void add_date_time(const CivilDate& date, const TimeOfDay& clock, ByteBuffer& to) {
  char* at = store_little<uint16_t>(to.reserve(11), date.year);
  to.commit(clock.put_at(store_little<uint8_t>(store_little<uint8_t>(at, date.month), date.day)));
}

void add_time(bool is_negative, const TimeOfDay& clock, ByteBuffer& to) {
  to.commit(clock.put_at(store_little<uint32_t>(store_little(to.reserve(12), is_negative), clock.hour / 24)));
}

// Zero is the zero date.
void add_instant(int64_t seconds, uint64_t micros, ByteBuffer& to) {
  const auto of_day = static_cast<uint64_t>(seconds % kSecondsPerDay);
  add_date_time(seconds == 0 && micros == 0 ? CivilDate{} : civil_from_days(seconds / kSecondsPerDay),
                {of_day / 3600, of_day / 60 % 60, of_day % 60, micros}, to);
}

// Each byte of a fraction holds two digits.
uint64_t micros_of(uint64_t fraction, size_t bytes) {
  return fraction * static_cast<uint64_t>(kPowersOfTen[6 - (2 * bytes)]);
}

void add_label(uint64_t index, std::span<const std::string> labels, ByteBuffer& to) {
  if (index > labels.size() || (index == 0 && std::ranges::contains(labels, "")))
    throw NeedsCopy("an ENUM got a value that is none of its labels");
  if (index > 0) to.append(labels[index - 1]);
}

void add_members(uint64_t bits, std::span<const std::string> labels, ByteBuffer& to) {
  for (const size_t start = to.size(); bits != 0; bits &= bits - 1) {
    if (to.size() > start) to.append(",");
    add_label(std::countr_zero(bits) + 1, labels, to);
  }
}

}  // namespace

DeclaredColumn declare_column(std::string_view type, std::string_view collation) {
  const std::string name = fmt::format(" {} ", type.substr(0, type.find_first_of("( ")));
  const auto* family = std::ranges::find_if(kFamilies, [&](const Family& each) { return each.names.contains(name); });
  DeclaredColumn column{.charset = collation == "binary" ? "" : std::string(collation.substr(0, collation.find('_')))};
  if (family == kFamilies.end()) return column;
  if (family->id == TypeFamily::kEnum || family->id == TypeFamily::kSet) {
    column.labels = labels_in(type);
    // The catalog shows a question mark for a character that it cannot.
    if (column.charset.empty() || (type.contains('?') && column.charset != "latin1" && column.charset != "utf8"))
      return column;
  } else if (type.contains("COMPRESSED") || (type.contains("mariadb-5.3") && type.contains('('))) {
    return column;
  }
  column.family = family->id;
  return column;
}

LoggedColumn::LoggedColumn(uint8_t type, EventBytes& metadata) : type_(type) {
  const auto with_fraction = [&](size_t bytes) { width_ = bytes + ((std::min<size_t>(metadata.byte(), 6) + 1) / 2); };
  switch (type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_YEAR: width_ = 1; break;
    case MYSQL_TYPE_SHORT: width_ = 2; break;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
    case MYSQL_TYPE_TIME: width_ = 3; break;
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_TIMESTAMP: width_ = 4; break;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DATETIME: width_ = 8; break;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      metadata.take(1);
      width_ = type == MYSQL_TYPE_FLOAT ? 4 : 8;
      break;
    case MYSQL_TYPE_TIME2: with_fraction(3); break;
    case MYSQL_TYPE_TIMESTAMP2: with_fraction(4); break;
    case MYSQL_TYPE_DATETIME2: with_fraction(5); break;
    case MYSQL_TYPE_NEWDECIMAL:
      size_ = metadata.byte();
      scale_ = std::min<size_t>(metadata.byte(), size_);
      width_ = bytes_for_digits(size_ - scale_) + bytes_for_digits(scale_);
      break;
    case MYSQL_TYPE_BIT:
      width_ = metadata.byte() > 0 ? 1 : 0;
      width_ += metadata.byte();
      break;
    case MYSQL_TYPE_VARCHAR: length_bytes_ = metadata.little<uint16_t>() > 255 ? 2 : 1; break;
    case MYSQL_TYPE_STRING: {
      // The real type, two of whose bits are those above the length's eight, inverted.
      const uint8_t real = metadata.byte();
      type_ = real | 0x30;
      size_ = metadata.byte() | (((real & 0x30U) ^ 0x30U) << 4);
      width_ = size_;
      if (type_ == MYSQL_TYPE_STRING) length_bytes_ = size_ > 255 ? 2 : 1;
      break;
    }
    case MYSQL_TYPE_BLOB:
    case MYSQL_TYPE_GEOMETRY:
    case MYSQL_TYPE_JSON:
    case kVectorType: length_bytes_ = metadata.byte(); break;
    default: throw NeedsCopy(fmt::format("the log has a column of the unknown type {}", type));
  }
}

TypeFamily LoggedColumn::family() const {
  const auto* found =
      std::ranges::find_if(kFamilies, [&](const Family& each) { return std::ranges::contains(each.types, type_); });
  return found == kFamilies.end() ? TypeFamily::kUnknown : found->id;
}

bool LoggedColumn::needs_converting(const DeclaredColumn& declared) const {
  using enum TypeFamily;
  constexpr std::array kSentOtherwise{kDecimal, kYear, kDate, kTime, kDateTime, kTimestamp, kEnum, kSet, kJson};
  return std::ranges::contains(kSentOtherwise, declared.family) ||
         (type_ == MYSQL_TYPE_STRING && declared.charset.empty());
}

void LoggedColumn::convert(std::string_view value, const DeclaredColumn& declared, JsonStyle json_style,
                           ByteBuffer& to) const {
  EventBytes bytes(value);
  const auto fraction = [&] {
    const size_t size = bytes.rest().size();
    return micros_of(bytes.big(size), size);
  };
  switch (type_) {
    case MYSQL_TYPE_NEWDECIMAL: print_stored_decimal(value, size_, scale_, to); break;
    case MYSQL_TYPE_YEAR:
      to.commit(store_little<uint16_t>(to.reserve(2), value[0] == 0 ? 0 : 1900 + bytes.byte()));
      break;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE: {
      const auto bits = static_cast<unsigned>(bytes.little(3));
      add_date_time({bits >> 9, (bits >> 5) & 15, bits & 31}, {}, to);
      break;
    }
    case MYSQL_TYPE_DATETIME2: {
      const uint64_t bits = bytes.big(5);
      const unsigned months = (bits >> 22) & 0x1FFFF;
      add_date_time({months / 13, months % 13, static_cast<unsigned>(bits >> 17) & 31},
                    TimeOfDay::of_bits(bits & 0x1FFFF, fraction()), to);
      break;
    }
    case MYSQL_TYPE_DATETIME: {
      const auto digits = bytes.little<uint64_t>();
      const auto date = static_cast<unsigned>(digits / 1'000'000);
      add_date_time({date / 10'000, date / 100 % 100, date % 100}, TimeOfDay::of_digits(digits % 1'000'000), to);
      break;
    }
    case MYSQL_TYPE_TIMESTAMP2: {
      const auto seconds = bytes.big<uint32_t>();
      add_instant(seconds, fraction(), to);
      break;
    }
    case MYSQL_TYPE_TIMESTAMP: add_instant(bytes.little<uint32_t>(), 0, to); break;
    case MYSQL_TYPE_TIME2: {
      // With its fraction it is one number, with an offset that makes it positive.
      const size_t bits = 8 * (width_ - 3);
      const int64_t time = static_cast<int64_t>(bytes.big(width_)) - (int64_t{0x800000} << bits);
      const uint64_t length = std::abs(time);
      add_time(time < 0,
               TimeOfDay::of_bits(length >> bits, micros_of(length & ((uint64_t{1} << bits) - 1), width_ - 3)), to);
      break;
    }
    case MYSQL_TYPE_TIME: {
      const int32_t digits = static_cast<int32_t>(bytes.little(3) << 8) >> 8;
      add_time(digits < 0, TimeOfDay::of_digits(std::abs(digits)), to);
      break;
    }
    case MYSQL_TYPE_ENUM: add_label(bytes.little(width_), declared.labels, to); break;
    case MYSQL_TYPE_SET: add_members(bytes.little(width_), declared.labels, to); break;
    case MYSQL_TYPE_JSON: print_json(value, json_style, to); break;
    default:
      // The log leaves the zeros off the end of a BINARY.
      to.append(value);
      to.append(std::string(size_ - std::min(size_, value.size()), '\0'));
  }
}

uint64_t take_packed(EventBytes& bytes) {
  const uint8_t first = bytes.byte();
  return first < 252 ? first : bytes.little(first == 254 ? 8 : first - 250U);
}

// The first bit is set unless it is negative, and then all bits are inverted.
void print_stored_decimal(std::string_view stored, size_t precision, size_t scale, ByteBuffer& to) {
  if (stored.empty() || precision > kMostDecimalDigits || scale > precision) fail_malformed_event();
  const bool is_negative = (stored.front() & 0x80) == 0;
  EventBytes bytes(stored);
  const auto take_group = [&](size_t digits) {
    const bool is_first = bytes.rest().size() == stored.size();
    const size_t size = bytes_for_digits(digits);
    const uint64_t all = (uint64_t{1} << (8 * size)) - 1;
    return static_cast<uint32_t>(bytes.big(size) ^ (is_negative ? all : 0) ^ (is_first ? (all + 1) / 2 : 0));
  };
  char* const start = put(to.reserve(2 * kMostDecimalDigits), is_negative ? "-" : "");
  char* end = start;
  const auto print_group = [&](size_t digits) {
    uint32_t group = take_group(digits);
    if (end == start) {
      if (group != 0) end = print_integer(end, group);
      return;
    }
    for (char* at = end += digits; at > end - digits; group /= 10) *--at = static_cast<char>('0' + (group % 10));
  };
  print_group((precision - scale) % kGroupDigits);
  for (size_t i = 0; i < (precision - scale) / kGroupDigits; ++i) print_group(kGroupDigits);
  if (end == start) *end++ = '0';
  if (scale > 0) *end++ = '.';
  for (size_t i = 0; i < scale / kGroupDigits; ++i) print_group(kGroupDigits);
  print_group(scale % kGroupDigits);
  to.commit(end);
}

}  // namespace ladle::db::mysql
