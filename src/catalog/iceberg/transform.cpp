#include "catalog/iceberg/transform.h"

#include <array>
#include <bit>
#include <limits>

#include "core/error.h"
#include "core/strings.h"
#include "types/calendar.h"
#include "types/print.h"

namespace ladle::iceberg {
namespace {

using Function = Transform::Function;

constexpr std::array<std::string_view, 8> kFunctionNames = {"identity", "year",   "month",    "day",
                                                            "hour",     "bucket", "truncate", "void"};
constexpr int64_t kFirstYear = 1970;

bool takes_argument(Function function) { return function == Function::kBucket || function == Function::kTruncate; }

// MurmurHash3 in its 32-bit x86 form, with seed 0.
uint32_t murmur3(std::string_view bytes) {
  const auto scrambled = [](uint32_t word) { return std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593; };
  const auto size = static_cast<uint32_t>(bytes.size());
  uint32_t hash = 0;
  for (; bytes.size() >= 4; bytes.remove_prefix(4))
    hash = (std::rotl(hash ^ scrambled(load_little<uint32_t>(bytes.begin())), 13) * 5) + 0xE6546B64;
  std::array<char, 4> rest{};
  put(rest.data(), bytes);
  hash ^= scrambled(load_little<uint32_t>(rest.data())) ^ size;
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6B;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35;
  return hash ^ (hash >> 16);
}

Array buckets_of(const Type& source, const Array& values, int count) {
  const Column column = source.column("");
  // An int hashes as a long, so that promoting a column moves no row.
  const Type hashed = source.kind == Kind::kDecimal ? source : Type{.kind = Kind::kInt64};
  return map_values<int32_t>({.kind = Kind::kInt32}, values, [&](int64_t row) {
    const uint32_t hash =
        column.holds_bytes() ? murmur3(values.bytes(row)) : murmur3(to_bytes(hashed, value_at(column, values, row)));
    return static_cast<int32_t>(hash & INT32_MAX) % count;
  });
}

template <class T>
Array rounded_down(const Type& type, const Array& values, int width) {
  const Int128 least =
      type.kind == Kind::kDecimal ? 1 - kPowersOfTen.at(type.precision) : std::numeric_limits<T>::min();
  return map_values<T>(type.column(""), values, [&](int64_t row) {
    const T value = values.get<T>(row);
    const T rest = value % width;
    const Int128 rounded = Int128{value} - rest - (rest < 0 ? width : 0);
    if (rounded < least)
      fail(ErrorKind::kData, "A value is too low for its partition, truncate[{}], to be a {}.", width, name_of(type));
    return static_cast<T>(rounded);
  });
}

Array truncated(const Type& type, const Array& values, int width) {
  const Column column = type.column("");
  switch (value_width(column)) {
    case 4: return rounded_down<int32_t>(type, values, width);
    case 8: return rounded_down<int64_t>(type, values, width);
    case 16: return rounded_down<Int128>(type, values, width);
    default: break;
  }
  return map_bytes(
      column, values, 0, [&](int64_t row) { return values.bytes(row).size(); },
      [&](int64_t row, char* to) { return put(to, prefix_of(type, values.bytes(row), width)); });
}

int32_t hours_of(int64_t micros) {
  const int64_t hours = floor_div(micros, 3600 * kMicrosPerSecond);
  if (!std::in_range<int32_t>(hours))
    fail(ErrorKind::kData, "A timestamp is too far from 1970 for Iceberg's partitions by hour.");
  return static_cast<int32_t>(hours);
}

int32_t periods_of(int64_t days, Function function) {
  if (function == Function::kDay) return static_cast<int32_t>(days);
  const CivilDate date = civil_from_days(days);
  const int64_t years = date.year - kFirstYear;
  return static_cast<int32_t>(function == Function::kYear ? years : (12 * years) + date.month - 1);
}

}  // namespace

std::optional<Transform> Transform::parse(std::string_view text) {
  const size_t bracket = std::min(text.find('['), text.size());
  const auto* name = std::ranges::find(kFunctionNames, lower(text.substr(0, bracket)));
  if (name == kFunctionNames.end()) return std::nullopt;
  Transform transform{.function = static_cast<Function>(name - kFunctionNames.begin())};
  if (!takes_argument(transform.function)) return bracket == text.size() ? std::optional(transform) : std::nullopt;
  if (bracket == text.size() || !text.ends_with(']')) return std::nullopt;
  transform.argument = parse_integer<int>(text.substr(bracket + 1, text.size() - bracket - 2)).value_or(0);
  return transform.argument > 0 ? std::optional(transform) : std::nullopt;
}

std::string Transform::text() const {
  const std::string_view name = kFunctionNames.at(std::to_underlying(function));
  return takes_argument(function) ? fmt::format("{}[{}]", name, argument) : std::string(name);
}

bool Transform::applies_to(const Type& source) const {
  const Kind kind = source.kind;
  const bool is_stamp = kind == Kind::kTimestamp || kind == Kind::kInstant;
  switch (function) {
    case Function::kVoid: return true;
    // Readers disagree on which partition a NaN or a negative zero is in.
    case Function::kIdentity: return !source.is_real();
    case Function::kBucket: return !source.is_real() && kind != Kind::kBoolean;
    case Function::kTruncate:
      return kind == Kind::kInt32 || kind == Kind::kInt64 || kind == Kind::kDecimal || kind == Kind::kString ||
             (kind == Kind::kBinary && source.length == 0);
    case Function::kHour: return is_stamp;
    default: return is_stamp || kind == Kind::kDate;
  }
}

Type Transform::result(const Type& source) const {
  if (function == Function::kIdentity || function == Function::kTruncate || function == Function::kVoid) return source;
  return {.kind = function == Function::kDay ? Kind::kDate : Kind::kInt32};
}

Array Transform::apply(const Type& source, const Array& values) const {
  const Column column = result(source).column("");
  switch (function) {
    case Function::kIdentity: return values;
    case Function::kVoid: return all_null(column, values.size());
    case Function::kBucket: return buckets_of(source, values, argument);
    case Function::kTruncate: return truncated(source, values, argument);
    case Function::kHour:
      return map_values<int32_t>(column, values, [&](int64_t row) { return hours_of(values.get<int64_t>(row)); });
    default: break;
  }
  return map_values<int32_t>(column, values, [&](int64_t row) {
    return periods_of(
        source.kind == Kind::kDate ? values.get<int32_t>(row) : floor_div(values.get<int64_t>(row), kMicrosPerDay),
        function);
  });
}

}  // namespace ladle::iceberg
