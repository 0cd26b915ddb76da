#include <algorithm>

#include "connector/table/incremental/increment.h"
#include "connector/table/incremental/time_column.h"
#include "core/error.h"
#include "core/log.h"

namespace ladle {
namespace {

constexpr int64_t kMinute = 60 * kMicrosPerSecond;
constexpr int64_t kHour = 60 * kMinute;
// How far the zones reach from UTC, and the step by which they differ.
constexpr int64_t kFurthestWest = 12 * kHour;
constexpr int64_t kFurthestEast = 14 * kHour;
constexpr int64_t kZoneStep = 15 * kMinute;
// A writer's own clock may run this far ahead.
constexpr int64_t kClockError = 5 * kMinute;

Time floor_to(Time time, int64_t tick) { return floor_div(time, tick) * tick; }

class ByTime final : public IncrementPlanner {
 public:
  explicit ByTime(const Planning& planning)
      : planning_(planning),
        from_(planning.spec.from),
        column_(planning.rows, planning.zone),
        appends_(planning.spec.mode == IncrementalMode::kAppend),
        looks_back_(planning.remembers || planning.merges),
        overlap_(std::chrono::microseconds(planning.spec.overlap).count()) {
    if (const auto text = lower_bound_of(from_)) low_ = column_.parse_position(*text);
    settled_ = from_.overlap ? column_.parse_position(from_.overlap->from) : low_;
  }

  std::string look() override {
    find_newest();
    next_ = {.last_value = from_.last_value.value_or(std::string(kNoValue)), .exact = from_.exact};
    safe_ = pass_fence(next_);
    return after(low_);
  }

  Increment plan() override {
    Increment increment{.old_window = window(settled_, low_), .undated = column_.undated(), .next = next_};
    // Below this, not even a writer in another zone or with a time of its own making can add a row.
    const Time settled = std::max(settled_, floor_to(safe_ - overlap_ - behind_, tick()));
    Time top = std::max(low_, appends_ ? furthest_ : reach());
    if (planning_.remembers) increment.window_rows = count_window(planning_, window(settled, top), increment.undated);
    const bool remembers = increment.window_rows.has_value();
    if (!remembers && !planning_.merges) top = hold_back(safe_);
    if (top > low_) increment.fresh = db::both(after(low_), up_to(top));
    if (furthest_ > std::max(top, newest_))
      log::warning(fmt::format("Rows whose '{}' is in the future are left until that time.", column_.name()));

    if (!remembers && planning_.merges) {
      // With nothing to remember them by, the next run reads them all again.
      set_last_value(appends_ ? settled - 1 : settled, increment.next);
    } else {
      if (top > low_) set_last_value(top, increment.next);
      if (planning_.remembers) {
        increment.new_window = window(settled, top);
        increment.next.overlap = Overlap{.from = settled < kFirstTime ? "" : column_.exact(settled)};
      }
    }
    return increment;
  }

 private:
  // An append's last value is that of a row, and lastmodified's is the first time that is not covered.
  std::string after(Time last) const { return column_.compare(appends_ ? ">" : ">=", last); }
  std::string up_to(Time last) const { return column_.compare(appends_ ? "<=" : "<", last); }
  std::string window(Time from, Time last) const {
    const bool is_open = last != kNever && (appends_ ? from <= last : from < last);
    return is_open ? db::both(column_.compare(">=", from), up_to(last)) : "";
  }

  void set_last_value(Time last, Position& next) const {
    if (last < kFirstTime) {
      next.last_value = kNoValue;
      next.exact.clear();
      return;
    }
    next.last_value = appends_ && column_.is_date() ? column_.shown(last).substr(0, 10) : column_.shown(last);
    next.exact = column_.exact(last);
  }

  // No finer than the column's own, which is what matters: more rows can come with a time until its tick has passed.
  int64_t tick() const {
    if (column_.is_date()) return kMicrosPerDay;
    int64_t tick = kMicrosPerSecond;
    while (newest_ % tick != 0) tick /= 10;
    return tick;
  }

  void read_clock() {
    clock_ = planning_.fence.read_clock(column_.holds_instants());
    now_ = column_.parse(clock_.now);
    if (column_.holds_instants()) return;
    behind_ = clock_.utc ? now_ - column_.parse(clock_.utc) + kFurthestWest : kFurthestWest + kFurthestEast;
    ahead_ = kFurthestWest + kFurthestEast - (clock_.utc ? behind_ : 0);
  }

