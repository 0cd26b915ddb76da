#include "db/mysql/decode.h"

#include <algorithm>

#include "core/error.h"
#include "types/calendar.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

constexpr int kFixedDecimals = 6;

constexpr Misfit kNotBoolean{.loss = Loss::kTinyint1,
                             .problem = "is neither 0 nor 1, and TINYINT(1) is read as a boolean",
                             .remedy = "tinyInt1isBit=false in the URL, or --map-column-java {}=Integer"};
constexpr Misfit kZeroDate{.loss = Loss::kZeroDates,
                           .problem =
                               "is a zero, partly zero or impossible date (zeroDateTimeBehavior=convertToNull "
                               "in the URL would make it NULL)"};
constexpr Misfit kTooWide{.loss = Loss::kRange, .problem = "is larger than its column declares"};
constexpr Misfit kNotUnicode{.loss = Loss::kRange,
                             .problem = "has a character that does not survive conversion to Unicode",
                             .remedy = kMapToBytes};
constexpr Misfit kEnumError{
    .loss = Loss::kRange,
    .problem = "is the ENUM's error value, which reads like its label ''",
    .remedy = "a --query that selects {} + 0, or --map-column-java {}=String for the server's text"};
constexpr Misfit kRepeatedHour{
    .loss = Loss::kPrecision,
    .problem = "falls in an hour that the server's time zone repeats, so it would be ambiguous",
    .remedy = "--time-zone UTC",
    .as_in_sqoop = true};

enum class Form : uint8_t { kBytes, kSigned, kUnsigned, kFloat, kDouble, kDecimal, kDateTime, kTime };

// ResultColumn::native_type.
struct Native {
  uint8_t type;
  Form form;
  uint8_t decimals;
  bool zero_filled;
  uint32_t unused = 0;
};

[[noreturn]] void fail_malformed() { fail(ErrorKind::kTransient, "MySQL sent a malformed row."); }

// A derived table may widen an integer, so the width is taken from the value.
template <bool kSigned>
auto integer_of(std::string_view cell) {
  using Wide = std::conditional_t<kSigned, int64_t, uint64_t>;
  const auto unused_bits = static_cast<unsigned>(64 - (8 * cell.size()));
  return static_cast<Wide>(load_little<uint64_t>(cell.begin()) << unused_bits) >> unused_bits;
}

template <class T, bool kSigned>
Array decode_integer(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const auto value = integer_of<kSigned>(cells[row]);
    if (!std::in_range<T>(value)) return losses.drop(row, kTooWide);
    return static_cast<T>(value);
  });
}

template <class T>
Decoder integer_decoder(Form form) {
  return form == Form::kSigned ? decode_integer<T, true> : decode_integer<T, false>;
}

Array decode_tinyint1(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<bool>(column, cells, [&](int64_t row) {
    const uint64_t value = integer_of<false>(cells[row]);
    if (value > 1) losses.report(row, kNotBoolean);
    return value != 0;
  });
}

template <class T>
Array decode_bits(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<T>(column, cells, [&](int64_t row) {
    uint64_t value = 0;
    for (const unsigned char byte : cells[row]) value = (value << 8) | byte;
    // Some functions of a BIT(1) give the digit rather than the bit.
    return static_cast<T>(std::is_same_v<T, bool> ? value & 1 : value);
  });
}

template <class Real>
Array decode_real(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<Real>(column, cells, [&](int64_t row) { return load_little<Real>(cells[row].begin()); });
}

std::optional<Int128> any_unscaled(std::string_view text, int precision, int scale) {
  const auto number = parse_numeral(text);
  const auto fitted = number ? to_unscaled(*number, precision, scale, Rounding::kTowardZero) : std::nullopt;
  return fitted && fitted->exact ? std::optional(fitted->value) : std::nullopt;
}

