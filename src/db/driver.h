#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/connection.h"

namespace ladle::db {

/// What Sqoop was asked to do with a connection.
struct SqoopUse {
  /// The program runs as sqoop.
  bool has_its_defaults = false;
  /// It would have used its generic connector, and not the database's own.
  bool is_generic = false;
  /// It would have imported a table, and the user accepts the losses of that.
  bool imports_table_as_it_did = false;
};

/// What the rest of the program may ask about a kind of database before it has a connection.
struct Driver {
  /// Two databases with the same have the same types. Empty if it serves many kinds.
  std::string_view name;
  std::unique_ptr<Connection> (*connect)(const ConnectOptions&) = nullptr;
  /// `-- --schema` applies.
  bool takes_schema = false;
  /// Url::database is a local file, which one connection writes at a time.
  bool is_file = false;

  /// These may be null. The first gives the URL the parameters that Sqoop's connector would have.
  void (*follow_sqoop)(Url& url, const SqoopUse& use) = nullptr;
  /// For `check`: how an import differs from Sqoop's. `shares_snapshot` says that it is on several connections.
  std::vector<std::string> (*differences)(const Url& url, bool shares_snapshot) = nullptr;
  /// The jars that another machine needs.
  std::vector<std::string> (*class_path)(const Url& url) = nullptr;
};

}  // namespace ladle::db
