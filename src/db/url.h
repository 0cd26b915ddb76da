#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/properties.h"
#include "core/secret.h"

namespace ladle::db {

enum class Engine : uint8_t { kMySql, kPostgres, kSqlite, kJdbc };

struct Host {
  std::string name;
  uint16_t port = 0;
};

/// What a connection through the user's JDBC driver needs besides its login.
struct JdbcSettings {
  /// As it was given. It may hold a password.
  std::string url;
  /// The classes of --driver and --connection-manager, if any.
  std::string driver;
  std::string manager;
  /// Entries of a class path, which come before the usual places.
  std::vector<std::string> jars;
  /// For the JVM.
  Properties system_properties;
  /// 0 to follow the size of the rows.
  int fetch_size = 0;
  /// SQL Server's options after --.
  std::string table_hints;
  bool identity_insert = false;
  /// From OraOop's properties. The statements are run on each connection.
  std::vector<std::string> first_statements;
  std::vector<std::string> partitions;
  /// The SCN to read at, if the user has chosen one.
  std::string moment;
  bool omits_large_objects = false;
};

/// Where a database is and how to log in to it.
struct Url {
  Engine engine = Engine::kSqlite;
  /// Tried in order. Empty for SQLite and JDBC.
  std::vector<Host> hosts;
  /// For SQLite, the file.
  std::string database;
  std::string user;
  std::optional<Secret> password;
  /// Everything after '?' but the login, with the names in lower case. For JDBC, the driver's properties as named.
  Properties parameters;
  JdbcSettings jdbc;

  /// Takes a parameter, from the URL or from elsewhere; "user" and "password" set the login.
  void set_parameter(std::string_view name, const std::string& value);
};

/// The value of Connector/J's connectionTimeZone, or of its older name. Empty if there is none.
std::string named_zone(const Url& url);

/// Which database it is, without the login: such as "db:5432/shop".
std::string address_of(const Url& url);

/// The engine that a JDBC or plain URL names, or nothing if we have no native driver for it.
std::optional<Engine> engine_of(std::string_view url);

/// A JDBC URL with no native driver is taken as by jdbc_url. Throws a usage Error, which never repeats a password, if
/// any other is malformed or unknown.
Url parse_url(std::string_view text);

/// A URL that goes to a JDBC driver untouched. Passwords in it become Secrets.
Url jdbc_url(std::string_view text);

}  // namespace ladle::db
