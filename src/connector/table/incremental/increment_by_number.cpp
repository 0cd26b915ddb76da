#include <algorithm>

#include "connector/table/incremental/gaps.h"
#include "connector/table/incremental/increment.h"
#include "core/error.h"
#include "core/log.h"
#include "types/parse.h"

namespace ladle {
namespace {

constexpr Int128 kLowestId = INT64_MIN;
// Counting more ids than this takes longer than a fence.
constexpr Int128 kMostCounted = 200'000;

class ByNumber final : public IncrementPlanner {
 public:
  explicit ByNumber(const Planning& planning)
      : planning_(planning), rows_(planning.rows), from_(planning.spec.from), low_(lower_bound_of(from_)) {
    if (low_ && !parse_numeral(*low_)) {
      fail(ErrorKind::kUsage, "--last-value must be a number, as '{}' is, and not '{}'.", rows_.column().name, *low_);
    }
    is_id_ = rows_.is_key() && rows_.integer_key() && rows_.is_repeatable() && (!low_ || parse_integer<Int128>(*low_));
    keeps_gaps_ = is_id_ && planning.remembers;
  }

  std::string look() override {
    top_ = greatest(rows_.selection().rows, above_low());
    if (!top_ && low_) check_for_restart(*low_);
    if (top_ ? !is_dense() : keeps_gaps_ && !from_.gaps.empty()) pass_fence();
    return new_range();
  }

  Increment plan() override {
    Increment increment{.next = {.last_value = from_.last_value}};
    const std::optional<std::string> seen = top_;
    if (keeps_gaps_) {
      follow_gaps(increment);
    } else {
      stay_below_late_rows();
    }
    if (top_ != seen && !top_ && !from_.last_value) fail_for_doubt(clearance_, planning_.spec);
    if (top_ != seen) warn_of_doubt(clearance_, planning_.spec);

    increment.fresh = either(new_range(), increment.fresh);
    if (top_ || !from_.last_value) increment.next.last_value = top_.value_or(std::string(kNoValue));
    if (rows_.is_key()) return increment;

    // Any other column, such as a batch's number, may get more rows with its greatest value, or with none.
    increment.undated = rows_.is_null();
    if (low_) increment.old_window = compare("=", *low_);
    if (planning_.remembers) {
      const std::string last = top_.value_or(low_.value_or(""));
      if (!last.empty()) increment.new_window = compare("=", last);
      increment.next.overlap = Overlap{.from = last};
    }
    return increment;
  }

 private:
  std::string compare(std::string_view comparison, const std::string& number) const {
    return fmt::format("{} {} {}", rows_.sql(), comparison, rows_.connection().literal(number, rows_.column()));
  }
  std::string above_low() const { return low_ ? compare(">", *low_) : ""; }
  std::string new_range() const { return top_ ? db::both(above_low(), compare("<=", *top_)) : ""; }
  Int128 first_new_id() const { return low_ ? id_of(*low_) + 1 : kLowestId; }

  std::optional<std::string> greatest(const db::RowSet& rows, const std::string& condition) const {
    const bool prints_short = rows_.column().kind == Kind::kFloat && rows_.connection().dialect().shortens_floats;
    const std::string list = fmt::format("MAX({}{})", rows_.sql(), prints_short ? " + 0e0" : "");
    auto value = rows_.connection().query(rows.selecting(list).where(condition)).at(0).at(0);
    if (value && !parse_numeral(*value)) {
      fail(ErrorKind::kData, "The greatest value of the check column '{}' is '{}', which is no number to go on from.",
           rows_.column().name, *value);
    }
    return value;
  }

  // The newest rows may just have been deleted, which only the counter can tell from a new start.
  void check_for_restart(const std::string& last) const {
    if (!rows_.is_repeatable() || planning_.accepts_late_rows || greatest(rows_.unfiltered(), compare(">=", last)))
      return;
    const db::Counter counter = planning_.fence.read_counter(rows_.fence_request(""));
    // A value that was typed for a column which the application fills may be anything.
    if (!counter.exists && !planning_.remembers) return;
    const std::optional<std::string> highest = greatest(rows_.unfiltered(), "");
    const auto position = parse_integer<Int128>(last);
    if (counter.last && position ? *counter.last >= *position : !highest) return;
    fail(ErrorKind::kData,
         "The greatest '{}' is {}, which is below the last value, {}, so new rows would be missed. If the table was "
         "started anew, run once with --last-value null to take all of its rows. To keep the last value, use "
         "--allow-loss late-rows.",
         rows_.column().name, highest.value_or("none"), last);
  }

  // With a row for every id, nothing can come late.
  bool is_dense() const {
    if (!is_id_ || !top_ || !from_.gaps.empty()) return false;
    const Gap range{.first = first_new_id(), .last = id_of(*top_)};
    if (range.last - range.first >= kMostCounted) return false;
    const double rows = db::count_rows(rows_.connection(), {.from = rows_.unfiltered().from, .filter = new_range()});
    return static_cast<Int128>(rows) == range.last - range.first + 1;
  }

