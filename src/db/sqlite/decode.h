#pragma once

#include <cstdint>
#include <string>

#include "db/connection.h"

/// SQLite's declared types, and decoders for values that need not be of them.
namespace ladle::db::sqlite {

/// ResultColumn::native_type for a column whose declared type, if any, says nothing about its values.
inline constexpr uint64_t kUntyped = 1;

/// `declared` is the type in the CREATE TABLE, and empty for an expression.
ResultColumn describe_type(std::string name, std::string_view declared);

Fetch fetch_for(const ResultColumn& source, Wish wish);

}  // namespace ladle::db::sqlite
