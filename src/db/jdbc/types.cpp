#include "db/jdbc/types.h"

#include <algorithm>
#include <array>
#include <bit>

#include "types/convert.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::jdbc {
namespace {

constexpr Misfit kTooWide{.loss = Loss::kRange, .problem = "is larger than its column declares"};
constexpr Misfit kNotFinite{.loss = Loss::kRange, .problem = "is not a number that its column's type can hold"};
constexpr Misfit kInexact{.loss = Loss::kPrecision, .problem = "has more digits than its column declares"};
constexpr Misfit kNanoseconds{.loss = Loss::kPrecision, .problem = "has digits below a microsecond"};
constexpr Misfit kTooLate{.loss = Loss::kRange, .problem = "is beyond the range of a timestamp"};
constexpr Misfit kNoDate{.loss = Loss::kZeroDates, .problem = "is a zero, partly zero or impossible date"};
constexpr Misfit kNotBoolean{.loss = Loss::kTinyint1,
                             .problem = "is neither 0 nor 1, and TINYINT(1) is read as a boolean",
                             .remedy = "tinyInt1isBit=false in the URL, or --map-column-java {}=Integer"};

// Oracle's scale for a NUMBER or FLOAT that declares none.
constexpr int kFloatingScale = -127;
constexpr int kMicrosecondDigits = 6;
constexpr int kNanosecondDigits = 9;

// ResultColumn::native_type.
struct Native {
  int32_t precision;
  int16_t code;
  int16_t scale;
};

struct Standard {
  int code;
  Kind kind;
  Form form;
  bool orderable;
  std::optional<JdbcType> jdbc;
};

// clang-format off
constexpr auto kStandardTypes = std::to_array<Standard>({
    {-7,        Kind::kBoolean,   Form::kBoolean,   false},  // BIT
    {16,        Kind::kBoolean,   Form::kBoolean,   false},
    {-6,        Kind::kInt32,     Form::kLong,      true},
    {5,         Kind::kInt32,     Form::kLong,      true},
    {4,         Kind::kInt32,     Form::kLong,      true},
    {-5,        Kind::kInt64,     Form::kLong,      true},
    {7,         Kind::kFloat,     Form::kFloat,     false},
    {6,         Kind::kDouble,    Form::kDouble,    false},  // FLOAT
    {8,         Kind::kDouble,    Form::kDouble,    false},
    {2,         Kind::kDecimal,   Form::kDecimal,   true},
    {3,         Kind::kDecimal,   Form::kDecimal,   true},
    {1,         Kind::kString,    Form::kText,      true},
    {12,        Kind::kString,    Form::kText,      true},
    {kNChar,    Kind::kString,    Form::kNational,  true},
    {kNVarChar, Kind::kString,    Form::kNational,  true},
    {-1,        Kind::kString,    Form::kText,      false},  // LONGVARCHAR
    {-16,       Kind::kString,    Form::kNational,  false},  // LONGNVARCHAR
    {2005,      Kind::kString,    Form::kClob,      false, JdbcType::kLongVarChar},
    {2011,      Kind::kString,    Form::kNational,  false, JdbcType::kLongVarChar},  // NCLOB
    {2009,      Kind::kString,    Form::kText,      false, JdbcType::kOther},        // SQLXML
    {-8,        Kind::kString,    Form::kText,      false, JdbcType::kOther},        // ROWID
    {2013,      Kind::kString,    Form::kText,      false, JdbcType::kOther},        // TIME WITH TIME ZONE
    {1111,      Kind::kString,    Form::kText,      false},
    {0,         Kind::kString,    Form::kText,      false, JdbcType::kVarChar},      // NULL
    {-2,        Kind::kBinary,    Form::kBytes,     false},
    {-3,        Kind::kBinary,    Form::kBytes,     false},
    {-4,        Kind::kBinary,    Form::kBytes,     false},
    {2004,      Kind::kBinary,    Form::kBlob,      false, JdbcType::kLongVarBinary},
    {91,        Kind::kDate,      Form::kDate,      true},
    {92,        Kind::kTime,      Form::kTime,      false},
    {93,        Kind::kTimestamp, Form::kTimestamp, true},
    {2014,      Kind::kInstant,   Form::kInstant,   true,  JdbcType::kTimestamp},
});
// clang-format on

// "TIMESTAMP(6) WITH TIME ZONE" as "timestamp with time zone".
std::string without_sizes(const std::string& type_name) {
  const size_t open = type_name.find('(');
  return lower(open == std::string::npos ? type_name
                                         : type_name.substr(0, open) + type_name.substr(type_name.rfind(')') + 1));
}

TypeRule standard_rule(const Vendor& vendor, const Described& described) {
  const auto* type = std::ranges::find(kStandardTypes, described.code, &Standard::code);
  if (type == kStandardTypes.end()) return {.jdbc = JdbcType::kOther, .opaque = !vendor.own_text};
  // DB2 has picoseconds, which Java's types would cut.
  if (type->kind == Kind::kTimestamp && described.scale > kNanosecondDigits) return {.jdbc = JdbcType::kOther};
  TypeRule rule{.kind = type->kind, .jdbc = type->jdbc, .form = type->form, .orderable = type->orderable};
  if (vendor.own_text && rule.form >= Form::kDate) rule.form = Form::kText;
  if (!lower(described.type_name).contains("unsigned")) return rule;
  if (described.code == std::to_underlying(JdbcType::kInteger))
    return {.kind = Kind::kInt64, .jdbc = JdbcType::kBigInt, .form = Form::kLong, .orderable = true};
  if (rule.kind == Kind::kInt64) return {.kind = Kind::kUInt64, .form = Form::kDecimal, .orderable = true};
  return rule;
}

template <class T>
Array decode_integer(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const auto value = load_little<int64_t>(cells[row].begin());
    if constexpr (std::is_same_v<T, bool>) {
      if (value != 0 && value != 1) losses.report(row, kNotBoolean);
    } else if (!std::in_range<T>(value)) {
      return losses.drop(row, kTooWide);
    }
    return static_cast<T>(value);
  });
}

