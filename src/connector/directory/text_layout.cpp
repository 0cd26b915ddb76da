#include "connector/directory/text_layout.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "types/parse.h"
#include "types/utf8.h"

namespace ladle {
namespace {

using text::Record;

constexpr size_t kMostTitleRows = 20;
constexpr size_t kLongestName = 256;
constexpr size_t kBytesSearched = size_t{64} << 10;
constexpr std::string_view kSeparators = ",;\t|";

struct Header {
  const Record* record = nullptr;
  std::vector<std::string> names;
  std::vector<ColumnSource> sources;
  size_t matches = 0;
  /// The names that no column has.
  std::vector<std::string> unknown;
};

Header as_header(const Record& record, const Schema& expected, std::vector<ColumnSource> sources) {
  Header header{.record = &record, .sources = std::move(sources)};
  for (const text::Cell& cell : record.cells) header.names.emplace_back(trim(cell.text()).substr(0, kLongestName));
  header.matches = assign_by_name(header.sources, expected, header.names);
  header.unknown = header.names;
  for (const ColumnSource& source : header.sources) {
    if (source.field) header.unknown[*source.field].clear();
  }
  std::erase(header.unknown, "");
  return header;
}

bool is_value(const std::string& name) { return parse_numeral(name) || parse_timestamp(name); }

// Data may hold a column's name too, and must not be skipped for that.
bool is_convincing(const Header& header, size_t usual_width) {
  if (!header.record->problem.empty() || std::ranges::any_of(header.unknown, is_value)) return false;
  if (header.matches == 1)
    return header.names.size() == usual_width && (usual_width == 1 || header.sources.size() == 1);
  return header.matches > header.unknown.size() || header.matches == header.sources.size();
}

// A spreadsheet pads a title with empty fields.
bool is_title(const Record& record, size_t width) {
  return width > 1 && (record.cells.size() != width || filled_fields(record) <= (width + 1) / 2);
}

size_t usual_width(std::span<const Record> records) {
  std::vector<size_t> widths;
  for (const Record& record : records) widths.push_back(record.cells.size());
  std::ranges::sort(widths);
  return widths[widths.size() / 2];
}

std::optional<Header> find_header(std::span<const Record> records, size_t most_titles, const Schema& expected,
                                  const std::vector<ColumnSource>& sources) {
  const size_t width = usual_width(records);
  for (size_t i = 0; i < records.size() && i <= most_titles; ++i) {
    const auto is_above = [&](const Record& above) { return is_title(above, records[i].cells.size()); };
    if (!std::ranges::all_of(records.first(i), is_above)) continue;
    if (Header header = as_header(records[i], expected, sources); is_convincing(header, width)) return header;
  }
  return std::nullopt;
}

TextLayout layout_of(Header header, const Schema& expected, const std::string& path) {
  if (!is_utf8(header.record->raw))
    fail(ErrorKind::kData, "The header on line {} of '{}' {}", header.record->line, path, kNotUtf8);
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto field = header.sources[i].field;
    if (!field || !header.names[*field].starts_with('"') || expected[i].name.starts_with('"')) continue;
    fail(ErrorKind::kData,
         "The header on line {} of '{}' has quotes, which would stay in the values. Add --input-optionally-enclosed-by "
         "'\"', and leave out any space before a quote.",
         header.record->line, path);
  }
  const auto& unknown = header.unknown;
  const auto missing = std::ranges::find_if(header.sources, &ColumnSource::is_missing);
  if (!unknown.empty() && missing != header.sources.end()) {
    fail(ErrorKind::kData,
         "The header on line {} of '{}' names '{}', which matches no column, and leaves out column '{}'. Rename the "
         "field, or choose the columns with --columns.",
         header.record->line, path, unknown.front(), expected[missing - header.sources.begin()].name);
  }
  const bool ends_in_separator = header.names.back().empty();
  const auto later_cells = header.record->cells.subspan(1);
  const auto has_space = [](const text::Cell& cell) { return cell.text().starts_with(' ') && !cell.is_literal; };
  return {.sources = std::move(header.sources),
          .width = header.names.size() - (ends_in_separator ? 1 : 0),
          .ends_in_separator = ends_in_separator,
          .is_spaced = !later_cells.empty() && std::ranges::all_of(later_cells, has_space),
          .header_line = header.record->line,
          .header = std::string(header.record->raw),
          .unused = unknown};
}

// Hive leaves a partition's column out of its files, but a job that chose its own --target-dir may not have.
bool holds_every_column(std::span<const Record> records, std::span<const ColumnSource> sources) {
  if (usual_width(records) != sources.size()) return false;
  const Record& record = *std::ranges::find(records, sources.size(), [](const Record& r) { return r.cells.size(); });
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto& folder = sources[i].folder;
    if (folder && folder->is_inner && folder->value && folder->value != record.cells[i].text()) return false;
  }
  return true;
}

}  // namespace

