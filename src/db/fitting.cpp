#include "db/fitting.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/characters.h"
#include "core/strings.h"
#include "db/dialect.h"
#include "db/row_encoder.h"
#include "types/parse.h"
#include "types/print.h"

namespace ladle::db {
namespace {

// A double holds this many decimal digits, and prints with up to two more that mean nothing.
constexpr int kDoubleDigits = 15;
constexpr size_t kLongestValueShown = 40;
constexpr std::array<std::string_view, 7> kWordsForNothing = {"null", "(null)", "na", "n/a", "#n/a", "none", "-"};

constexpr Misfit kOutOfRange{.loss = Loss::kRange, .problem = "is out of range"};
constexpr Misfit kRounded{.loss = Loss::kPrecision, .problem = "would be rounded"};
constexpr Misfit kTooLong{.loss = Loss::kRange, .problem = "is too long"};
constexpr Misfit kFilledUp{
    .loss = Loss::kPrecision, .problem = "would be filled up with zero bytes", .as_in_sqoop = true};
constexpr Misfit kHoldsNul{
    .loss = Loss::kRange, .problem = "holds a NUL, which PostgreSQL's text cannot", .remedy = "a bytea column"};
constexpr Misfit kOtherKind{.loss = Loss::kInvalid,
                            .problem = "is of another kind, and might not mean the same in the column's type",
                            .remedy = "--map-column-java {}=String, which has the server read its text"};
constexpr Misfit kNull{.loss = Loss::kInvalid, .problem = "is not allowed, as the column is NOT NULL"};

bool is_number(Kind kind) { return kind <= Kind::kNumberText; }
bool is_special(std::string_view text) { return text == "NaN" || text == "Infinity" || text == "-Infinity"; }

size_t whole_digits(const Numeral& plain) {
  return plain.whole.size() - std::min(plain.whole.find_first_not_of('0'), plain.whole.size());
}

/// Fits exact numbers of any size to a precision and scale.
class NumberFitter {
 public:
  NumberFitter(const Column& from, const Column& to, int precision, int scale)
      : may_be_double_(from.kind == Kind::kDouble || from.kind == Kind::kString),
        takes_words_(from.kind == Kind::kBoolean || to.jdbc == JdbcType::kBit),
        is_for_integers_(to.is_integer()),
        precision_(precision),
        scale_(scale) {}

  /// The number in plain digits, which last until the next call; nothing if it has been reported and has no lossy form.
  std::optional<std::string_view> fit(std::string_view text, int64_t row, ColumnLosses losses) {
    auto number = parse_numeral(text);
    if (number && is_plain_and_fits(*number, text)) [[likely]]
      return text;
    text = trim(text);
    if (const auto word = takes_words_ || text == "true" || text == "false" ? parse_boolean(text) : std::nullopt)
      text = *word ? "1" : "0";
    if (number = parse_numeral(text); !number) return losses.drop(row, kUnreadable);

    const bool any_scale = precision_ == 0;
    digits_ = any_scale ? to_plain_text(*number) : round_to_scale(*number, scale_);
    const Numeral fitted = parse_numeral(digits_).value_or(Numeral{});
    if (any_scale) return digits_;
    const auto first_digit = static_cast<int64_t>(fitted.fraction.find_first_not_of('0'));
    const bool too_small_a_column = whole_digits(fitted) > 0
                                        ? std::cmp_greater(whole_digits(fitted), precision_ - scale_)
                                        : first_digit >= 0 && first_digit < scale_ - precision_;
    if (too_small_a_column) return losses.drop(row, kOutOfRange);
    if (!same_number(fitted, *number) && !is_noise(*number, fitted))
      losses.report(row, kRounded.as_in_sqoop_if(!is_for_integers_));
    return digits_;
  }

 private:
  bool is_plain_and_fits(const Numeral& number, std::string_view text) const {
    const size_t size =
        (number.negative ? 1 : 0) + number.whole.size() + (number.fraction.empty() ? 0 : 1 + number.fraction.size());
    if (size != text.size() || number.whole.empty()) return false;
    return precision_ == 0 ||
           (std::ssize(number.fraction) <= scale_ && std::cmp_less_equal(whole_digits(number), precision_ - scale_));
  }