template <class Real>
Array decode_real(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  return map_values<Real>(column, cells,
                          [&](int64_t row) { return static_cast<Real>(load_little<double>(cells[row].begin())); });
}

template <class T>
Array decode_decimal(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const auto number = parse_numeral(cells[row]);
    const auto fitted = number ? to_unscaled(*number, column.precision, column.scale, Rounding::kHalfUp) : std::nullopt;
    if (!fitted) return losses.drop(row, kNotFinite);
    if (!fitted->exact) losses.report(row, kInexact);
    return static_cast<T>(fitted->value);
  });
}

// Java writes very large and small numbers with an exponent.
Array decode_number_text(const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
  ArrayBuilder out(column, cells.size(), cells.total_bytes());
  for (int64_t row = 0; row < cells.size(); ++row) {
    if (cells.is_null(row)) {
      out.set_null(row);
    } else if (const auto number = cells[row].contains('E') ? parse_numeral(cells[row]) : std::nullopt) {
      out.set_bytes(row, to_plain_text(*number));
    } else {
      out.set_bytes(row, cells[row]);
    }
  }
  return out.finish();
}

std::optional<ParsedTimestamp> fields_of(std::string_view cell) {
  const auto seconds = load_little<int64_t>(cell.begin());
  const auto nanos = load_little<int32_t>(cell.begin() + 8);
  const int64_t days = floor_div(seconds, kSecondsPerDay);
  if (!std::in_range<int32_t>(days)) return std::nullopt;
  return ParsedTimestamp{.days = static_cast<int32_t>(days),
                         .micros_of_day = (floor_mod(seconds, kSecondsPerDay) * kMicrosPerSecond) + (nanos / 1000),
                         .exact = nanos % 1000 == 0};
}

template <auto kFieldsOf>
Array decode_temporal(const Cells& cells, const Column& column, ColumnLosses losses) {
  if (column.kind == Kind::kDate) {
    return map_values<int32_t>(column, cells, [&](int64_t row) -> std::optional<int32_t> {
      const auto fields = kFieldsOf(cells[row]);
      return fields ? std::optional(fields->days) : losses.drop(row, kNoDate);
    });
  }
  return map_values<int64_t>(column, cells, [&](int64_t row) -> std::optional<int64_t> {
    const auto fields = kFieldsOf(cells[row]);
    if (!fields) return losses.drop(row, kNoDate);
    const auto micros = fields->local_micros();
    if (!micros) return losses.drop(row, kTooLate);
    if (!fields->exact) losses.report(row, kNanoseconds);
    return *micros - (fields->offset_seconds.value_or(0) * kMicrosPerSecond);
  });
}

