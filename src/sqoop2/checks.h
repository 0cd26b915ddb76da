#pragma once

#include <optional>

#include "format/options.h"
#include "sqoop2/model.h"

/// What can be told about a link or a job without connecting to anything.
namespace ladle::sqoop2 {

/// Throws a usage Error for a name that could not be listed on a line or used in a path. An empty one passes.
void check_name(const std::string& name);

/// Its values have their secrets.
void check_link(const Link& link, Problems& problems);
void check_job(const Job& job, ConnectorId from, ConnectorId to, JobProblems& problems);

/// Of the HDFS connector's inputs. Each throws a usage Error for what `check_job` would report.
FileFormat output_format(const Values& to);
/// As --compression-codec takes it.
std::string output_codec(const Values& to);
/// Nothing for Sqoop's own. `config` is fromJobConfig or toJobConfig.
std::optional<std::string> null_text(const Values& values, std::string_view config);

inline constexpr std::string_view kConditionsMark = "${CONDITIONS}";

}  // namespace ladle::sqoop2
