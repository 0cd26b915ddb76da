#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "types/array.h"

/// Iceberg's primitive types, and single values of them.
namespace ladle::iceberg {

struct Type {
  /// How its values are held. A uuid is its 16 bytes.
  Kind kind = Kind::kString;
  int precision = 0;
  int scale = 0;
  /// The bytes of a uuid or fixed[N], and otherwise 0.
  int length = 0;
  bool is_uuid = false;

  bool operator==(const Type&) const = default;

  bool is_real() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  Column column(std::string name) const {
    return {.name = std::move(name), .kind = kind, .precision = precision, .scale = scale};
  }
};

/// From a name such as "decimal(9, 2)". Nothing for one that format version 2 does not have.
std::optional<Type> parse_type(std::string_view name);
std::string name_of(const Type& type);
/// The type that holds every value of `column`.
Type type_for(const Column& column);

/// NULL; a boolean, integer, date, time or unscaled decimal; a float or double; or bytes. Values of one type are in
/// Iceberg's order, apart from NaN, the two zeros and uuids.
using Value = std::variant<std::monostate, Int128, double, std::string>;

/// The least and greatest of some values. Both are NULL until one that is not has been added.
struct Range {
  Value least;
  Value greatest;
  bool has_null = false;

  void add(const Value& value);
};

Value value_at(const Column& column, const Array& values, int64_t row);
/// An array with `value` in every row.
Array repeated(const Column& column, const Value& value, int64_t rows);

/// The specification's "binary single-value serialization", which bounds are kept in. `value` is not NULL.
std::string to_bytes(const Type& type, const Value& value);
/// Also takes the bytes of a type that was later promoted to `type`. NULL for any others.
Value from_bytes(const Type& type, std::string_view bytes);

/// The first `count` characters of a string, or bytes of any other type.
std::string_view prefix_of(const Type& type, std::string_view bytes, size_t count);
/// A value of at most that length that is no less than `bytes`, if there is one.
std::optional<std::string> short_upper_bound(const Type& type, std::string_view bytes, size_t count);

}  // namespace ladle::iceberg
