#include "cli/row_table.h"

#include <algorithm>
#include <utility>

#include "core/console.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::cli {
namespace {

constexpr size_t kPageBytes = size_t{1} << 20;
constexpr size_t kPageCells = size_t{1} << 17;
// A wider value runs over, rather than have every other row padded to match it.
constexpr size_t kWidestColumn = 100;
constexpr std::string_view kNullShown = "NULL";

bool needs_quotes(std::string_view text) {
  return text.starts_with('"') || text.starts_with(' ') || text.ends_with(' ') || equal_ignoring_case(text, kNullShown);
}

}  // namespace

RowTable::RowTable(std::vector<Heading> headings) : headings_(std::move(headings)), widths_(headings_.size()) {
  for (const Heading& heading : headings_) {
    const size_t start = page_.size();
    keep(start, append_visible(page_, heading.name, false));
  }
}

void RowTable::keep(size_t start, size_t width) {
  cells_.push_back({.size = page_.size() - start, .width = width});
  if (width <= kWidestColumn) widths_[column_] = std::max(widths_[column_], width);
  if (++column_ == headings_.size()) column_ = 0;
}

void RowTable::add(std::optional<std::string_view> value) {
  const size_t start = page_.size();
  keep(start, append_visible(page_, value.value_or(kNullShown), value && needs_quotes(*value)));
  if (column_ == 0 && (page_.size() >= kPageBytes || cells_.size() >= kPageCells)) flush();
}

std::string RowTable::rule() const {
  std::vector<std::string> dashes;
  dashes.reserve(widths_.size());
  for (const size_t width : widths_) dashes.emplace_back(width, '-');
  return join(dashes, "-+-") + "\n";
}

void RowTable::flush() {
  const std::string page = std::exchange(page_, {});
  std::string_view rest = page;
  std::string lines;
  size_t column = 0;
  for (const Cell& cell : std::exchange(cells_, {})) {
    const size_t padding = widths_[column] - std::min(widths_[column], cell.width);
    const bool right = headings_[column].align_right;
    const bool last = column + 1 == headings_.size();
    if (column > 0) lines += last && cell.size == 0 ? " |" : " | ";
    lines.append(right ? padding : 0, ' ').append(rest.substr(0, cell.size)).append(right || last ? 0 : padding, ' ');
    rest.remove_prefix(cell.size);
    column = last ? 0 : column + 1;
    if (last) lines += '\n';
    if (last && !std::exchange(heading_printed_, true)) lines += rule();
  }
  print(lines);
  flush_output();
}

}  // namespace ladle::cli
