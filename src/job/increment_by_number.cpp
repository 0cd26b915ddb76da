#include <algorithm>

#include "core/error.h"
#include "core/log.h"
#include "job/increment.h"
#include "types/parse.h"

namespace ladle {
namespace {

constexpr Int128 kLowestId = INT64_MIN;
// Each gap is a term in the next run's statement.
constexpr size_t kMostGaps = 1000;
// Where no written row is in flight, an id that was taken and not yet written is among the latest.
constexpr int64_t kLatestIds = 100'000;
constexpr size_t kIdsPerPage = 50'000;
// Counting more ids than this takes longer than a fence.
constexpr Int128 kMostCounted = 200'000;

class ByNumber {
 public:
  explicit ByNumber(const Planning& planning)
      : planning_(planning), rows_(planning.rows), from_(planning.spec.from), low_(lower_bound_of(from_)) {
    if (low_ && !parse_numeral(*low_)) {
      fail(ErrorKind::kUsage, "--last-value must be a number, as '{}' is, and not '{}'.", rows_.column().name, *low_);
    }
    const Kind kind = rows_.column().kind;
    const bool is_integer = kind == Kind::kInt32 || kind == Kind::kInt64 || kind == Kind::kUInt64;
    is_id_ = is_integer && rows_.is_key() && rows_.is_repeatable() && (!low_ || parse_integer<Int128>(*low_));
    keeps_gaps_ = is_id_ && planning.saved;
  }

  Increment plan() {
    top_ = greatest(above_low());
    if (top_ || (keeps_gaps_ && !from_.gaps.empty())) pass_fence();
    const std::string old_gaps = in_gaps(from_.gaps);
    planning_.begin_snapshot(either(new_range(), old_gaps));

    Increment increment{.next = {.last_value = from_.last_value}};
    const std::optional<std::string> seen = top_;
    if (keeps_gaps_) {
      increment.next.gaps = remaining_gaps();
    } else if (!clearance_.doubt.empty()) {
      top_ = highest_beyond_doubt();
    }
    if (top_ != seen && !top_ && !from_.last_value) fail_for_doubt(clearance_, planning_.spec);
    if (top_ != seen) warn_of_doubt(clearance_, planning_.spec);
    if (!keeps_gaps_ && clearance_.proof == db::Proof::kLittle && clearance_.doubt.empty()) {
      log::warning(fmt::format("A row that commits late with a lower '{}' could be missed, because {}.",
                               rows_.column().name, clearance_.limit));
    }

    increment.fresh = either(new_range(), old_gaps);
    // Unless both are in one snapshot, a row could fill a gap between the search and the read, and then arrive in the
    // next run too.
    if ((clearance_.proof == db::Proof::kLittle || planning_.reads_later) && !increment.next.gaps.empty())
      increment.fresh = db::both(increment.fresh, fmt::format("NOT ({})", in_gaps(increment.next.gaps)));
    if (top_ || !from_.last_value) increment.next.last_value = top_.value_or(std::string(kNoValue));
    overlap_on_ties(increment);
    return increment;
  }

 private:
  std::string compare(std::string_view comparison, const std::string& number) const {
    return fmt::format("{} {} {}", rows_.sql(), comparison, rows_.connection().literal(number, rows_.column()));
  }
  std::string above_low() const { return low_ ? compare(">", *low_) : ""; }
  std::string new_range() const { return top_ ? db::both(above_low(), compare("<=", *top_)) : ""; }

  std::string in_gaps(std::span<const Gap> gaps) const {
    std::vector<std::string> terms;
    for (const Gap& gap : gaps) terms.push_back(fmt::format("{} BETWEEN {} AND {}", rows_.sql(), gap.first, gap.last));
    return join(terms, " OR ");
  }

  std::optional<std::string> greatest(const std::string& condition) const {
    const bool prints_short = rows_.column().kind == Kind::kFloat && rows_.connection().dialect().mysql_syntax;
    auto value = rows_.greatest(rows_.sql() + (prints_short ? " + 0e0" : ""), condition);
    if (value && !parse_numeral(*value)) {
      fail(ErrorKind::kData, "The greatest value of the check column '{}' is '{}', which is no number to go on from.",
           rows_.column().name, *value);
    }
    return value;
  }

  static Int128 id_of(const std::string& text) {
    const auto id = parse_integer<Int128>(text);
    if (!id) fail(ErrorKind::kData, "The check column holds '{}', which is no whole number.", text);
    return *id;
  }
  Int128 first_new_id() const { return low_ ? id_of(*low_) + 1 : kLowestId; }

  // Rows that --where leaves out fill their gaps all the same.
  std::vector<db::Row> query_ids(const std::string& list, const std::string& condition, std::string_view order,
                                 int64_t count) const {
    const db::RowSet all{.select = "SELECT " + list, .from = rows_.selection().rows.from};
    return rows_.connection().first_rows(fmt::format("{} {}", all.where(condition), order), count);
  }

  // With a row for every id, nothing can come late.
  bool is_dense() const {
    if (!is_id_ || !top_ || !from_.gaps.empty()) return false;
    const Int128 width = id_of(*top_) - first_new_id() + 1;
    return width <= kMostCounted && id_of(db::text_at(query_ids("COUNT(*)", new_range(), "", 1).at(0), 0)) == width;
  }

