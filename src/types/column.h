#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ladle {

/// What a column's values are, and the C++ type that an Array holds them as.
enum class Kind : uint8_t {
  kBoolean,      // bool
  kInt32,        // int32_t
  kInt64,        // int64_t
  kUInt64,       // uint64_t
  kFloat,        // float
  kDouble,       // double
  kDecimal,      // The unscaled value: int64_t up to kMaxNarrowPrecision digits, else Int128.
  kNumberText,   // string_view: an exact number of any size in plain digits, or NaN, Infinity or -Infinity.
  kDate,         // int32_t days since 1970, or an infinity (calendar.h).
  kTime,         // int64_t microseconds. It may be negative or longer than a day.
  kTimestamp,    // int64_t microseconds since 1970 on a calendar with no zone, or an infinity.
  kInstant,      // int64_t microseconds since 1970 UTC, or an infinity.
  kEpochMillis,  // int64_t: a date, time or timestamp as Sqoop stores it in Avro and Parquet.
  kString,       // string_view of valid UTF-8.
  kBinary,       // string_view
};

inline constexpr int kMaxNarrowPrecision = 18;
inline constexpr int kMaxPrecision = 38;

/// The codes of java.sql.Types, which Sqoop's mappings start from and its Avro schemas record.
enum class JdbcType : int16_t {
  kBit = -7,
  kTinyInt = -6,
  kBigInt = -5,
  kLongVarBinary = -4,
  kVarBinary = -3,
  kBinary = -2,
  kLongVarChar = -1,
  kChar = 1,
  kNumeric = 2,
  kDecimal = 3,
  kInteger = 4,
  kSmallInt = 5,
  kReal = 7,
  kDouble = 8,
  kVarChar = 12,
  kBoolean = 16,
  kDate = 91,
  kTime = 92,
  kTimestamp = 93,
  kOther = 1111,
};

struct Column {
  std::string name;
  Kind kind = Kind::kString;
  JdbcType jdbc = JdbcType::kOther;
  /// Digits in all and after the point. Always set for kDecimal; for kNumberText, 0 if the source declares none.
  int precision = 0;
  int scale = 0;
  /// The source writes the year before 0001 as "0001 BC" rather than "0000".
  bool counts_bc = false;
  /// A kBinary column of large objects. In a file's schema, its values may be references (format/lob/reference.h).
  bool is_lob = false;
  /// A kString column whose values are lists, maps or records in their file, and are given as JSON.
  bool is_nested = false;
  /// A kBinary column whose values are the bits of a number, big end first.
  bool is_bits = false;

  bool is_integer() const { return kind >= Kind::kInt32 && kind <= Kind::kUInt64; }
  bool is_narrow_decimal() const { return kind == Kind::kDecimal && precision <= kMaxNarrowPrecision; }
  bool holds_bytes() const { return kind == Kind::kString || kind == Kind::kBinary || kind == Kind::kNumberText; }
  bool is_temporal() const { return kind >= Kind::kDate && kind <= Kind::kInstant; }

  Column as(Kind other) const {
    Column changed = *this;
    changed.kind = other;
    return changed;
  }
};

using Schema = std::vector<Column>;

/// The kind that a column should arrive in. `named` means that the user asked for it, and so for what it loses.
struct Wish {
  Kind kind;
  bool named = false;
};

/// A DECIMAL(precision, scale) column, whose scale may be negative or above its precision. It is kNumberText when no
/// precision is declared or more than kMaxPrecision digits are needed, which few readers of decimals can take.
Column decimal_column(std::string name, JdbcType jdbc, int precision, int scale);

std::vector<std::string> names_of(const Schema& schema);

/// Whether the two hold the same values, and whether `wider` holds all of `column`'s and more.
bool same_values(const Column& a, const Column& b);
bool is_widening(const Column& column, const Column& wider);

/// The column's type in words, such as "decimal(10,2)".
std::string type_name(const Column& column);

}  // namespace ladle
