#include "connector/directory/existing_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "connector/dataset.h"
#include "connector/directory/column_match.h"
#include "connector/formats.h"
#include "connector/table_folders.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/lzop.h"
#include "format/text/label.h"
#include "format/text/typing.h"

namespace ladle {
namespace {

constexpr size_t kTextFilesSampled = 8;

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

// Hands on the first records of the newest files, until told to stop.
void sample_records(const std::vector<Location>& files, const TextOptions& options,
                    const std::function<bool(std::span<text::Record>)>& goes_on) {
  for (const Location& file : files | std::views::reverse | std::views::take(kTextFilesSampled)) {
    const std::unique_ptr<InputFile> input = file.open();
    const std::unique_ptr<ByteSource> bytes = decompressed_input(*input, codec_of_file(file.path));
    text::Splitter splitter(*bytes, text::syntax_of(name_of(file.path), options), file.path);
    const std::span<text::Record> records = splitter.next();
    std::ranges::for_each(records, text::join_references);
    if (!goes_on(records)) return;
  }
}

// Sqoop let values spill over delimiters, so only records that all agree show that there are not as many as `columns`.
size_t field_count(const std::vector<Location>& files, const TextOptions& options, size_t columns) {
  std::set<size_t> counts;
  const auto shows_others = [&] { return counts.size() == 1 && !counts.contains(columns); };
  sample_records(files, options, [&](std::span<text::Record> records) {
    for (const text::Record& record : records) counts.insert(record.cells.size());
    return counts.empty() || shows_others();
  });
  return shows_others() ? *counts.begin() : columns;
}

// Whether records of that `width` can be read as the first of the columns, and as no others with a gap between them.
bool fit_only_the_first(const std::vector<Location>& files, const FormatOptions& format, const Schema& offered,
                        size_t width) {
  const auto fit_with_gap_at = [&](size_t gap) {
    Schema columns = offered;
    columns.erase(columns.begin() + static_cast<ptrdiff_t>(gap), columns.end() - static_cast<ptrdiff_t>(width - gap));
    text::Typer typer(columns, format, true);
    LossLog losses(AllowedLosses().set());
    sample_records(files, format.text, [&](std::span<text::Record> records) {
      typer.type(records, losses);
      return !losses.refused();
    });
    return !losses.refused();
  };
  // One field is what any other delimiter would give.
  return width > 1 && fit_with_gap_at(width) &&
         std::ranges::none_of(std::views::iota(size_t{0}, width), fit_with_gap_at);
}

// Returns whether the files lack the last of the columns.
bool follow_text(const DirectorySpec& spec, const std::vector<Location>& files, const std::string& label,
                 const Schema& offered) {
  const FormatOptions& wanted = spec.format;
  const size_t width = field_count(files, wanted.text, offered.size());
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::kUsage,
         "Cannot add to '{}', whose files have other columns or delimiters: their records have {} field{}, and the new "
         "rows {}. {}",
         spec.target.shown(), width, width == 1 ? "" : "s", offered.size(), why);
  };
  if (width > offered.size()) refuse("Import into a new folder.");
  const Schema kept(offered.begin(), offered.begin() + static_cast<ptrdiff_t>(width));
  if (const auto changed = text::first_changed_column(label, wanted.record.table, kept);
      changed && !spec.columns_are_in_place) {
    fail(ErrorKind::kUsage,
         "Cannot add to '{}', whose files have other columns: field {} is now '{}', and was not before. Import into a "
         "new folder, or put new columns last with --columns. If the column was only renamed, run once with -D "
         "ladle.columns.renamed=true.",
         spec.target.shown(), *changed + 1, offered[*changed].name);
  }
  if (width == offered.size()) return false;
  if (!spec.columns_are_in_place && label != text::label_for(wanted.record.table, kept) &&
      !fit_only_the_first(files, wanted, offered, width))
    refuse("If the source has only gained columns at its end, run once with -D ladle.columns.added=true.");
  return true;
}

// Oldest first. A stray README is no guide if there are part files.
std::vector<Location> telling_files(const Location& directory) {
  std::vector<Location> parts;
  std::vector<Location> others;
  for (const FileInfo& file : directory.files->list(directory.path)) {
    if (file.is_directory || file.size == 0 || is_hidden(file.name) || lzop::is_index(file.name)) continue;
    (file.name.starts_with("part") ? parts : others).push_back(directory.child(file.name));
  }
  std::vector<Location> files = std::move(parts.empty() ? others : parts);
  sort_by_age(files);
  return files;
}

}  // namespace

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
  if (wanted.format == FileFormat::kText)
    return {.format = wanted, .adds_columns = follow_text(spec, files, newest->label(), offered)};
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
    const ColumnMatch match =
        match_columns(reader->schema(), make_format(options)->stored_as(offered), options, spec.may_widen);
    if (match.change.empty()) return {.format = options, .adds_columns = match.adds_columns()};
    if (difference.empty()) difference = match.difference.empty() ? match.change : match.difference;
  }
  fail(ErrorKind::kUsage, "Cannot add to '{}', whose files have other columns: {}.", directory.shown(), difference);
}

}  // namespace ladle
