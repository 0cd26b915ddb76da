#include "db/mysql/binlog_rows.h"

#include <algorithm>
#include <bit>

namespace ladle::db::mysql {
namespace {

bool has_bit(std::string_view bits, size_t index) { return ((bits[index / 8] >> (index % 8)) & 1) != 0; }

}  // namespace

LoggedRows::LoggedRows(EventBytes map, JsonStyle json_style) : json_style_(json_style) {
  const std::string_view types = map.take(take_packed(map));
  EventBytes metadata(map.take(take_packed(map)));
  columns_.reserve(types.size());
  for (const char type : types) columns_.emplace_back(type, metadata);
}

LoggedRows::Images LoggedRows::take_images(Change change, EventBytes& event) const {
  if (take_packed(event) != columns_.size()) fail_malformed_event();
  Images images;
  if (change != Change::kInsert) images.before = event.take((columns_.size() + 7) / 8);
  if (change != Change::kDelete) images.after = event.take((columns_.size() + 7) / 8);
  return images;
}

// It may lack columns at its end, which have been added since.
void LoggedRows::check(const DeclaredTable& table) const {
  const size_t common = std::min(columns_.size(), table.columns.size());
  if ((columns_.size() > common && !table.has_hidden_columns) ||
      !std::ranges::equal(std::span(columns_).first(common), std::span(table.columns).first(common), {},
                          &LoggedColumn::family, &DeclaredColumn::family))
    throw NeedsCopy("its rows in the log have other columns than it has now");
}

// A bit for each column that it has says whether that is NULL.
void LoggedRows::take_row(EventBytes& rows, std::string_view present, std::vector<Value>& values) const {
  size_t count = 0;
  for (size_t i = 0; i < columns_.size() / 8; ++i) count += std::popcount(static_cast<uint8_t>(present[i]));
  for (size_t i = columns_.size() / 8 * 8; i < columns_.size(); ++i) count += has_bit(present, i) ? 1 : 0;
  if (count == 0) throw NeedsCopy("a row was logged without its columns");
  const std::string_view nulls = rows.take((count + 7) / 8);
  count = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!has_bit(present, i)) {
      values[i] = {};
    } else if (has_bit(nulls, count++)) {
      values[i] = {.size = Value::kNull};
    } else {
      const std::string_view bytes = columns_[i].take(rows);
      values[i] = {.data = bytes.begin(), .size = static_cast<int32_t>(bytes.size())};
    }
  }
}

void LoggedRows::convert(const DeclaredTable& table, std::span<const size_t> columns, std::vector<Value>& values,
                         ByteBuffer& to) const {
  to.clear();
  for (const size_t i : columns) {
    if (values[i].size < 0) continue;
    const size_t start = to.size();
    columns_[i].convert(values[i].bytes(), table.columns[i], json_style_, to);
    values[i].size = static_cast<int32_t>(to.size() - start);
  }
  // Only now has the buffer stopped moving.
  const char* at = to.data();
  for (const size_t i : columns) values[i].data = std::exchange(at, at + std::max(values[i].size, 0));
}

void LoggedRows::read(Change change, const Images& images, EventBytes rows, const DeclaredTable& table,
                      const Followed& followed, const std::function<void(Values, Values)>& take) {
  check(table);
  const size_t width = table.columns.size();
  std::vector<size_t> converted;
  std::vector<size_t> converted_before;
  for (size_t i = 0; i < std::min(width, columns_.size()); ++i) {
    const bool is_left_out = change != Change::kDelete && !has_bit(images.after, i);
    if (is_left_out && (change == Change::kInsert || table.columns[i].is_generated))
      throw NeedsCopy("a row was logged without the values that the server gave it (binlog_row_image)");
    if (!columns_[i].needs_converting(table.columns[i])) continue;
    converted.push_back(i);
    if (followed.wants_old_rows || is_left_out || std::ranges::contains(followed.key, i)) converted_before.push_back(i);
  }
  for (std::vector<Value>* values : {&before_, &after_})
    values->assign(std::max(width, columns_.size()), {.size = Value::kNull});
  while (!rows.empty()) {
    if (change != Change::kInsert) {
      take_row(rows, images.before, before_);
      convert(table, converted_before, before_, converted_before_);
    }
    if (change != Change::kDelete) {
      take_row(rows, images.after, after_);
      convert(table, converted, after_, converted_after_);
    }
    take(Values(before_).first(change == Change::kInsert ? 0 : width),
         Values(after_).first(change == Change::kDelete ? 0 : width));
  }
}

bool LoggedRows::changes_any(const Images& images, EventBytes rows, std::span<const size_t> columns) {
  before_.resize(columns_.size());
  after_.resize(columns_.size());
  const auto is_changed = [&](size_t i) {
    return i >= columns_.size() || (after_[i].size != Value::kAbsent && after_[i] != before_[i]);
  };
  while (!rows.empty()) {
    take_row(rows, images.before, before_);
    take_row(rows, images.after, after_);
    if (std::ranges::any_of(columns, is_changed)) return true;
  }
  return false;
}

}  // namespace ladle::db::mysql
