#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/jdbc/session.h"

/// What the driver's listings say of tables. The functions with namesakes in Connection are as described there.
namespace ladle::db::jdbc {

std::vector<std::string> list_databases(Session& session);
std::vector<std::string> list_tables(Session& session, const std::string& schema, bool all);
std::optional<Table> find_table(Session& session, const std::string& schema, const std::string& name);
Footprint inspect(Session& session, const QueryShape& query);

/// Where a name that the user gave may point: as it is, and then as the database folds unquoted names.
std::vector<Place> places_for(Session& session, const std::string& schema, const std::string& name);
/// Quoted, and qualified if `qualified`.
std::string sql_name_of(const Session& session, const Place& place, bool qualified);
/// As Table::hints.
std::string hints_of(const Session& session);
/// Of a Table::in_catalog.
Place place_of(const std::string& in_catalog);

/// Such as COLUMN_NAME, by their places in the rows of listings.
namespace listed {
enum : uint8_t { kSchema = 1, kName = 2, kTableType = 3, kColumn = 3 };
}

}  // namespace ladle::db::jdbc
