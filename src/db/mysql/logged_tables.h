#pragma once

#include "db/mysql/binlog_rows.h"
#include "db/mysql/session.h"

namespace ladle::db::mysql {

struct DescribedTable {
  LoggedTable logged;
  DeclaredTable declared;
};

/// What the catalog says of those tables, to a login that may only read them.
std::vector<DescribedTable> describe_logged_tables(Session& session, std::span<const TableName> tables);

}  // namespace ladle::db::mysql
