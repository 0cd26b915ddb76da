#include "catalog/iceberg/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/characters.h"
#include "core/strings.h"
#include "format/avro/long_decimal.h"

namespace ladle::iceberg {
namespace {

constexpr int kUuidBytes = 16;
constexpr int kUnsignedLongDigits = 20;
constexpr int kLongestFixed = 1 << 20;

struct NamedKind {
  std::string_view name;
  Kind kind;
};

constexpr auto kPlainTypes = std::to_array<NamedKind>({{"boolean", Kind::kBoolean},
                                                       {"int", Kind::kInt32},
                                                       {"long", Kind::kInt64},
                                                       {"float", Kind::kFloat},
                                                       {"double", Kind::kDouble},
                                                       {"date", Kind::kDate},
                                                       {"time", Kind::kTime},
                                                       {"timestamp", Kind::kTimestamp},
                                                       {"timestamptz", Kind::kInstant},
                                                       {"string", Kind::kString},
                                                       {"binary", Kind::kBinary}});

template <class T>
std::string little_endian(T value) {
  std::string bytes(sizeof value, '\0');
  store_little(bytes.data(), value);
  return bytes;
}

char32_t code_point_of(std::string_view character) {
  char32_t point = static_cast<uint8_t>(character[0]) & (character.size() == 1 ? 0x7FU : 0x7FU >> character.size());
  for (const char byte : character.substr(1)) point = (point << 6) | (byte & 0x3F);
  return point;
}

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  if (const auto* plain = std::ranges::find(kPlainTypes, name, &NamedKind::name); plain != kPlainTypes.end())
    return Type{.kind = plain->kind};
  if (name == "uuid") return Type{.kind = Kind::kBinary, .length = kUuidBytes, .is_uuid = true};
  if (name.starts_with("fixed[") && name.ends_with(']')) {
    const int length = parse_integer<int>(trim(name.substr(6, name.size() - 7))).value_or(0);
    if (length > 0 && length <= kLongestFixed) return Type{.kind = Kind::kBinary, .length = length};
  }
  const std::vector<int> sizes = name.starts_with("decimal(") ? declared_sizes(name) : std::vector<int>();
  if (sizes.size() != 2 || sizes[0] < 1 || sizes[0] > kMaxPrecision || sizes[1] < 0 || sizes[1] > sizes[0])
    return std::nullopt;
  return Type{.kind = Kind::kDecimal, .precision = sizes[0], .scale = sizes[1]};
}

std::string name_of(const Type& type) {
  if (type.is_uuid) return "uuid";
  if (type.length > 0) return fmt::format("fixed[{}]", type.length);
  if (type.kind == Kind::kDecimal) return fmt::format("decimal({}, {})", type.precision, type.scale);
  return std::string(std::ranges::find(kPlainTypes, type.kind, &NamedKind::kind)->name);
}

Type type_for(const Column& column) {
  switch (column.kind) {
    case Kind::kUInt64: return {.kind = Kind::kDecimal, .precision = kUnsignedLongDigits};
    case Kind::kDecimal: return {.kind = Kind::kDecimal, .precision = column.precision, .scale = column.scale};
    case Kind::kNumberText: return {.kind = Kind::kString};
    case Kind::kEpochMillis: return {.kind = Kind::kInt64};
    default: return {.kind = column.kind};
  }
}

void Range::add(const Value& value) {
  if (value == Value()) {
    has_null = true;
    return;
  }
  if (least == Value() || value < least) least = value;
  if (value > greatest) greatest = value;
}

Value value_at(const Column& column, const Array& values, int64_t row) {
  if (values.is_null(row)) return {};
  if (column.kind == Kind::kFloat) return double{values.get<float>(row)};
  if (column.kind == Kind::kDouble) return values.get<double>(row);
  switch (value_width(column)) {
    case 1: return Int128{values.get<bool>(row) ? 1 : 0};
    case 4: return Int128{values.get<int32_t>(row)};
    case 8: return Int128{values.get<int64_t>(row)};
    case 16: return values.get<Int128>(row);
    default: return std::string(values.bytes(row));
  }
}

Array repeated(const Column& column, const Value& value, int64_t rows) {
  const size_t width = value_width(column);
  const bool is_null = std::holds_alternative<std::monostate>(value);
  std::string bytes(width, '\0');
  if (const auto* integer = std::get_if<Int128>(&value)) {
    bytes = little_endian(*integer).substr(0, width);
  } else if (!is_null) {
    bytes = to_bytes({.kind = column.kind}, value);
  }
  ArrayBuilder builder(column, rows, rows * bytes.size());
  for (int64_t row = 0; row < rows; ++row) {
    if (width > 0) put(builder.values() + (row * width), bytes);
    if (width == 0) builder.set_bytes(row, bytes);
    if (is_null) builder.set_null(row);
  }
  return builder.finish();
}

std::string to_bytes(const Type& type, const Value& value) {
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  if (const auto* real = std::get_if<double>(&value))
    return type.kind == Kind::kFloat ? little_endian(static_cast<float>(*real)) : little_endian(*real);
  std::string bytes = little_endian(std::get<Int128>(value));
  if (type.kind != Kind::kDecimal) return bytes.substr(0, value_width(type.column("")));
  std::ranges::reverse(bytes);
  return std::string(avro_format::without_sign_extension(bytes));
}

Value from_bytes(const Type& type, std::string_view bytes) {
  if (type.kind == Kind::kString || type.kind == Kind::kBinary) return std::string(bytes);
  if (type.kind == Kind::kDecimal) {
    bytes = avro_format::without_sign_extension(bytes);
    if (bytes.empty() || bytes.size() > sizeof(Int128)) return {};
    std::string wide(sizeof(Int128) - bytes.size(), static_cast<int8_t>(bytes[0]) < 0 ? '\xFF' : '\0');
    return static_cast<Int128>(load_big<UInt128>(wide.append(bytes).data()));
  }
  const bool may_be_narrow = type.kind == Kind::kInt64 || type.kind == Kind::kDouble;
  if (bytes.size() != value_width(type.column("")) && (!may_be_narrow || bytes.size() != 4)) return {};
  if (type.is_real())
    return bytes.size() == 4 ? double{load_little<float>(bytes.begin())} : load_little<double>(bytes.begin());
  if (bytes.size() == 1) return Int128{bytes[0] == 0 ? 0 : 1};
  return Int128{bytes.size() == 4 ? load_little<int32_t>(bytes.begin()) : load_little<int64_t>(bytes.begin())};
}

std::string_view prefix_of(const Type& type, std::string_view bytes, size_t count) {
  return type.kind == Kind::kString ? first_characters(bytes, count) : bytes.substr(0, count);
}

std::optional<std::string> short_upper_bound(const Type& type, std::string_view bytes, size_t count) {
  constexpr char32_t kLastCodePoint = 0x10FFFF;
  constexpr char32_t kBeforeSurrogates = 0xD7FF;
  constexpr char32_t kAfterSurrogates = 0xE000;
  std::string bound(prefix_of(type, bytes, count));
  if (bound.size() == bytes.size()) return bound;
  if (type.kind != Kind::kString) {
    bound.erase(bound.find_last_not_of('\xFF') + 1);
    if (bound.empty()) return std::nullopt;
    bound.back() = static_cast<char>(bound.back() + 1);
    return bound;
  }
  while (!bound.empty()) {
    size_t last = bound.size() - 1;
    while (last > 0 && continues_character(bound[last])) --last;
    const char32_t point = code_point_of(std::string_view(bound).substr(last));
    bound.erase(last);
    if (point == kLastCodePoint) continue;
    append_utf8(bound, point == kBeforeSurrogates ? kAfterSurrogates : point + 1);
    return bound;
  }
  return std::nullopt;
}

}  // namespace ladle::iceberg
