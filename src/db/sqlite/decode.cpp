#include "db/sqlite/decode.h"

#include <atomic>
#include <cmath>

#include "db/sqlite/cell.h"
#include "types/convert.h"
#include "types/parse.h"
#include "types/print.h"
#include "types/utf8.h"

namespace ladle::db::sqlite {
namespace {

constexpr Misfit kOtherClass{.loss = Loss::kRange, .problem = "is not of the type that its column declares"};
constexpr Misfit kInexact{.loss = Loss::kPrecision, .problem = "has more digits than its column declares"};
constexpr Misfit kBlobAsText{.loss = Loss::kRange,
                             .problem = "is a BLOB in a column that is read as text",
                             .remedy = "--map-column-java {}=org.apache.hadoop.io.BytesWritable, or {}=String for hex"};
constexpr Misfit kMixed{.loss = Loss::kRange,
                        .problem = "is in a column that mixes numbers with text that looks like them",
                        .remedy = "a --query that selects quote({}), or --map-column-java {}=String"};

class Value {
 public:
  explicit Value(std::string_view cell) : cell_(cell) {}
  Storage storage() const { return static_cast<Storage>(cell_.front()); }
  bool is_number() const { return storage() == Storage::kInteger || storage() == Storage::kReal; }
  int64_t integer() const { return load_little<int64_t>(cell_.begin() + 1); }
  double real() const { return load_little<double>(cell_.begin() + 1); }
  std::string_view bytes() const { return {cell_.begin() + 1, cell_.end()}; }

  /// Numbers as their text, and the rest as it is.
  char* print(char* to) const {
    if (storage() == Storage::kInteger) return print_integer(to, integer());
    return storage() == Storage::kReal ? print_real(to, real()) : put_padded(to, bytes());
  }

