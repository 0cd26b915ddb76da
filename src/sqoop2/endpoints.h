#pragma once

#include <memory>

#include "connector/destination.h"
#include "connector/selection.h"
#include "connector/table_sink.h"
#include "sqoop2/model.h"
#include "sqoop2/site.h"

/// The engine's specs for the inputs of links and jobs. A link's values have their secrets.
namespace ladle::sqoop2 {

/// Those that an HDFS link sets; none for another link.
Properties link_properties(const Link& link);

db::ConnectOptions database_of(const Link& link, const Site& site, const Properties& properties);
TableSpec table_source(const Values& from);
TargetSpec table_target(const Values& to);

/// `options` with the job's format and codec.
FormatOptions output_options(const Values& to, FormatOptions options);
/// Throws a usage Error if the directory has files and the job does not append.
DirectorySpec output_directory(const Values& to, const Properties& properties, FormatOptions format,
                               const std::stop_token& stop);

/// A topic that gets each row as a line of `format`.
std::shared_ptr<const Destination> topic_destination(const Link& link, const Job& job, const Properties& properties,
                                                     const FormatOptions& format);

/// A table for an incremental job. Its sinks are TableSinks, and ask for a receipt with kWithoutReceipt.
std::shared_ptr<const Destination> table_destination(db::ConnectOptions database, TargetSpec target);

}  // namespace ladle::sqoop2