// The server writes a decimal as digits with exactly its column's scale.
std::optional<int64_t> narrow_unscaled(std::string_view text, int precision, int scale) {
  const bool negative = text.starts_with('-');
  const char* at = text.begin() + (negative ? 1 : 0);
  const ptrdiff_t whole = text.end() - at - (scale > 0 ? scale + 1 : 0);
  if (whole < 1 || whole > precision - scale || (scale > 0 && at[whole] != '.')) [[unlikely]] {
    return any_unscaled(text, precision, scale);
  }
  uint64_t value = 0;
  for (const char* point = at + whole; at < point; ++at) value = (value * 10) + (*at - '0');
  while (++at < text.end()) value = (value * 10) + (*at - '0');
  return static_cast<int64_t>(negative ? 0 - value : value);
}

template <class T, auto kUnscaled>
Array decode_decimal(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const auto value = kUnscaled(cells[row], column.precision, column.scale);
    return value ? value : losses.drop(row, kTooWide);
  });
}

Array decode_zero_filled(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_bytes(
      column, cells, cells.total_bytes(), [&](int64_t row) { return cells[row].size(); },
      [&](int64_t row, char* to) {
        std::string_view text = cells[row];
        while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
        return put(to, text);
      });
}

/// A DATE, DATETIME or TIMESTAMP on the wire, where parts that are zero are left off the end.
struct DateTime {
  explicit DateTime(std::string_view cell) {
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(cell[i]); };
    if (cell.size() >= 4) date = {.year = load_little<uint16_t>(cell.begin()), .month = byte(2), .day = byte(3)};
    if (cell.size() >= 7) seconds = (byte(4) * 3600U) + (byte(5) * 60U) + byte(6);
    if (cell.size() >= 11) micros = load_little<uint32_t>(&cell[7]) % kMicrosPerSecond;
  }
  CivilDate date{};
  unsigned seconds = 0;
  unsigned micros = 0;
};

template <class T>
std::optional<T> zero_date(int64_t row, ColumnLosses losses, ZeroDates rule) {
  constexpr int64_t kFirstDay = days_from_civil({.year = 1, .month = 1, .day = 1});
  losses.report(row, kZeroDate.requested_if(rule != ZeroDates::kStop));
  if (rule != ZeroDates::kRound) return std::nullopt;
  return static_cast<T>(std::is_same_v<T, int32_t> ? kFirstDay : kFirstDay * kMicrosPerDay);
}

template <class T>
Decoder date_time_decoder(ZeroDates rule) {
  return [rule](const Cells& cells, const Column& column, ColumnLosses losses) {
    return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
      const DateTime value(cells[row]);
      if (!is_real_date(value.date)) [[unlikely]]
        return zero_date<T>(row, losses, rule);
      const int64_t days = days_from_civil(value.date);
      if constexpr (std::is_same_v<T, int32_t>) return static_cast<T>(days);
      return static_cast<T>((((days * kSecondsPerDay) + value.seconds) * kMicrosPerSecond) + value.micros);
    });
  };
}

Decoder year_decoder(ZeroDates rule) {
  return [rule](const Cells& cells, const Column& column, ColumnLosses losses) {
    return map_values<int32_t>(column, cells, [&](int64_t row) -> std::optional<int32_t> {
      const auto year = static_cast<uint16_t>(integer_of<false>(cells[row]));
      return year == 0 ? zero_date<int32_t>(row, losses, rule) : days_from_civil({.year = year, .month = 1, .day = 1});
    });
  };
}

// For UNIX_TIMESTAMP, which is an integer for whole seconds and else a decimal. The zero date gives 0.
Decoder epoch_decoder(bool fractional, ZeroDates rule) {
  return [fractional, rule](const Cells& cells, const Column& column, ColumnLosses losses) {
    return map_values<int64_t>(column, cells, [&](int64_t row) -> std::optional<int64_t> {
      int64_t micros = 0;
      if (fractional) {
        micros = narrow_unscaled(cells[row], kMaxNarrowPrecision, kFixedDecimals).value_or(0);
      } else if (__builtin_mul_overflow(integer_of<true>(cells[row]), kMicrosPerSecond, &micros)) {
        fail_malformed();
      }
      return micros != 0 ? micros : zero_date<int64_t>(row, losses, rule);
    });
  };
}

