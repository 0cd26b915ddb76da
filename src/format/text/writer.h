#pragma once

#include <memory>

#include "format/format.h"
#include "types/convert.h"

namespace ladle::text {

/// Prints a column of large objects: a reference as itself, and any other value in hexadecimal.
Converter make_lob_printer(const Column& column);

/// It does not compress. Under TypeSystem::kHive, the values must come from `make_hive_printer`.
std::unique_ptr<FileWriter> make_writer(const Schema& schema, const FormatOptions& options, OutputFile& file);

/// Takes columns of strings, and writes them unchanged between the delimiters. NULL is `null_string`, or else empty.
std::unique_ptr<FileWriter> make_field_joiner(size_t columns, const TextOptions& options, OutputFile& file);

}  // namespace ladle::text
