#pragma once

#include <string>
#include <vector>

#include "db/foreign_keys.h"
#include "db/loading.h"

namespace ladle {

/// Empties a table within a load's transaction, so that its readers see the old rows until the commit.
///
/// No foreign key acts meanwhile, since ON DELETE CASCADE would empty other tables too. The keys are checked
/// afterwards.
class Replacement {
 public:
  /// Comes before the transaction. Throws a usage Error where the table's foreign keys cannot be learnt. If
  /// `keys_are_lifted` by the caller, they are left alone.
  Replacement(db::Connection& connection, std::string sql_name, bool keys_are_lifted);

  /// Before the transaction too, and not in a rehearsal. Throws a usage Error for a key that `check` could not see.
  void check_hidden_keys(const db::Target& target);
  void clear(db::Loading& loading);
  /// After the last row. Throws a data Error if a row now refers to nothing.
  void check();

 private:
  struct Reference {
    db::ForeignKey key;
    int64_t orphans_before = 0;
  };

  db::Connection& connection_;
  std::string sql_name_;
  /// The user's own settings have the session check them.
  bool keys_matter_ = false;
  bool may_have_hidden_keys_ = false;
  /// Those that the session no longer checks, and those that are dropped until the rows are in.
  std::vector<Reference> unchecked_;
  std::vector<db::ForeignKey> dropped_;
};

/// Throws the usage Error for a user who may not drop that key.
[[noreturn]] void refuse_to_replace(const db::ForeignKey& key);

}  // namespace ladle
