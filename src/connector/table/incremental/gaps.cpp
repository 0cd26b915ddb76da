#include "connector/table/incremental/gaps.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace ladle {
namespace {

constexpr size_t kIdsPerPage = 50'000;
// Up to this many ids between two gaps, reading them is cheaper than looking each gap up.
constexpr Int128 kIdsPerLookUp = 20;

Int128 ids_between(std::span<const Gap> gaps) {
  Int128 ids = 0;
  for (const auto& [low, high] : gaps | std::views::pairwise) ids += high.first - low.last - 1;
  return ids;
}

// Adds to `gaps` from the highest down.
void search(const CheckedRows& rows, std::span<const Gap> ranges, std::vector<Gap>& gaps) {
  const Gap whole{.first = ranges.front().first, .last = ranges.back().last};
  const bool are_close = ids_between(ranges) <= kIdsPerLookUp * std::ssize(ranges);
  const std::string condition = condition_for(rows, are_close ? std::span(&whole, 1) : ranges);
  const db::RowSet all = rows.unfiltered();

  auto range = ranges.rbegin();
  Int128 next = whole.last;
  const auto take_above = [&](Int128 id) {
    for (; range != ranges.rend(); ++range) {
      const Gap gap{.first = std::max(id + 1, range->first), .last = std::min(next, range->last)};
      if (gap.first <= gap.last) gaps.push_back(gap);
      if (id >= range->first) break;
    }
    next = id - 1;
  };
  for (size_t got = kIdsPerPage; got == kIdsPerPage;) {
    if (gaps.size() > kMostGaps) return;
    const std::string below = db::both(condition, fmt::format("{} <= {}", rows.sql(), next));
    const std::vector<db::Row> page =
        rows.connection().first_rows(all.selecting(rows.sql()).where(below) + " ORDER BY 1 DESC", kIdsPerPage);
    got = page.size();
    for (const db::Row& row : page) take_above(id_of(db::text_at(row, 0)));
  }
  take_above(whole.first - 1);
}

// Most tables have a row for every id from their first on, which the server can tell without sending them.
std::optional<Int128> start_of_full_run(const CheckedRows& rows, const Gap& range) {
  const db::RowSet all = rows.unfiltered();
  const std::string list = fmt::format("{}, MIN({})", rows.connection().dialect().count, rows.sql());
  const db::Row found = rows.connection().query(all.selecting(list).where(condition_for(rows, {&range, 1}))).at(0);
  const Int128 start = found.at(1) ? id_of(db::text_at(found, 1)) : range.last + 1;
  return id_of(db::text_at(found, 0)) == range.last - start + 1 ? std::optional(start) : std::nullopt;
}

}  // namespace

Int128 id_of(const std::string& text) {
  const auto id = parse_integer<Int128>(text);
  if (!id) fail(ErrorKind::kData, "The check column holds '{}', which is no whole number.", text);
  return *id;
}

std::vector<Gap> find_gaps(const CheckedRows& rows, std::span<const Gap> ranges) {
  std::vector<Gap> gaps;
  if (const auto start = ranges.size() == 1 ? start_of_full_run(rows, ranges.front()) : std::nullopt) {
    if (*start > ranges.front().first) gaps.push_back({.first = ranges.front().first, .last = *start - 1});
    return gaps;
  }
  for (const auto some : ranges | std::views::chunk(kMostGapsNamed) | std::views::reverse) search(rows, some, gaps);
  std::ranges::reverse(gaps);
  return gaps;
}

std::vector<Gap> without(std::span<const Gap> ranges, std::span<const Gap> parts) {
  std::vector<Gap> left;
  auto part = parts.begin();
  for (Gap range : ranges) {
    for (; part != parts.end() && part->first <= range.last; ++part) {
      if (range.first < part->first) left.push_back({.first = range.first, .last = part->first - 1});
      range.first = part->last + 1;
    }
    if (range.first <= range.last) left.push_back(range);
  }
  return left;
}

std::string condition_for(const CheckedRows& rows, std::span<const Gap> gaps) {
  std::vector<std::string> terms;
  for (const Gap& gap : gaps) terms.push_back(fmt::format("{} BETWEEN {} AND {}", rows.sql(), gap.first, gap.last));
  return join(terms, " OR ");
}

bool is_within(std::span<const Gap> gaps, Int128 id) {
  const auto gap = std::ranges::lower_bound(gaps, id, {}, &Gap::last);
  return gap != gaps.end() && gap->first <= id;
}

}  // namespace ladle
