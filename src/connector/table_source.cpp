#include "connector/table_source.h"

#include <algorithm>
#include <ranges>

#include "connector/parcel.h"
#include "core/error.h"
#include "core/log.h"
#include "db/pages.h"

namespace ladle {
namespace {

// A split is a condition in SQL, which never begins like this, or else "#pages FIRST END".
constexpr std::string_view kPagesMark = "#pages ";

Split split_of_pages(db::PageRange range) { return {fmt::format("{}{} {}", kPagesMark, range.first, range.end)}; }

db::PageRange pages_of_split(const Split& pages) {
  const std::vector<std::string> words = split(pages.text, ' ');
  const auto number = [&](size_t i) {
    const auto page = words.size() == 3 ? parse_integer<uint32_t>(words[i]) : std::nullopt;
    if (!page) fail(ErrorKind::kInternal, "'{}' is no range of pages.", pages.text);
    return *page;
  };
  return {.first = number(1), .end = number(2)};
}

/// Some of the splits of a source that has been planned.
struct TableBrief {
  Selection selection;
  std::string bounds;
  std::vector<Split> splits;
};

class TableSource final : public Source, public DivisibleSource {
 public:
  TableSource(Selection selection, std::vector<db::Connection*> connections)
      : selection_(std::move(selection)),
        connections_(std::move(connections)),
        first_(*connections_.front()),
        page_readers_(connections_.size()) {}

  TableSource(TableBrief brief, db::Connection& connection) : TableSource(std::move(brief.selection), {&connection}) {
    bounds_ = std::move(brief.bounds);
    given_ = std::move(brief.splits);
    estimated_ = true;
  }

  Schema schema() override {
    Schema schema;
    for (size_t i = 0; i < selection_.width; ++i) schema.push_back(selection_.columns[i].column);
    return schema;
  }

  Plan plan(std::span<const Wish> wishes) override {
    Plan plan{.key = selection_.key, .readers = selection_.useful_readers(static_cast<int>(connections_.size()))};
    for (const db::ResultColumn& column : selection_.columns) {
      const size_t i = fetches_.size();
      fetches_.push_back(first_.choose_fetch(column, i < wishes.size() ? wishes[i] : Wish{.kind = column.column.kind}));
      plan.delivered.push_back(fetches_.back().column);
    }
    if (!given_.empty()) {
      plan.splits = given_;
      return plan;
    }
    if (!selection_.boundary_query.empty()) {
      bounds_ = boundary_condition(first_, selection_);
      selection_.rows.filter = db::both(selection_.rows.filter, bounds_);
    }
    if (std::ranges::all_of(std::views::iota(0, plan.readers), [&](int reader) { return page_reader(reader); })) {
      const db::PageReader* pages = page_reader(0);
      int64_t first = 0;
      for (const int64_t cut : plan.readers > 1 ? db::page_cuts(pages->pages(), plan.readers) : std::vector<int64_t>())
        plan.splits.push_back(split_of_pages({.first = std::exchange(first, cut), .end = cut}));
      plan.splits.push_back(split_of_pages({.first = first}));
      return plan;
    }
    std::vector<std::string> ranges;
    if (selection_.split_key && plan.readers > 1) {
      ranges = db::plan_ranges(first_, selection_.rows, estimate(), *selection_.split_key, plan.readers);
    }
    in_ranges_ = !ranges.empty();
    if (ranges.empty()) ranges.emplace_back();
    for (std::string& range : ranges) plan.splits.push_back({std::move(range)});
    return plan;
  }

  std::optional<int64_t> expected_rows() override {
    // It is not worth counting them for.
    if (!estimated_) estimate_ = first_.estimate(selection_.query ? selection_.scope.query : selection_.rows.where(""));
    return estimate_.transform(
        [](const db::Estimate& guess) { return static_cast<int64_t>(std::min(guess.rows, 1e18)); });
  }

  void read(int reader, const Split& split, LossLog& losses, const BatchHandler& handler) override {
    if (!split.text.starts_with(kPagesMark)) {
      try {
        connections_[reader]->read(statement(split.text), fetches_, losses, handler);
      } catch (const db::UnreadableText& error) {
        fail_at_row(*connections_[reader], error);
      }
    } else if (db::PageReader* pages = page_reader(reader)) {
      pages->read(pages_of_split(split), losses, handler);
    } else {
      fail(ErrorKind::kTransient, "The pages of {} can no longer be read directly. Run the import again.",
           selection_.rows.from);
    }
  }

  // Dealt out in turn, since neighbouring ranges tend to be alike in size.
  std::vector<Brief> divide(const Plan& plan, int tasks) override {
    std::vector<Brief> briefs(std::min<size_t>(tasks, plan.splits.size()));
    for (size_t task = 0; task < briefs.size(); ++task) {
      TableBrief brief{.selection = selection_, .bounds = bounds_};
      for (size_t i = task; i < plan.splits.size(); i += briefs.size()) brief.splits.push_back(plan.splits[i]);
      briefs[task] = {.kind = Brief::kTableSource, .details = pack(brief)};
    }
    return briefs;
  }

