#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "db/connection.h"
#include "db/postgres/oids.h"

/// PostgreSQL's types, and decoders for their binary forms. A type with no decoder travels as the server's own text.
namespace ladle::db::postgres {

/// The server counts dates and times from the year 2000.
inline constexpr int32_t kDaysTo2000 = 10'957;

/// The precision and scale in a numeric's type modifier; 0 and 0 if it has none.
std::pair<int, int> numeric_size(int32_t modifier);

/// Fetch::wire and ResultColumn::native_type: the type, its modifier, and whether values come in binary.
constexpr uint64_t wire_form(uint32_t oid, int32_t modifier, bool binary) {
  return (uint64_t{oid} << 32) | (static_cast<uint32_t>(modifier) << 1) | (binary ? 1 : 0);
}
constexpr uint32_t oid_of(uint64_t wire) { return wire >> 32; }
constexpr bool is_binary(uint64_t wire) { return (wire & 1) != 0; }

/// `money_scale` is the digits after the point in the session's currency.
ResultColumn describe_type(std::string name, uint32_t oid, int32_t modifier, int money_scale);

/// As Heading::width.
int64_t display_width(uint32_t oid, int32_t modifier);

Fetch fetch_for(const ResultColumn& source, Wish wish);

/// An enum's labels by their object ids. Any other type has none.
using EnumLabels = std::unordered_map<uint32_t, std::string>;

/// Gives the arrays that `fetch` would, from values as they lie in a table's pages, where they take `length` bytes or
/// -1 for any number. It is empty if only the server can print them.
Decoder stored_decoder(const Fetch& fetch, int length, const std::function<EnumLabels(uint32_t type)>& labels_of);

}  // namespace ladle::db::postgres
