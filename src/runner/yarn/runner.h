#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/properties.h"
#include "engine/runner.h"

/// A job's tasks as one map-only Hadoop Streaming job. docs/yarn.md gives the steps.
namespace ladle::yarn {

struct YarnOptions {
  /// The JobSpec, from which a task learns what its ends are.
  std::string job;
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

/// For one thread. Its tasks start with the first run, and end with it unless it `stays` for one after another, all in
/// one snapshot. Destroying it ends them.
std::unique_ptr<Runner> make_runner(YarnOptions options, bool stays, const std::stop_token& stop);

}  // namespace ladle::yarn
