#include "job/incremental.h"

#include <utility>

#include "connector/drivers.h"
#include "connector/snapshot.h"
#include "core/error.h"
#include "core/log.h"
#include "job/import.h"
#include "job/overlap_source.h"

namespace ladle {
namespace {

constexpr std::string_view kLogger = "tool.ImportTool";
// Fewer rows than this are read before more connections would have logged in, and are better off in one file.
constexpr int64_t kFewRows = 20'000;

bool holds_times(const Column& column, IncrementalMode mode, db::Engine engine) {
  if (column.is_temporal() && column.kind != Kind::kTime) return true;
  if (mode == IncrementalMode::kLastModified) {
    if (engine == db::Engine::kSqlite && column.kind == Kind::kString) return true;
    fail(ErrorKind::kUsage, "Column type is neither timestamp nor date! The check column '{}' is {}.", column.name,
         type_name(column));
  }
  if (column.kind >= Kind::kInt32 && column.kind <= Kind::kNumberText) return false;
  fail(ErrorKind::kUsage,
       "Column ({}) can not be used to determine which rows to incrementally import: it is {}, and not a number, date "
       "or timestamp.",
       column.name, type_name(column));
}

void log_bounds(const CheckedRows& rows, bool are_times, const Position& from, const Position& next) {
  const auto log_bound = [&](std::string_view which, const Position& position) {
    if (!lower_bound_of(position)) return;
    const std::string value = replace_all(position.last_value.value_or(""), "'", "");
    log::sqoop_line(kLogger, fmt::format("{0} bound value: {2}{1}{2}", which, value, are_times ? "'" : ""));
  };
  log::sqoop_line(kLogger, "Incremental import based on column " + rows.sql());
  log_bound("Lower", from);
  log_bound("Upper", next);
}

// The changes alone would pass for the whole table.
void start_over_if_lost(const Sink& sink, const JobSpec& spec, Position& from) {
  // Releases that did not note the target still left the exact time after each run.
  const bool was_merged = from.merged_into.empty() ? !from.exact.empty() : from.merged_into == spec.shown_target();
  if (spec.merge_key.empty() || !was_merged || !lower_bound_of(from) || !sink.starts_empty()) return;
  log::warning(
      fmt::format("The rows that this job merged into {} are gone, so all are imported again.", spec.shown_target()));
  from = {};
}

IncrementalResult import_increment(JobSpec spec, IncrementalSpec incremental, Ledger* ledger, Attempt& attempt,
                                   const std::stop_token& stop, Progress* progress) {
  const db::Engine engine = spec.database.url.engine;
  std::unique_ptr<db::Connection> first = connect_database(spec.database, stop);
  CheckedRows rows(*first, spec.source, incremental.check_column, spec.mappers > 1);
  const Selection& selection = rows.selection();
  const bool by_time = holds_times(rows.column(), incremental.mode, engine);

  Increment increment;
  if (ledger != nullptr)
    spec.sink.witness = [&](const Location& target) { return ledger->promise(increment.next, target.uri()); };
  const std::unique_ptr<Sink> sink = open_sink(spec, selection, stop, [&](const std::string& address) {
    return Receipt{.token = ledger != nullptr && !address.empty() ? ledger->promise(increment.next, address) : "",
                   .check_column = rows.column().name,
                   .last_value = increment.next.last_value.value_or("")};
  });
  const auto watch = attempt.watch(*sink);
  start_over_if_lost(*sink, spec, incremental.from);
  const bool is_first = !incremental.from.last_value;

  std::optional<Snapshot> snapshot;
  const auto begin_snapshot = [&](const std::string& likely) {
    const bool few =
        spec.mappers > 1 && !is_first && (likely.empty() ? !by_time : rows.count(likely, kFewRows) < kFewRows);
    if (spec.mappers > 1 && !few && !selection.obstacle.empty()) note_fewer_readers(1, selection.obstacle);
    snapshot.emplace(*first, selection.scope, few ? 1 : selection.useful_readers(spec.mappers), spec.database, stop,
                     spec.runner.get());
  };
  const std::unique_ptr<db::Fence> fence = first->fence();
  const Planning planning{.spec = incremental,
                          .rows = rows,
                          .fence = *fence,
                          .remembers = ledger != nullptr && rows.is_repeatable(),
                          .merges = !spec.merge_key.empty(),
                          .accepts_late_rows = allows(spec.transfer.allowed_losses, Loss::kLateRows),
                          .zone = spec.database.client_zone,
                          .stop = stop,
                          .begin_snapshot = begin_snapshot};
  increment = by_time ? increment_by_time(planning) : increment_by_number(planning);
  settle_overlap(planning, increment);
  rows.check_boundaries(either(increment.fresh, increment.reread));
  if (planning.merges) increment.next.merged_into = spec.shown_target();
  if (!snapshot) fail(ErrorKind::kInternal, "An increment was planned without a snapshot.");
  log_bounds(rows, by_time, incremental.from, increment.next);

  // With no row to read, no cluster need be troubled.
  const bool is_idle =
      spec.runner && increment.fresh.empty() && increment.reread.empty() && increment.remembered.empty();
  std::unique_ptr<Source> source = make_overlap_source(rows, incremental, increment, spec.transfer.allowed_losses,
                                                       is_idle ? std::vector{first.get()} : snapshot->readers());
  std::optional result = is_idle ? transfer(*source, *sink, spec.transfer, stop, progress)
                                 : snapshot->transfer(*source, *sink, spec.transfer, progress);
  source.reset();
  // A merge can take long, and the source need not keep a snapshot for it.
  snapshot.reset();
  first.reset();
  if (result->written.rows == 0 && !is_first && incremental.mode == IncrementalMode::kAppend) {
    result.reset();
  } else {
    commit(*sink, *result);
  }
  if (ledger != nullptr) ledger->confirm(increment.next);
  return {.transfer = std::move(result), .next = std::move(increment.next)};
}

}  // namespace

IncrementalResult run_incremental(const JobSpec& spec, const IncrementalSpec& incremental, Ledger* ledger,
                                  const std::stop_token& stop, Progress* progress) {
  return with_retries(spec.transfer.retry, stop, progress, [&](Attempt& attempt) {
    return import_increment(spec, incremental, ledger, attempt, stop, progress);
  });
}

}  // namespace ladle
