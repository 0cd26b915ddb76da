#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"
#include "store/run.h"

namespace ladle::store {

/// The runs of saved jobs, or those of syncs, in a store. The caller puts each change in a transaction.
class RunTable {
 public:
  /// `database` must outlive it.
  static RunTable of_jobs(Database& database);
  static RunTable of_syncs(Database& database);

  /// Whoever changes a job or its runs holds this. Null if another process does.
  std::unique_ptr<FileLock> try_lock(const std::string& name);

  /// In place of any with its number. Only the latest runs are kept.
  void save(const std::string& name, const Run& run);
  void remove(const std::string& name);

  /// These two are as in History.
  std::vector<Standing> standings();
  std::vector<Run> runs(const std::string& name, int limit);

 private:
  RunTable(Database& database, std::string_view table, std::string_view names, std::string_view lock_prefix)
      : database_(database), table_(table), names_(names), lock_prefix_(lock_prefix) {}

  Database& database_;
  std::string_view table_;
  /// A table or a query, whose column `name` lists the jobs.
  std::string_view names_;
  std::string_view lock_prefix_;
};

}  // namespace ladle::store
