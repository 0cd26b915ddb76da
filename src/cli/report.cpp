#include "cli/report.h"

#include <fmt/chrono.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/failure.h"
#include "cli/run_metrics.h"
#include "core/console.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "core/ticker.h"
#include "core/version.h"
#include "engine/merge/merge.h"
#include "engine/position.h"
#include "job/comparison.h"
#include "job/run.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

using ReportJson = nlohmann::ordered_json;

constexpr int kReportFormat = 1;
constexpr std::chrono::seconds kBetweenMetrics{2};

double to_the_millisecond(double seconds) { return std::round(seconds * 1000) / 1000; }

std::string_view kind_of_failure() {
  try {
    throw;
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::kUsage: return "usage";
      case ErrorKind::kData: return "data";
      case ErrorKind::kTransient: return "transient";
      case ErrorKind::kCancelled: return "cancelled";
      case ErrorKind::kInternal: break;
    }
  } catch (const std::bad_alloc&) {
    return "transient";
  } catch (const std::exception&) {
    return "internal";
  }
  return "internal";
}

ReportJson text_or_null(const std::optional<std::string>& text) { return text ? ReportJson(*text) : ReportJson(); }

ReportJson fields_of(const JobResult& result) {
  const TransferResult& moved = result.transfer;
  const TaskResult written = result.commit ? moved.written : TaskResult();
  const CommitResult commit = result.commit.value_or(CommitResult());
  ReportJson losses = ReportJson::array();
  for (const CountedLoss& loss : moved.losses)
    losses.push_back({{"column", loss.column}, {"kind", name_of(loss.loss)}, {"values", loss.values}});
  ReportJson fields{{"rows", result.rows()},
                    {"bytes", written.bytes},
                    {"losses", losses},
                    {"transfer_seconds", to_the_millisecond(moved.seconds)},
                    {"commit_seconds", to_the_millisecond(result.commit_seconds)}};
  if (!moved.resumed.empty()) fields["resumed"] = moved.resumed;
  if (const auto& load = commit.load) {
    fields.update({{"inserted", load->counts.inserted},
                   {"updated", load->counts.updated},
                   {"unmatched", load->counts.unmatched},
                   {"skipped", load->counts.skipped},
                   {"rejected", load->rejected}});
  } else {
    fields.update({{"quoted", written.quoted}, {"files_written", written.files}, {"files", commit.files}});
  }
  if (const auto& advance = result.advance) {
    fields["position"] = {{"check_column", advance->check_column},
                          {"from", text_or_null(advance->from.last_value)},
                          {"last_value", text_or_null(advance->next.last_value)}};
  }
  return fields;
}

void replace_whole(std::string_view option, const Location& file, const std::string& text) {
  FileSystem& files = *file.files;
  if (files.stat(file.path).value_or(FileInfo{}).is_directory)
    fail(ErrorKind::kUsage, "--{} takes a file, and '{}' is a directory.", option, file.shown());
  if (files.objects() == nullptr && !files.stat(parent_of(file.path)))
    fail(ErrorKind::kUsage, "--{} names '{}', whose directory does not exist.", option, file.shown());
  const std::string draft = child_of(parent_of(file.path), fmt::format(".{}.{}.ladle", name_of(file.path), getpid()));
  files.remove_all(draft);
  try {
    const std::unique_ptr<OutputFile> output = files.create(draft);
    output->write(text);
    output->close();
    if (!files.stat(file.path) || !files.exchange(draft, file.path)) {
      files.remove_all(file.path);
      files.rename(draft, file.path);
    }
  } catch (const Error&) {
    files.remove_all(draft);
    throw;
  }
  files.remove_all(draft);
}

}  // namespace

struct Report::State {
  std::string text() const { return fields.dump(2, ' ', false, ReportJson::error_handler_t::replace) + "\n"; }