Decoder decoder_for(const Column& column, Form form, bool named) {
  switch (column.kind) {
    case Kind::kBoolean: return decode_integer<bool>;
    case Kind::kInt32: return decode_integer<int32_t>;
    case Kind::kInt64: return decode_integer<int64_t>;
    case Kind::kFloat: return decode_real<float>;
    case Kind::kDouble: return decode_real<double>;
    case Kind::kDecimal: return column.is_narrow_decimal() ? decode_decimal<int64_t> : decode_decimal<Int128>;
    case Kind::kNumberText: return decode_number_text;
    case Kind::kString: return text_decoder(named);
    case Kind::kBinary: return decode_bytes;
    default: break;
  }
  if (form >= Form::kDate) return decode_temporal<fields_of>;
  return column.kind == Kind::kUInt64 || column.kind == Kind::kTime ? decode_by_converting
                                                                    : decode_temporal<parse_timestamp>;
}

// With every digit of the fraction, and at least one unless it is a date or a time.
char* print_fields(char* to, std::string_view cell, Form form) {
  const auto seconds = load_little<int64_t>(cell.begin());
  const auto nanos = load_little<int32_t>(cell.begin() + 8);
  if (form != Form::kTime) to = print_civil(to, civil_from_days(floor_div(seconds, kSecondsPerDay)));
  if (form == Form::kDate) return to;
  to = print_clock(put(to, form == Form::kTime ? "" : " "), floor_mod(seconds, kSecondsPerDay));
  if (form == Form::kTime && nanos == 0) return to;
  to = fmt::format_to(to, ".{:09}", nanos);
  while (to[-1] == '0' && to[-2] != '.') --to;
  return put(to, form == Form::kInstant ? "+00" : "");
}

std::string temporal_literal(const Literals& literals, const ParsedTimestamp& time, Kind kind) {
  const int64_t micros =
      time.micros_of_day - (kind == Kind::kInstant ? time.offset_seconds.value_or(0) * kMicrosPerSecond : 0);
  const CivilDate day = civil_from_days(time.days + floor_div(micros, kMicrosPerDay));
  std::array<char, kLongestPrinted + kPadding> buffer{};
  const std::string date(buffer.data(), print_civil(buffer.data(), day));
  const std::string clock(buffer.data(), print_time(buffer.data(), floor_mod(micros, kMicrosPerDay)));
  const size_t digits = clock.size() - std::min(clock.find('.'), clock.size() - 1) - 1;
  // The years that every coarse type holds.
  const bool coarse =
      !literals.coarse.empty() && digits <= literals.coarse_digits && day.year >= 1900 && day.year < 2079;
  std::string_view pattern = coarse ? literals.coarse : literals.timestamp;
  if (kind == Kind::kDate && micros == 0) pattern = literals.date;
  if (kind == Kind::kInstant) pattern = literals.instant;
  return replace_all(replace_all(pattern, "{date}", date), "{time}", clock);
}

}  // namespace

TypeRule rule_for(const Vendor& vendor, const Described& described) {
  const std::string name = without_sizes(described.type_name);
  const auto own = std::ranges::find_if(vendor.types, [&](const TypeRule& rule) {
    return rule.name == name && (rule.only_precision == 0 || rule.only_precision == described.precision);
  });
  return own == vendor.types.end() ? standard_rule(vendor, described) : *own;
}

std::pair<int, int> decimal_size(const Vendor& vendor, const Described& described) {
  if (const auto size = rule_for(vendor, described).size) return *size;
  if (described.precision <= 0 || described.scale == kFloatingScale) return {0, 0};
  // PostgreSQL's driver passes a negative scale on as its eleven bits.
  const bool negative = vendor.dialect.postgres_syntax && described.scale >= 1024;
  return {described.precision, described.scale - (negative ? 2048 : 0)};
}