int64_t time_micros(std::string_view cell) {
  if (cell.size() < 8) return 0;
  const auto byte = [&](size_t i) { return int64_t{static_cast<unsigned char>(cell[i])}; };
  const int64_t seconds = (byte(1) * kSecondsPerDay) + (byte(5) * 3600) + (byte(6) * 60) + byte(7);
  const int64_t micros = (seconds * kMicrosPerSecond) + (cell.size() >= 12 ? load_little<uint32_t>(&cell[8]) : 0);
  return cell[0] == 0 ? micros : -micros;
}

Array decode_time(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<int64_t>(column, cells, [&](int64_t row) { return time_micros(cells[row]); });
}

// The server's own text, zero dates included.
Decoder temporal_text_decoder(Kind kind, unsigned decimals) {
  return [kind, decimals](const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
    const auto print_clock_and_fraction = [&](char* to, uint64_t seconds, unsigned micros) {
      to = print_clock(to, seconds);
      print_six_digits(put(to, "."), micros);
      return decimals == 0 ? to : to + 1 + std::min<unsigned>(decimals, kFixedDecimals);
    };
    return map_short_bytes(column, cells, 32, [&](int64_t row, char* to) {
      if (kind == Kind::kTime) {
        const int64_t micros = time_micros(cells[row]);
        const uint64_t length = std::abs(micros);
        return print_clock_and_fraction(put(to, micros < 0 ? "-" : ""), length / kMicrosPerSecond,
                                        length % kMicrosPerSecond);
      }
      const DateTime value(cells[row]);
      to = print_civil(to, value.date);
      return kind == Kind::kDate ? to : print_clock_and_fraction(put(to, " "), value.seconds, value.micros);
    });
  };
}

Form form_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_FLOAT: return Form::kFloat;
    case MYSQL_TYPE_DOUBLE: return Form::kDouble;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return Form::kDecimal;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP: return Form::kDateTime;
    case MYSQL_TYPE_TIME: return Form::kTime;
    default:
      if (fixed_width(field) == 0) return Form::kBytes;
      return (field.flags & UNSIGNED_FLAG) != 0 ? Form::kUnsigned : Form::kSigned;
  }
}

std::pair<Kind, JdbcType> type_of(const MYSQL_FIELD& field, const TypeRules& rules) {
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  const bool binary = field.charsetnr == kBinaryCharset;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      if (field.length == 1 && rules.tinyint1_is_boolean) return {Kind::kBoolean, JdbcType::kBit};
      return {Kind::kInt32, JdbcType::kTinyInt};
    case MYSQL_TYPE_SHORT: return {Kind::kInt32, JdbcType::kSmallInt};
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      if (is_unsigned) return {Kind::kInt64, JdbcType::kBigInt};
      return {Kind::kInt32, JdbcType::kInteger};
    case MYSQL_TYPE_LONGLONG: return {is_unsigned ? Kind::kUInt64 : Kind::kInt64, JdbcType::kBigInt};
    case MYSQL_TYPE_YEAR: return {rules.year_is_date ? Kind::kDate : Kind::kInt32, JdbcType::kDate};
    case MYSQL_TYPE_FLOAT: return {Kind::kFloat, JdbcType::kReal};
    case MYSQL_TYPE_DOUBLE: return {Kind::kDouble, JdbcType::kDouble};
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE: return {Kind::kDate, JdbcType::kDate};
    case MYSQL_TYPE_TIME: return {Kind::kTime, JdbcType::kTime};
    case MYSQL_TYPE_DATETIME: return {Kind::kTimestamp, JdbcType::kTimestamp};
    case MYSQL_TYPE_TIMESTAMP:
      return {rules.session_timestamps ? Kind::kTimestamp : Kind::kInstant, JdbcType::kTimestamp};
    case MYSQL_TYPE_BIT:
      if (field.length == 1) return {Kind::kBoolean, JdbcType::kBit};
      return {Kind::kBinary, JdbcType::kVarBinary};
    case MYSQL_TYPE_NULL: return {Kind::kString, JdbcType::kVarChar};
    case MYSQL_TYPE_JSON: return {Kind::kString, JdbcType::kChar};
    case MYSQL_TYPE_GEOMETRY: return {Kind::kBinary, JdbcType::kBinary};
    case MYSQL_TYPE_STRING:
    case MYSQL_TYPE_ENUM:
    case MYSQL_TYPE_SET:
      return binary ? std::pair(Kind::kBinary, JdbcType::kBinary) : std::pair(Kind::kString, JdbcType::kChar);
    case MYSQL_TYPE_TINY_BLOB:
    case MYSQL_TYPE_BLOB:
    case MYSQL_TYPE_MEDIUM_BLOB:
    case MYSQL_TYPE_LONG_BLOB:
      if (!binary) return {Kind::kString, JdbcType::kLongVarChar};
      return {Kind::kBinary, field.length > 255 ? JdbcType::kLongVarBinary : JdbcType::kVarBinary};
    default:
      return binary ? std::pair(Kind::kBinary, JdbcType::kVarBinary) : std::pair(Kind::kString, JdbcType::kVarChar);
  }
}

