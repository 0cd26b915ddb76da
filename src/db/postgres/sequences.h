#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/postgres/session.h"

namespace ladle::db::postgres {

/// What the login can learn of a sequence.
struct Sequence {
  /// As SQL.
  std::string name;
  bool may_move = false;
  /// Before PostgreSQL 10 these are unknown without the SELECT privilege.
  std::optional<Int128> increment;
  std::optional<Int128> cache;
  std::optional<Int128> largest;
  /// The last value given out, or the one before the first. Unknown without a privilege, and on a standby.
  std::optional<Int128> last;
};

/// A query for the oids of the sequences that those relations' columns of that name own, or name in a default. Both are
/// SQL.
std::string sequences_of(const std::string& relations, const std::string& column = "attname");

/// `oids` is a query such as the above.
std::vector<Sequence> read_sequences(Session& session, const std::string& oids);

}  // namespace ladle::db::postgres