ResultColumn describe_type(const Vendor& vendor, const Described& described) {
  const TypeRule rule = rule_for(vendor, described);
  const JdbcType jdbc = rule.jdbc.value_or(static_cast<JdbcType>(described.code));
  Column column{.name = described.label,
                .kind = rule.kind,
                .jdbc = jdbc,
                .counts_bc = vendor.dialect.postgres_syntax,
                .is_lob = jdbc == JdbcType::kLongVarBinary};
  if (rule.kind == Kind::kDecimal) {
    const auto [precision, scale] = decimal_size(vendor, described);
    column = decimal_column(column.name, jdbc, precision, scale);
  }
  if (rule.form == Form::kTimestamp && described.scale > kMicrosecondDigits) column.scale = described.scale;
  return {.column = column,
          .native_type = std::bit_cast<uint64_t>(Native{.precision = described.precision,
                                                        .code = static_cast<int16_t>(described.code),
                                                        .scale = static_cast<int16_t>(described.scale)}),
          .native_detail = described.type_name,
          .orderable = rule.orderable};
}

Fetch fetch_for(const Vendor& vendor, const ResultColumn& source, Wish wish) {
  const auto [precision, code, scale] = std::bit_cast<Native>(source.native_type);
  const TypeRule rule =
      rule_for(vendor, {.type_name = source.native_detail, .code = code, .precision = precision, .scale = scale});
  if (rule.opaque && !wish.named) {
    fail(ErrorKind::kUsage,
         "Column '{0}' is of type {1}, which JDBC gives no exact text for. Convert it in a --query, leave it out with "
         "--columns, or take the driver's text with --map-column-java {0}=String.",
         source.column.name, source.native_detail);
  }
  if (wish.kind == Kind::kNumberText && !wish.named && rule.form == Form::kTimestamp) {
    Fetch digits = text_fetch(rule.form);
    digits.column = source.column.as(wish.kind);
    return digits;
  }
  Fetch fetch{.column = source.column, .expression = std::string(rule.expression)};
  Form form = rule.form;
  Kind& kind = fetch.column.kind;
  if (wish.kind == Kind::kString && kind != Kind::kString && kind != Kind::kBinary) {
    // As in Sqoop, this is the driver's own text.
    kind = Kind::kString;
    form = Form::kText;
  } else if (kind == Kind::kDecimal && wish.kind != Kind::kDecimal) {
    kind = Kind::kNumberText;
  } else if (kind == Kind::kBoolean && form == Form::kLong && wish.named) {
    kind = Kind::kInt32;
  }
  fetch.decode = decoder_for(fetch.column, form, wish.named);
  fetch.wire = std::to_underlying(form);
  return fetch;
}

Fetch text_fetch(Form form) {
  Fetch fetch{.column = {.kind = Kind::kString}, .decode = decode_bytes, .wire = std::to_underlying(form)};
  if (form == Form::kDecimal) {
    fetch.decode = decode_number_text;
  } else if (form == Form::kBytes || form == Form::kBlob) {
    fetch.decode = [](const Cells& cells, const Column& column, ColumnLosses losses) {
      return make_printer(column.as(Kind::kBinary), Zone())(decode_bytes(cells, column, losses), losses);
    };
  } else if (form >= Form::kDate) {
    fetch.decode = [form](const Cells& cells, const Column& column, ColumnLosses /*losses*/) {
      return map_short_bytes(column, cells, kLongestPrinted,
                             [&](int64_t row, char* to) { return print_fields(to, cells[row], form); });
    };
  } else if (width_of(form) > 0) {
    fetch.wire = std::to_underlying(Form::kText);
  }
  return fetch;
}

std::string literal(const Vendor& vendor, const std::string& text, const Column& column) {
  if (column.is_temporal()) {
    const auto time = parse_timestamp(text);
    const bool ordinary = time && !is_infinite(time->days) && !text.ends_with(" BC");
    if (ordinary) return temporal_literal(vendor.literals, *time, column.kind);
  } else if (column.kind != Kind::kString && parse_numeral(text)) {
    return text;
  }
  const int code = std::to_underlying(column.jdbc);
  const std::string escaped = vendor.dialect.backslash_escapes ? replace_all(text, "\\", "\\\\") : text;
  return fmt::format("{}'{}'", code == kNChar || code == kNVarChar ? vendor.literals.national : "",
                     replace_all(escaped, "'", "''"));
}

}  // namespace ladle::db::jdbc
