#include "connector/table/reader.h"

#include <algorithm>

#include "core/error.h"
#include "types/java.h"

namespace ladle {
namespace {

// A split is a condition in SQL, which never begins like this, or else "#pages FIRST END".
constexpr std::string_view kPagesMark = "#pages ";

db::PageRange pages_of_split(const Split& pages) {
  const std::vector<std::string> words = split(pages.text, ' ');
  const auto number = [&](size_t i) {
    const auto page = words.size() == 3 ? parse_integer<uint32_t>(words[i]) : std::nullopt;
    if (!page) fail(ErrorKind::kInternal, "'{}' is no range of pages.", pages.text);
    return *page;
  };
  return {.first = number(1), .end = number(2)};
}

}  // namespace

Split split_of_pages(db::PageRange range) { return {fmt::format("{}{} {}", kPagesMark, range.first, range.end)}; }

RowReader::RowReader(PlannedRows rows, std::span<db::Connection*> connections, Snapshot* snapshot)
    : selection_(std::move(rows.selection)),
      bounds_(std::move(rows.bounds)),
      connections_(connections),
      snapshot_(snapshot),
      dialect_(connections.front()->dialect()),
      page_readers_(connections.size()),
      on_giving_way_(snapshot != nullptr ? snapshot->given_way() : std::stop_token(), [this] { interrupt(); }) {
  for (const db::ResultColumn& column : selection_.columns) {
    const size_t i = fetches_.size();
    const Wish wish = i < rows.wishes.size() ? rows.wishes[i] : Wish{.kind = column.column.kind};
    fetches_.push_back(connections_.front()->choose_fetch(column, wish));
  }
}

Schema RowReader::delivered() const { return {std::from_range, fetches_ | std::views::transform(&db::Fetch::column)}; }

db::PageReader* RowReader::page_reader(int lane) {
  if (selection_.lasting_ranges) return nullptr;
  auto* paged = dynamic_cast<db::PagedConnection*>(connections_[lane]);
  if (paged == nullptr || selection_.query || !selection_.rows.filter.empty()) return nullptr;
  if (!page_readers_[lane] && (selection_.direct || paged->reads_pages_unasked()))
    page_readers_[lane] = paged->open_pages(selection_.rows.from, "SELECT " + select_list(), fetches_);
  return page_readers_[lane].get();
}

void RowReader::read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) {
  if (!split.text.starts_with(kPagesMark)) {
    try {
      connections_[lane]->read(statement(split.text), fetches_, losses, handler);
    } catch (const db::UnreadableText& error) {
      fail_at_row(*connections_[lane], error);
    }
  } else if (db::PageReader* pages = page_reader(lane)) {
    pages->read(pages_of_split(split), losses, handler);
  } else {
    fail(ErrorKind::kTransient, "The pages of {} can no longer be read directly. Run the import again.",
         selection_.rows.from);
  }
}

void RowReader::interrupt() noexcept {
  const std::scoped_lock lock(replacing_);
  for (db::Connection* connection : connections_) connection->interrupt();
}

bool RowReader::may_reconnect(const Split& split) const {
  return snapshot_ != nullptr && snapshot_->readers().front()->may_rejoin() && !split.text.starts_with(kPagesMark);
}

bool RowReader::reconnect(int lane) {
  db::Connection* fresh = snapshot_->replace(*connections_[lane]);
  const std::scoped_lock lock(replacing_);
  if (fresh != nullptr) connections_[lane] = fresh;
  return fresh != nullptr;
}

Packed RowReader::close() {
  for (const auto& pages : page_readers_) {
    if (pages) pages->finish();
  }
  return {};
}

// The server says which bytes it cannot send, but not where they are.
void RowReader::fail_at_row(db::Connection& connection, const db::UnreadableText& error) const {
  std::vector<std::string> key;
  key.reserve(selection_.key.size());
  for (const size_t part : selection_.key) {
    const std::string& name = selection_.columns[part].column.name;
    if (!std::ranges::contains(selection_.masked, lower(name))) key.push_back(dialect_.quote(name));
  }
  const std::string rows = selection_.sql();
  for (const db::Fetch& fetch : fetches_) {
    const std::string& name = fetch.column.name;
    if (fetch.column.kind != Kind::kString) continue;
    std::vector<std::string> parts = key;
    std::erase(parts, dialect_.quote(name));
    const std::vector<db::Row> found = connection.first_rows(
        fmt::format("SELECT {} FROM ({}\n) ladle_rows WHERE {}", parts.empty() ? "1" : join(parts, ", "), rows,
                    db::fill(error.test(), dialect_.quote(name))),
        1);
    if (found.empty()) continue;
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = fmt::format("{}={}", dialect_.unquoted(parts[i]).value_or(""), db::text_at(found.front(), i));
    fail(ErrorKind::kData, "The value of column '{}' in {} has bytes that are no text. {} To keep it, use {}.", name,
         parts.empty() ? "a row" : "the row with " + join(parts, ", "), error.what(), db::fill(kMapToBytes, name));
  }
  throw Error(error.kind(), error.what());
}

std::string RowReader::select_list() const {
  std::vector<std::string> list;
  std::vector<std::string> guards;
  for (const db::Fetch& fetch : fetches_) {
    const std::string name = dialect_.quote(fetch.column.name);
    list.push_back(fetch.expression.empty() ? name : db::fill(fetch.expression, name));
    if (!fetch.guard.empty()) guards.push_back(db::fill(fetch.guard, name));
  }
  list.insert(list.end(), guards.begin(), guards.end());
  return join(list, ", ");
}

std::string RowReader::statement(const std::string& range) const {
  if (!selection_.query) return selection_.rows.selecting(select_list()).where(range);

  const std::string conditions = db::both(bounds_, range);
  std::string query = selection_.query->with(conditions.empty() ? db::kAlwaysTrue : conditions);
  if (std::ranges::all_of(fetches_, [](const db::Fetch& f) { return f.expression.empty() && f.guard.empty(); }))
    return query;
  return fmt::format("SELECT {} FROM ({}{}) ladle_query", select_list(), query,
                     selection_.query->ordered_without_limit ? dialect_.keep_order : "");
}

}  // namespace ladle
