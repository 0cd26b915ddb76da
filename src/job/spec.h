#pragma once

#include <string>
#include <string_view>

#include "connector/connector.h"

namespace ladle {

struct Endpoint {
  std::string connector;
  Arguments options;
};

/// All that a run needs. Every front end makes one, and nothing changes it afterwards. Making one opens nothing, so a
/// password is still the name of its file or alias.
struct JobSpec {
  Endpoint from;
  Endpoint to;
  /// Those that are for the job as a whole. It may have the ends' too.
  Arguments options;
  /// As in Situation.
  std::string table;
  bool takes_all_tables = false;
  /// The two ends are compared, and nothing is written.
  bool compares = false;

  /// These two throw a usage Error if the connector has no such role.
  const SourceRole& source() const;
  const SinkRole& sink() const;
  Situation situation() const;
  /// What the sink says with its options, for ReadRequest::keeps_instants.
  bool keeps_instants() const;
};

/// The end that the options choose for that role, or else the `usual` one. Throws a usage Error if they choose two.
/// The connector of the `other_end` is passed over, if it is a plug-in.
Endpoint choose_source(const Arguments& options, std::string_view usual, std::string_view other_end = "");
Endpoint choose_sink(const Arguments& options, std::string_view usual, std::string_view other_end = "");

/// The end of an import or an export that Sqoop had a database for. A plug-in takes its place if --connect is its
/// address, or if there is no --connect and its options choose it.
Endpoint imported_end(const Arguments& options);
Endpoint exported_end(const Arguments& options);

/// For another process of the same build.
std::string to_bytes(const JobSpec& spec);
JobSpec job_from_bytes(const std::string& bytes);

}  // namespace ladle
