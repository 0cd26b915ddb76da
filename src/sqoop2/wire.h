#pragma once

#include <span>
#include <string>

#include "sqoop2/repository.h"

/// Sqoop 2's JSON, for its API and its dumps. What is written has the shapes of 1.99.7, and beside them the ids
/// of 1.99.6. What is read may be of either version; a missing key or a wrong type is a Refusal.
namespace ladle::sqoop2 {

inline constexpr std::string_view kSqoopVersion = "1.99.7";

/// That of its job on a cluster, or else one in the style of Hadoop's local runs.
std::string external_id_of(const Run& run);

Json connector_json(const Connector& connector);
Json driver_json();
/// With the values that the link has, so a sealed one shows no secret.
Json link_json(const Link& link);
Json job_json(const Job& job, const Contents& contents);
/// `run` is null for a job that has never run.
Json submission_json(const Job& job, const Run* run);
Json validation_json(std::span<const Problems> problems);

/// The one entity in a request: `kind` is link or job.
const Json& only_entity(const Json& body, std::string_view kind);

/// The value of a key that holds a name or an id; empty if it is absent, null or negative.
std::string reference_in(const Json& object, std::string_view key);

/// The entities have the id, users and dates that the JSON gives. Inputs are matched by name, and one that is unknown
/// or of the wrong type is left out and reported.
Link link_from_json(const Json& json, Problems& problems);
/// Refuses a link whose connector lacks that direction.
Job job_from_json(const Json& json, const Link& from, const Link& to, JobProblems& problems);
/// It has no id and no job. One that had not ended has failed.
Run run_from_json(const Json& json);

}  // namespace ladle::sqoop2
