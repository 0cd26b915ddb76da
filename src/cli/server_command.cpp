#include "cli/server_command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <future>

#include "cli/interruption.h"
#include "cli/page_sources.h"
#include "cli/pid_file.h"
#include "core/console.h"
#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "option/rules.h"
#include "option/settings.h"
#include "option/site.h"
#include "option/values.h"
#include "server/server.h"
#include "server/task.h"
#include "sqoop2/job_spec.h"
#include "storage/hadoop_config.h"
#include "storage/local.h"
#include "store/private_file.h"

namespace ladle::cli {
namespace {

constexpr std::string_view kServerUsage = R"(usage: ladle server start|stop|run

  start  Start the Sqoop 2 server in the background, and wait until it answers
  stop   Cancel its runs, and wait until it has ended
  run    Run it in the foreground

It listens on port 12000, or $SQOOP_HTTP_PORT, and reads $SQOOP_CONF_DIR/sqoop.properties if there is one.
)";

Properties sqoop_properties() {
  std::vector<std::string> paths = {child_of(sqoop_conf_directory(), "sqoop.properties")};
  if (std::getenv("SQOOP_CONF_DIR") == nullptr) {
    // Where 1.99.6 has it, and where the distributions put it.
    if (const char* home = std::getenv("SQOOP_HOME"))
      paths.push_back(fmt::format("{}/server/conf/sqoop.properties", home));
    paths.emplace_back("/etc/sqoop2/conf/sqoop.properties");
  }
  Properties properties;
  const auto path = std::ranges::find_if(paths, [](const std::string& name) { return std::filesystem::exists(name); });
  if (path == paths.end()) return properties;
  const Properties written = parse_java_properties(read_local_file(*path));
  for (const auto& [name, value] : written.entries())
    properties.set(name, replace_all(replace_all(value, "@LOGDIR@", ladle_home()), "@BASEDIR@", ladle_home()));
  return properties;
}

std::string sqoop_property(const Properties& properties, std::string_view name) {
  return std::string(trim(properties.get(fmt::format("{}{}", server::kSqoopPrefix, name)).value_or("")));
}

std::string pid_path(const ServerRole& role) {
  const char* folder = std::getenv("SQOOP_PID_DIR");
  if (folder == nullptr || *folder == '\0' || role.name != "server")
    return fmt::format("{}/{}.pid", ladle_home(), role.name);
  const char* identity = std::getenv("SQOOP_IDENT_STRING");
  if (identity == nullptr) identity = std::getenv("USER");
  return fmt::format("{}/sqoop-{}-jetty-server.pid", folder, identity != nullptr ? identity : hadoop_user());
}

void say_where(const server::Settings& settings) {
  const std::string host = settings.address.contains(':') ? "[" + settings.address + "]" : settings.address;
  log::note(fmt::format("Listening on {}://{}:{}/, where the web page is. The token is in {}.",
                        settings.tls ? "https" : "http", host, settings.port, server_token_file()));
}

// `on_ready` is called once it answers.
void serve_until_signalled(const ServerRole& role, const server::Settings& settings,
                           const std::function<void()>& on_ready) {
  const PidFile pid_file(pid_path(role));
  const std::stop_token stop = stop_on_signals();
  const server::Server server(settings, role.routes, stored_job_sources(settings, role), role.name == "server");
  on_ready();
  log::configure(log::Style::kSqoop, false);
  say_where(settings);
  if (settings.trusts_names)
    log::warning("In SIMPLE mode, whoever reaches the port can use every link without the token.");
  std::promise<void> stopped;
  const std::stop_callback wake(stop, [&] { stopped.set_value(); });
  stopped.get_future().wait();
}

void print_now(std::string_view line) {
  print(fmt::format("{}\n", line));
  flush_output();
}

// Until it is ready, the new process has our standard error, so that it can say what is wrong.
int start_in_background(const ServerRole& role) {
  if (PidFile::holder(pid_path(role))) {
    print_now("The Sqoop server is already started.");
    return 0;
  }
  print_now("Starting the Sqoop2 server...");
  const server::Settings settings = server_settings(role);
  std::array<int, 2> ready{};
  const pid_t child = pipe2(ready.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) fail(ErrorKind::kTransient, "Cannot start a process: {}.", std::strerror(errno));
  if (child > 0) {
    close(ready[1]);
    if (char mark = 0; read(ready[0], &mark, 1) == 1) {
      print_now("Sqoop2 server started.");
      say_where(settings);
      return 0;
    }
    waitpid(child, nullptr, 0);
    return 1;
  }
  close(ready[0]);
  setsid();
  std::string log_path = sqoop_property(sqoop_properties(), "log4j.appender.file.File");
  if (log_path.empty()) log_path = ladle_home() + "/server.log";
  const int log_file = store::open_private_file(log_path, O_WRONLY | O_APPEND);
  serve_until_signalled(role, settings, [&] {
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log_file, STDOUT_FILENO);
    dup2(log_file, STDERR_FILENO);
    [[maybe_unused]] const ssize_t written = write(ready[1], "!", 1);
    close(ready[1]);
  });
  return 0;
}

}  // namespace

server::Settings server_settings(const ServerRole& role) {
  Properties properties = sqoop_properties();
  for (const auto& [name, value] : role.properties.entries()) properties.set(name, value);
  // Sqoop's own file names a folder that few machines have.
  const std::string hadoop = sqoop_property(properties, "submission.engine.mapreduce.configuration.directory");
  if (std::error_code ignored; std::filesystem::is_directory(hadoop, ignored))
    setenv("HADOOP_CONF_DIR", hadoop.c_str(), 1);
  server::Settings settings = server::settings_from(properties, role.port);
  settings.as_sqoop = role.as_sqoop;
  // A bad option would otherwise show only when a job runs.
  const Arguments site = sqoop2::Site{.properties = settings.properties, .as_sqoop = role.as_sqoop}.arguments();
  check_declared_rules(site);
  transfer_options(site);
  format_options(site, "");
  return settings;
}

int run_server(const ServerRole& role) {
  serve_until_signalled(role, server_settings(role), [] {});
  return 0;
}

bool stop_server(const ServerRole& role) { return PidFile::end_holder(pid_path(role)); }

int run_server_command(std::span<const std::string> words, bool as_sqoop) {
  const std::string action = words.size() == 1 ? words.front() : "";
  const ServerRole role{.as_sqoop = as_sqoop};
  if (action == "task") {
    log::configure(log::Style::kSqoop, false);
    server::run_task(stop_on_signals());
    return 0;
  }
  if (action == "help" || action == "--help" || action == "-h") {
    print(kServerUsage);
    return 0;
  }
  if (action != "start" && action != "stop" && action != "run")
    fail(ErrorKind::kUsage, "The server takes one word: start, stop or run.");
  load_sqoop_environment();
  if (action == "start") return start_in_background(role);
  if (action == "run") {
    print_now("Starting the Sqoop2 server...");
    serve_until_signalled(role, server_settings(role), [] { print_now("Sqoop2 server started."); });
  } else if (PidFile::holder(pid_path(role))) {
    print_now("Stopping the Sqoop2 server...");
    stop_server(role);
    print_now("Sqoop2 server stopped.");
  } else {
    print_now("No Sqoop server is running.");
  }
  return 0;
}

}  // namespace ladle::cli
