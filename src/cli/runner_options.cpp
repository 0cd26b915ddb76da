#include "cli/runner_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/credential_store.h"
#include "cli/interruption.h"
#include "cluster/task.h"
#include "cluster/yarn.h"
#include "storage/locator/locate.h"

namespace ladle::cli {

std::shared_ptr<const Runner> runner_of(const Invocation& invocation, std::string_view action) {
  const Arguments& arguments = invocation.arguments;
  // That is how Sqoop was kept off the cluster, as by -jt local. It overrules the site's choice.
  const bool stays_here = arguments.own_properties().get("mapreduce.framework.name") == "local";
  if (stays_here && !std::ranges::contains(arguments.given(), "runner", &Option::name)) return nullptr;
  return cluster::choose_runner(
      arguments.value("runner").value_or("local"),
      {.properties = arguments.properties(),
       .own_properties = arguments.own_properties(),
       .given_name = arguments.text("mapreduce-job-name"),
       .job_name = std::string(trim(fmt::format("ladle {} {}", action, arguments.text("table")))),
       .hadoop_home = arguments.text("hadoop-home"),
       .mapred_home = arguments.text("hadoop-mapred-home"),
       .verbose = arguments.has("verbose")});
}

int run_task_command() {
  find_credentials_with(find_credential);
  cluster::run_task(stop_on_signals());
  return 0;
}

}  // namespace ladle::cli