  void pass_fence() {
    std::vector<Gap> old;
    if (keeps_gaps_ && !from_.gaps.empty())
      old.push_back({.first = from_.gaps.front().first, .last = first_new_id() - 1});
    db::FenceRequest request = rows_.fence_request(either(new_range(), condition_for(rows_, old)));
    request.looks_back = keeps_gaps_;
    request.patience = planning_.spec.wait;
    counter_ = planning_.fence.read_counter(request);
    clearance_ = planning_.fence.wait(request);
  }

  // Takes the rows that have come into the old gaps, and keeps every gap that could still get one.
  void follow_gaps(Increment& increment) {
    std::vector<Gap> gaps = find_gaps(rows_, from_.gaps);
    // A gap that was split by a row may have pushed the lowest out of the search, and those stay as they were.
    const Int128 searched_from = gaps.size() > kMostGaps ? gaps.front().first : kLowestId;
    std::vector<Gap> filled = without(from_.gaps, gaps);
    std::erase_if(filled, [&](const Gap& ids) { return ids.first < searched_from; });
    const bool takes_all = filled.size() <= kMostGapsNamed && gaps.size() <= kMostGaps;
    if (!takes_all) {
      log::warning("More rows have come late than one run takes. The rest are left for the next.");
      filled.resize(std::min(filled.size(), kMostGapsNamed));
    }
    increment.fresh = condition_for(rows_, filled);
    const bool are_closed = counter_.exists && !counter_.is_hidden && counter_.disorder.empty() &&
                            clearance_.blind_spot.empty() && clearance_.doubt.empty();
    if (are_closed && takes_all) return;

    gaps = without(from_.gaps, filled);
    if (top_) {
      const Gap range{.first = first_new_id(), .last = id_of(*top_)};
      gaps.append_range(find_gaps(rows_, {&range, 1}));
    }
    if (gaps.size() > kMostGaps) make_room(gaps);
    increment.next.gaps = std::move(gaps);
  }

  // No gap is let go that is known to be open. For any other, half a million later ones are taken to outlast its
  // writer.
  void make_room(std::vector<Gap>& gaps) {
    if (!counter_.disorder.empty() && !planning_.accepts_late_rows) {
      fail(ErrorKind::kData,
           "Rows can still come into more than {} gaps of '{}', since {}, and a job keeps no more. Import by a time, "
           "with --incremental lastmodified and --merge-key. To give up the oldest gaps, use --allow-loss late-rows.",
           with_commas(kMostGaps), rows_.column().name, counter_.disorder);
    }
    const auto kept = gaps.end() - kMostGaps;
    if (clearance_.doubt.empty() || (clearance_.lowest && id_of(*clearance_.lowest) >= kept->first)) {
      gaps.erase(gaps.begin(), kept);
      return;
    }
    top_ = std::nullopt;
    std::erase_if(gaps, [&](const Gap& gap) { return gap.first >= first_new_id(); });
  }

  // Nothing if there is none.
  std::optional<std::string> first_gap(const std::string& top) const {
    // Counters start at 1.
    const Gap range{.first = low_ ? first_new_id() : 1, .last = id_of(top)};
    const std::vector<Gap> gaps = find_gaps(rows_, {&range, range.first <= range.last ? 1U : 0U});
    if (gaps.empty()) return std::nullopt;
    return fmt::to_string(gaps.size() > kMostGaps ? range.first : gaps.front().first);
  }

  // For a position that is the last value alone.
  void stay_below_late_rows() {
    if (!top_) return;
    const std::string& name = rows_.column().name;
    if (!counter_.disorder.empty() && !planning_.accepts_late_rows && (!is_id_ || first_gap(*top_))) {
      fail(ErrorKind::kData,
           "Rows can still come with a '{}' below {}, since {}, and a last value would pass them. A saved job (job "
           "--create) on a primary key goes back for them. To accept their loss, use --allow-loss late-rows.",
           name, *top_, counter_.disorder);
    }
    if (clearance_.doubt.empty()) {
      if (!clearance_.blind_spot.empty()) {
        log::warning(fmt::format("A row that commits late with a lower '{}' could be missed, because {}.", name,
                                 clearance_.blind_spot));
      }
      return;
    }
    const std::optional<std::string> lowest = clearance_.lowest || !is_id_ ? clearance_.lowest : first_gap(*top_);
    if (lowest) {
      top_ = greatest(rows_.selection().rows, db::both(new_range(), compare("<", *lowest)));
    } else if (!is_id_) {
      top_ = std::nullopt;
    }
  }

  const Planning& planning_;
  const CheckedRows& rows_;
  const Position& from_;
  std::optional<std::string> low_;
  std::optional<std::string> top_;
  bool is_id_ = false;
  bool keeps_gaps_ = false;
  /// Until a fence has been passed, both say that nothing can come late.
  db::Counter counter_{.exists = true};
  db::Clearance clearance_;
};

}  // namespace

std::unique_ptr<IncrementPlanner> plan_by_number(const Planning& planning) {
  return std::make_unique<ByNumber>(planning);
}

}  // namespace ladle
