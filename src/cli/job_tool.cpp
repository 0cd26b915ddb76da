#include "cli/job_tool.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "cli/failure.h"
#include "cli/interruption.h"
#include "cli/job_store.h"
#include "cli/rules.h"
#include "cli/run_options.h"
#include "cli/saved_command.h"
#include "cli/sqoop_keys.h"
#include "core/console.h"
#include "core/error.h"
#include "core/log.h"
#include "core/ticker.h"
#include "db/fence.h"
#include "store/held_job.h"

namespace ladle::cli {
namespace {

using store::HeldJob;
using store::Store;

constexpr std::chrono::seconds kBetweenProgress{3};
constexpr std::chrono::seconds kRestartWait{8};

const Tool& tool_of(const store::Command& command) { return require_tool(command.tool, "sqoop"); }

void check_runnable(const Tool& tool, const Invocation& invocation) {
  check_invocation(tool, invocation);
  require_supported(invocation);
}

// For HeldJob::settle. Only a tool that runs a job makes promises.
std::function<bool(Ledger&)> settler(store::Command command, std::stop_token stop) {
  return [command = std::move(command), stop = std::move(stop)](Ledger& ledger) {
    return settle(tool_of(command).job(invocation_of(command).arguments), ledger, stop);
  };
}

/// A job that exists, and the store that it is in.
class Found {
 public:
  Found(const Arguments& arguments, const std::string& name) : store_(open_store(arguments, false)) {
    if (auto job = store_ ? store_->find(name) : std::nullopt) {
      job_ = std::move(*job);
      return;
    }
    const auto sqoop = find_sqoop_store(arguments);
    const std::string nearest = store_ ? did_you_mean(name, store_->job_names()) : "";
    fail(ErrorKind::kUsage, "Cannot restore missing job {}.{}", name,
         sqoop && (!store_ || sqoop->jobs.contains(name)) ? sqoop->advice : nearest);
  }

  Store& store() { return *store_; }
  const store::Job& job() const { return job_; }

  /// So that what a killed run had published counts. A job that is running is left as it is.
  void settle() {
    try {
      const std::unique_ptr<HeldJob> held = HeldJob::take(*store_, job_.name);
      if (!held) return;
      held->settle(settler(job_.command, stop_on_signals()));
      job_ = held->job();
    } catch (const Error& error) {
      log::warning(fmt::format("{} So it is not known whether the last run published its rows.", error.what()));
    }
  }

