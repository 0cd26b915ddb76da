#include "cli/transfer_tools.h"

#include <algorithm>

#include "cli/codegen_tool.h"
#include "cli/hive_tools.h"
#include "cli/incremental_log.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "cli/summary.h"
#include "core/console.h"
#include "core/log.h"
#include "core/secret.h"
#include "core/stopwatch.h"
#include "job/registry.h"
#include "option/rules.h"
#include "store/held_job.h"

namespace ladle::cli {
namespace {

JobSpec from_connector(std::string_view connector, const Arguments& arguments, std::string table) {
  return {.from = {.connector = std::string(connector), .options = arguments},
          .to = choose_sink(arguments, kDirectoryConnector, connector),
          .options = arguments,
          .table = std::move(table)};
}

JobSpec from_database(const Arguments& arguments) {
  return from_connector(kTableConnector, arguments, arguments.text("table"));
}

void log_beginning(const std::string& table) {
  log::sqoop_line("mapreduce.ImportJobBase",
                  table.empty() ? "Beginning query import." : "Beginning import of " + table);
}

// The rows are committed by now.
void leave_record_class_if_possible(const Invocation& invocation, const std::string& table, const Schema& schema) {
  log::or_warn("The import itself is complete.", [&] { leave_record_class(invocation, table, schema); });
}

// What every tool does with its job. `summarise` is called if anything was committed.
int run_job(const Invocation& invocation, const PreparedJob& job,
            const std::function<void(const JobResult&, double seconds)>& summarise) {
  const Stopwatch stopwatch;
  invocation.report->set_ends(job.origin().shown(), job.destination().shown());
  const JobResult result = job.run(run_context(invocation, ProgressBar(invocation).progress()));
  const double seconds = stopwatch.seconds();
  invocation.report->set_result(result);
  if (!result.commit) {
    log_no_new_rows();
    return 0;
  }
  summarise(result, seconds);
  if (invocation.arguments.has("validate")) log_validated();
  if (result.advance) log_next_position(invocation, result.advance->next);
  return 0;
}

void print_outcomes(const Invocation& invocation, std::vector<TableResult>& tables) {
  std::ranges::sort(tables, {}, [](const TableResult& done) { return done.outcome.table; });
  for (const std::string& line : outcome_table(tables)) {
    if (invocation.arguments.as_sqoop()) {
      log::note(line);
    } else {
      print(redact(line) + "\n");
    }
  }
}

int run_import(const Invocation& invocation, const JobSpec& spec) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("hive-ddl-only")) return print_hive_script(spec);
  if (arguments.has("delete-target-dir") && (arguments.has("incremental") || arguments.has("append")))
    log::warning("--delete-target-dir replaces the rows of earlier runs, so the target will hold only this run's.");
  const PreparedJob job(spec);
  log_beginning(spec.table);
  return run_job(invocation, job, [&](const JobResult& result, double seconds) {
    leave_record_class_if_possible(invocation, spec.table, result.transfer.schema);
    log::note(import_summary(result.transfer, job.destination().shown(), seconds));
    log_sqoop_counters(result.transfer.written, result.transfer.job, seconds);
  });
}

}  // namespace

JobSpec import_job(const Arguments& arguments) {
  JobSpec spec = from_connector(imported_end(arguments).connector, arguments, arguments.text("table"));
  if (spec.from.connector == kTableConnector) {
    require_option(arguments, "import", {"table", "query"});
  } else if (spec.to.connector == kDirectoryConnector) {
    require_option(arguments, "import", {"target-dir", "table"});
  }
  return spec;
}

JobSpec import_mainframe_job(const Arguments& arguments) {
  require_option(arguments, "import-mainframe", {"dataset"});
  return from_connector("mainframe", arguments, arguments.text("dataset"));
}

JobSpec import_all_job(const Arguments& arguments) {
  JobSpec spec = from_database(arguments);
  spec.takes_all_tables = true;
  return spec;
}

JobSpec export_job(const Arguments& arguments) {
  const Endpoint to = exported_end(arguments);
  if (to.connector == kTableConnector) require_option(arguments, "export", {"table", "call"});
  const Endpoint from = choose_source(arguments, kDirectoryConnector, to.connector);
  if (from.connector == kDirectoryConnector) require_option(arguments, "export", {"export-dir", "hcatalog-table"});
  return {.from = from, .to = to, .options = arguments};
}

JobSpec copy_job(const Arguments& arguments) {
  require_option(arguments, "copy", {"table", "query"});
  require_option(arguments, "copy", {"to-connect"});
  return from_database(arguments);
}

RunContext run_context(const Invocation& invocation, Progress* progress) {
  return {
      .stop = stop_on_signals(),
      .progress = progress,
      .ledger = invocation.job != nullptr ? &invocation.job->ledger() : nullptr,
      .on_retry = [report = invocation.report](const Error& cause, auto pause) { report->add_retry(cause, pause); }};
}

int run_import_tool(const Invocation& invocation) { return run_import(invocation, import_job(invocation.arguments)); }

int run_import_mainframe_tool(const Invocation& invocation) {
  return run_import(invocation, import_mainframe_job(invocation.arguments));
}

int run_import_all_tool(const Invocation& invocation) {
  const JobSpec spec = import_all_job(invocation.arguments);
  const PreparedJob job(spec);
  if (invocation.arguments.has("hive-ddl-only")) {
    for (const std::string& table : job.origin().list_tables(stop_on_signals()))
      print_hive_script(job_for_table(spec, table));
    return 0;
  }
  std::vector<TableResult> tables;
  const auto on_done = [&](TableResult done) {
    log_beginning(done.outcome.table);
    invocation.report->add_table(done);
    if (done.result) {
      TransferResult& moved = done.result->transfer;
      leave_record_class_if_possible(invocation, done.outcome.table, std::exchange(moved.schema, {}));
      log_sqoop_counters(moved.written, moved.job, done.outcome.seconds);
    }
    tables.push_back(std::move(done));
  };
  try {
    job.run_all(run_context(invocation, ProgressBar(invocation).progress()), on_done);
  } catch (const Error&) {
    // The tables that were committed before a Ctrl-C are there to stay.
    print_outcomes(invocation, tables);
    throw;
  }
  print_outcomes(invocation, tables);
  std::vector<std::string> failed;
  for (const TableResult& done : tables) {
    if (!done.result) failed.push_back(done.outcome.table);
  }
  if (!failed.empty())
    fail(ErrorKind::kData, "{} of {} tables failed: {}.", failed.size(), tables.size(), join(failed, ", "));
  return 0;
}

int run_export_tool(const Invocation& invocation) {
  const PreparedJob job(export_job(invocation.arguments));
  const std::string name = job.destination().shown();
  log::sqoop_line("mapreduce.ExportJobBase", "Beginning export of " + name);
  return run_job(invocation, job, [&](const JobResult& result, double seconds) {
    log::note(load_summary(result, "Exported", name, seconds));
    log_sqoop_counters({.rows = result.rows(), .bytes = result.transfer.written.bytes}, result.transfer.job, seconds,
                       true);
  });
}

int run_copy_tool(const Invocation& invocation) {
  const PreparedJob job(copy_job(invocation.arguments));
  return run_job(invocation, job, [&](const JobResult& result, double seconds) {
    log::note(load_summary(result, "Copied", job.destination().shown(), seconds));
  });
}

}  // namespace ladle::cli
