#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connector/runner.h"
#include "core/properties.h"

/// A job's tasks as one map-only Hadoop Streaming job. docs/yarn.md gives the steps.
namespace ladle::cluster {

struct YarnOptions {
  /// The site's and the command's together.
  Properties properties;
  /// The command's alone. They win even over a site's property that Hadoop knows as another name for the same.
  Properties own_properties;
  /// The name that the user gave the job, if any, and the one that it has otherwise.
  std::string given_name;
  std::string job_name = "ladle";
  /// The values of --hadoop-home and --hadoop-mapred-home, or empty.
  std::string hadoop_home;
  std::string mapred_home;
  bool verbose = false;
};

/// The runner that --runner calls `name`, which is null for "local". This opens nothing.
std::shared_ptr<const Runner> choose_runner(std::string_view name, YarnOptions options);

}  // namespace ladle::cluster
