#pragma once

#include <optional>
#include <span>
#include <string>

#include "db/connection.h"

/// From the names that users type to those in the catalog. `ignore_case` is TableSpec::names_ignore_case.
namespace ladle {

/// A name with a dot that is no table's is tried as SCHEMA.TABLE.
std::optional<db::Table> find_table(db::Connection& connection, const std::string& schema, const std::string& name,
                                    bool ignore_case);

/// These two throw a usage Error that suggests the nearest name.
db::Table require_table(db::Connection& connection, const std::string& schema, const std::string& name,
                        bool ignore_case);
size_t require_column_index(const db::Dialect& dialect, std::span<const std::string> columns, const std::string& name,
                            bool ignore_case, std::string_view table, std::string_view named_by);

}  // namespace ladle
