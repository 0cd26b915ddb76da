#include "store/run_table.h"

#include <algorithm>

#include "store/records.h"
#include "store/run_json.h"

namespace ladle::store {
namespace {

constexpr std::string_view kRunColumns =
    "r.run, r.started, r.ended, r.outcome, r.row_count, r.reached, r.message, d.details";

Run run_in(const db::Row& row) {
  const auto number = [&](size_t index) { return parse_integer<int64_t>(db::text_at(row, index)); };
  return {.number = number(0).value_or(0),
          .started = number(1).value_or(0),
          .ended = number(2),
          .outcome = db::text_at(row, 3),
          .rows = number(4),
          .last_value = row.at(5),
          .message = db::text_at(row, 6),
          .details = object_in(db::text_at(row, 7))};
}

std::string nullable_number(std::optional<int64_t> number) { return number ? std::to_string(*number) : "NULL"; }

}  // namespace

RunTable RunTable::of_jobs(Database& database) { return {database, "ladle_runs", "ladle_jobs", "job "}; }

RunTable RunTable::of_syncs(Database& database) {
  return {database, "ladle_sync_runs", "(SELECT DISTINCT job AS name FROM ladle_sync_runs)", "sync "};
}

std::unique_ptr<FileLock> RunTable::try_lock(const std::string& name) {
  return database_.try_lock(std::string(lock_prefix_) + name);
}

void RunTable::save(const std::string& name, const Run& run) {
  const std::string job = database_.literal(name);
  for (const char* suffix : {"", "_details"}) {
    database_.query(fmt::format("DELETE FROM {}{} WHERE job = {} AND (run = {} OR run <= {})", table_, suffix, job,
                                run.number, run.number - History::kRunsKept));
  }
  database_.query(
      fmt::format("INSERT INTO {} (job, run, started, ended, outcome, row_count, reached, message)"
                  " VALUES ({}, {}, {}, {}, {}, {}, {}, {})",
                  table_, job, run.number, run.started, nullable_number(run.ended), database_.literal(run.outcome),
                  nullable_number(run.rows), run.last_value ? database_.literal(*run.last_value) : "NULL",
                  database_.literal(as_utf8(run.message))));
  database_.query(fmt::format("INSERT INTO {}_details (job, run, details) VALUES ({}, {}, {})", table_, job, run.number,
                              database_.literal(ascii_json(run.details))));
}

void RunTable::remove(const std::string& name) {
  for (const char* suffix : {"", "_details"})
    database_.query(fmt::format("DELETE FROM {}{} WHERE job = {}", table_, suffix, database_.literal(name)));
}

std::vector<Standing> RunTable::standings() {
  std::vector<Standing> found;
  for (const db::Row& row : database_.query(
           fmt::format("SELECT {0}, j.name FROM {1} j"
                       " LEFT JOIN {2} r ON r.job = j.name AND r.run = (SELECT MAX(run) FROM {2} WHERE job = j.name)"
                       " LEFT JOIN {2}_details d ON d.job = r.job AND d.run = r.run",
                       kRunColumns, names_, table_)))
    found.push_back({.name = row.back().value_or(""), .run = row.front() ? std::optional(run_in(row)) : std::nullopt});
  for (Standing& job : found) {
    const std::unique_ptr<FileLock> lock = job.run && job.run->outcome == kRunning ? try_lock(job.name) : nullptr;
    // Nobody holds it, and the run may have ended since it was read.
    for (Run& run : lock ? runs(job.name, 1) : std::vector<Run>()) {
      if (run.outcome == kRunning) run.outcome = kKilled;
      job.run = std::move(run);
    }
  }
  return found;
}

std::vector<Run> RunTable::runs(const std::string& name, int limit) {
  const std::vector<db::Row> rows =
      database_.query(fmt::format("SELECT {0} FROM {1} r LEFT JOIN {1}_details d ON d.job = r.job AND d.run = r.run"
                                  " WHERE r.job = {2} ORDER BY r.run DESC LIMIT {3}",
                                  kRunColumns, table_, database_.literal(name), limit));
  return {std::from_range, rows | std::views::reverse | std::views::transform(run_in)};
}

}  // namespace ladle::store