size_t filled_fields(const Record& record) {
  return std::ranges::count_if(record.cells, [](const text::Cell& cell) { return !trim(cell.text()).empty(); });
}

std::optional<char> separator_in_header(std::string_view start, const Schema& expected) {
  const std::vector<std::string> lines = split(replace_all(start.substr(0, kBytesSearched), "\r", "\n"), '\n');
  // One name alone shows no separator.
  std::pair<size_t, char> best(1, ',');
  for (const char separator : kSeparators) {
    for (const std::string& line : lines | std::views::take(2 * (kMostTitleRows + 1))) {
      if (!line.contains(separator)) continue;
      std::vector<ColumnSource> sources(expected.size());
      const size_t matches = assign_by_name(sources, expected, split(line, separator));
      if (matches > best.first) best = {matches, separator};
    }
  }
  return best.second == ',' ? std::nullopt : std::optional(best.second);
}

// The one that most lines have equally often, outside quotes. A header has it too, which a decimal comma is not in.
char commonest_separator(std::string_view start) {
  std::pair<size_t, char> best(0, ',');
  for (const char separator : kSeparators) {
    std::vector<size_t> counts{0};
    bool is_quoted = false;
    for (const char c : start.substr(0, kBytesSearched)) {
      is_quoted = is_quoted != (c == '"');
      if (!is_quoted && c == separator) ++counts.back();
      if (!is_quoted && (c == '\n' || c == '\r')) counts.push_back(0);
    }
    std::map<size_t, size_t> lines;
    for (const size_t count : counts) {
      if (count > 0 && ++lines[count] > best.first) best = {lines[count], separator};
    }
  }
  // A few values of a single column may hold one too.
  const auto lines = static_cast<size_t>(std::ranges::count(start.substr(0, kBytesSearched), '\n'));
  const bool is_in_first_line = start.substr(0, start.find_first_of("\r\n")).contains(best.second);
  return is_in_first_line || 2 * best.first > lines ? best.second : ',';
}

std::vector<std::string> header_names(std::span<const Record> first, bool is_known, const std::string& path) {
  const size_t width = usual_width(first);
  const auto header = is_known ? first.begin() : std::ranges::find_if(first, [&](const Record& record) {
    return filled_fields(record) > 0 && !is_title(record, width);
  });
  if (header == first.end() || !header->problem.empty()) refuse_as_nameless(path);
  if (!is_utf8(header->raw)) fail(ErrorKind::kData, "The header on line {} of '{}' {}", header->line, path, kNotUtf8);
  std::vector<std::string> names = as_header(*header, {}, {}).names;
  if (names.size() > 1 && names.back().empty()) names.pop_back();
  if (!is_known && std::ranges::any_of(names, is_value)) refuse_as_nameless(path);
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!name.empty() && seen.insert(lower(name)).second) continue;
    fail(ErrorKind::kUsage, "Field {} of the header on line {} of '{}' needs a name of its own, to make a column from.",
         seen.size() + 1, header->line, path);
  }
  return names;
}

void refuse_as_nameless(const std::string& path) {
  fail(ErrorKind::kUsage,
       "'{}' is text, which declares no columns to make a table from. Create the table first or, if the file starts "
       "with a header, add --input-header yes.",
       path);
}

TextLayout find_layout(std::span<const Record> first, const text::Syntax& syntax, const Schema& expected,
                       std::span<const Partition> partitions, std::optional<bool> has_header, const std::string& path) {
  TextLayout layout{.sources = sources_in_folders(expected, partitions)};
  if (has_header.value_or(!syntax.from_hadoop || syntax.is_named_csv)) {
    // A job writes no title.
    if (auto header = find_header(first, syntax.from_hadoop ? 0 : kMostTitleRows, expected, layout.sources))
      return layout_of(std::move(*header), expected, path);
  }
  if (has_header == true) {
    const Header header = as_header(first.front(), expected, layout.sources);
    if (header.matches > 0) return layout_of(header, expected, path);
    layout.header_line = first.front().line;
    layout.header = first.front().raw;
  }
  layout.width = assign_by_position(layout.sources, holds_every_column(first, layout.sources));
  // One record alone may just have a separator at the end of its last value.
  layout.ends_in_separator = first.size() > 1 && std::ranges::all_of(first, [&](const Record& record) {
                               return record.cells.size() == layout.width + 1 && record.cells.back().size == 0;
                             });
  return layout;
}

}  // namespace ladle
