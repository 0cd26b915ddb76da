#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/properties.h"
#include "store/run.h"

namespace ladle {
struct Comparison;
struct JobResult;
struct MergeResult;
struct TableResult;
}  // namespace ladle

namespace ladle::cli {

/// What a run did, for --report, --metrics-file and a saved job's history. docs/reports.md gives the fields. It gathers
/// them whether or not it has a file. For one thread at a time, but for `details`.
class Report {
 public:
  Report();
  ~Report();

  /// Writes a report that says "running", so that a file which cannot be written stops the run before it has changed
  /// anything, and no earlier run's report is taken for this one's. Only the first `path` that is set counts.
  void open(const std::optional<std::string>& path, const Properties& properties);
  /// The same for the file of metrics, which is then written every few seconds.
  void open_metrics(const std::optional<std::string>& path);
  /// `text` gives further metrics, on any thread. It may be called until the report has finished.
  void add_metrics(std::function<std::string()> text);
  /// A failure to write it is only a warning, since the exit status must tell what became of the rows.
  void finish(int status) noexcept;

  /// For the run to count its rows in.
  Progress& progress();
  store::RunDetails details() const;
  /// Nothing until the run has a result.
  std::optional<int64_t> committed_rows() const;

  void set_tool(std::string_view name);
  void set_job(std::string_view name);
  /// For the exception that is being handled.
  void set_failure();
  void add_retry(const Error& cause, std::chrono::milliseconds pause);

  void set_ends(std::string_view source, std::string_view target);
  void set_result(const JobResult& result);
  void set_merge(const MergeResult& result);
  void set_comparison(const Comparison& result);
  void add_table(const TableResult& done);
  void add_synced_table(const TableResult& done, std::string_view mode, std::string_view status,
                        std::span<const std::string> remarks);
  void add_held_log(const std::string& slot, int64_t bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ladle::cli
