#include "connector/table/incremental/increments.h"

#include "core/log.h"

namespace ladle {
namespace {

constexpr std::string_view kLogger = "tool.ImportTool";
// Fewer rows than this are read before more connections would have logged in, and are better off in one file.
constexpr int64_t kFewRows = 20'000;

bool holds_times(const Column& column, const IncrementalSpec& spec, const db::Dialect& dialect) {
  if (column.is_temporal() && column.kind != Kind::kTime) return true;
  const bool needs_times = spec.mode == IncrementalMode::kLastModified;
  if ((needs_times || spec.follows_changes) && dialect.times_are_text() && column.kind == Kind::kString) return true;
  if (needs_times) {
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

}  // namespace

Increments::Increments(db::Connection& connection, const TableSpec& rows, IncrementalSpec spec, bool parallel)
    : spec_(std::move(spec)),
      rows_(connection, rows, spec_.check_column, parallel),
      is_by_time_(holds_times(rows_.column(), spec_, connection.dialect())) {
  if (is_by_time_ && spec_.follows_changes) spec_.mode = IncrementalMode::kLastModified;
}

// The changes alone would pass for the whole table.
void Increments::start_over_if_lost(const Demand& demand) {
  const Position& from = spec_.from;
  // Releases that did not note the target still left the exact time after each run.
  const bool was_merged = from.merged_into.empty() ? !from.exact.empty() : from.merged_into == demand.target;
  if (!demand.merges || !was_merged || !lower_bound_of(from) || !demand.starts_empty()) return;
  log::warning(
      fmt::format("The rows that this job merged into {} are gone, so all are imported again.", demand.target));
  spec_.from = {};
}

int Increments::look(const Circumstances& circumstances) {
  start_over_if_lost(circumstances.demand);
  allowed_losses_ = circumstances.allowed_losses;
  if (circumstances.demand.merges) merged_into_ = circumstances.demand.target;
  fence_ = rows_.connection().fence();
  planning_.emplace(Planning{.spec = spec_,
                             .rows = rows_,
                             .fence = *fence_,
                             .remembers = circumstances.remembers && rows_.is_repeatable(),
                             .merges = circumstances.demand.merges,
                             .accepts_late_rows = allows(allowed_losses_, Loss::kLateRows),
                             .zone = circumstances.zone,
                             .stop = circumstances.stop});
  planner_ = (is_by_time_ ? plan_by_time : plan_by_number)(*planning_);
  const std::string likely = planner_->look();
  const bool few = circumstances.readers > 1 && spec_.from.last_value &&
                   (likely.empty() ? !is_by_time_ : rows_.count(likely, kFewRows) < kFewRows);
  return few ? 1 : circumstances.readers;
}

Selection Increments::plan() {
  increment_ = std::exchange(planner_, nullptr)->plan();
  if (planning_) settle_overlap(*planning_, increment_);
  planning_.reset();
  fence_.reset();
  rows_.check_boundaries(either(increment_.fresh, increment_.reread));
  increment_.next.merged_into = merged_into_;
  log_bounds(rows_, is_by_time_, spec_.from, increment_.next);
  return rows_.narrowed(increment_.fresh.empty() ? std::string(kNoRows) : increment_.fresh);
}

OverlapWork Increments::overlap_work() const {
  OverlapWork work{.gaps = increment_.next.gaps,
                   .takes_versions = spec_.mode == IncrementalMode::kLastModified,
                   .merges = !merged_into_.empty(),
                   .allowed = allowed_losses_,
                   .last_value = spec_.from.last_value.value_or("")};
  if (spec_.from.overlap && !increment_.reread.empty()) {
    work.reread = rows_.narrowed(increment_.reread);
    work.old = *spec_.from.overlap;
  }
  if (!increment_.remembered.empty()) work.remembered = rows_.narrowed(increment_.remembered);
  return work;
}

void Increments::remember(Overlap found) {
  std::optional<Overlap>& next = increment_.next.overlap;
  if (!next) return;
  next->columns = std::move(found.columns);
  next->delivered = std::move(found.delivered);
}

Advance Increments::advance() const {
  return {.check_column = rows_.column().name,
          .from = spec_.from,
          .next = increment_.next,
          .commits_without_rows = !spec_.from.last_value || spec_.mode == IncrementalMode::kLastModified};
}

}  // namespace ladle
