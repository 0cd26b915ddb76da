#pragma once

#include <memory>
#include <vector>

#include "server/http.h"
#include "server/job_watch.h"
#include "server/settings.h"

namespace ladle::server {

/// Serves from its construction on. Its destruction cancels the runs, and waits for them and for the requests.
class Server {
 public:
  /// `routes` come beside Sqoop 2's, and the web page shows the jobs of `sources`. With `open_at_once` it shows
  /// Sqoop 2's too, and this throws if another server has the repository. Otherwise only the requests that need it
  /// fail.
  Server(Settings settings, std::vector<Route> routes, std::vector<JobSource> sources, bool open_at_once);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace ladle::server