  ReportJson fields{
      {"format", kReportFormat},
      {"version", version()},
      {"tool", nullptr},
      {"job", nullptr},
      {"status", "running"},
      {"exit_status", nullptr},
      {"error", nullptr},
      {"started",
       fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()))},
      {"retries", ReportJson::array()}};
  Stopwatch stopwatch;
  /// Empty until there is a place for the report.
  std::function<void(const std::string&)> write;

  void add_result(std::string_view table, const JobResult& result) {
    const std::scoped_lock lock(mutex);
    committed_rows = committed_rows.value_or(0) + result.rows();
    details.add_result(table, result.transfer, result.commit);
  }

  void write_metrics(const RunMetrics& of_run) {
    std::unique_lock lock(mutex);
    details.take_progress(progress);
    const std::string all = of_run.text(details, committed_rows.value_or(0)) + (more_metrics ? more_metrics() : "");
    lock.unlock();
    replace_whole("metrics-file", metrics_file, all);
  }

  Progress progress;
  /// For the three after it, which other threads read.
  std::mutex mutex;
  store::RunDetails details;
  std::optional<int64_t> committed_rows;
  std::function<std::string()> more_metrics;

  Location metrics_file;
  std::optional<RunMetrics> metrics;
  std::jthread metrics_ticker;
};

Report::Report() : state_(std::make_unique<State>()) {
  state_->progress.on_submitted = [&state = *state_](const ClusterJob& job) {
    const std::scoped_lock lock(state.mutex);
    state.details.take_cluster_job(job);
  };
}
Report::~Report() = default;

void Report::open(const std::optional<std::string>& path, const Properties& properties) {
  if (!path || state_->write) return;
  // What goes to a stream cannot be taken back, so it gets only the last report.
  if (*path == "-" || *path == "/dev/stdout") {
    state_->write = [](const std::string& text) {
      print(text);
      flush_output();
    };
  } else if (std::error_code ignored; std::filesystem::is_other(*path, ignored)) {
    state_->write = [path = *path](const std::string& text) {
      if (!(std::ofstream(path) << text << std::flush)) fail(ErrorKind::kTransient, "Cannot write '{}'.", path);
    };
  } else {
    // The script that reads it is on this machine, whatever Hadoop's default file system is.
    const Location file = path->contains("://") ? locate(*path, properties) : local_location(*path);
    replace_whole("report", file, state_->text());
    state_->write = [file](const std::string& text) { replace_whole("report", file, text); };
  }
}

void Report::open_metrics(const std::optional<std::string>& path) {
  State& state = *state_;
  if (!path || state.metrics) return;
  if (std::error_code ignored; path->contains("://") || *path == "-" || std::filesystem::is_other(*path, ignored))
    fail(ErrorKind::kUsage, "--metrics-file takes the path of a local file.");
  const RunMetrics metrics(std::filesystem::path(*path).stem(),
                           std::filesystem::is_regular_file(*path) ? read_local_file(*path) : "");
  state.metrics_file = local_location(*path);
  state.write_metrics(metrics);
  state.metrics = metrics;
  state.metrics_ticker = start_ticker(kBetweenMetrics, [&state, metrics] { state.write_metrics(metrics); });
}

void Report::add_metrics(std::function<std::string()> text) {
  const std::scoped_lock lock(state_->mutex);
  state_->more_metrics = std::move(text);
}

Progress& Report::progress() { return state_->progress; }

store::RunDetails Report::details() const {
  const std::scoped_lock lock(state_->mutex);
  store::RunDetails details = state_->details;
  details.take_progress(state_->progress);
  return details;
}

std::optional<int64_t> Report::committed_rows() const { return state_->committed_rows; }