 private:
  std::string_view cell_;
};

using Printed = std::array<char, kLongestPrinted + kPadding>;

// Nothing for text, a blob or an infinity.
std::optional<Numeral> numeral_of(const Value& value, Printed& buffer) {
  return value.is_number() ? parse_numeral({buffer.data(), value.print(buffer.data())}) : std::nullopt;
}

Array decode_integer(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<int64_t>(column, cells, [&](int64_t row) -> std::optional<int64_t> {
    const Value value(cells[row]);
    if (value.storage() == Storage::kInteger) [[likely]]
      return value.integer();
    if (value.storage() != Storage::kReal || std::abs(value.real()) >= 0x1p63) return losses.drop(row, kOtherClass);
    if (value.real() != std::trunc(value.real())) losses.report(row, kInexact);
    return static_cast<int64_t>(value.real());
  });
}

Array decode_real(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<double>(column, cells, [&](int64_t row) -> std::optional<double> {
    const Value value(cells[row]);
    if (value.storage() == Storage::kReal) [[likely]]
      return value.real();
    if (value.storage() != Storage::kInteger) return losses.drop(row, kOtherClass);
    const auto real = static_cast<double>(value.integer());
    if (static_cast<Int128>(real) != value.integer()) losses.report(row, kInexact);
    return real;
  });
}

// A real stands for the shortest decimal that identifies it.
std::optional<Fitted<Int128>> unscaled(const Value& value, int precision, int scale) {
  if (value.is_number() && scale <= 15) {
    // Up to 15 digits, a decimal that gives the real back is the only one that does.
    const auto power = static_cast<double>(static_cast<int64_t>(kPowersOfTen[scale]));
    const double real = value.storage() == Storage::kReal ? value.real() : static_cast<double>(value.integer());
    if (std::abs(real * power) < static_cast<double>(static_cast<int64_t>(kPowersOfTen[std::min(precision, 15)]) - 1)) {
      const auto nearest = static_cast<int64_t>((real * power) + std::copysign(0.5, real));
      if (static_cast<double>(nearest) / power == real) return {{nearest, true}};
    }
  }
  Printed buffer{};
  const auto number = numeral_of(value, buffer);
  return number ? to_unscaled(*number, precision, scale, Rounding::kHalfUp) : std::nullopt;
}

template <class T>
Array decode_decimal(const Cells& cells, const Column& column, ColumnLosses losses) {
  return map_values<T>(column, cells, [&](int64_t row) -> std::optional<T> {
    const auto fitted = unscaled(Value(cells[row]), column.precision, column.scale);
    if (!fitted) return losses.drop(row, kOtherClass);
    if (!fitted->exact) losses.report(row, kInexact);
    return static_cast<T>(fitted->value);
  });
}

// With all the digits that the value has, and at least the declared scale.
Array decode_number_text(const Cells& cells, const Column& column, ColumnLosses losses) {
  constexpr size_t kLongestPlainReal = 350;
  const auto longest = [&](int64_t) { return kLongestPlainReal + column.scale; };
  return map_bytes(
      column, cells, (cells.size() * 12) + kLongestPlainReal, longest, [&](int64_t row, char* to) -> char* {
        const Value value(cells[row]);
        if (!value.is_number()) {
          losses.report(row, kOtherClass);
          return nullptr;
        }
        const auto fitted = column.scale <= kMaxPrecision ? unscaled(value, kMaxPrecision, column.scale) : std::nullopt;
        if (fitted && fitted->exact) return print_decimal(to, fitted->value, column.scale);
        Printed buffer{};
        const auto number = numeral_of(value, buffer);
        if (!number) return value.print(to);
        std::string digits = to_plain_text(*number);
        if (column.scale > 0 && !digits.contains('.')) digits += '.';
        if (column.scale > 0) digits.resize(std::max(digits.size(), digits.find('.') + 1 + column.scale), '0');
        return put(to, digits);
      });
}

Array decode_any(const Cells& cells, const Column& column, ColumnLosses losses, bool named) {
  const bool as_bytes = column.kind == Kind::kBinary;
  const auto longest = [&](int64_t row) {
    const bool hex = !as_bytes && Value(cells[row]).storage() == Storage::kBlob;
    return (cells[row].size() * (hex ? 3 : 1)) + 16;
  };
  Array values = map_bytes(column, cells, cells.total_bytes() + 32, longest, [&](int64_t row, char* to) {
    const Value value(cells[row]);
    const bool blob = value.storage() == Storage::kBlob;
    if (blob == as_bytes) [[likely]]
      return value.print(to);
    if (!as_bytes) {
      losses.report(row, kBlobAsText.requested_if(named));
      return print_hex(to, value.bytes());
    }
    if (!named || value.is_number()) losses.report(row, kOtherClass.requested_if(named));
    return value.print(to);
  });
  return as_bytes ? values : checked_utf8(column, std::move(values), losses, named);
}

// Text cannot tell the number 7 from the text '7', which matters only in a column that has both.
Decoder untyped_decoder() {
  return [seen = std::make_shared<std::atomic<unsigned>>(0)](const Cells& cells, const Column& column,
                                                             ColumnLosses losses) {
    constexpr unsigned kNumber = 1;
    constexpr unsigned kLookalike = 2;
    unsigned known = *seen;
    for (int64_t row = 0; row < cells.size(); ++row) {
      if (cells.is_null(row)) continue;
      const Value value(cells[row]);
      if (!value.is_number() && !parse_numeral(value.bytes())) continue;
      const unsigned kind = value.is_number() ? kNumber : kLookalike;
      if ((known & kind) == 0) known = seen->fetch_or(kind) | kind;
      if (known == (kNumber | kLookalike)) losses.report(row, kMixed);
    }
    return decode_any(cells, column, losses, false);
  };
}

Array decode_by_parsing(const Cells& cells, const Column& column, ColumnLosses losses) {
  const Column text = column.as(Kind::kString);
  LossLog found;
  Array values = make_converter(text, column, Zone(), false)(decode_any(cells, text, losses, false), {.log = &found});
  // It is no damaged record, but a value that SQLite lets any column hold.
  for (const LossLog::Refusal& refusal : found.take_refusals())
    losses.report(refusal.row, refusal.misfit.loss == Loss::kInvalid ? kOtherClass : refusal.misfit);
  return values;
}

Column declared_decimal(std::string name, std::string_view declared) {
  std::vector<int> sizes = declared_sizes(declared);
  sizes.resize(2);
  return decimal_column(std::move(name), JdbcType::kDecimal, std::clamp(sizes[0], 0, 1000),
                        std::clamp(sizes[1], -1000, 1000));
}

}  // namespace

ResultColumn describe_type(std::string name, std::string_view declared) {
  const std::string type = lower(declared);
  const auto has = [&](std::string_view part) { return type.contains(part); };
  const auto of = [&](Kind kind, JdbcType jdbc, uint64_t native = 0) {
    return ResultColumn{.column = {.name = name, .kind = kind, .jdbc = jdbc}, .native_type = native, .orderable = true};
  };
  // SQLite's own rules for a column's affinity, in its order. What is left has numeric affinity.
  if (has("int")) return of(Kind::kInt64, JdbcType::kBigInt);
  if (has("char") || has("clob") || has("text")) return of(Kind::kString, JdbcType::kVarChar);
  if (has("blob")) return of(Kind::kBinary, JdbcType::kVarBinary);
  if (has("real") || has("floa") || has("doub")) return of(Kind::kDouble, JdbcType::kDouble);
  if (has("binary")) return of(Kind::kBinary, JdbcType::kVarBinary);
  if (has("bool")) return of(Kind::kBoolean, JdbcType::kBoolean);
  if (has("datetime") || has("timestamp")) return of(Kind::kTimestamp, JdbcType::kTimestamp);
  if (type == "date") return of(Kind::kDate, JdbcType::kDate);
  if (type == "time" || type.starts_with("time(")) return of(Kind::kTime, JdbcType::kTime);
  if (type.starts_with("dec") || type.starts_with("numeric") || type.starts_with("number")) {
    return {.column = declared_decimal(name, type), .orderable = true};
  }
  return of(Kind::kString, JdbcType::kVarChar, kUntyped);
}

Fetch fetch_for(const ResultColumn& source, Wish wish) {
  const Column& column = source.column;
  const auto any = [named = wish.named](const Cells& cells, const Column& to, ColumnLosses losses) {
    return decode_any(cells, to, losses, named);
  };
  const bool decimal = column.kind == Kind::kDecimal || column.kind == Kind::kNumberText;
  if (decimal && wish.kind == Kind::kNumberText) return {.column = column.as(wish.kind), .decode = decode_number_text};
  if (wish.named && wish.kind != Kind::kDecimal) {
    return {.column = column.as(wish.kind == Kind::kBinary ? Kind::kBinary : Kind::kString), .decode = any};
  }
  switch (column.kind) {
    case Kind::kInt64: return {.column = column, .decode = decode_integer};
    case Kind::kDouble: return {.column = column, .decode = decode_real};
    case Kind::kDecimal:
      return {.column = column,
              .decode = column.is_narrow_decimal() ? decode_decimal<int64_t> : decode_decimal<Int128>};
    case Kind::kNumberText: return {.column = column, .decode = decode_number_text};
    case Kind::kString:
    case Kind::kBinary: return {.column = column, .decode = source.native_type == kUntyped ? untyped_decoder() : any};
    default: return {.column = column, .decode = decode_by_parsing};
  }
}

}  // namespace ladle::db::sqlite
