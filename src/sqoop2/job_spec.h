#pragma once

#include <string>

#include "job/spec.h"
#include "sqoop2/model.h"

/// From the inputs of links and jobs to options, so that each means the same here as on a command line.
namespace ladle::sqoop2 {

/// What a server adds to every job.
struct Site {
  Properties properties;
  bool as_sqoop = false;

  /// No options, and `own` over the properties of the server and of the site's files.
  Arguments arguments(const Properties& own = {}) const;
};

/// The links' values have their secrets.
JobSpec job_spec(const Job& job, const Link& from, const Link& to, const Site& site);
/// The options that reach the database of a JDBC link.
Arguments database_options(const Link& link, Arguments arguments);

}  // namespace ladle::sqoop2
