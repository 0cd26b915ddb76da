#include "db/key_ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "types/parse.h"
#include "types/print.h"

namespace ladle::db {
namespace {

// A range should outlast the few milliseconds that starting it costs, yet leave no reader idle for long at the end.
constexpr int64_t kPagesPerRange = 2048;
constexpr double kRowsPerRange = 100'000;
constexpr int64_t kMostRangesPerReader = 32;
constexpr int64_t kMostLimitedRanges = 4096;
// Below this many rows, looking at every key costs less than asking for estimates.
constexpr double kSmallTable = 50'000;
constexpr int kSampleSize = 2000;
constexpr int kMostHalvings = 400;
// So many stretches of an index are counted, each this share of its span, to see whether the keys are spread evenly.
constexpr int kProbes = 8;
constexpr int kProbesInSpan = 1000;
// MySQL sorts long values by their beginning only.
constexpr size_t kLongestPoint = 100;

/// The literals of one key value, a part each.
using Point = std::vector<std::string>;

/// The numbers that an integer key spans, or the seconds or days of a temporal one.
struct Span {
  Int128 first;
  Int128 last;
  double rows = 0;

  Int128 width() const { return last - first + 1; }
};

// The operator `final` is for the key's last part, and `strict` for those before it.
std::string compare(const SplitKey& key, const Point& point, std::string_view strict, std::string_view final) {
  const size_t last = point.size() - 1;
  std::string sql = fmt::format("{} {} {}", key.parts[last].sql, final, point[last]);
  // Spelt out, because MySQL uses no index to compare (a, b) with (x, y).
  for (size_t i = last; i-- > 0;) {
    sql = fmt::format("({0} {1} {2} OR ({0} = {2} AND {3}))", key.parts[i].sql, strict, point[i], sql);
  }
  // That implies this, but without it most planners scan the whole index or table for each range.
  return last == 0 ? sql : fmt::format("{} {}= {} AND {}", key.parts[0].sql, strict, point[0], sql);
}

bool order_in_doubt(const Dialect& dialect, const SplitKey& key) {
  return !dialect.sorts_as_it_compares &&
         std::ranges::any_of(key.parts, [](const KeyPart& part) { return part.column.kind == Kind::kString; });
}

// A multiple of the readers, so that equal ranges make equal files.
int64_t range_count(int64_t by_size, int readers) {
  return readers * std::clamp<int64_t>(by_size / readers, 1, kMostRangesPerReader);
}

class Planner {
 public:
  Planner(Connection& connection, const RowSet& rows, std::optional<Estimate> expected, const SplitKey& key,
          int readers)
      : connection_(connection),
        rows_(rows),
        expected_(expected),
        key_(key),
        lead_(key.parts.front()),
        readers_(readers) {}

  /// In the server's order.
  std::vector<Point> points() {
    if (key_.pages && (rows_.filter.empty() || (expected_ && expected_->scans))) return page_points(*key_.pages);
    const double rows = expected_ ? expected_->rows : 0;
    // Under a filter, finding the bounds already costs as much as a sample.
    const bool bounds_pay = rows_.filter.empty() && rows >= kSmallTable;
    const bool can_sample = !connection_.dialect().random.empty();
    const auto span = bounds_pay || key_.widest > 0 || !can_sample ? bounds() : std::nullopt;
    if (span && key_.widest > 0) {
      const Int128 seconds = span->width() * (lead_.column.kind == Kind::kDate ? kSecondsPerDay : 1);
      return even_points(*span, std::clamp<Int128>(((seconds - 1) / key_.widest) + 1, readers_, kMostLimitedRanges));
    }
    const int64_t count = bounds_pay && key_.primary && !order_in_doubt(connection_.dialect(), key_)
                              ? range_count(static_cast<int64_t>(rows / kRowsPerRange), readers_)
                              : readers_;
    if (span) {
      const bool dense = key_.primary && key_.parts.size() == 1 && static_cast<double>(span->width()) <= 1.25 * rows;
      if (dense || !can_sample) return even_points(*span, count);
      if (auto points = estimated_points(*span, count)) return *points;
      if (key_.primary && bounds_pay && is_evenly_filled(*span, rows)) return even_points(*span, count);
    }
    return sampled_points(count);
  }

 private:
  std::vector<Point> page_points(int64_t pages) const {
    std::vector<Point> points;
    for (const int64_t page : page_cuts(pages, readers_))
      points.push_back({fill(connection_.dialect().page_start, std::to_string(page))});
    return points;
  }

