#include "cli/program.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "cli/failure.h"
#include "cli/help.h"
#include "cli/interruption.h"
#include "cli/log4j.h"
#include "cli/options_file.h"
#include "cli/rules.h"
#include "cli/run_options.h"
#include "cli/tools.h"
#include "core/bundle.h"
#include "core/console.h"
#include "core/error.h"
#include "core/log.h"
#include "core/log_layout.h"
#include "option/site.h"
#include "runner/yarn/task.h"
#include "security/credential_store.h"
#include "storage/file_system.h"
#include "storage/hadoop_config.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

class Program {
 public:
  explicit Program(std::vector<std::string> words) : words_(std::move(words)) {
    const std::string started_as = name_of(words_.front());
    as_sqoop_ = started_as.starts_with("sqoop");
    if (started_as.starts_with("sqoop-")) {
      words_.front() = started_as.substr(6);
    } else if (started_as.starts_with("sqoop2-")) {
      words_.front() = started_as == "sqoop2-tool" ? "repository" : started_as.substr(7);
    } else {
      words_.erase(words_.begin());
    }
    configure_log(false);
  }

  int run() {
    int status = 0;
    try {
      open_bundle();
      status = dispatch();
      flush_output();
    } catch (const std::exception&) {
      greet();
      report_failure(logger_, failure_prefix_, describe_failure());
      report_->set_failure();
      status = failure_status_;
    }
    report_->finish(status);
    return status;
  }

 private:
  std::string_view name() const { return as_sqoop_ ? "sqoop" : "ladle"; }
  void configure_log(bool verbose) const {
    log::configure(as_sqoop_ ? log::Style::kSqoop : log::Style::kPlain, verbose);
  }

  // A tool's first line waits until the site has had its say about the log's format.
  void greet() {
    if (!std::exchange(greeted_, true))
      log::sqoop_line("sqoop.Sqoop", fmt::format("Running Sqoop version: {}", kSqoopVersion));
  }

  int dispatch() {
    if (words_ == std::vector<std::string>{"--arguments-on-stdin"}) words_ = words_on_standard_input();
    words_ = expand_options_files(words_);
    if (words_.empty()) fail(ErrorKind::kUsage, "Try '{} help' for usage.", name());
    apply_log_format(glimpse_option(words_, "log-format"));
    const std::string& command = words_.front();
    const std::span<const std::string> rest = std::span(words_).subspan(1);
    if (command == yarn::kTaskCommand) {
      find_credentials_with(find_credential);
      run_remote_task(stop_on_signals());
      return 0;
    }
    const bool is_option = !as_sqoop_ && (command == "--help" || command == "-h" || command == "--version");
    const std::string_view wanted = command == "--version" ? "version" : "help";
    const auto plain = std::ranges::find(plain_commands(), is_option ? wanted : command, &Command::name);
    if (plain == plain_commands().end() || plain->reads_site) {
      if (!std::ranges::contains(all_tools(), command, &Tool::name)) greet();
      load_sqoop_environment();
      if (as_sqoop_ && glimpse_option(words_, "target-dir") != "-" && site_logs_to_output()) log::use_standard_output();
    } else if (plain->was_sqoop1s) {
      greet();
    }
    return plain != plain_commands().end() ? plain->run(rest, as_sqoop_) : run_tool(require_tool(command, name()));
  }

  Invocation parse(const Tool& tool) const {
    try {
      Invocation invocation{
          .arguments = Arguments(all_options(), std::span(words_).subspan(1), tool.groups, as_sqoop_, tool.takes_paths),
          .report = report_};
      if (invocation.arguments.has("help")) return invocation;
      configure_log(invocation.arguments.has("verbose"));
      add_site_properties(invocation.arguments, false);
      apply_log_format(invocation.arguments.value("log-format"));
      return invocation;
    } catch (const Error&) {
      // Yesterday's success must not outlast a mistake in today's command.
      report_->open(glimpse_output(tool, "report"), {});
      report_->open_metrics(glimpse_output(tool, "metrics-file"));
      throw;
    }
  }

  // The local file that an option of the tool seems to name, unless the command may also read it.
  std::optional<std::string> glimpse_output(const Tool& tool, std::string_view option) const {
    const auto path = glimpse_option(words_, option);
    const bool is_taken = (tool.groups & std::ranges::find(all_options(), option, &Option::name)->groups) != 0;
    return is_taken && path && !path->contains("://") && std::ranges::count(words_, *path) <= 1 ? path : std::nullopt;
  }

  int run_tool(const Tool& tool) {
    failure_status_ = tool.failure_status;
    logger_ = "tool.BaseSqoopTool";
    failure_prefix_ = fmt::format("Error parsing arguments for {}: ", tool.name);
    report_->set_tool(tool.name);
    const Invocation invocation = parse(tool);
    greet();
    if (invocation.arguments.has("help")) {
      print(command_help(tool.name, name()));
      return as_sqoop_ ? 1 : 0;
    }
    open_outputs(tool, invocation);
    check_invocation(tool, invocation);

    logger_ = tool.logger;
    failure_prefix_ = tool.failure_prefix;
    require_supported(invocation);
    return tool.run(invocation);
  }

  std::vector<std::string> words_;
  bool as_sqoop_ = false;
  std::string_view logger_ = "sqoop.Sqoop";
  std::string failure_prefix_;
  int failure_status_ = 1;
  bool greeted_ = false;
  std::shared_ptr<Report> report_ = std::make_shared<Report>();
};

}  // namespace

int run_program(std::vector<std::string> words) {
  // A closed socket or a file size limit is then an error to report, not sudden death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Left to itself, the allocator hands each batch's memory back to the kernel, and the next batch gets it zeroed anew.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  const int status = Program(std::move(words)).run();
  log_out_of_file_systems();
  return status;
}

}  // namespace ladle::cli
