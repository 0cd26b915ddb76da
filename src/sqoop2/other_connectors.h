#pragma once

#include "job/spec.h"
#include "sqoop2/model.h"

/// Sqoop's connectors for FTP, SFTP, Kite and Oracle, each of which is one of ours with other names for its inputs.
namespace ladle::sqoop2 {

std::vector<Connector> other_connectors();

/// Adds what such a link says to the properties of its end. `job` has the inputs of that end.
void add_link_properties(const Link& link, const Values& job, Properties& properties);

/// These turn the inputs of one end of a job into its options.
void write_to_ftp(const Values& to, Arguments& options);
void use_kite_dataset(const Link& link, const Values& job, bool is_target, Endpoint& end);
void use_oracle_table(const Link& link, const Values& job, bool is_target, Arguments& options);

/// Throws a usage Error unless it is the URI of a dataset in HDFS, on this machine or in Hive.
void check_kite_uri(const std::string& uri);
void check_oracle_target(const Values& to, Problems& problems);

}  // namespace ladle::sqoop2
