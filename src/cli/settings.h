#pragma once

#include <string>

#include "cli/invocation.h"
#include "codegen/record_class.h"
#include "connector/selection.h"
#include "db/connection.h"
#include "engine/transfer.h"
#include "format/options.h"

/// The parts of a job that several tools read from their command lines. Each throws a usage Error for a bad value.
namespace ladle::cli {

/// Checks the connection options without opening or asking for anything.
void check_connection_options(const Invocation& invocation);
/// This may prompt for the password, and read files.
db::ConnectOptions connect_options(const Invocation& invocation);
/// The URL with the parameters of --connection-param-file, if that can be read.
db::Url url_with_parameters(const Arguments& arguments);
/// The zone of the JVM that would have run Sqoop's tasks.
std::string sqoop_zone(const Arguments& arguments);

/// The value of -m.
int mappers(const Arguments& arguments);

/// What follows --.
struct ExtraOptions {
  std::string schema;
  /// For SQL Server.
  std::string table_hints;
  bool identity_insert = false;
  std::vector<std::string> ignored;
};
ExtraOptions extra_options(const Invocation& invocation);

/// The value of `-- --schema`, where the database takes one. Other extra arguments draw a warning.
std::string schema_option(const Invocation& invocation);

/// Of a value of -m that `mappers` does not give as it is.
void warn_of_odd_mappers(const Arguments& arguments);

TransferOptions transfer_options(const Invocation& invocation);
TableSpec table_spec(const Invocation& invocation);

/// For writing `table`, which is empty for a query.
FormatOptions format_options(const Invocation& invocation, const std::string& table);
/// For reading text: the --input-* options, with the delimiters of the options for writing where they are absent.
TextOptions input_text_options(const Arguments& arguments);

/// How the tools that only read take text. The options that wrote a file are enough, and so is its `record` class,
/// whose delimiters and NULL texts count where the options give none.
TextOptions reading_text_options(const Arguments& arguments, const std::optional<codegen::RecordClass>& record);

/// The class of --jar-file, whose delimiters and NULL texts override the options, as in Sqoop. This opens the jar.
std::optional<codegen::RecordClass> jar_record_class(const Arguments& arguments);

/// With its package.
std::string record_class_name(const Arguments& arguments, const std::string& table);

}  // namespace ladle::cli