 private:
  std::unique_ptr<Store> store_;
  store::Job job_;
};

std::unique_ptr<HeldJob> hold(Store& store, const std::string& name) {
  std::unique_ptr<HeldJob> held = HeldJob::take(store, name);
  if (!held) fail(ErrorKind::kTransient, "Job {} is already running.", name);
  return held;
}

int create_job(const Invocation& invocation, const std::string& name) {
  store::Job job{.name = name, .command = command_to_save(invocation)};
  const Invocation saved = invocation_of(job.command);
  check_runnable(tool_of(job.command), saved);
  if (auto last = job.command.options.extract("last-value")) job.position.last_value = last.mapped();

  // A script that creates its job whenever it finds none would start again from its first value.
  if (const auto sqoop =
          open_store(invocation.arguments, false) ? std::nullopt : find_sqoop_store(invocation.arguments)) {
    const auto same = sqoop->jobs.find(name);
    if (same != sqoop->jobs.end() && same->second.options.contains("incremental.last.value"))
      fail(ErrorKind::kUsage, "Job {} already exists in Sqoop's metastore, with a last value.{}", name, sqoop->advice);
    log::warning(sqoop->advice);
  }
  settle_secrets(job.command, saved);
  if (!open_store(invocation.arguments, true)->add(job)) fail(ErrorKind::kUsage, "Job {} already exists.", name);
  return 0;
}

int delete_job(const Invocation& invocation, const std::string& name) {
  const std::unique_ptr<Store> store = open_store(invocation.arguments, true);
  if (!std::ranges::contains(store->job_names(), name)) {
    log::warning(fmt::format("There is no job {} to delete.", name));
    return 0;
  }
  const std::unique_ptr<FileLock> lock = store::wait_for_lock([&] { return store->try_lock(name); });
  if (!lock) fail(ErrorKind::kTransient, "Job {} is running, and cannot be deleted.", name);
  try {
    // A damaged job must be deleted all the same.
    if (const auto job = store->find(name); job && job->promise)
      HeldJob(*store, nullptr, *job).settle(settler(job->command, stop_on_signals()));
  } catch (const Error& error) {
    log::warning(error.what());
  }
  store->remove(name);
  return 0;
}

// The run that --exec asks for, checked and ready. One that is refused is in the history too.
Invocation prepare_run(const Invocation& invocation, HeldJob& held) {
  std::optional<store::Command> command;
  try {
    command = with_overrides(held.job().command, invocation);
    const Tool& tool = tool_of(*command);
    Invocation run{.arguments = invocation_of(*command).arguments, .job = &held, .report = invocation.report};
    run.report->set_tool(tool.name);
    apply_log_format(run.arguments.value("log-format"));
    open_outputs(tool, run);
    check_runnable(tool, run);
    if (const auto last_value = run.arguments.value("last-value")) held.ledger().start_from(*last_value);
    // Signals are left alone until the tool asks for them, so that Ctrl-C ends its prompt for a password.
    held.settle(settler(*command, {}));
    return run;
  } catch (const Error& error) {
    held.refuse_run(error.what());
    // Yesterday's success must not outlast the mistake in the job's own report and metrics.
    if (const store::Command& saved = held.job().command; !command)
      open_outputs(tool_of(saved), {.arguments = invocation_of(saved).arguments, .report = invocation.report});
    throw;
  }
}

// The store has lost this run's lock, as it does when its server is restarted.
void record_late(const Arguments& arguments, const HeldJob& held) {
  log::or_warn("So the job's history does not say how this run ended.", [&] {
    const auto amend = [&] {
      if (const auto store = open_store(arguments, false)) store->amend(held.job().name, held.run());
    };
    db::retry(kRestartWait, amend, [](const Error& error) { return error.kind() == ErrorKind::kTransient; });
  });
}

int exec_job(const Invocation& invocation, const std::string& name) {
  Report& report = *invocation.report;
  report.set_job(name);
  Found found(invocation.arguments, name);
  const std::unique_ptr<HeldJob> held = hold(found.store(), name);
  const Invocation run = prepare_run(invocation, *held);
  const Tool& tool = tool_of(held->job().command);
  held->begin_run();

  log::configure(log::style(), run.arguments.has("verbose") || invocation.arguments.has("verbose"));
  int status = tool.failure_status;
  std::string failure;
  try {
    const std::jthread ticker = start_ticker(kBetweenProgress, [&] { held->show_progress(report.details()); });
    status = tool.run(run);
    if (status != 0) failure = fmt::format("Exit status {}.", status);
  } catch (const std::exception&) {
    failure = describe_failure();
    report_failure(tool.logger, tool.failure_prefix, failure);
    report.set_failure();
    if (failure.empty()) failure = "Its output was closed.";
  }
  if (!held->end_run(failure, report.committed_rows(), report.details())) record_late(invocation.arguments, *held);
  return status;
}

int list_jobs(const Invocation& invocation, const std::string& /*name*/) {
  const std::unique_ptr<Store> store = open_store(invocation.arguments, false);
  if (const auto sqoop = store ? std::nullopt : find_sqoop_store(invocation.arguments)) log::warning(sqoop->advice);
  print("Available jobs:\n");
  for (const std::string& name : store ? store->job_names() : std::vector<std::string>()) print("  " + name + "\n");
  return 0;
}

int show_job(const Invocation& invocation, const std::string& name) {
  Found found(invocation.arguments, name);
  if (found.job().promise) found.settle();
  print(fmt::format("Job: {}\nTool: {}\nOptions:\n{:-<28}\n", name, found.job().command.tool, ""));
  for (const auto& [key, value] : sqoop_keys_of(found.job()))
    print(fmt::format("{} = {}\n", key, key.starts_with("incremental.") ? value : masked(key, value)));
  return 0;
}

std::string utc_text(int64_t millis) {
  return fmt::format("{:%F %T}", std::chrono::sys_seconds(std::chrono::seconds(millis / 1000)));
}

int show_history(const Invocation& invocation, const std::string& name) {
  Found found(invocation.arguments, name);
  std::vector<store::Run> runs = found.store().runs(name, Store::kRunsKept);
  if (!runs.empty() && runs.back().outcome == store::kRunning) {
    found.settle();
    runs = found.store().runs(name, Store::kRunsKept);
  }
  print_runs(runs);
  return 0;
}

// Returns what became of it.
std::string migrate_job(Store& store, const store::Job& job) {
  if (!store.add(job)) return "left as it is, since a job of that name exists";
  const auto& last = job.position.last_value;
  const std::string done = last ? fmt::format("migrated, with last value {}", *last) : "migrated";
  try {
    check_runnable(tool_of(job.command), invocation_of(job.command));
  } catch (const Error& error) {
    return fmt::format("{}, but it cannot run as it is. {}", done, redact(error.what()));
  }
  return job.command.options.contains("P") ? done + "; it asks for a password" : done;
}

int migrate_jobs(const Invocation& invocation, const std::string& /*source*/) {
  const store::SqoopJobs jobs = read_migration_source(invocation.arguments);
  const std::unique_ptr<Store> store = open_store(invocation.arguments, true);
  std::vector<std::string> failed;
  for (const auto& [name, saved] : jobs) {
    try {
      print(fmt::format("{}: {}\n", name, migrate_job(*store, job_from_sqoop(name, saved))));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUsage) throw;
      print(fmt::format("{}: NOT migrated. {}\n", name, redact(error.what())));
      failed.push_back(name);
    }
  }
  if (!failed.empty())
    fail(ErrorKind::kData, "{} of {} jobs were not migrated: {}.", failed.size(), jobs.size(), join(failed, ", "));
  if (jobs.empty()) log::note("That metastore holds no jobs.");
  return 0;
}

struct Operation {
  std::string_view option;
  int (*run)(const Invocation&, const std::string& value);
};

// Of several, Sqoop took the first in this order.
constexpr auto kOperations = std::to_array<Operation>({{"create", create_job},
                                                       {"delete", delete_job},
                                                       {"exec", exec_job},
                                                       {"list", list_jobs},
                                                       {"show", show_job},
                                                       {"history", show_history},
                                                       {"migrate", migrate_jobs}});

const Operation& operation_of(const Arguments& arguments) {
  for (const Operation& operation : kOperations) {
    if (arguments.has(operation.option)) return operation;
  }
  fail(ErrorKind::kUsage,
       "No job operation specified: give --create, --delete, --exec, --list, --show, --history or --migrate.");
}

}  // namespace

