#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/connection.h"

namespace ladle::db {

class ChangeLog;

/// What Sqoop was asked to do with a connection.
struct SqoopUse {
  /// The program runs as sqoop.
  bool has_its_defaults = false;
  /// It would have used its generic connector, and not the database's own.
  bool is_generic = false;
  /// It would have imported a table, and the user accepts the losses of that.
  bool imports_table_as_it_did = false;
};

/// A parameter of the URL that changed values under Sqoop's JDBC driver, and changes none here.
struct IdleParameter {
  std::string_view name;
  /// The values under which it changed nothing, each between spaces.
  std::string_view harmless = " false no ";
};

inline constexpr std::string_view kUnicodeNames = " utf8 utf-8 utf8mb4 null unicode ";

/// How a database keeps saved jobs.
struct StoreSql {
  /// The types of a key and of a long text, both compared byte by byte.
  std::string_view name_type = "VARCHAR(255)";
  std::string_view text_type = "TEXT";
  /// The first statement of a session, if there is one, and that of a transaction which will write.
  std::string_view setup;
  std::string_view begin = "BEGIN";
  /// A string is written as the standard has it, and not by Connection::literal.
  bool has_plain_strings = false;
  /// For a server, three expressions: what tells one store from another that shares its locks, what gives 1 if it has
  /// taken the lock with the number {}, and what lets that go.
  std::string_view place;
  std::string_view try_lock;
  std::string_view unlock;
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
  /// Several connections can load a new table under another name, and it can then be given its own.
  bool renames_tables = false;
  /// Its loaders take Action::kDelete.
  bool deletes_rows = false;
  StoreSql store;
  std::span<const IdleParameter> idle_parameters;

  /// These may be null. The first gives the URL the parameters that Sqoop's connector would have.
  void (*follow_sqoop)(Url& url, const SqoopUse& use) = nullptr;
  /// For `check`: how an import differs from Sqoop's. `shares_snapshot` says that it is on several connections.
  std::vector<std::string> (*differences)(const Url& url, bool shares_snapshot) = nullptr;
  /// The zone that the URL told Sqoop's driver to convert timestamps from. Empty if there is none.
  std::string (*named_zone)(const Url& url) = nullptr;
  /// The jars that another machine needs.
  std::vector<std::string> (*class_path)(const Url& url) = nullptr;
  /// Connects. What it makes on the server is named after the `follower`.
  std::unique_ptr<ChangeLog> (*open_log)(const ConnectOptions&, const std::string& follower) = nullptr;
};

}  // namespace ladle::db
