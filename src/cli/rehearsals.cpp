#include "cli/rehearsals.h"

#include <algorithm>

#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "cli/transfer_tools.h"
#include "core/console.h"
#include "core/secret.h"

namespace ladle::cli {
namespace {

// Returns whether any value would stop the `job`.
bool print_survey(const std::string& table, const TransferResult& result, std::string_view job) {
  const std::string name = table.empty() ? "The query" : fmt::format("Table '{}'", table);
  print(fmt::format("{}: {} rows read; {} would stop the {}{}\n", name, with_commas(result.written.rows),
                    result.obstacles.empty() ? "no value" : "these values", job, result.obstacles.empty() ? '.' : ':'));
  for (const Obstacle& obstacle : result.obstacles)
    print(fmt::format("  {} like this one. {}\n", with_commas(obstacle.values), obstacle.first));
  return !result.obstacles.empty();
}

// Runs them, and returns whether all succeeded.
bool print_trials(std::span<const Trial> trials) {
  std::vector<std::string> failures;
  for (const Trial& trial : trials) {
    std::string outcome;
    try {
      outcome = "ok. " + trial.run();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      outcome = std::ranges::contains(failures, error.what()) ? "not tried." : fmt::format("FAILED. {}", error.what());
      failures.emplace_back(error.what());
    }
    print(redact(fmt::format("{}: {}\n", trial.subject, outcome)));
  }
  return failures.empty();
}

}  // namespace

int try_job(const JobSpec& spec) {
  const PreparedJob job(spec);
  if (!spec.takes_all_tables) return print_trials(job.trials(stop_on_signals())) ? 0 : 1;
  int status = 0;
  for (const std::string& table : job.origin().list_tables(stop_on_signals())) {
    print(fmt::format("Table '{}'\n", table));
    if (!print_trials(PreparedJob(job_for_table(spec, table)).trials(stop_on_signals()))) status = 1;
  }
  return status;
}

int scan_job(const Invocation& invocation, const JobSpec& spec, std::string_view action) {
  const PreparedJob job(spec);
  std::vector<TableResult> tables;
  {
    ProgressBar bar(invocation);
    RunContext context = run_context(invocation, bar.progress());
    context.is_survey = true;
    if (spec.takes_all_tables) {
      job.run_all(context, [&](TableResult done) { tables.push_back(std::move(done)); });
    } else {
      const bool is_named = !spec.table.empty() || spec.options.has("query");
      tables.push_back(
          {.outcome = {.table = is_named ? spec.table : job.destination().shown()}, .result = job.run(context)});
    }
  }
  std::ranges::sort(tables, {}, [](const TableResult& done) { return done.outcome.table; });
  int status = 0;
  for (const auto& [outcome, target, result] : tables) {
    if (!result) print(fmt::format("Table '{}' would fail: {}\n", outcome.table, redact(outcome.error)));
    if (!result || print_survey(outcome.table, result->transfer, action)) status = 1;
  }
  return status;
}

}  // namespace ladle::cli
