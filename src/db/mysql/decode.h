#pragma once

#include <mysql.h>

#include <cstdint>
#include <string_view>

#include "db/connection.h"

/// MySQL's types, and decoders for the rows of its binary protocol.
namespace ladle::db::mysql {

inline constexpr unsigned kBinaryCharset = 63;

/// What zeroDateTimeBehavior asks for.
enum class ZeroDates : uint8_t { kStop, kNull, kRound };

struct TypeRules {
  bool tinyint1_is_boolean = true;
  bool year_is_date = false;
  ZeroDates zero_dates = ZeroDates::kStop;
  bool session_timestamps = false;  // As in ConnectOptions.
  std::string connectors_zone;
  std::string client_zone;
  bool session_is_utc = true;
  bool session_has_fixed_offset = true;
};

/// The part of the rules that the URL sets.
TypeRules type_rules(const ConnectOptions& options);

/// ResultColumn::native_detail for an ENUM that has '' among its labels. For other text it is the character set.
inline constexpr std::string_view kEnumWithEmptyLabel = "enum";

/// `field` must have been described with character_set_results = NULL.
ResultColumn describe_field(const MYSQL_FIELD& field, const TypeRules& rules);

Fetch fetch_for(const ResultColumn& source, Wish wish, const TypeRules& rules);

/// Those of a type such as enum('a','it''s'), in order.
std::vector<std::string> labels_in(std::string_view type);

/// Fetch::wire for a field. Fields with the same form can share a decoder.
uint64_t wire_form(const MYSQL_FIELD& field);

/// The bytes that each value of a field takes in a row, or 0 if a length comes before each.
uint8_t fixed_width(const MYSQL_FIELD& field);

/// Notes the cells of one row packet, which starts at `offset` from `base` and is padded.
void add_row(const char* base, size_t offset, size_t size, std::span<const uint8_t> widths, CellGrid& grid);

}  // namespace ladle::db::mysql
