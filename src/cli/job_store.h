#pragma once

#include <memory>
#include <optional>
#include <string>

#include "option/arguments.h"
#include "store/sqoop_metastore.h"
#include "store/store.h"

/// Where the job tool's options say that jobs are kept, ours and Sqoop's.
namespace ladle::cli {

/// --meta-connect or the site's property for it, as it was written.
std::optional<std::string> meta_connect(const Arguments& arguments);

bool names_metastore(const Arguments& arguments);

/// The database or metastore that this names, or else the SQLite file in $LADLE_HOME. Without `create`, null if there
/// is no store there. Throws a usage Error for HSQLDB's files.
std::unique_ptr<store::Store> open_store(const Arguments& arguments, bool create);

/// The same place, for what only a database can keep. Throws a usage Error for a metastore.
db::Url database_store_url(const Arguments& arguments);

/// The jobs in what --migrate names.
store::SqoopJobs read_migration_source(const Arguments& arguments);

/// A metastore that Sqoop would have used for this command.
struct SqoopStore {
  store::SqoopJobs jobs;
  /// A sentence, with a space before it, that names the command to bring them over.
  std::string advice;
};
std::optional<SqoopStore> find_sqoop_store(const Arguments& arguments);

}  // namespace ladle::cli
