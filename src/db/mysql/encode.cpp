#include "db/mysql/encode.h"

#include <algorithm>
#include <array>
#include <set>

#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::mysql {
namespace {

// TargetColumn::native_type: the type reads digits in quotes as something else than the number.
constexpr uint64_t kNeedsNumber = 1;

constexpr auto kIntegerBits = std::to_array<std::pair<std::string_view, int>>(
    {{"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}});
constexpr std::string_view kBinaryTypes =
    " binary varbinary tinyblob blob mediumblob longblob vector geometry point linestring polygon multipoint"
    " multilinestring multipolygon geometrycollection geomcollection ";

std::optional<Misfit> check_finite(std::string_view text) {
  return invalid_unless(is_digit(text.back()), "is not a finite number, as MySQL's must be");
}

// The server takes a number for a label's position, and text for any label that compares as equal to it.
auto label_check(const std::string& sql_type, bool is_set) {
  return [labels = std::set<std::string, std::less<>>(std::from_range, labels_in(sql_type)),
          is_set](std::string_view text) -> std::optional<Misfit> {
    if (labels.contains(text)) return std::nullopt;
    for (const std::string& given : is_set ? split(text, ',') : std::vector{std::string(text)}) {
      if (labels.contains(given)) continue;
      // The catalog shows a '?' for any character beyond the first 65,536.
      const auto is_rare = [](char byte) { return static_cast<uint8_t>(byte) >= 0xF0; };
      if (std::ranges::any_of(given, is_rare)) continue;
      const std::string_view bare = std::string_view(given).substr(0, given.find_last_not_of(' ') + 1);
      if (std::ranges::none_of(labels, [&](const std::string& label) { return equal_ignoring_case(label, bare); }))
        return invalid_unless(false, "is not one of the column's labels");
      return inexact_unless(false, "would be stored as a label that is spelt otherwise");
    }
    return std::nullopt;
  };
}

// The server keeps a document's numbers as 64-bit integers or doubles.
std::optional<Misfit> check_json_numbers(std::string_view document) {
  constexpr size_t kMostDoubleDigits = 17;
  for (size_t at = 0; at < document.size(); ++at) {
    if (document[at] == '"') {
      for (++at; at < document.size() && document[at] != '"';) at += document[at] == '\\' ? 2 : 1;
    } else if (is_digit(document[at]) || document[at] == '-') {
      const std::string_view text = document.substr(at, document.find_first_not_of("0123456789+-.eE", at) - at);
      at += text.size() - 1;
      if (text.size() <= kMostDoubleDigits || parse_integer<int64_t>(text) || parse_integer<uint64_t>(text)) continue;
      if (significant_digits(parse_numeral(text).value_or(Numeral{})).first.size() > kMostDoubleDigits)
        return inexact_unless(false, "holds a number with more digits than MySQL keeps");
    }
  }
  return std::nullopt;
}

Kind temporal_kind(std::string_view base, const TypeRules& rules) {
  if (base == "date") return Kind::kDate;
  if (base == "time") return Kind::kTime;
  return base == "timestamp" && !rules.session_timestamps ? Kind::kInstant : Kind::kTimestamp;
}

void describe_text(TargetColumn& target, std::string_view base, const std::vector<int>& sizes) {
  if ((base == "char" || base == "varchar") && !sizes.empty()) {
    target.most_characters = sizes.front();
    target.padded = base == "char";
  } else if (base == "enum" || base == "set") {
    target.check = label_check(target.sql_type, base == "set");
  } else if (base == "json") {
    target.check = check_json_numbers;
  }
}

void describe_integer(TargetColumn& target, int bits, bool is_unsigned) {
  target.column.kind = is_unsigned && bits == 64 ? Kind::kUInt64 : Kind::kInt64;
  target.column.jdbc = bits == 64 || (is_unsigned && bits > 16) ? JdbcType::kBigInt : JdbcType::kInteger;
  target.least = is_unsigned ? 0 : -(Int128{1} << (bits - 1));
  target.greatest = (Int128{1} << (is_unsigned ? bits : bits - 1)) - 1;
}

}  // namespace

TargetColumn describe_target(std::string name, const std::string& sql_type, const TypeRules& rules) {
  TargetColumn target{.column = {.name = std::move(name)}, .sql_type = sql_type};
  Column& column = target.column;
  const std::string base = lower(sql_type.substr(0, sql_type.find_first_of("( ")));
  const std::vector<int> sizes = declared_sizes(sql_type);
  const auto size = [&](size_t i, int absent) { return i < sizes.size() ? sizes[i] : absent; };

  if (const auto* integer = std::ranges::find(kIntegerBits, base, &decltype(kIntegerBits)::value_type::first);
      integer != kIntegerBits.end()) {
    describe_integer(target, integer->second, sql_type.contains("unsigned"));
    if (base == "tinyint") column.jdbc = JdbcType::kBit;
    if (sql_type.starts_with("tinyint(1)") && rules.tinyint1_is_boolean) column.precision = 1;
  } else if (base == "bit" && size(0, 1) == 1) {
    column.kind = Kind::kBoolean;
    target.native_type = kNeedsNumber;
  } else if (base == "year" && rules.year_is_date) {
    column.kind = Kind::kDate;
    target.native_type = kNeedsNumber;
    target.check = [](std::string_view text) {
      return inexact_unless(text.ends_with("-01-01"), "is not the first day of a year");
    };
  } else if (base == "year") {
    describe_integer(target, 16, true);
    target.native_type = kNeedsNumber;
    target.check = [](std::string_view text) {
      return invalid_unless(text == "0" || text.size() == 4, "is not a year of four digits");
    };
  } else if (base == "decimal") {
    column = {.name = column.name, .kind = Kind::kNumberText, .precision = size(0, 10), .scale = size(1, 0)};
    target.check = check_finite;
  } else if (base == "float" || base == "double") {
    column.kind = base == "float" ? Kind::kFloat : Kind::kDouble;
    if (sizes.size() == 2) target.real_scale = sizes[1];
    target.check = check_finite;
  } else if (base == "date" || base == "time" || base == "datetime" || base == "timestamp") {
    column.kind = temporal_kind(base, rules);
    target.fraction_digits = size(0, 0);
    target.is_instant = base == "timestamp";
  } else if (base == "bit" || kBinaryTypes.contains(" " + base + " ")) {
    column.kind = Kind::kBinary;
    column.is_lob = base.ends_with("blob") && base != "tinyblob";
    if (base.ends_with("binary")) target.most_bytes = size(0, 1);
    target.fills_up = base == "binary";
    if (base == "bit") target.bits = size(0, 1);
  } else {
    describe_text(target, base, sizes);
  }
  return target;
}

ValueForm value_form(const TargetColumn& target, const TypeRules& rules) {
  const Column& column = target.column;
  switch (column.kind) {
    case Kind::kBinary: return {.text = hex_encoder(""), .expression = "UNHEX({})"};
    case Kind::kString:
    case Kind::kTime: return {.text = plain_encoder(column)};
    case Kind::kDate:
      return {.text = plain_encoder(column), .expression = target.native_type == kNeedsNumber ? "YEAR({})" : "{}"};
    case Kind::kTimestamp:
      if (rules.connectors_zone.empty()) return {.text = plain_encoder(column)};
      return {.text = then(make_reclocker(column, Zone(rules.client_zone), Zone(rules.connectors_zone)),
                           plain_encoder(column))};
    case Kind::kInstant:
      if (rules.session_is_utc) return {.text = plain_encoder(column)};
      // The session's zone is left alone for the sake of defaults and triggers, and not every instant survives it.
      return {
          .text = value_encoder<int64_t>(kLongestPrinted,
                                         [](char* to, int64_t micros) { return print_decimal(to, micros, 6); }),
          .expression =
              "IF({} IS NULL OR UNIX_TIMESTAMP(FROM_UNIXTIME(CAST({} AS DECIMAL(24, 6)))) = CAST({} AS DECIMAL(24, 6)),"
              " FROM_UNIXTIME(CAST({} AS DECIMAL(24, 6))), 'out of range or ambiguous; try "
              "sessionVariables=time_zone=\\'%2B00:00\\'')"};
    case Kind::kFloat:
      // The server reads a double and then narrows it, which only the float's exact value survives.
      return {.text = value_encoder<float>(kLongestPrinted,
                                           [](char* to, float value) { return print_real(to, double{value}); })};
    case Kind::kDouble: return {.text = plain_encoder(column)};
    default:
      return {.text = plain_encoder(column),
              .expression = target.native_type == kNeedsNumber ? "CAST({} AS UNSIGNED)" : "{}",
              .bare = true};
  }
}

Converter literal_encoder(const ValueForm& form) {
  // In quotes, a number would be compared as a double.
  if (form.bare) return form.text;
  const std::string pattern = form.expression == "UNHEX({})" ? "x'{}'" : fill(form.expression, "'{}'");
  const std::vector<std::string> pieces = split(fill(pattern, "\n"), '\n');
  return then(form.text, bytes_encoder(pieces.size() - 1, pattern.size(), [pieces](char* to, std::string_view text) {
                for (size_t i = 0; i + 1 < pieces.size(); ++i) to = put_padded(put(to, pieces[i]), text);
                return put(to, pieces.back());
              }));
}

}  // namespace ladle::db::mysql
