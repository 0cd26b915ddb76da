#include "connector/existing_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "connector/column_match.h"
#include "connector/formats.h"
#include "connector/table_folders.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/text/label.h"
#include "format/text/typing.h"

namespace ladle {
namespace {

constexpr size_t kNumberDigits = 5;
constexpr size_t kTextFilesSampled = 8;

// -1 if it has none.
int64_t part_number(const std::string& name) {
  int64_t highest = -1;
  for (const std::string& piece : split(name, '-') | std::views::drop(1)) {
    const std::string digits = piece.substr(0, piece.find('.'));
    if (digits.size() == kNumberDigits || digits.size() == kNumberDigits + 1)
      highest = std::max(highest, parse_integer<int64_t>(digits).value_or(-1));
  }
  return highest;
}

// Sqoop's SequenceFiles declare no columns, so only their rows can show that they have others.
void read_first_batch(FileReader& reader) {
  struct Enough : std::exception {};
  LossLog ignored;
  try {
    reader.read(ignored, [](const Batch&) { throw Enough(); });
  } catch (const Enough&) {
    return;
  }
}

// Sqoop let values spill over delimiters, so only records that all agree show what the columns are.
void check_field_count(const std::vector<Location>& files, const TextOptions& options, size_t columns) {
  std::set<size_t> counts;
  for (const Location& file : files | std::views::reverse | std::views::take(kTextFilesSampled)) {
    const std::unique_ptr<InputFile> input = file.open();
    const std::unique_ptr<ByteSource> bytes = decompressed_input(*input, codec_of_file(file.path));
    text::Splitter splitter(*bytes, text::syntax_of(name_of(file.path), options), file.path);
    for (text::Record& record : splitter.next()) {
      text::join_references(record);
      counts.insert(record.cells.size());
      if (record.cells.size() == columns || counts.size() > 1) return;
    }
  }
  if (counts.empty()) return;
  fail(ErrorKind::kUsage,
       "Cannot add to '{}', whose files have other columns or delimiters: their records have {} field{}, and the new "
       "rows {}. Only Parquet, Avro and ORC can gain a column.",
       parent_of(files.back().shown()), *counts.begin(), *counts.begin() == 1 ? "" : "s", columns);
}

// Oldest first. A stray README is no guide if there are part files.
std::vector<Location> telling_files(const Location& directory) {
  std::vector<Location> parts;
  std::vector<Location> others;
  for (const FileInfo& file : directory.files->list(directory.path)) {
    if (file.is_directory || file.size == 0 || is_hidden(file.name)) continue;
    (file.name.starts_with("part") ? parts : others)
        .push_back({.files = directory.files, .path = child_of(directory.path, file.name)});
  }
  std::vector<Location> files = std::move(parts.empty() ? others : parts);
  sort_by_age(files);
  return files;
}

}  // namespace

int64_t next_part_number(const Location& directory, std::string_view basename) {
  int64_t next = 0;
  for (const FileInfo& file : directory.files->list(directory.path)) {
    if (file.name.starts_with("part") || file.name.starts_with(basename))
      next = std::max(next, part_number(file.name) + 1);
  }
  return next;
}

void sort_by_age(std::vector<Location>& files) {
  std::ranges::sort(files, {}, [](const Location& file) {
    return std::tuple(parent_of(file.path), part_number(name_of(file.path)), file.path);
  });
}

Following following_existing_files(const DirectorySpec& spec, const Schema& offered) {
  const Location& directory = spec.target;
  const FormatOptions& wanted = spec.format;
  require_plain_folder(directory);
  const std::vector<Location> files = telling_files(directory);
  if (files.empty()) return {.format = wanted};
  const auto newest = directory.files->open(files.back().path);
  if (const FileFormat format = detect_format(*newest); format != wanted.format) {
    fail(ErrorKind::kUsage, "Cannot add {} to '{}', whose files are {}.", name_of(wanted.format), directory.shown(),
         name_of(format));
  }
  // Lines that are copied as they are have no columns to compare.
  if (wanted.types == TypeSystem::kSqoop2) return {.format = wanted};
  if (wanted.format == FileFormat::kText) {
    check_field_count(files, wanted.text, offered.size());
    const auto changed = text::first_changed_column(newest->label(), wanted.record.table, offered);
    if (changed && !spec.columns_were_renamed) {
      fail(
          ErrorKind::kUsage,
          "Cannot add to '{}', whose files have other columns: field {} is now '{}', and was not before. Import into a "
          "new folder. If the column was only renamed, run once with -D ladle.columns.renamed=true.",
          directory.shown(), *changed + 1, offered[*changed].name);
    }
    return {.format = wanted};
  }
  const std::unique_ptr<Format> format = make_format(wanted);
  const std::unique_ptr<FileReader> reader = format->open_reader(*newest, format->stored_as(offered));
  if (wanted.format == FileFormat::kSequence) read_first_batch(*reader);

  const FormatOptions shown = as_written(*reader, wanted);
  std::string difference;
  for (const auto& [types, real_decimals] : {std::pair{shown.types, shown.record.real_decimals},
                                             {TypeSystem::kLogical, false},
                                             {TypeSystem::kSqoop, false},
                                             {TypeSystem::kSqoop, true}}) {
    FormatOptions options = wanted;
    options.types = types;
    options.record.real_decimals = real_decimals;
    const ColumnMatch match = match_columns(reader->schema(), make_format(options)->stored_as(offered), options);
    if (match.change.empty()) return {.format = options, .adds_columns = match.adds_columns()};
    if (difference.empty()) difference = match.difference.empty() ? match.change : match.difference;
  }
  fail(ErrorKind::kUsage, "Cannot add to '{}', whose files have other columns: {}.", directory.shown(), difference);
}

}  // namespace ladle