  std::optional<Int128> number_of(const std::optional<std::string>& text) {
    if (!text) return std::nullopt;
    if (!lead_.column.is_temporal()) {
      const auto numeral = parse_numeral(*text);
      const auto whole = numeral ? to_unscaled(*numeral, 30, 0, Rounding::kTowardZero) : std::nullopt;
      return whole ? std::optional(whole->value) : std::nullopt;
    }
    const auto time = parse_timestamp(*text);
    if (!time || time->days < days_from_civil({.year = 2, .month = 1, .day = 1}) ||
        time->days >= days_from_civil({.year = 9999, .month = 1, .day = 1})) {
      return std::nullopt;
    }
    if (lead_.column.kind == Kind::kDate) return time->days;
    zoned_ = time->offset_seconds.has_value();
    return (time->days * kSecondsPerDay) + (time->micros_of_day / kMicrosPerSecond) - time->offset_seconds.value_or(0);
  }

  std::string literal(Int128 number) {
    std::array<char, kLongestPrinted + kPadding> text{};
    char* end = nullptr;
    if (lead_.column.kind == Kind::kDate) {
      end = print_date(text.data(), static_cast<int32_t>(number), false);
    } else if (lead_.column.is_temporal()) {
      end = put(print_timestamp(text.data(), static_cast<int64_t>(number) * kMicrosPerSecond, false),
                zoned_ ? "+00" : "");
    } else {
      end = print_decimal(text.data(), number, 0);
    }
    return connection_.literal({text.data(), end}, lead_.column);
  }

  std::optional<Span> bounds() {
    const Kind kind = lead_.column.kind;
    const bool counts = kind == Kind::kInt32 || kind == Kind::kInt64 || kind == Kind::kUInt64 || kind == Kind::kDecimal;
    if (!counts && !lead_.column.is_temporal()) return std::nullopt;
    // One statement each, or SQLite reads the table rather than the ends of the index.
    const auto end = [&](std::string_view which) {
      const std::string value = fill(connection_.dialect().key_text, fmt::format("{}({})", which, lead_.sql));
      return number_of(connection_.query(rows_.selecting(value).where("")).at(0).at(0));
    };
    const auto first = end("MIN");
    const auto last = end("MAX");
    return first && last ? std::optional(Span{.first = *first, .last = *last}) : std::nullopt;
  }

  std::vector<Point> even_points(const Span& span, Int128 count) {
    count = std::min(count, span.width());
    std::vector<Point> points;
    for (Int128 i = 1; i < count; ++i) points.push_back({literal(span.first + (span.width() * i / count))});
    return points;
  }

  std::string within(const Span& span) {
    return both(fmt::format("{} >= {}", lead_.sql, literal(span.first)),
                fmt::format("{} <= {}", lead_.sql, literal(span.last)));
  }

  Span with_estimate(Span span) {
    span.rows = connection_.estimate(rows_.where(within(span))).value_or(Estimate{}).rows;
    return span;
  }

  // Reads under 1% of the index, where a sample reads all of it. If each stretch has its share of all `rows`, few are
  // left to crowd anywhere else.
  bool is_evenly_filled(const Span& whole, double rows) {
    const Int128 width = whole.width() / kProbesInSpan;
    const double share = rows * static_cast<double>(width) / static_cast<double>(whole.width());
    for (int probe = 0; probe < kProbes && width > 0; ++probe) {
      const Int128 first = whole.first + (whole.width() * ((2 * probe) + 1) / (2 * kProbes));
      const double found =
          count_rows(connection_, {.from = rows_.from, .filter = within({.first = first, .last = first + width - 1})});
      if (found < 0.7 * share || found > 1.5 * share) return false;
    }
    return width > 0;
  }

  // Halves whichever piece the server thinks largest until all are small, and then deals the pieces out evenly.
  std::optional<std::vector<Point>> estimated_points(const Span& whole, int64_t count) {
    const auto beyond = connection_.estimate(rows_.where(fmt::format("{} > {}", lead_.sql, literal(whole.last))));
    const bool server_knows_the_keys = beyond && expected_ && beyond->rows < expected_->rows / 20;
    if (!server_knows_the_keys) return std::nullopt;

    const auto resolution = static_cast<double>(std::max(count, int64_t{8} * readers_));
    std::vector<Span> pieces{with_estimate(whole)};
    double total = pieces.front().rows;
    for (int halvings = 0;; ++halvings) {
      const auto largest = std::ranges::max_element(pieces, {}, &Span::rows);
      if (largest->rows <= total / resolution) break;
      if (largest->width() == 1 || halvings == kMostHalvings) return std::nullopt;
      const Int128 middle = largest->first + (largest->width() / 2);
      const Span upper = with_estimate({.first = middle, .last = largest->last});
      total -= largest->rows;
      *largest = with_estimate({.first = largest->first, .last = middle - 1});
      total += largest->rows + upper.rows;
      pieces.insert(largest + 1, upper);
    }

    std::vector<Point> points;
    double passed = 0;
    for (const Span& piece : pieces) {
      const int64_t next = std::ssize(points) + 1;
      if (passed > 0 && next < count &&
          passed + (piece.rows / 2) >= total * static_cast<double>(next) / static_cast<double>(count)) {
        points.push_back({literal(piece.first)});
      }
      passed += piece.rows;
    }
    return points;
  }