// The name of a character set that holds characters which Unicode lacks or merges, else "".
std::string lossy_charset(const MYSQL_FIELD& field) {
  const MARIADB_CHARSET_INFO* charset = mariadb_get_charset_by_nr(field.charsetnr);
  const std::string_view name = charset == nullptr ? "utf" : charset->csname;
  return name.starts_with("utf") || name == "latin1" || name == "binary" ? "" : std::string(name);
}

void choose_for_timestamp(Fetch& fetch, const Native& native, const TypeRules& rules) {
  if (fetch.column.kind == Kind::kInstant && !rules.session_is_utc) {
    // The user's SQL needs the session's zone left alone, and this reads the instant without passing through it.
    const bool fractional = native.decimals > 0;
    fetch.expression = fractional ? "CAST(UNIX_TIMESTAMP({}) AS DECIMAL(18, 6))" : "CAST(UNIX_TIMESTAMP({}) AS SIGNED)";
    fetch.wire = std::to_underlying(fractional ? Form::kDecimal : Form::kSigned);
    fetch.decode = epoch_decoder(fractional, rules.zero_dates);
  } else if (fetch.column.kind == Kind::kTimestamp && !rules.session_has_fixed_offset) {
    fetch.guard = "IF(UNIX_TIMESTAMP({}) NOT IN (0, UNIX_TIMESTAMP(CAST({} AS DATETIME(6)))), 1, NULL)";
    fetch.guard_misfit = kRepeatedHour;
  }
}

void choose_for_bytes(Fetch& fetch, const ResultColumn& source, Wish wish) {
  const bool is_text = source.column.kind == Kind::kString;
  if (wish.kind == Kind::kBinary) {
    fetch.column.kind = Kind::kBinary;
    fetch.decode = decode_bytes;
    if (is_text) fetch.expression = "CAST({} AS BINARY)";
    return;
  }
  fetch.column.kind = Kind::kString;
  fetch.decode = text_decoder(wish.named);
  if (source.native_detail == kEnumWithEmptyLabel) {
    fetch.guard = "IF({} + 0 = 0, 1, NULL)";
    fetch.guard_misfit = kEnumError.requested_if(wish.named);
  } else if (!source.native_detail.empty()) {
    fetch.guard = "IF(CAST(CONVERT(CONVERT({} USING utf8mb4) USING " + source.native_detail +
                  ") AS BINARY) <> CAST({} AS BINARY), 1, NULL)";
    fetch.guard_misfit = kNotUnicode.requested_if(wish.named);
  }
}

void choose_for_integer(Fetch& fetch, Form form, Wish wish) {
  Kind& kind = fetch.column.kind;
  if (kind == Kind::kBoolean && wish.named) kind = Kind::kInt32;
  if (kind == Kind::kBoolean) fetch.decode = decode_tinyint1;
  if (kind == Kind::kInt32) fetch.decode = integer_decoder<int32_t>(form);
  if (kind == Kind::kInt64) fetch.decode = integer_decoder<int64_t>(form);
  if (kind == Kind::kUInt64) fetch.decode = integer_decoder<uint64_t>(form);
}

}  // namespace