  // As in 403.71000000000004: the number is a double's, and equals the fitted one in every digit that a double holds.
  bool is_noise(const Numeral& number, const Numeral& fitted) const {
    const auto [digits, last_power] = significant_digits(number);
    if (!may_be_double_ || digits.size() <= kDoubleDigits || digits.size() > kDoubleDigits + 2) return false;
    const auto scale = static_cast<int>(kDoubleDigits - std::ssize(digits) - last_power);
    return scale > scale_ && same_number(parse_numeral(round_to_scale(number, scale)).value_or(Numeral{}), fitted);
  }

  bool may_be_double_;
  bool takes_words_;
  bool is_for_integers_;
  int precision_;
  int scale_;
  std::string digits_;
};

Converter number_fitter(const Column& from, const Column& to) {
  return [to, fitter = NumberFitter(from, to, to.precision, to.scale)](const Array& in, ColumnLosses losses) mutable {
    ArrayBuilder out(to, in.size(), in.all_bytes().size());
    for (int64_t row = 0; row < in.size(); ++row) {
      const std::string_view text = in.bytes(row);
      std::optional<std::string_view> digits;
      if (!in.is_null(row)) digits = is_special(text) ? text : fitter.fit(text, row, losses);
      if (digits) {
        out.set_bytes(row, *digits);
      } else {
        out.set_null(row);
      }
    }
    return out.finish();
  };
}

// Both integer kinds are stored as their 64 bits.
template <class From>
Converter integer_fitter(const Column& from, const TargetColumn& to) {
  return [to, fitter = NumberFitter(from, to.column, kMaxPrecision, 0)](const Array& in, ColumnLosses losses) mutable {
    return map_values<uint64_t>(to.column, in, [&](int64_t row) -> std::optional<uint64_t> {
      Int128 value = 0;
      if constexpr (!std::is_same_v<From, std::string_view>) {
        value = in.get<From>(row);
      } else if (const auto plain = parse_integer<int64_t>(in.bytes(row))) [[likely]] {
        value = *plain;
      } else if (const auto digits = fitter.fit(in.bytes(row), row, losses)) {
        value = to_unscaled(parse_numeral(*digits).value_or(Numeral{}), kMaxPrecision, 0, Rounding::kTowardZero)
                    .value_or(Fitted<Int128>{})
                    .value;
      } else {
        return std::nullopt;
      }
      if (value < to.least || value > to.greatest) return losses.drop(row, kOutOfRange);
      return static_cast<uint64_t>(value);
    });
  };
}

// Whether the number comes back from `value`: as its shortest digits, or rounded to as many as were given.
template <class Real>
bool survives(std::string_view text, Real value) {
  const auto given = parse_numeral(text);
  if (!given || (text.size() <= std::numeric_limits<Real>::digits10 && std::isnormal(value))) return true;
  std::array<char, kLongestPrinted + kPadding> printed{};
  const auto is_given = [&](std::string_view digits) {
    return same_number(*given, parse_numeral(digits).value_or(Numeral{}));
  };
  const auto prints_as_given = [&](auto number) {
    return is_given({printed.data(), print_real(printed.data(), number)});
  };
  if (prints_as_given(value) || prints_as_given(double{value})) return true;
  // A whole number's zeros count too.
  const auto [digits, last_power] = significant_digits(*given);
  const int64_t count = std::ssize(digits) + (given->exponent == 0 ? std::max<int64_t>(last_power, 0) : 0);
  return is_given(fmt::format("{:.{}e}", double{value}, std::max<int64_t>(count - 1, 0)));
}

// What MySQL stores in a DOUBLE(M, D), which is not always the nearest double to a decimal.
double rounded_by_mysql(double value, int scale) {
  const double power = std::pow(10.0, scale);
  return std::floor(value) + (std::rint((value - std::floor(value)) * power) / power);
}

template <class Real>
Converter real_fitter(const Column& from, const TargetColumn& to) {
  return [to, any = NumberFitter(from, to.column, 400, to.real_scale.value_or(0))](const Array& in,
                                                                                   ColumnLosses losses) mutable {
    return map_values<Real>(to.column, in, [&](int64_t row) -> std::optional<Real> {
      std::optional text = trim(in.bytes(row));
      auto value = parse_real<Real>(*text);
      if (to.real_scale && (!value || static_cast<Real>(rounded_by_mysql(*value, *to.real_scale)) != *value)) {
        if (text = any.fit(*text, row, losses); !text) return std::nullopt;
        value = parse_real<Real>(*text);
      }
      if (!value) return losses.drop(row, parse_numeral(*text) ? kOutOfRange : kUnreadable);
      if (!survives(*text, *value)) losses.report(row, kRounded.as_in_sqoop_if(true));
      return value;
    });
  };
}

Converter fraction_rounder(const TargetColumn& to) {
  return
      [to, unit = static_cast<int64_t>(kPowersOfTen.at(6 - to.fraction_digits))](const Array& in, ColumnLosses losses) {
        return map_values<int64_t>(to.column, in, [&](int64_t row) {
          const auto micros = in.get<int64_t>(row);
          if (is_infinite(micros) || micros % unit == 0) return micros;
          losses.report(row, kRounded.as_in_sqoop_if(to.column.kind != Kind::kTime));
          return floor_div(micros + (unit / 2), unit) * unit;
        });
      };
}

bool is_too_long(std::string_view value, const TargetColumn& to) {
  if (to.padded) value = value.substr(0, value.find_last_not_of(' ') + 1);
  if (value.size() > to.most_bytes) return true;
  return value.size() > to.most_characters && count_characters(value) > to.most_characters;
}

Converter length_checker(const TargetColumn& to) {
  return [to, limit = std::min(to.most_bytes, to.most_characters)](const Array& in, ColumnLosses losses) {
    int64_t row = 0;
    while (row < in.size() && (in.bytes(row).size() <= limit || !is_too_long(in.bytes(row), to))) ++row;
    if (row == in.size()) return in;
    return map_bytes(
        to.column, in, in.all_bytes().size(), [&](int64_t at) { return in.bytes(at).size(); },
        [&](int64_t at, char* out) -> char* {
          if (!is_too_long(in.bytes(at), to)) return put(out, in.bytes(at));
          losses.report(at, kTooLong);
          return nullptr;
        });
  };
}

Converter nul_remover(const Column& to) {
  return [to](const Array& in, ColumnLosses losses) {
    if (!in.all_bytes().contains('\0')) return in;
    return map_bytes(
        to, in, in.all_bytes().size(), [&](int64_t row) { return in.bytes(row).size(); },
        [&](int64_t row, char* out) {
          if (in.bytes(row).contains('\0')) losses.report(row, kHoldsNul);
          return std::ranges::remove_copy(in.bytes(row), out, '\0').out;
        });
  };
}

Converter filling_checker(size_t length) {
  return [length](const Array& in, ColumnLosses losses) {
    for (int64_t row = 0; row < in.size(); ++row) {
      if (!in.is_null(row) && in.bytes(row).size() < length) losses.report(row, kFilledUp);
    }
    return in;
  };
}

Converter refuser(const Column& to) {
  return [to](const Array& in, ColumnLosses losses) {
    ArrayBuilder out(to, in.size());
    for (int64_t row = 0; row < in.size(); ++row) {
      if (!in.is_null(row)) losses.report(row, kOtherKind);
      out.set_null(row);
    }
    return out.finish();
  };
}

// Such a value's text, or its bytes, would be taken for another value.
bool is_other_kind(const Column& from, const TargetColumn& to) {
  if (to.takes_any_text || from.kind == Kind::kString) return false;
  if (from.kind == Kind::kBinary) return is_number(to.column.kind) || to.takes_only_text;
  return to.column.kind == Kind::kBinary || (to.takes_only_text && from.kind != Kind::kTime);
}

Array bits_as_numbers(const Array& in, ColumnLosses /*losses*/) {
  return map_values<uint64_t>({.kind = Kind::kUInt64}, in, [&](int64_t row) {
    uint64_t number = 0;
    for (const char byte : in.bytes(row)) number = (number << 8) | static_cast<uint8_t>(byte);
    return number;
  });
}

// Text that has a digit for each bit is those bits. Any other could be meant as a number or as characters.
Converter digits_as_numbers(int bits) {
  return [bits](const Array& in, ColumnLosses losses) {
    return map_values<uint64_t>({.kind = Kind::kUInt64}, in, [&](int64_t row) -> std::optional<uint64_t> {
      const auto number = std::ssize(in.bytes(row)) == bits ? parse_integer<uint64_t>(in.bytes(row), 2) : std::nullopt;
      return number ? number : losses.drop(row, kUnreadable);
    });
  };
}

Converter numbers_as_bits(const TargetColumn& to) {
  return [column = to.column, bits = to.bits](const Array& in, ColumnLosses) {
    return map_short_bytes(column, in, bits, [&](int64_t row, char* out) {
      const auto number = in.get<uint64_t>(row);
      if (column.kind == Kind::kString) return fmt::format_to(out, "{:0{}b}", number, bits);
      for (int byte = (bits - 1) / 8; byte >= 0; --byte) *out++ = static_cast<char>(number >> (8 * byte));
      return out;
    });
  };
}

Converter typed_fitter(const Column& from, const TargetColumn& to, const Zone& zone) {
  const Kind kind = to.column.kind;
  if (from.is_bits && from.kind == Kind::kBinary && kind != Kind::kBinary)
    return then(bits_as_numbers, typed_fitter(from.as(Kind::kUInt64), to, zone));
  if (to.bits > 0 && is_number(from.kind)) {
    const TargetColumn number{
        .column = {.kind = Kind::kUInt64}, .least = 0, .greatest = low_bits(std::min(to.bits, 64))};
    return then(typed_fitter(from, number, zone), numbers_as_bits(to));
  }
  if (to.bits > 0 && from.kind == Kind::kString && kind == Kind::kBinary)
    return then(digits_as_numbers(to.bits), numbers_as_bits(to));
  if (is_other_kind(from, to)) return refuser(to.column);

  const Converter to_text = make_converter(from, from.as(Kind::kString), zone, false);
  if (to.column.is_integer()) {
    if (from.kind == Kind::kInt32) return integer_fitter<int32_t>(from, to);
    if (from.kind == Kind::kInt64) return integer_fitter<int64_t>(from, to);
    return then(to_text, integer_fitter<std::string_view>(from, to));
  }
  if (kind == Kind::kNumberText) return then(to_text, number_fitter(from, to.column));
  if ((kind == Kind::kFloat || kind == Kind::kDouble) && (from.kind != kind || to.real_scale)) {
    return then(to_text, kind == Kind::kFloat ? real_fitter<float>(from, to) : real_fitter<double>(from, to));
  }
  Converter convert = make_converter(from, to.column, zone, false);
  if (to.refuses_nul) convert = then(std::move(convert), nul_remover(to.column));
  if (to.fills_up) convert = then(std::move(convert), filling_checker(to.most_bytes));
  if (to.column.holds_bytes()) return then(std::move(convert), length_checker(to));
  return to.column.is_temporal() && kind != Kind::kDate && to.fraction_digits < 6
             ? then(std::move(convert), fraction_rounder(to))
             : convert;
}

// The option that would settle how a value is spelt.
std::string hint_for(std::string_view text, const Column& to) {
  if (to.kind != Kind::kString && std::ranges::contains(kWordsForNothing, lower(text)))
    return fmt::format(" If it stands for NULL, add --input-null-non-string '{}'.", text);
  text = trim(text);
  if (is_number(to.kind) && text.contains(',') && text.find_first_not_of("0123456789+-., ") == std::string_view::npos) {
    return " If its comma is a decimal comma, add --input-decimal-mark ','. If it separates thousands, add "
           "--input-decimal-mark '.'.";
  }
  if (!to.is_temporal() || to.kind == Kind::kTime || parse_timestamp(text)) return "";
  if (text.size() >= 10 && text[4] == '-' && text[7] == '-' && !parse_timestamp(text.substr(0, 10))) {
    return fmt::format(" There is no such day. To leave it to the server, use --map-column-java {}=String.", to.name);
  }
  return " Dates are read as YYYY-MM-DD. Give any other layout with --input-date-format, such as dd/MM/yyyy or "
         "MM/dd/yyyy.";
}

std::string explanation(const Column& from, const TargetColumn& to, const Array& in, const LossLog::Refusal& refusal) {
  const auto text = value_text(from, in, refusal.row);
  const std::string shown =
      text ? fmt::format("'{:.{}}{}'", *text, kLongestValueShown, text->size() > kLongestValueShown ? "..." : "")
           : "NULL";
  // The remedies that map a column are for an import, since a table's types are fixed.
  const std::string_view remedy = refusal.misfit.remedy;
  const bool has_remedy = !remedy.contains("--map-column-java") || remedy == kOtherKind.remedy;
  std::string advice = has_remedy ? fmt::format(" To keep it, use {}.", fill(remedy, to.column.name)) : "";
  if (text && from.kind == Kind::kString) advice += hint_for(*text, to.column);
  return fmt::format("{} {} ({}).{}", replace_all(shown, std::string_view("\0", 1), "\\0"), refusal.misfit.problem,
                     to.sql_type, advice);
}

/// Reports what is wrong with fitted values, beyond what their kind can say.
using Checker = std::function<void(const Array&, LossLog&)>;
Checker make_checker(const TargetColumn& to, const Zone& zone);

// Whatever we cannot read of text that goes to the server as it is, the server will judge.
void forget_unreadable(LossLog& log) {
  for (const LossLog::Refusal& refusal : log.take_refusals()) {
    const std::string_view problem = refusal.misfit.problem;
    if (refusal.misfit.loss == Loss::kPrecision || refusal.misfit.as_in_sqoop || problem == kTooLong.problem)
      log.report(0, refusal.row, refusal.misfit);
  }
}

Checker parts_checker(const TargetColumn& to, const Zone& zone) {
  std::vector<std::pair<Converter, Checker>> steps;
  steps.reserve(to.parts.size());
  for (const TargetColumn& part : to.parts) steps.emplace_back(typed_fitter({}, part, zone), make_checker(part, zone));
  return [split = to.split, steps](const Array& values, LossLog& log) {
    std::vector<std::vector<std::pair<int64_t, std::string>>> found(steps.size());
    for (int64_t row = 0; row < values.size(); ++row) {
      split(values.bytes(row), [&](size_t part, std::string_view text) {
        if (part < found.size()) found[part].emplace_back(row, text);
      });
    }
    const Column text;
    for (size_t part = 0; part < steps.size(); ++part) {
      if (found[part].empty()) continue;
      ArrayBuilder texts(text, std::ssize(found[part]));
      for (int64_t i = 0; i < std::ssize(found[part]); ++i) texts.set_bytes(i, found[part][i].second);
      LossLog in_parts;
      const Array fitted = steps[part].first(texts.finish(), {.log = &in_parts, .column = 0});
      forget_unreadable(in_parts);
      steps[part].second(fitted, in_parts);
      int64_t last = -1;
      for (LossLog::Refusal& refusal : in_parts.take_refusals()) {
        // A part cannot be made NULL.
        if (refusal.misfit.problem == kTooLong.problem) refusal.misfit.loss = Loss::kInvalid;
        const int64_t row = found[part][refusal.row].first;
        if (std::exchange(last, row) != row) log.report(0, row, refusal.misfit);
      }
    }
  };
}

Checker make_checker(const TargetColumn& to, const Zone& zone) {
  if (to.split) return parts_checker(to, zone);
  return [check = to.check, print = to.check ? make_printer(to.column, Zone()) : nullptr](const Array& values,
                                                                                          LossLog& log) {
    if (!check) return;
    const Array texts = print(values, {.log = &log, .column = 0});
    for (int64_t row = 0; row < texts.size(); ++row) {
      if (const auto misfit = texts.is_null(row) ? std::nullopt : check(texts.bytes(row))) log.report(0, row, *misfit);
    }
  };
}

// Fits and checks, and reports the misfits in words that show the value and the type.
Converter explaining(const Column& from, const TargetColumn& to, const Zone& zone, bool sends_text) {
  const Converter to_text = make_converter(from, from.as(Kind::kString), zone, false);
  return [from, to, sends_text, to_text, fit = typed_fitter(from, to, zone), check = make_checker(to, zone)](
             const Array& in, ColumnLosses losses) {
    LossLog log;
    const Array out = fit(in, {.log = &log, .column = 0});
    if (sends_text) forget_unreadable(log);
    check(out, log);
    const Array sent = sends_text ? to_text(in, {.log = &log, .column = 0}) : out;
    for (int64_t row = 0; to.required && sent.null_count() > 0 && row < in.size(); ++row) {
      if (sent.is_null(row)) log.report(0, row, kNull);
    }
    for (const LossLog::Refusal& refusal : log.take_refusals()) {
      losses.log->report(losses.column, refusal.row, refusal.misfit,
                         losses.log->allows(refusal.misfit) ? "" : explanation(from, to, in, refusal));
    }
    return sent;
  };
}

}  // namespace

Converter make_fitter(const Column& from, const TargetColumn& to, const Zone& zone) {
  return explaining(from, to, zone, false);
}

Converter make_text_checker(const Column& from, const TargetColumn& to, const Zone& zone) {
  return explaining(from, to, zone, true);
}

}  // namespace ladle::db