  void finish() override {
    if (in_ranges_) first_.check_snapshot();
    for (const auto& pages : page_readers_) {
      if (pages) pages->finish();
    }
  }

  void interrupt() noexcept override {
    for (db::Connection* connection : connections_) connection->interrupt();
  }

 private:
  // Null unless the table is read by its pages.
  db::PageReader* page_reader(int reader) {
    auto* paged = dynamic_cast<db::PagedConnection*>(connections_[reader]);
    if (paged == nullptr || selection_.query || !selection_.rows.filter.empty()) return nullptr;
    if (!page_readers_[reader] && (selection_.direct || paged->reads_pages_unasked()))
      page_readers_[reader] = paged->open_pages(selection_.rows.from, "SELECT " + select_list(), fetches_);
    return page_readers_[reader].get();
  }

  std::optional<db::Estimate> estimate() {
    if (std::exchange(estimated_, true)) return estimate_;
    estimate_ = estimate_rows(first_, selection_);
    return estimate_;
  }

  // The server says which bytes it cannot send, but not where they are.
  [[noreturn]] void fail_at_row(db::Connection& connection, const db::UnreadableText& error) const {
    const db::Dialect& dialect = connection.dialect();
    std::vector<std::string> key;
    key.reserve(selection_.key.size());
    for (const size_t part : selection_.key) key.push_back(dialect.quote(selection_.columns[part].column.name));
    const std::string rows = selection_.query ? selection_.scope.query : selection_.rows.where("");
    for (const db::Fetch& fetch : fetches_) {
      const std::string& name = fetch.column.name;
      if (fetch.column.kind != Kind::kString) continue;
      std::vector<std::string> parts = key;
      std::erase(parts, dialect.quote(name));
      const std::vector<db::Row> found = connection.first_rows(
          fmt::format("SELECT {} FROM ({}\n) ladle_rows WHERE {}", parts.empty() ? "1" : join(parts, ", "), rows,
                      db::fill(error.test(), dialect.quote(name))),
          1);
      if (found.empty()) continue;
      for (size_t i = 0; i < parts.size(); ++i)
        parts[i] = fmt::format("{}={}", dialect.unquoted(parts[i]).value_or(""), db::text_at(found.front(), i));
      fail(ErrorKind::kData, "The value of column '{}' in {} has bytes that are no text. {} To keep it, use {}.", name,
           parts.empty() ? "a row" : "the row with " + join(parts, ", "), error.what(), db::fill(kMapToBytes, name));
    }
    throw Error(error.kind(), error.what());
  }

  std::string select_list() const {
    const db::Dialect& dialect = first_.dialect();
    std::vector<std::string> list;
    std::vector<std::string> guards;
    for (const db::Fetch& fetch : fetches_) {
      const std::string name = dialect.quote(fetch.column.name);
      list.push_back(fetch.expression.empty() ? name : db::fill(fetch.expression, name));
      if (!fetch.guard.empty()) guards.push_back(db::fill(fetch.guard, name));
    }
    list.insert(list.end(), guards.begin(), guards.end());
    return join(list, ", ");
  }

  std::string statement(const std::string& range) const {
    if (!selection_.query) return selection_.rows.selecting(select_list()).where(range);

    const std::string conditions = db::both(bounds_, range);
    std::string query = selection_.query->with(conditions.empty() ? db::kAlwaysTrue : conditions);
    if (std::ranges::all_of(fetches_, [](const db::Fetch& f) { return f.expression.empty() && f.guard.empty(); }))
      return query;
    return fmt::format("SELECT {} FROM ({}{}) ladle_query", select_list(), query,
                       selection_.query->ordered_without_limit ? first_.dialect().keep_order : "");
  }

  Selection selection_;
  std::vector<db::Connection*> connections_;
  db::Connection& first_;
  std::vector<db::Fetch> fetches_;
  /// For each connection, once it has needed one.
  std::vector<std::unique_ptr<db::PageReader>> page_readers_;
  std::string bounds_;
  std::vector<Split> given_;  // In a task.
  bool in_ranges_ = false;
  bool estimated_ = false;
  std::optional<db::Estimate> estimate_;
};

}  // namespace

std::unique_ptr<Source> make_table_source(Selection selection, std::vector<db::Connection*> connections) {
  return std::make_unique<TableSource>(std::move(selection), std::move(connections));
}

std::unique_ptr<Source> make_table_task_source(const Brief& brief, const TaskContext& context) {
  return std::make_unique<TableSource>(unpack<TableBrief>(brief.details), *context.reader);
}

}  // namespace ladle
