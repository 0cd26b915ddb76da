#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/connection.h"
#include "db/loading.h"
#include "types/java.h"

namespace ladle {

/// Where the user asked rows to go: a table, or else a procedure.
struct TargetSpec {
  std::string schema;
  std::string table;
  std::string procedure;
  /// In the order of a text file's fields. Empty for all.
  std::vector<std::string> columns;
  /// Of these, only String and BytesWritable matter: such a column gets the text or bytes as they are.
  std::vector<JavaMapping> mappings;
  bool names_ignore_case = false;

  std::vector<std::string> update_key;
  bool upsert = false;
  /// The columns by which the batches that delete name their rows. Without any, there are no such batches.
  std::vector<std::string> delete_key;
  std::string staging_table;
  bool clear_staging_table = false;
  /// Each connection commits by itself.
  bool commit_per_task = false;
  bool create_table = false;
  /// The table's old rows go, in the same transaction.
  bool replaces = false;
  /// Statements that run in it, before that and after the last row.
  std::string before_sql;
  std::string after_sql;
  /// A sync's Ties have lifted the foreign keys that are in the way.
  bool keys_are_lifted = false;
  /// --allow-loss skipped-rows.
  bool may_skip = false;
};

/// The table or procedure, with the columns of --columns. Nothing if it is a table that is to be created.
std::optional<db::Target> find_target(db::Connection& connection, db::Loading& loading, const TargetSpec& spec);

/// Null if the target has no such column.
const db::TargetColumn* find_column(const db::Target& target, const std::string& name, bool ignore_case = false);

/// How each offered column reaches a target.
struct LoadPlan {
  db::Load load;
  struct Step {
    /// As the catalog describes it. Unset for a generated column, which is read and dropped.
    std::optional<db::TargetColumn> target;
    /// Its place in `load`, which has the kind that it is sent in.
    size_t loaded = 0;
  };
  std::vector<Step> steps;
  /// The offered columns of TargetSpec::delete_key.
  std::vector<size_t> delete_key;
};

/// Matches columns by name, in any case. Throws a usage Error for one that the target lacks, and for a key that an
/// upsert cannot rely on.
LoadPlan plan_load(const db::Dialect& dialect, const db::Target& target, const TargetSpec& spec, const Schema& offered);

}  // namespace ladle
