#pragma once

#include "db/change_log.h"
#include "db/postgres/session.h"

namespace ladle::db::postgres {

/// A table, or one of its partitions, that holds rows.
struct Member {
  uint32_t oid = 0;
  std::string sql_name;
  /// All its rows and columns are in our publication.
  bool is_published = false;
  bool is_ours = false;
};

struct Family {
  LoggedTable table;
  std::vector<Member> members;
};

/// What the catalog says of those tables, in two queries however many they are.
std::vector<Family> describe_families(Session& session, std::span<const TableName> tables,
                                      const std::string& publication);

}  // namespace ladle::db::postgres
