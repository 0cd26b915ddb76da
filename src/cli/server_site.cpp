#include "cli/server_site.h"

#include "cli/runner_options.h"
#include "cli/settings.h"
#include "cli/site.h"

namespace ladle::cli {
namespace {

class ServerSite final : public sqoop2::Site {
 public:
  ServerSite(Properties of_server, bool as_sqoop) : of_server_(std::move(of_server)), as_sqoop_(as_sqoop) {}

  Properties properties(const Properties& own) const override {
    Arguments arguments = invocation(own).arguments;
    arguments.add_defaults(of_server_);
    add_site_properties(arguments, false);
    return arguments.properties();
  }

  TransferOptions transfer(const Properties& properties) const override {
    // A link serves many jobs, of which only some have the column.
    const auto mapping = properties.get("ladle.map-column-java");
    TransferOptions options =
        transfer_options(mapping ? invocation(properties, {{"map-column-java", *mapping}}) : invocation(properties));
    options.mappings_may_miss = true;
    return options;
  }

  std::shared_ptr<const Runner> runner(const Properties& properties, const std::string& job) const override {
    // None of the properties is a command's own, which would go into the cluster's record of the job.
    Invocation command = invocation({}, {{"mapreduce-job-name", "Sqoop: " + job}});
    command.arguments.add_defaults(properties);
    return runner_of(command, "");
  }

  FormatOptions format(const Properties& properties, const std::string& table) const override {
    return format_options(invocation(properties), table);
  }

  db::ConnectOptions database(const Properties& properties, const std::string& url, const std::string& driver,
                              int64_t fetch_size) const override {
    const Invocation command =
        invocation(properties, {{"connect", url}, {"driver", driver}, {"fetch-size", std::to_string(fetch_size)}});
    db::ConnectOptions options = connect_options(command);
    options.session_timestamps = as_sqoop_ && !command.arguments.has("time-zone");
    return options;
  }

 private:
  Invocation invocation(const Properties& properties, const Properties::Entries& options = {}) const {
    return {.arguments = Arguments(options, properties.entries(), {}, {}), .as_sqoop = as_sqoop_};
  }

  Properties of_server_;
  bool as_sqoop_;
};

}  // namespace

std::unique_ptr<sqoop2::Site> make_server_site(const Properties& of_server, bool as_sqoop) {
  return std::make_unique<ServerSite>(of_server, as_sqoop);
}

}  // namespace ladle::cli