void print_runs(std::span<const store::Run> runs) {
  size_t width = std::string_view("Last value").size();
  for (const store::Run& run : runs) width = std::max(width, run.last_value.value_or("").size());
  const auto print_line = [&](auto number, auto started, auto seconds, auto outcome, auto rows, auto last, auto why) {
    const std::string line = fmt::format("{:>5}  {:<19}  {:>8}  {:<9}  {:>13}  {:<{}}  {}", number, started, seconds,
                                         outcome, rows, last, width, why);
    print(line.substr(0, line.find_last_not_of(' ') + 1) + "\n");
  };
  print_line("Run", "Started (UTC)", "Seconds", "Outcome", "Rows", "Last value", "Error");
  for (const store::Run& run : runs) {
    print_line(run.number, utc_text(run.started),
               run.ended ? fmt::format("{:.2f}", static_cast<double>(*run.ended - run.started) / 1000) : "-",
               run.outcome, run.rows ? with_commas(*run.rows) : "-", run.last_value.value_or("-"),
               replace_all(run.message, "\n", " "));
  }
}

void check_job_tool(const Invocation& invocation) { operation_of(invocation.arguments); }

int run_job_tool(const Invocation& invocation) {
  // The statement that saves a job may hold its password.
  log::configure(log::style(), false);
  const Operation& operation = operation_of(invocation.arguments);
  return operation.run(invocation, invocation.arguments.text(operation.option));
}

std::optional<store::Command> command_of_job(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string_view operation = operation_of(arguments).option;
  if (operation == "create") return command_to_save(invocation);
  if (operation != "exec" || meta_connect(arguments)) return std::nullopt;
  const std::unique_ptr<Store> store = open_store(arguments, false);
  const std::optional<store::Job> job = store ? store->find(arguments.text("exec")) : std::nullopt;
  return job ? std::optional(with_overrides(job->command, invocation)) : std::nullopt;
}

}  // namespace ladle::cli
