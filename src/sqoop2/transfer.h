#pragma once

#include <stop_token>

#include "sqoop2/job_spec.h"
#include "sqoop2/repository.h"

namespace ladle::sqoop2 {

struct Transferred {
  /// It has no counts if there was nothing to commit.
  TransferResult moved;
  std::optional<CommitResult> commit;
  /// Where it left an incremental job.
  std::string last_value;
};

/// Moves all of the job's rows, or throws and leaves its target as it was. The caller holds the job's lock.
Transferred run_job(Repository& repository, int64_t id, const Site& site, const std::stop_token& stop,
                    Progress& progress);

/// Throws unless it can log in to the database of a JDBC link, whose values have their secrets.
void test_connection(const Link& link, const Site& site, const std::stop_token& stop);

}  // namespace ladle::sqoop2
