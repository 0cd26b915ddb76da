#include "store/run.h"

#include <algorithm>

#include "core/home.h"
#include "core/secret.h"

namespace ladle::store {

void RunDetails::take_progress(const Progress& progress) {
  rows_read = progress.rows;
  expected_rows = progress.expected_rows;
}

// Sqoop shows MapReduce's name for the application.
void RunDetails::take_cluster_job(const ClusterJob& job) {
  external_id = replace_all(job.application, "application_", "job_");
  external_link = job.tracking_url;
}

void RunDetails::add_result(std::string_view table, const TransferResult& moved,
                            const std::optional<CommitResult>& commit) {
  const auto add = [this](const char* name, int64_t more) {
    if (more > 0) counts[name] += more;
  };
  for (const CountedLoss& loss : moved.losses) {
    add("changed", loss.values);
    if (changed.size() < kMostListed)
      changed.emplace_back(std::string(table), loss.column, std::string(name_of(loss.loss)), loss.values);
  }
  add("bytes", moved.written.bytes);
  add("files", moved.written.files);
  add("quoted", moved.written.quoted);
  if (!commit || !commit->load) return;
  const LoadResult& load = *commit->load;
  add("inserted", load.counts.inserted);
  add("updated", load.counts.updated);
  add("unmatched", load.counts.unmatched);
  add("skipped", load.counts.skipped);
  add("rejected", load.rejected);
}

void RunDetails::add_failure(std::string_view table, std::string_view error) {
  ++counts["failed_tables"];
  if (failures.size() < kMostListed) failures.emplace_back(std::string(table), redact(error));
}

std::optional<Run> History::find_run(const std::string& name, int64_t number) {
  const std::vector<Run> kept = runs(name, kRunsKept);
  const auto found = std::ranges::find(kept, number, &Run::number);
  return found == kept.end() ? std::nullopt : std::optional(*found);
}

std::string user_at_host() { return fmt::format("{}@{}", account_name(), host_name()); }

}  // namespace ladle::store