  void find_newest() {
    read_clock();
    furthest_ = column_.greatest(db::both(after(low_), column_.compare("<=", kLastTime)));
    // A column of whole seconds may round up.
    const Time latest = now_ + kMicrosPerSecond + (looks_back_ ? ahead_ : 0);
    const Time present = column_.is_date() ? floor_to(latest, kMicrosPerDay) : latest;
    newest_ =
        furthest_ <= present ? furthest_ : column_.greatest(db::both(after(low_), column_.compare("<=", present)));
    if (looks_back_ || column_.is_date()) return;
    db::poll(std::chrono::seconds(3), planning_.stop, [&] {
      if (now_ < newest_ + tick()) read_clock();
      return now_ >= newest_ + tick();
    });
  }

  // The earliest that it can now be for whoever wrote the newest row, in whichever zone.
  Time writers_time() const {
    if (!clock_.is_writers) return kNever;
    const int64_t age = std::clamp<int64_t>(now_ - newest_ + kClockError, 0, behind_);
    return std::min(now_, std::max(newest_, now_ - floor_to(age, kZoneStep)));
  }

  // Past all the rows that there are, and as far towards now as their writer's clock has come.
  Time reach() const {
    const int64_t step = column_.is_date() ? kMicrosPerDay : 1;
    return std::max(floor_to(writers_time(), step), newest_ == kNever ? kNever : newest_ + step);
  }

  // Returns the time below which that writer has committed every row.
  Time pass_fence(Position& next) {
    const Time written = newest_ == kNever || looks_back_ ? newest_ : newest_ + tick();
    const Time ceiling = clock_.put_back_to ? std::min(now_, column_.parse(clock_.put_back_to)) : now_;
    const Time bound = floor_to(std::min(ceiling, std::max(writers_time(), written)), tick());
    if (appends_ && furthest_ == kNever && !from_.overlap) return kNever;

    db::FenceRequest request = planning_.rows.fence_request(
        db::both(column_.compare(">=", std::max(settled_, kFirstTime)), column_.compare("<", bound)));
    request.value = column_.sql();
    request.is_time = true;
    request.looks_back = looks_back_;
    request.patience = planning_.spec.wait;
    if (from_.awaited) request.earlier = from_.awaited->transactions;
    clearance_ = planning_.fence.wait(request);

    Time safe = bound;
    if (!clearance_.doubt.empty()) {
      const Time began = clearance_.head_start ? writers_time() - *clearance_.head_start : kNever;
      safe = std::min(bound, clearance_.lowest ? column_.parse(clearance_.lowest) : began);
      if (from_.awaited && clearance_.earlier_ended)
        safe = std::max(safe, column_.parse_position(from_.awaited->bound));
      if (from_.awaited && !clearance_.earlier_ended) {
        next.awaited = from_.awaited;
      } else if (!clearance_.open.empty() && bound >= kFirstTime) {
        next.awaited = Awaited{.transactions = clearance_.open, .bound = column_.exact(bound)};
      }
    }
    return std::max(floor_to(safe, tick()), kNever);
  }

  // Returns the last value for a run that can neither tell rows apart later nor take them twice.
  Time hold_back(Time safe) const {
    if (!clearance_.blind_spot.empty()) safe = std::min(safe, floor_to(now_ - overlap_, tick()));
    const Time top =
        std::max(low_, appends_ ? column_.greatest(db::both(after(low_), column_.compare("<", safe))) : safe);
    if (newest_ < std::max(safe, kFirstTime)) return top;
    if (!clearance_.doubt.empty()) {
      if (top == kNever && !from_.last_value) fail_for_doubt(clearance_, planning_.spec);
      warn_of_doubt(clearance_, planning_.spec);
    } else {
      log::warning(
          fmt::format("Rows whose '{}' is {} or later are left for a later run, since more can still arrive "
                      "with such a time{}.",
                      column_.name(), column_.shown(std::max(safe, kFirstTime)),
                      clearance_.blind_spot.empty() ? "" : " and " + clearance_.blind_spot));
    }
    return top;
  }

  const Planning& planning_;
  const Position& from_;
  TimeColumn column_;
  bool appends_;
  bool looks_back_;
  int64_t overlap_;

  Time low_ = kNever;
  Time settled_ = kNever;  // Earlier runs have delivered all that will ever be below it.
  db::Clock clock_;
  Time now_ = kNever;
  int64_t behind_ = 0;  // How far another zone's time can be from `now_`.
  int64_t ahead_ = 0;
  Time furthest_ = kNever;  // The greatest new value.
  Time newest_ = kNever;    // The same, but for those in the future.
  db::Clearance clearance_;
  Time safe_ = kNever;
  Position next_;
};

}  // namespace

std::unique_ptr<IncrementPlanner> plan_by_time(const Planning& planning) { return std::make_unique<ByTime>(planning); }

}  // namespace ladle