TypeRules type_rules(const ConnectOptions& options) {
  const Properties& parameters = options.url.parameters;

  const std::string given = parameters.get("zerodatetimebehavior").value_or("exception");
  const std::string zero = replace_all(lower(given), "_", "");
  TypeRules rules{.tinyint1_is_boolean = parameters.flag("tinyint1isbit", true),
                  .year_is_date = parameters.flag("yearisdatetype"),
                  .session_timestamps = options.session_timestamps,
                  .connectors_zone = options.session_timestamps ? options.connectors_zone : "",
                  .client_zone = options.client_zone};
  if (zero == "converttonull") {
    rules.zero_dates = ZeroDates::kNull;
  } else if (zero == "round") {
    rules.zero_dates = ZeroDates::kRound;
  } else if (zero != "exception") {
    fail(ErrorKind::kUsage, "zeroDateTimeBehavior takes exception, convertToNull or round, not '{}'.", given);
  }
  return rules;
}

std::vector<std::string> labels_in(std::string_view type) {
  constexpr std::string_view kEscaped = "0nr";
  constexpr std::string_view kMeant("\0\n\r", 3);
  std::vector<std::string> labels;
  for (size_t at = type.find('\''); at < type.size() && type[at] == '\''; at += 2) {
    std::string& label = labels.emplace_back();
    for (++at; at + 1 < type.size() && (type[at] != '\'' || type[at + 1] == '\''); ++at) {
      const bool is_escape = type[at] == '\\';
      if (is_escape || type[at] == '\'') ++at;
      label += is_escape && kEscaped.contains(type[at]) ? kMeant[kEscaped.find(type[at])] : type[at];
    }
  }
  return labels;
}

uint8_t fixed_width(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_TINY: return 1;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR: return 2;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_FLOAT: return 4;
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DOUBLE: return 8;
    default: return 0;
  }
}

uint64_t wire_form(const MYSQL_FIELD& field) { return std::to_underlying(form_of(field)); }

ResultColumn describe_field(const MYSQL_FIELD& field, const TypeRules& rules) {
  const Native native{.type = static_cast<uint8_t>(field.type),
                      .form = form_of(field),
                      .decimals = static_cast<uint8_t>(field.decimals),
                      .zero_filled = (field.flags & ZEROFILL_FLAG) != 0};
  const auto [kind, jdbc] = type_of(field, rules);
  ResultColumn result{.column = {.name = {field.name, field.name_length}, .kind = kind, .jdbc = jdbc},
                      .native_type = std::bit_cast<uint64_t>(native),
                      .native_detail = lossy_charset(field)};
  result.column.is_lob = jdbc == JdbcType::kLongVarBinary;
  if (native.form == Form::kDecimal) {
    // The length counts the point and the sign.
    const auto digits = field.length - (field.decimals > 0 ? 1 : 0) - ((field.flags & UNSIGNED_FLAG) != 0 ? 0 : 1);
    result.column = decimal_column(result.column.name, JdbcType::kDecimal, static_cast<int>(digits), native.decimals);
  }
  // An ENUM sorts by position and compares as text; a printed float is not the float; a local time may be two instants.
  const bool plain_bytes = (field.flags & (ENUM_FLAG | SET_FLAG | BLOB_FLAG)) == 0 && result.native_detail.empty() &&
                           (field.type == MYSQL_TYPE_STRING || field.type == MYSQL_TYPE_VAR_STRING);
  result.orderable = native.form == Form::kBytes
                         ? plain_bytes
                         : native.form != Form::kFloat && native.form != Form::kDouble &&
                               field.type != MYSQL_TYPE_YEAR &&
                               (field.type != MYSQL_TYPE_TIMESTAMP || rules.session_has_fixed_offset);
  result.column.is_bits = field.type == MYSQL_TYPE_BIT;
  return result;
}

