#include "cli/import_tool.h"

#include <algorithm>

#include "cli/by_products.h"
#include "cli/console.h"
#include "cli/destinations.h"
#include "cli/directory_properties.h"
#include "cli/hive_options.h"
#include "cli/hive_tools.h"
#include "cli/incremental_import.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "cli/runner_options.h"
#include "cli/settings.h"
#include "cli/summary.h"
#include "cli/values.h"
#include "connector/drivers.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "job/import.h"
#include "job/import_all.h"
#include "storage/locator/locate.h"
#include "store/held_job.h"

namespace ladle::cli {
namespace {

// A table's name may be anything, and must not lead out of the warehouse.
std::string directory_name(const std::string& table) {
  return table == "." || table == ".." ? replace_all(table, ".", "%2E") : replace_all(table, "/", "%2F");
}

Location target_of(const Arguments& arguments, const std::string& table) {
  if (const auto target = arguments.value("target-dir")) return locate(*target, arguments.properties());
  const Location warehouse = locate(arguments.value("warehouse-dir").value_or("."), arguments.properties());
  return locate(warehouse.child(directory_name(table)).uri(), arguments.properties());
}

DirectorySpec directory_spec(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const Properties& properties = arguments.properties();
  DirectorySpec spec = directory_properties(properties);
  spec.format = format_options(invocation, arguments.text("table"));
  const auto limit =
      arguments.integer("inline-lob-limit").or_else([&] { return properties.integer("sqoop.inline.lob.length.max"); });
  spec.inline_lob_limit = std::max<int64_t>(0, limit.value_or(spec.inline_lob_limit));
  spec.validate = arguments.has("validate");
  if (const auto record = jar_record_class(arguments)) spec.format.text = record->output;
  if (arguments.has("append") || arguments.text("incremental") == "append") spec.mode = TargetMode::kAppend;
  if (arguments.has("delete-target-dir")) spec.mode = TargetMode::kReplace;
  return spec;
}

// All but the target.
JobSpec job_spec(const Invocation& invocation, bool survey) {
  const Arguments& arguments = invocation.arguments;
  warn_of_odd_mappers(arguments);
  if (arguments.has("delete-target-dir") && (arguments.has("incremental") || arguments.has("append")))
    log::warning("--delete-target-dir replaces the rows of earlier runs, so the target will hold only this run's.");
  for (const std::string_view option : {"where", "columns"}) {
    if (arguments.has("query") && arguments.has(option))
      log::warning(fmt::format("--{} has no effect with --query.", option));
  }
  JobSpec spec{.source = table_spec(invocation),
               .sink = directory_spec(invocation),
               .transfer = transfer_options(invocation),
               .mappers = mappers(arguments)};
  spec.transfer.survey = survey;
  if (!survey) spec.runner = runner_of(invocation, "import");
  warn_of_idle_hive_options(arguments);
  spec.database = connect_options(invocation);
  const FileFormat format = spec.sink.format.format;
  const bool typed =
      format != FileFormat::kText && format != FileFormat::kSequence && spec.sink.format.types == TypeSystem::kLogical;
  const DestinationKind* kind = destination_kind(arguments);
  const bool keeps_instants = kind != nullptr ? kind->keeps_instants : typed;
  spec.database.session_timestamps = invocation.as_sqoop && !arguments.has("time-zone") && !keeps_instants;
  if (spec.database.session_timestamps) spec.transfer.source_zone = spec.database.connectors_zone;
  return spec;
}

void choose_target(const Invocation& invocation, JobSpec& job) {
  const Arguments& arguments = invocation.arguments;
  if (const DestinationKind* kind = destination_kind(arguments)) {
    job.destination = kind->make(invocation, job.source.table);
    if (kind->always_merges && arguments.has("merge-key")) job.merge_key = parse_list(arguments.text("merge-key"));
    return;
  }
  if (uses_hive(arguments)) {
    job.hive = hive_spec(arguments, job.source.table);
    job.hive->types_may_miss = job.transfer.mappings_may_miss;
  }
  if (!job.transfer.survey && !arguments.has("hcatalog-table"))
    job.sink.target = target_of(arguments, job.source.table);
}

void print_hive_script(const JobSpec& job) { print(hive_script(job, imported_columns(job, stop_on_signals()))); }

// As in Sqoop, only lastmodified merges, and only where it is not told to append or replace.
void choose_merge(const Arguments& arguments, JobSpec& spec) {
  if (!spec.merge_key.empty()) return;
  const bool may_merge = arguments.text("incremental") == "lastmodified" && spec.sink.mode == TargetMode::kCreate;
  if (may_merge) spec.merge_key = parse_list(arguments.text("merge-key"));
  if (!may_merge && arguments.has("merge-key"))
    log::warning("--merge-key has no effect except with --incremental lastmodified, and without --append.");
  if (may_merge && spec.merge_key.empty() && !spec.hive && spec.sink.target.files &&
      spec.sink.target.files->stat(spec.sink.target.path)) {
    fail(ErrorKind::kUsage,
         "--merge-key or --append is required when using --incremental lastmodified and the output directory exists.");
  }
}

TransferResult import_rows(const Invocation& invocation, const JobSpec& spec,
                           std::optional<IncrementalResult>& increment) {
  ProgressBar bar(invocation);
  if (!invocation.arguments.has("incremental")) return run_import(spec, stop_on_signals(), bar.progress());
  const IncrementalSpec incremental = incremental_spec(invocation);
  increment = run_incremental(spec, incremental, invocation.job, stop_on_signals(), bar.progress());
  invocation.report->set_position(incremental.check_column, incremental.from, increment->next);
  return increment->transfer.value_or(TransferResult{});
}

AllTablesSpec all_tables_spec(const Invocation& invocation, bool survey) {
  const Arguments& arguments = invocation.arguments;
  AllTablesSpec spec{.common = job_spec(invocation, survey)};
  const auto names = [&](std::string_view option) { return arguments.has(option); };
  spec.shares_target = survey || names("kafka-topic") || names("hbase-table") ||
                       ((names("hive-table") || names("hcatalog-table")) && !names("hive-overwrite") &&
                        !names("drop-and-create-hcatalog-table"));
  spec.choose = [excluded = parse_list(arguments.text("exclude-tables"))](std::vector<std::string> tables) {
    const std::vector<std::string> listed = tables;
    for (const std::string& name : excluded) {
      if (std::erase(tables, name) > 0) {
        print(fmt::format("Skipping table: {}\n", name));
      } else if (!std::ranges::contains(listed, name)) {
        log::warning(
            fmt::format("--exclude-tables names '{}', which is no table.{}", name, did_you_mean(name, listed)));
      }
    }
    return tables;
  };
  spec.job_for = [&invocation, common = spec.common](const std::string& table) {
    JobSpec job = common;
    job.source.table = table;
    job.sink.format.record.table = table;
    job.sink.format.record.class_name = record_class_name(invocation.arguments, table);
    job.transfer.mappings_may_miss = true;
    choose_target(invocation, job);
    return job;
  };
  return spec;
}

void log_beginning(const std::string& table) {
  log::sqoop_line("mapreduce.ImportJobBase",
                  table.empty() ? "Beginning query import." : "Beginning import of " + table);
}

}  // namespace

JobSpec import_spec(const Invocation& invocation) {
  JobSpec spec = job_spec(invocation, false);
  choose_target(invocation, spec);
  return spec;
}

int run_import_tool(const Invocation& invocation) {
  JobSpec spec = import_spec(invocation);
  if (invocation.arguments.has("hive-ddl-only")) {
    print_hive_script(spec);
    return 0;
  }
  choose_merge(invocation.arguments, spec);
  const Stopwatch stopwatch;
  log_beginning(spec.source.table);
  invocation.report->set_ends(spec.source.table.empty() ? "a query" : spec.source.table, spec.shown_target());
  std::optional<IncrementalResult> increment;
  const TransferResult result = import_rows(invocation, spec, increment);
  const double seconds = stopwatch.seconds();
  if (invocation.job != nullptr) invocation.job->count_rows(result.written.rows);
  invocation.report->set_import(result);
  if (increment && !increment->transfer) {
    log_no_new_rows();
    return 0;
  }
  leave_by_products(invocation, spec, result.schema);
  log::note(import_summary(result, spec.shown_target(), seconds));
  log_sqoop_counters(result.written, result.job, seconds);
  if (spec.sink.validate) log_validated();
  if (increment) log_next_position(invocation, increment->next);
  return 0;
}

int run_import_all_tool(const Invocation& invocation) {
  AllTablesSpec spec = all_tables_spec(invocation, false);
  if (invocation.arguments.has("hive-ddl-only")) {
    const auto connection = connect_database(spec.common.database, stop_on_signals());
    for (const std::string& table : spec.choose(connection->list_tables(spec.common.source.schema, false)))
      print_hive_script(spec.job_for(table));
    return 0;
  }
  std::vector<TableOutcome> outcomes;
  spec.on_done = [&](const JobSpec& job, const TableOutcome& outcome) {
    log_beginning(outcome.table);
    invocation.report->add_table(outcome, outcome.result ? job.shown_target() : "");
    auto& result = outcomes.emplace_back(outcome).result;
    if (!result) return;
    leave_by_products(invocation, job, std::exchange(result->schema, {}));
    log_sqoop_counters(result->written, result->job, outcome.seconds);
    if (invocation.job != nullptr) invocation.job->count_rows(result->written.rows);
  };
  // The tables that were committed before a Ctrl-C are there to stay, and so are shown.
  std::exception_ptr failure;
  try {
    run_import_all(spec, stop_on_signals(), ProgressBar(invocation).progress());
  } catch (const Error&) {
    failure = std::current_exception();
  }
  std::ranges::sort(outcomes, {}, &TableOutcome::table);
  for (const std::string& line : outcome_table(outcomes)) {
    if (invocation.as_sqoop) {
      log::note(line);
    } else {
      print(redact(line) + "\n");
    }
  }
  if (failure) std::rethrow_exception(failure);
  std::vector<std::string> failed;
  for (const TableOutcome& outcome : outcomes) {
    if (!outcome.result) failed.push_back(outcome.table);
  }
  if (!failed.empty())
    fail(ErrorKind::kData, "{} of {} tables failed: {}.", failed.size(), outcomes.size(), join(failed, ", "));
  return 0;
}

int scan_import(const Invocation& invocation) {
  JobSpec spec = job_spec(invocation, true);
  choose_target(invocation, spec);
  std::optional<IncrementalResult> increment;
  return print_survey(spec.source.table, import_rows(invocation, spec, increment), "import") ? 1 : 0;
}

int scan_import_all(const Invocation& invocation) {
  AllTablesSpec spec = all_tables_spec(invocation, true);
  std::vector<TableOutcome> outcomes;
  spec.on_done = [&](const JobSpec& /*job*/, const TableOutcome& outcome) { outcomes.push_back(outcome); };
  run_import_all(spec, stop_on_signals(), ProgressBar(invocation).progress());
  std::ranges::sort(outcomes, {}, &TableOutcome::table);
  int status = 0;
  for (const TableOutcome& outcome : outcomes) {
    if (!outcome.result) print(fmt::format("Table '{}' would fail: {}\n", outcome.table, redact(outcome.error)));
    if (!outcome.result || print_survey(outcome.table, *outcome.result, "import")) status = 1;
  }
  return status;
}

int try_import(const Invocation& invocation) {
  JobSpec spec = import_spec(invocation);
  choose_merge(invocation.arguments, spec);
  return print_trials(import_trials(spec, stop_on_signals())) ? 0 : 1;
}

int try_import_all(const Invocation& invocation) {
  const AllTablesSpec spec = all_tables_spec(invocation, false);
  int status = 0;
  for (const std::string& table : spec.choose(
           connect_database(spec.common.database, stop_on_signals())->list_tables(spec.common.source.schema, false))) {
    print(fmt::format("Table '{}'\n", table));
    if (!print_trials(import_trials(spec.job_for(table), stop_on_signals()))) status = 1;
  }
  return status;
}

}  // namespace ladle::cli
