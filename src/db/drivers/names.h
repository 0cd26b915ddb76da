#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "db/connection.h"

/// From the names that users type to those in the catalog. `ignore_case` is TableSpec::names_ignore_case.
namespace ladle {

/// A name with a dot that is no table's is tried as SCHEMA.TABLE.
std::optional<db::Table> find_table(db::Connection& connection, const std::string& schema, const std::string& name,
                                    bool ignore_case);

/// A table gives the rows of its partitions and heirs too. This takes those out of `tables` whose ancestor is among
/// them, but for heirs with columns of their own. Returns the conditions that leave the rows of those out, by ancestor.
std::map<std::string, std::string> without_descendants(db::Connection& connection, const std::string& schema,
                                                       std::vector<std::string>& tables);

/// These two throw a usage Error that suggests the nearest name.
db::Table require_table(db::Connection& connection, const std::string& schema, const std::string& name,
                        bool ignore_case);
size_t require_column_index(const db::Dialect& dialect, std::span<const std::string> columns, const std::string& name,
                            bool ignore_case, std::string_view table, std::string_view named_by);

}  // namespace ladle