Fetch fetch_for(const ResultColumn& source, Wish wish, const TypeRules& rules) {
  const auto native = std::bit_cast<Native>(source.native_type);
  const Kind kind = source.column.kind;
  Fetch fetch{.column = source.column, .wire = std::to_underlying(native.form)};
  if (native.type == MYSQL_TYPE_YEAR && kind == Kind::kDate) {
    const bool as_number = wish.named && !source.column.as(wish.kind).is_temporal() && wish.kind != Kind::kString;
    fetch.column.kind = as_number ? Kind::kInt32 : kind;
    fetch.decode = as_number ? integer_decoder<int32_t>(native.form) : year_decoder(rules.zero_dates);
    return fetch;
  }
  if (source.column.is_temporal() && wish.kind == Kind::kString) {
    fetch.column.kind = Kind::kString;
    fetch.decode = temporal_text_decoder(kind, native.decimals);
    return fetch;
  }
  switch (native.form) {
    case Form::kSigned:
    case Form::kUnsigned: choose_for_integer(fetch, native.form, wish); break;
    case Form::kFloat: fetch.decode = decode_real<float>; break;
    case Form::kDouble: fetch.decode = decode_real<double>; break;
    case Form::kTime: fetch.decode = decode_time; break;
    case Form::kDecimal:
      if (kind == Kind::kDecimal && wish.kind == Kind::kDecimal) {
        fetch.decode = source.column.is_narrow_decimal() ? decode_decimal<int64_t, narrow_unscaled>
                                                         : decode_decimal<Int128, any_unscaled>;
      } else {
        fetch.column.kind = Kind::kNumberText;
        fetch.decode = native.zero_filled ? decode_zero_filled : decode_bytes;
      }
      break;
    case Form::kDateTime:
      fetch.decode = kind == Kind::kDate ? date_time_decoder<int32_t>(rules.zero_dates)
                                         : date_time_decoder<int64_t>(rules.zero_dates);
      if (native.type == MYSQL_TYPE_TIMESTAMP) choose_for_timestamp(fetch, native, rules);
      break;
    case Form::kBytes:
      if (native.type != MYSQL_TYPE_BIT || wish.kind == Kind::kBinary) {
        choose_for_bytes(fetch, source, wish);
      } else if (wish.named) {
        fetch.column.kind = Kind::kUInt64;
        fetch.decode = decode_bits<uint64_t>;
      } else {
        fetch.decode = kind == Kind::kBoolean ? decode_bits<bool> : decode_bytes;
      }
      break;
  }
  return fetch;
}

void add_row(const char* base, size_t offset, size_t size, std::span<const uint8_t> widths, CellGrid& grid) {
  // A zero byte, then a bit for each column that is NULL, of which the first two are not used.
  const char* nulls = base + offset + 1;
  const size_t end = offset + size;
  const size_t stride = grid.stride();
  size_t at = offset + 1 + ((widths.size() + 9) / 8);
  Cell* cell = grid.add_row();
  for (size_t column = 0; column < widths.size(); ++column, cell += stride) {
    if (at > end) [[unlikely]]
      fail_malformed();
    // All ones unless the value is NULL. A branch on that would often be mispredicted.
    const size_t present = static_cast<size_t>((nulls[(column + 2) / 8] >> ((column + 2) % 8)) & 1) - 1;
    size_t length = widths[column] & present;
    if (widths[column] == 0) {
      length = static_cast<unsigned char>(base[at]) & present;
      at += present & 1;
      if (length > 250) [[unlikely]] {
        const size_t bytes = length == 254 ? 8 : length - 250;
        length = std::min(integer_of<false>({base + at, bytes}), size);
        at += bytes;
      }
    }
    *cell = {.offset = static_cast<uint32_t>(at), .size = static_cast<int32_t>(length | ~present)};
    at += length;
  }
  if (at != end) [[unlikely]]
    fail_malformed();
}

}  // namespace ladle::db::mysql
