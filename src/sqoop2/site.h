#pragma once

#include <string>

#include "connector/runner.h"
#include "db/connection.h"
#include "engine/transfer.h"
#include "format/options.h"

namespace ladle::sqoop2 {

/// What a site's settings make of a job's own. The command line's code implements it, so that a property such as
/// ladle.allow-loss means the same here as there. Each function throws a usage Error for a bad value.
class Site {
 public:
  virtual ~Site() = default;

  /// `own` over those of the server and of the site's files.
  virtual Properties properties(const Properties& own) const = 0;

  virtual TransferOptions transfer(const Properties& properties) const = 0;
  /// Null for threads.
  virtual std::shared_ptr<const Runner> runner(const Properties& properties, const std::string& job) const = 0;
  /// `table` is empty for a query.
  virtual FormatOptions format(const Properties& properties, const std::string& table) const = 0;
  /// With the login that the URL has, if any. `fetch_size` is 0 if none is given.
  virtual db::ConnectOptions database(const Properties& properties, const std::string& url, const std::string& driver,
                                      int64_t fetch_size) const = 0;
};

}  // namespace ladle::sqoop2
