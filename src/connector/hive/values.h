#pragma once

#include "catalog/hive/table.h"
#include "types/convert.h"

/// Values on their way into Hive's types.
namespace ladle {

/// Whether values of that column could ever be meant for that type.
bool suits_hive_type(const Column& from, const hive::Type& type);

/// Converts to the kind of `type`. A value that Hive would show as another, or as NULL, is a misfit. Instants become
/// timestamps in `zone`, and dates and times in a BIGINT are epoch milliseconds, as Sqoop left them.
Converter make_hive_fitter(const Column& from, const hive::Type& type, const Zone& zone);

/// Gives values of `type` the text that names their partition.
Converter make_partition_printer(const hive::Type& type);

/// The column that a format's writer takes for `type`, under TypeSystem::kHive. A string's precision is its length.
Column hive_file_column(const hive::Type& type, FileFormat format);
/// From the kind of `type` to that column, so that the writer finds no misfit.
Converter make_hive_encoder(const hive::Type& type, const FormatOptions& format);

}  // namespace ladle