  void pass_fence() {
    if (is_dense()) return;
    db::FenceRequest request = rows_.fence_request(either(new_range(), in_gaps(from_.gaps)));
    request.remembers = keeps_gaps_;
    request.patience = planning_.spec.wait;
    clearance_ = planning_.fence.wait(request);
  }

  // Shows `take` what is left of `ranges` without the ids that have rows, in order, for as long as it returns true.
  void find_gaps(std::span<const Gap> ranges, const std::function<bool(const Gap&)>& take) const {
    if (ranges.empty()) return;
    const std::string condition = in_gaps(ranges);
    auto range = ranges.begin();
    Int128 next = range->first;
    const auto take_below = [&](Int128 id) {
      for (; range != ranges.end(); ++range) {
        const Gap gap{.first = std::max(next, range->first), .last = std::min(id - 1, range->last)};
        if (gap.first <= gap.last && !take(gap)) return false;
        if (id <= range->last) break;
      }
      next = id + 1;
      return true;
    };
    for (size_t got = kIdsPerPage; got == kIdsPerPage;) {
      const std::vector<db::Row> page = query_ids(
          rows_.sql(), db::both(condition, fmt::format("{} >= {}", rows_.sql(), next)), "ORDER BY 1", kIdsPerPage);
      got = page.size();
      for (const db::Row& row : page) {
        if (!take_below(id_of(db::text_at(row, 0)))) return;
      }
    }
    take_below(ranges.back().last + 1);
  }

  // Only open transactions or the lack of a fence make a gap worth asking for again.
  std::vector<Gap> remaining_gaps() {
    const bool in_doubt = !clearance_.doubt.empty();
    if (!in_doubt && clearance_.proof == db::Proof::kAllWriters) return {};
    std::vector<Gap> ranges = from_.gaps;
    if (top_) ranges.push_back({.first = first_suspect_id(), .last = id_of(*top_)});

    // Below this id, the oldest gaps may make room for newer ones.
    const Int128 lowest_open = clearance_.lowest ? id_of(*clearance_.lowest) : kLowestId;
    std::vector<Gap> gaps;
    find_gaps(ranges, [&](const Gap& gap) {
      if (gaps.size() >= kMostGaps && (!in_doubt || gaps.front().last < lowest_open)) gaps.erase(gaps.begin());
      if (gaps.size() >= kMostGaps && gap.first >= first_new_id()) {
        top_ = greatest(db::both(above_low(), compare("<", fmt::to_string(gap.first))));
        return false;
      }
      gaps.push_back(gap);
      return true;
    });
    // With a filter, the last value may have come to lie below some of them.
    const Int128 end = top_ ? id_of(*top_) + 1 : first_new_id();
    std::erase_if(gaps, [&](const Gap& gap) { return gap.first >= end; });
    return gaps;
  }

  Int128 first_suspect_id() const {
    if (!clearance_.doubt.empty() && !clearance_.lowest) return first_new_id();
    const std::vector<db::Row> older = query_ids(rows_.sql(), new_range(), "ORDER BY 1 DESC", kLatestIds + 1);
    if (std::ssize(older) <= kLatestIds) return first_new_id();
    const Int128 latest = id_of(db::text_at(older.back(), 0));
    return clearance_.lowest ? std::clamp(id_of(*clearance_.lowest), first_new_id(), latest) : latest;
  }

  std::optional<std::string> highest_beyond_doubt() const {
    if (!top_) return std::nullopt;
    std::optional<std::string> lowest = clearance_.lowest;
    if (!lowest && is_id_) {
      // Sequences start at 1.
      const Gap range{.first = low_ ? first_new_id() : 1, .last = id_of(*top_)};
      find_gaps({&range, 1}, [&](const Gap& gap) {
        lowest = fmt::to_string(gap.first);
        return false;
      });
      if (!lowest) return top_;
    }
    return lowest ? greatest(db::both(new_range(), compare("<", *lowest))) : std::nullopt;
  }

  // A column that is not the key, such as a batch's number, may get more rows with its greatest value.
  void overlap_on_ties(Increment& increment) const {
    if (from_.overlap && low_) increment.reread = compare("=", *low_);
    const std::string last = top_.value_or(low_.value_or(""));
    const bool can_tie = planning_.saved && rows_.has_key() && !rows_.is_key() && rows_.is_repeatable();
    if (!can_tie || last.empty() || rows_.count(compare("=", last), kMostRemembered + 1) > kMostRemembered) return;
    increment.remembered = compare("=", last);
    increment.next.overlap = Overlap{.from = last};
  }

  const Planning& planning_;
  const CheckedRows& rows_;
  const Position& from_;
  std::optional<std::string> low_;
  std::optional<std::string> top_;
  bool is_id_ = false;
  bool keeps_gaps_ = false;
  db::Clearance clearance_;
};

}  // namespace

Increment increment_by_number(const Planning& planning) { return ByNumber(planning).plan(); }

}  // namespace ladle
