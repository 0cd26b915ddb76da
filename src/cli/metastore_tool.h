#pragma once

#include "cli/invocation.h"
#include "db/url.h"

namespace ladle::cli {

/// As ServerRole::name.
inline constexpr std::string_view kMetastoreRole = "metastore";

/// The SQLite file in which a metastore with these properties keeps its jobs.
db::Url metastore_file(const Properties& properties);

/// Serves shared saved jobs in the foreground or, with --shutdown, stops the metastore of this $LADLE_HOME.
int run_metastore_tool(const Invocation& invocation);

}  // namespace ladle::cli
