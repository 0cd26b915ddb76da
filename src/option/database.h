#pragma once

#include <optional>
#include <string_view>

#include "db/connection.h"
#include "option/arguments.h"

/// What options say about a database: its URL, its login, and any JDBC driver with its JVM.
namespace ladle {

/// The -D options that Sqoop's JVMs would have been started with.
Properties java_properties(const Properties& hadoop);

/// Takes -libjars and the JVM's properties.
void add_jvm_settings(const Properties& hadoop, db::JdbcSettings& settings);

/// The name of the dialect, if --connect goes through a JDBC driver.
std::optional<std::string_view> jdbc_vendor(const Arguments& arguments);

/// --connect, with the options that choose its driver but without the login.
db::Url database_url(const Arguments& arguments);

/// The same with the parameters of --connection-param-file, if that can be read.
db::Url url_with_parameters(const Arguments& arguments);

/// These two check the options without opening or asking for anything.
void check_password_options(const Arguments& arguments);
void check_connection_options(const Arguments& arguments);
/// This may prompt for the password, and read files.
db::ConnectOptions connect_options(const Arguments& arguments);
/// The password from whichever option gives one. It asks, or reads a file, only once.
std::optional<Secret> read_password(const Arguments& arguments);

/// The zone of the JVM that would have run Sqoop's tasks.
std::string sqoop_zone(const Arguments& arguments);

/// What follows --.
struct ExtraOptions {
  std::string schema;
  /// For SQL Server.
  std::string table_hints;
  bool identity_insert = false;
  std::vector<std::string> ignored;
};
ExtraOptions extra_options(const Arguments& arguments);
/// The value of `-- --schema`, where the database takes one. Other extra arguments draw a warning.
std::string schema_option(const Arguments& arguments);

}  // namespace ladle
