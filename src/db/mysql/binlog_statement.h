#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/foreign_keys.h"

namespace ladle::db::mysql {

/// What a statement in a binary log means for the tables' rows, as far as its words tell. It errs towards a change.
struct LoggedStatement {
  enum class Effect : uint8_t {
    kNone,  // Or only such as the catalog shows for good.
    kBegin,
    kCommit,
    kRollBack,
    kRollBackPart,
    kXaStart,
    kXaEnd,
    kXaCommit,
    kXaRollBack,
    kTruncate,
    kAlter,  // The `tables` may have other rows or values. One with no name stands for its whole database.
    kUnknown,
  };

  Effect effect = Effect::kNone;
  std::vector<TableName> tables;
  /// Of an XA transaction.
  std::string xid;
};

/// `database` is the session's.
LoggedStatement understand_statement(std::string_view sql, const std::string& database);

}  // namespace ladle::db::mysql
