#include "cli/export_tool.h"

#include "cli/hive_options.h"
#include "cli/interruption.h"
#include "cli/jdbc_settings.h"
#include "cli/oraoop.h"
#include "cli/password.h"
#include "cli/progress_bar.h"
#include "cli/runner_options.h"
#include "cli/settings.h"
#include "cli/summary.h"
#include "cli/values.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "job/export.h"
#include "job/trial.h"
#include "storage/locator/locate.h"
#include "store/held_job.h"

namespace ladle::cli {
namespace {

// All but the database and the target's name.
LoadSpec load_spec(const Invocation& invocation, std::string_view action) {
  const Arguments& arguments = invocation.arguments;
  LoadSpec spec{.transfer = transfer_options(invocation), .mappers = mappers(arguments)};
  spec.target = {.mappings = spec.transfer.mappings,
                 .names_ignore_case = arguments.has("driver"),
                 .update_key = parse_list(arguments.text("update-key")),
                 .upsert = arguments.text("update-mode") == "allowinsert",
                 .staging_table = arguments.text("staging-table"),
                 .clear_staging_table = arguments.has("clear-staging-table"),
                 .commit_per_task = arguments.text("commit") == "per-task",
                 .create_table = arguments.has("create-table"),
                 .validate = arguments.has("validate"),
                 .may_skip = allows(spec.transfer.allowed_losses, Loss::kSkippedRows)};
  apply_oraoop(arguments, spec.target);
  warn_of_odd_mappers(arguments);
  spec.runner = runner_of(invocation, action);
  if (spec.target.upsert && spec.target.update_key.empty())
    log::warning("--update-mode has no effect without --update-key.");
  if (const auto path = arguments.value("rejects")) spec.rejects_file = locate(*path, arguments.properties());
  spec.max_rejects = std::max<int64_t>(arguments.integer("max-rejects").value_or(spec.max_rejects), 0);
  return spec;
}

db::ConnectOptions destination(const Arguments& arguments, const db::ConnectOptions& source) {
  db::ConnectOptions options{.url = db::parse_url(arguments.text("to-connect")), .client_zone = source.client_zone};
  db::Url& url = options.url;
  if (url.engine == db::Engine::kJdbc) add_jvm_settings(arguments.properties(), url.jdbc);
  if (const auto user = arguments.value("to-username")) url.user = *user;
  if (const auto password = arguments.value("to-password")) url.password = Secret(*password);
  if (const auto path = arguments.value("to-password-file"))
    url.password = read_password_file(*path, arguments.properties());
  // A password goes to no server but the one that it was given for.
  const auto place = [](const db::Host& host) { return std::pair(host.name, host.port); };
  if (url.user.empty() && url.jdbc.url == source.url.jdbc.url &&
      std::ranges::equal(url.hosts, source.url.hosts, {}, place, place)) {
    url.user = source.url.user;
    if (!url.password) url.password = source.url.password;
  }
  return options;
}

struct ExportSpec {
  LoadSpec spec;
  std::optional<HiveSpec> hive;
  FileSourceSpec files;
};

ExportSpec export_spec(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  ExportSpec job{.spec = load_spec(invocation, "export")};
  LoadSpec& spec = job.spec;
  // They describe the target's columns, and no column of the files is converted for them.
  spec.transfer.mappings.clear();
  spec.target.schema = schema_option(invocation);
  spec.target.table = arguments.text("table");
  spec.target.procedure = arguments.text("call");
  spec.target.columns = parse_list(arguments.text("columns"));
  if (uses_hive(arguments)) {
    job.hive = hive_spec(arguments, "");
  } else {
    job.files = file_source_spec(invocation, locate(arguments.text("export-dir"), arguments.properties()));
  }
  spec.database = connect_options(invocation);
  spec.database.session_timestamps = invocation.as_sqoop && !arguments.has("time-zone");
  return job;
}

}  // namespace

FileSourceSpec file_source_spec(const Invocation& invocation, const Location& dataset) {
  const Arguments& arguments = invocation.arguments;
  FileSourceSpec spec{
      .dataset = dataset,
      .format = format_options(invocation, ""),
      .encoding = arguments.text("input-encoding"),
      .decimal_mark = arguments.text("input-decimal-mark"),
      .date_format = arguments.text("input-date-format"),
      .epoch_unit = arguments.text("input-epoch-unit"),
      .has_header = arguments.value("input-header").transform([](const auto& a) { return a == "yes"; })};
  // Sqoop took any long for milliseconds.
  if (spec.epoch_unit.empty() && allows_what_sqoop_did(transfer_options(invocation).allowed_losses))
    spec.epoch_unit = "millis";
  // One reader outpaces one loading connection.
  spec.share_files = arguments.text("commit") == "per-task" || arguments.has("staging-table");
  spec.keep_records = arguments.has("rejects");
  const auto record = jar_record_class(arguments);
  spec.format.text = reading_text_options(arguments, record);
  if (record) spec.record_columns = record->schema;
  return spec;
}

int scan_export(const Invocation& invocation) {
  const auto [spec, hive, files] = export_spec(invocation);
  const TransferResult result = survey_export(files, hive, spec, stop_on_signals(), ProgressBar(invocation).progress());
  return print_survey(spec.target.table + spec.target.procedure, result, "export") ? 1 : 0;
}

int try_export(const Invocation& invocation) {
  const auto [spec, hive, files] = export_spec(invocation);
  return print_trials(export_trials(files, hive, spec, stop_on_signals())) ? 0 : 1;
}

int run_export_tool(const Invocation& invocation) {
  const auto [spec, hive, files] = export_spec(invocation);
  const std::string name = spec.target.table + spec.target.procedure;
  const Stopwatch stopwatch;
  invocation.report->set_ends(hive ? "the Hive table " + hive->name.shown() : files.dataset.shown(), name);
  log::sqoop_line("mapreduce.ExportJobBase", "Beginning export of " + name);
  const LoadResult result = hive ? run_hive_export(*hive, spec, stop_on_signals(), ProgressBar(invocation).progress())
                                 : run_export(files, spec, stop_on_signals(), ProgressBar(invocation).progress());
  if (invocation.job != nullptr) invocation.job->count_rows(result.rows());
  invocation.report->set_load(result);
  log::note(load_summary(result, "Exported", name, stopwatch.seconds()));
  log_sqoop_counters({.rows = result.rows(), .bytes = result.transfer.written.bytes}, result.transfer.job,
                     stopwatch.seconds(), true);
  if (spec.target.validate) log_validated();
  return 0;
}

int run_copy_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  LoadSpec spec = load_spec(invocation, "copy");
  const TableSpec source = table_spec(invocation);
  const db::ConnectOptions database = connect_options(invocation);
  spec.database = destination(arguments, database);
  spec.target.schema = arguments.text("to-schema");
  spec.target.table = arguments.value("to-table").value_or(source.table);

  const Stopwatch stopwatch;
  invocation.report->set_ends(source.table.empty() ? "a query" : source.table, spec.target.table);
  const LoadResult result = run_copy(database, source, spec, stop_on_signals(), ProgressBar(invocation).progress());
  if (invocation.job != nullptr) invocation.job->count_rows(result.rows());
  invocation.report->set_load(result);
  log::note(load_summary(result, "Copied", spec.target.table, stopwatch.seconds()));
  return 0;
}

}  // namespace ladle::cli
