#pragma once

#include <string>
#include <vector>

#include "db/change_log.h"
#include "db/event_bytes.h"
#include "db/mysql/binlog_json.h"

/// From the values in a row of a binary log to those of the binary protocol, so that decode.h serves both.
namespace ladle::db::mysql {

/// Types of one family are logged alike. kUnknown is for those that we cannot read.
enum class TypeFamily : uint8_t {
  kUnknown,
  kTinyInt,
  kSmallInt,
  kMediumInt,
  kInt,
  kBigInt,
  kFloat,
  kDouble,
  kDecimal,
  kYear,
  kDate,
  kTime,
  kDateTime,
  kTimestamp,
  kBit,
  kEnum,
  kSet,
  kChar,
  kVarChar,
  kJson,
  kBlob,
};

/// What the catalog says of a column. A log need not say it.
struct DeclaredColumn {
  TypeFamily family = TypeFamily::kUnknown;
  /// Those of an ENUM or SET, in UTF-8.
  std::vector<std::string> labels;
  /// Empty for bytes and numbers.
  std::string charset;
  bool is_generated = false;
};

/// `type` is as SHOW COLUMNS gives it.
DeclaredColumn declare_column(std::string_view type, std::string_view collation);

/// A column of a table map.
class LoggedColumn {
 public:
  /// Takes its part of the map's metadata. Throws NeedsCopy for an unknown type.
  LoggedColumn(uint8_t type, EventBytes& metadata);

  TypeFamily family() const;
  /// Takes one value that is not NULL from a row, without its length.
  std::string_view take(EventBytes& row) const {
    return row.take(length_bytes_ == 0 ? width_ : row.little(length_bytes_));
  }
  /// Whether `convert` would change anything.
  bool needs_converting(const DeclaredColumn& declared) const;
  /// Adds what the binary protocol would have, but with text in the column's own character set. Throws NeedsCopy for
  /// a value that only the server can give.
  void convert(std::string_view value, const DeclaredColumn& declared, JsonStyle json_style, ByteBuffer& to) const;

 private:
  uint8_t type_;
  /// The bytes of each value, or else of the length before it.
  size_t width_ = 0;
  size_t length_bytes_ = 0;
  /// A decimal's digits or a fixed string's bytes, and the digits after the point.
  size_t size_ = 0;
  size_t scale_ = 0;
};

/// MySQL's length-encoded integer.
uint64_t take_packed(EventBytes& bytes);
/// Adds the digits of a decimal in its stored form.
void print_stored_decimal(std::string_view stored, size_t precision, size_t scale, ByteBuffer& to);

}  // namespace ladle::db::mysql