  // One pass over the selected keys. The server orders the sample, so no collation has to be understood here.
  std::vector<Point> sampled_points(int64_t count) {
    const Dialect& dialect = connection_.dialect();
    std::vector<std::string> inner;
    std::vector<std::string> outer;
    std::vector<std::string> order;
    for (const KeyPart& part : key_.parts) {
      order.push_back(fmt::format("ladle_key_{}", order.size()));
      inner.push_back(fmt::format("{} AS {}", part.sql, order.back()));
      outer.push_back(fill(dialect.key_text, order.back()));
    }
    // A filtered estimate may be far too high, and would then leave no sample.
    double rows = expected_ && rows_.filter.empty() ? expected_->rows : 0;
    if (!dialect.has_limit && rows == 0) rows = count_rows(connection_, rows_);
    if (dialect.random.empty() && rows > kSmallTable) return {};
    const std::string thinned =
        rows > kSmallTable ? fmt::format("{} < {:.12f}", fill(dialect.random, lead_.sql), 4 * kSampleSize / rows) : "";
    const std::string present = key_.nullable ? fmt::format("NOT ({})", fill(dialect.is_null, lead_.sql)) : "";
    const std::string drawn =
        dialect.has_limit ? fmt::format(" ORDER BY {} LIMIT {}", dialect.random, kSampleSize) : "";
    const std::string sql =
        fmt::format("SELECT {} FROM ({}{}) ladle_sample ORDER BY {}", join(outer, ", "),
                    rows_.selecting(join(inner, ", ")).where(both(thinned, present)), drawn, join(order, ", "));
    const std::vector<Row> sample =
        dialect.has_limit ? connection_.query(sql) : connection_.first_rows(sql, static_cast<int64_t>(kSmallTable));

    std::vector<Point> points;
    const Row* previous = sample.data();
    for (int64_t i = 1; i < count && !sample.empty(); ++i) {
      const Row& row = sample[sample.size() * i / count];
      if (row == *previous) continue;
      previous = &row;
      if (auto point = point_at(row)) points.push_back(std::move(*point));
    }
    return points;
  }

  std::optional<Point> point_at(const Row& row) {
    Point point;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::optional<std::string>& text = row[i];
      const Column& column = key_.parts[i].column;
      if (!text || text->size() > kLongestPoint) return std::nullopt;
      // A strict MySQL refuses a zero date as a literal.
      if (column.is_temporal() && connection_.dialect().mysql_syntax && !parse_timestamp(*text)) return std::nullopt;
      point.push_back(connection_.literal(*text, column));
    }
    return point;
  }

  Connection& connection_;
  const RowSet& rows_;
  std::optional<Estimate> expected_;
  const SplitKey& key_;
  const KeyPart& lead_;
  int readers_;
  bool zoned_ = false;
};

}  // namespace

std::string both(const std::string& a, const std::string& b) {
  // The line break ends any comment in a user's condition.
  return a.empty() || b.empty() ? a + b : fmt::format("({}\n) AND ({}\n)", a, b);
}

std::string RowSet::where(const std::string& condition) const {
  const std::string conditions = both(filter, condition);
  return fmt::format("{} FROM {}{}", select, from, conditions.empty() ? "" : fmt::format(" WHERE ({}\n)", conditions));
}

double count_rows(Connection& connection, const RowSet& rows) {
  return std::stod(first_value(connection.query(rows.selecting(std::string(connection.dialect().count)).where(""))));
}

std::vector<int64_t> page_cuts(int64_t pages, int readers) {
  const int64_t count = std::min(pages, range_count(pages / kPagesPerRange, readers));
  std::vector<int64_t> cuts;
  for (int64_t i = 1; i < count; ++i) cuts.push_back(pages * i / count);
  return cuts;
}

std::vector<std::string> plan_ranges(Connection& connection, const RowSet& rows, std::optional<Estimate> expected,
                                     const SplitKey& key, int readers) {
  const std::vector<Point> points = Planner(connection, rows, expected, key, readers).points();
  if (points.empty()) return {};
  // A range that is above all earlier points shares no row with another, whatever their order.
  const bool names_all_points = order_in_doubt(connection.dialect(), key);
  std::vector<std::string> ranges;
  std::string above;
  for (const Point& point : points) {
    ranges.push_back(both(above, compare(key, point, "<", "<")));
    if (!names_all_points) above.clear();
    if (!above.empty()) above += " AND ";
    above += compare(key, point, ">", ">=");
  }
  ranges.push_back(above);
  if (key.nullable) ranges.front() += " OR " + fill(connection.dialect().is_null, key.parts.front().sql);
  return ranges;
}

}  // namespace ladle::db
