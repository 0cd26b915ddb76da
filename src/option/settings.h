#pragma once

#include <string>

#include "codegen/record_class.h"
#include "db/connection.h"
#include "engine/transfer.h"
#include "format/format.h"
#include "format/options.h"
#include "option/arguments.h"

/// The parts of a job that several tools read from their command lines. Each throws a usage Error for a bad value.
namespace ladle {

/// The value of -m.
int mappers(const Arguments& arguments);

/// Warns if -m is out of range, so that `mappers` gives another number.
void warn_of_odd_mappers(const Arguments& arguments);

TransferOptions transfer_options(const Arguments& arguments);

/// For writing `table`, which is empty for a query.
FormatOptions format_options(const Arguments& arguments, const std::string& table);
/// For reading text: the --input-* options, with the delimiters of the options for writing where they are absent.
TextOptions input_text_options(const Arguments& arguments);

/// How the tools that only read take text. The options that wrote a file are enough, and so is its `record` class,
/// whose delimiters and NULL texts count where the options give none.
TextOptions reading_text_options(const Arguments& arguments, const std::optional<codegen::RecordClass>& record);

/// The class of --jar-file, whose delimiters and NULL texts override the options, as in Sqoop. This opens the jar.
std::optional<codegen::RecordClass> jar_record_class(const Arguments& arguments);

/// With its package.
std::string record_class_name(const Arguments& arguments, const std::string& table);

}  // namespace ladle
