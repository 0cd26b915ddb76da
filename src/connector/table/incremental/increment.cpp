#include "connector/table/incremental/increment.h"

#include "connector/table/incremental/gaps.h"
#include "core/error.h"
#include "core/log.h"

namespace ladle {
namespace {

// A position holds a digest for at most this many rows.
constexpr int64_t kMostDigests = 100'000;

int64_t count_all(const CheckedRows& rows, const std::string& condition) {
  return static_cast<int64_t>(db::count_rows(rows.connection(), rows.narrowed(condition).rows));
}

// Empty if the tally has no key.
std::string above(const CheckedRows& rows, const Tally& tally, const std::string& window) {
  const auto key = rows.integer_key();
  if (!key || tally.greatest_key.empty()) return "";
  return db::both(window, fmt::format("{} > {}", *key, id_of(tally.greatest_key)));
}

// The rows that have a greater key than any that was counted are new. Any other new row can only be noticed.
std::string added_since(const Planning& planning, const Tally& tally, const std::string& window) {
  std::string added = above(planning.rows, tally, window);
  const int64_t others = count_all(planning.rows, window) - (added.empty() ? 0 : count_all(planning.rows, added));
  if (others > tally.rows && !planning.accepts_late_rows) {
    fail(ErrorKind::kData,
         "{} more rows have come with a '{}' that the job has passed, among {} that it has imported and cannot tell "
         "them from. To import all rows again, empty the target and run once with --last-value null. To go on without "
         "them, use --allow-loss late-rows.",
         with_commas(others - tally.rows), planning.rows.column().name, with_commas(tally.rows));
  }
  return added;
}

void look_back(const Planning& planning, const Overlap& old, Increment& increment) {
  const std::string window = either(increment.old_window, old.has_undated ? increment.undated : "");
  if (window.empty()) return;
  if (old.tally) {
    increment.fresh = either(increment.fresh, planning.merges ? window : added_since(planning, *old.tally, window));
    return;
  }
  // An append takes no updates, and without a key an updated row would pass for a new one.
  const auto known = std::ssize(old.delivered);
  const bool needs_more_rows = planning.spec.mode == IncrementalMode::kAppend && !planning.rows.has_key();
  if (!needs_more_rows || planning.rows.count(window, known + 1) > known) increment.reread = window;
}

void remember(const Planning& planning, Overlap& next, Increment& increment) {
  const CheckedRows& rows = planning.rows;
  next.has_undated = true;
  const std::string window = either(increment.new_window, increment.undated);
  // Most tables of a sync have had no change for long, and their targets then need not even be opened.
  if (increment.window_rows == 0 && count_window(planning, increment.fresh, increment.reread) == 0) {
    increment.fresh.clear();
    increment.reread.clear();
    return;
  }
  if (increment.window_rows || count_window(planning, increment.new_window, increment.undated)) {
    increment.remembered = window;
    return;
  }
  const auto key = rows.integer_key();
  next.tally = {.rows = count_all(rows, window), .greatest_key = key ? rows.greatest(*key, window).value_or("") : ""};
  // The rows may be read in a later snapshot, and those that have come by then are the next run's.
  if (const std::string later = above(rows, *next.tally, window); !later.empty() && !increment.fresh.empty())
    increment.fresh = db::both(increment.fresh, fmt::format("CASE WHEN {} THEN 0 ELSE 1 END = 1", later));
}

}  // namespace

std::optional<int64_t> count_window(const Planning& planning, const std::string& window, const std::string& undated) {
  const std::string condition = either(window, undated);
  const int64_t rows = condition.empty() ? 0 : planning.rows.count(condition, kMostDigests + 1);
  return rows <= kMostDigests ? std::optional(rows) : std::nullopt;
}

void settle_overlap(const Planning& planning, Increment& increment) {
  const Position& from = planning.spec.from;
  if (from.overlap) look_back(planning, *from.overlap, increment);
  if (!increment.undated.empty() && !(from.overlap && from.overlap->has_undated)) {
    if (!from.last_value || planning.merges) {
      increment.fresh = either(increment.fresh, increment.undated);
    } else if (!planning.remembers && planning.rows.count(increment.undated, 1) > 0) {
      log::warning(fmt::format("Rows with no '{}' are taken only by a first import, a saved job or a merge.",
                               planning.rows.column().name));
    }
  }
  if (increment.next.overlap) remember(planning, *increment.next.overlap, increment);
}

std::optional<std::string> lower_bound_of(const Position& position) {
  if (!position.last_value) return std::nullopt;
  std::string_view text = trim(position.exact.empty() ? *position.last_value : position.exact);
  if (text.size() >= 2 && text.starts_with('\'') && text.ends_with('\'')) text = text.substr(1, text.size() - 2);
  if (text.empty()) fail(ErrorKind::kUsage, "--last-value is empty. Is a variable unset? A first import needs none.");
  return equal_ignoring_case(text, kNoValue) ? std::nullopt : std::optional(std::string(text));
}

void warn_of_doubt(const db::Clearance& clearance, const IncrementalSpec& spec) {
  log::warning(fmt::format(
      "After {} s, {} is still open and could commit rows with a lower '{}'. The rows above those are left for the "
      "next run; --incremental-wait sets the limit.",
      spec.wait.count(), clearance.doubt, spec.check_column));
}

void fail_for_doubt(const db::Clearance& clearance, const IncrementalSpec& spec) {
  fail(ErrorKind::kTransient,
       "After {} s, {} is still open and could commit rows with any '{}', so no last value would be safe. Run again "
       "once it has ended, or raise --incremental-wait.",
       spec.wait.count(), clearance.doubt, spec.check_column);
}

}  // namespace ladle