void Report::finish(int status) noexcept {
  state_->metrics_ticker = {};
  log::or_warn("So the file of metrics lacks the end of this run.", [&] {
    if (!state_->metrics) return;
    state_->metrics->end(status == 0);
    state_->write_metrics(*state_->metrics);
  });
  if (!state_->write) return;
  try {
    ReportJson& fields = state_->fields;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto seconds = [](const timeval& time) {
      return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
    };
    fields.update({{"status", fields["error"].is_null() ? "succeeded" : "failed"},
                   {"exit_status", status},
                   {"seconds", to_the_millisecond(state_->stopwatch.seconds())},
                   {"cpu_seconds", to_the_millisecond(seconds(usage.ru_utime) + seconds(usage.ru_stime))}});
    state_->write(state_->text());
  } catch (const std::exception& error) {
    log::warning(fmt::format("The report was not written. {}", error.what()));
  }
}

void Report::set_tool(std::string_view name) { state_->fields["tool"] = name; }
void Report::set_job(std::string_view name) { state_->fields["job"] = name; }

void Report::set_failure() {
  state_->fields["error"] = {{"kind", kind_of_failure()}, {"message", redact(describe_failure())}};
}

void Report::add_retry(const Error& cause, std::chrono::milliseconds pause) {
  state_->fields["retries"].push_back(
      {{"cause", redact(cause.what())}, {"wait_seconds", std::chrono::duration<double>(pause).count()}});
}

void Report::set_ends(std::string_view source, std::string_view target) {
  state_->fields.update({{"source", source}, {"target", target}});
  const std::scoped_lock lock(state_->mutex);
  state_->details.source = redact(source);
  state_->details.target = redact(target);
}

void Report::set_result(const JobResult& result) {
  state_->fields.update(fields_of(result));
  state_->add_result("", result);
}

void Report::set_merge(const MergeResult& result) {
  const std::scoped_lock lock(state_->mutex);
  state_->committed_rows = result.new_rows;
  state_->fields.update({{"rows", result.new_rows},
                         {"replaced", result.replaced},
                         {"repeated", result.repeated},
                         {"files", result.files}});
}

void Report::set_comparison(const Comparison& result) {
  ReportJson examples = ReportJson::array();
  for (const RowDifference& row : result.examples)
    examples.push_back(
        {{"key", row.key}, {"source_rows", row.rows[0]}, {"target_rows", row.rows[1]}, {"columns", row.columns}});
  state_->fields.update({{"equal", result.equal},
                         {"source_rows", result.rows[0]},
                         {"target_rows", result.rows[1]},
                         {"columns", result.columns},
                         {"examples", examples}});
}

void Report::add_table(const TableResult& done) {
  const TableOutcome& outcome = done.outcome;
  ReportJson table{{"source", outcome.table},
                   {"status", done.result ? "succeeded" : "failed"},
                   {"snapshot", outcome.snapshot},
                   {"seconds", to_the_millisecond(outcome.seconds)}};
  table.update(done.result ? fields_of(*done.result) : ReportJson{{"error", redact(outcome.error)}});
  if (done.result) table["target"] = done.target;
  ReportJson& fields = state_->fields;
  for (const char* count : {"rows", "bytes"})
    fields[count] = fields.value(count, int64_t{0}) + table.value(count, int64_t{0});
  fields["tables"].push_back(std::move(table));
  if (done.result) state_->add_result(outcome.table, *done.result);
  const std::scoped_lock lock(state_->mutex);
  if (!outcome.error.empty()) state_->details.add_failure(outcome.table, outcome.error);
}

void Report::add_held_log(const std::string& slot, int64_t bytes) { state_->fields["held_log_bytes"][slot] = bytes; }

void Report::add_synced_table(const TableResult& done, std::string_view mode, std::string_view status,
                              std::span<const std::string> remarks) {
  add_table(done);
  ReportJson& table = state_->fields["tables"].back();
  if (done.outcome.error.empty()) table.erase("error");
  table.update({{"status", status},
                {"mode", mode},
                {"target", done.target},
                {"remarks", std::vector(std::from_range, remarks)}});
}

}  // namespace ladle::cli
