#include "connector/dataset.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include "connector/formats.h"
#include "connector/table_folders.h"
#include "core/setback.h"
#include "core/strings.h"
#include "engine/staging/staged_directory.h"
#include "format/lzop.h"

namespace ladle {
namespace {

constexpr size_t kMostPatterns = 10'000;
// A commit takes less time than these looks.
constexpr int kMostLooks = 25;
constexpr std::chrono::milliseconds kBetweenLooks(200);

using Paths = std::set<std::string>;

// a{b,c} is ab and ac.
Paths without_braces(const std::string& glob) {
  Paths patterns;
  std::vector<std::string> pending{glob};
  for (size_t steps = 0; !pending.empty(); ++steps) {
    if (steps > kMostPatterns)
      fail(ErrorKind::kUsage, "'{}' has more than {} alternatives.", glob, with_commas(kMostPatterns));
    const std::string pattern = std::move(pending.back());
    pending.pop_back();
    const size_t close = pattern.find('}', pattern.find('{'));
    if (close == std::string::npos) {
      patterns.insert(pattern);
      continue;
    }
    const size_t open = pattern.rfind('{', close);
    for (const std::string& choice : split(std::string_view(pattern).substr(open + 1, close - open - 1), ','))
      pending.push_back(std::string(pattern).replace(open, close - open + 1, choice));
  }
  return patterns;
}

Paths matching_children(FileSystem& files, const Paths& parents, const std::string& pattern) {
  Paths children;
  for (const std::string& parent : parents) {
    if (!files.is_directory(parent)) continue;
    if (files.stat(child_of(parent, pattern))) {
      children.insert(child_of(parent, pattern));
      continue;
    }
    for (const FileInfo& child : files.list(parent)) {
      const bool visible = !is_hidden(child.name) || child.name.front() == pattern.front();
      if (visible && fnmatch(pattern.c_str(), child.name.c_str(), 0) == 0)
        children.insert(child_of(parent, child.name));
    }
  }
  return children;
}

Paths matching(FileSystem& files, const std::string& glob) {
  if (files.stat(glob)) return {glob};
  Paths all;
  if (glob.find_first_of("*?[{") == std::string::npos) return all;
  for (const std::string& pattern : without_braces(glob)) {
    Paths found{"/"};
    for (const std::string& step : split(pattern, '/')) {
      if (!step.empty()) found = matching_children(files, found, step);
    }
    all.merge(found);
  }
  return all;
}

/// One look at a dataset.
class Listing {
 public:
  /// A folder that `may_be_part` of a table is read by that table's log.
  Listing(const Location& dataset, bool may_be_part) : files_(dataset.files) {
    const Paths named = matching(*files_, dataset.path);
    exists = !named.empty();
    if (!exists) watch_around(dataset.path);
    Paths globbed;
    for (const std::string& path : named) {
      const FileInfo found = files_->stat(path).value_or(FileInfo{});
      if (found.is_directory) {
        add_below(path);
      } else if (!lzop::is_index(path)) {
        versions[path] = found.version;
      }
      // A file that is named by itself is wanted whatever has become of its folder.
      if (found.is_directory || path != dataset.path) globbed.insert(found.is_directory ? path : parent_of(path));
    }
    std::map<std::string, std::optional<Paths>> logs;
    for (const std::string& folder : globbed) {
      watch_around(folder);
      std::vector<Location> tables = may_be_part ? possible_tables(at(folder)) : std::vector<Location>();
      if (!named.contains(folder)) tables.push_back(at(folder));
      for (const Location& table : tables) {
        if (!logs.contains(table.path)) logs[table.path] = current_files(table);
        follow_log(logs[table.path], folder);
      }
    }
  }

  /// A folder in or around the dataset that shows half a commit. Empty if there is none.
  std::string half_published() const {
    const auto found = std::ranges::find_if(
        watched_, [&](const std::string& path) { return StagedDirectory::is_half_published(at(path)); });
    return found == watched_.end() ? "" : *found;
  }

  bool exists = false;
  /// By path.
  std::map<std::string, std::string> versions;
  /// A file that a log names and the listing lacks.
  std::string lost;

 private:
  Location at(const std::string& path) const { return {.files = files_, .path = path}; }

  void watch_around(const std::string& folder) {
    watched_.insert(folder);
    for (const Location& table : possible_tables(at(folder))) watched_.insert(table.path);
  }

  void add_below(const std::string& directory) {
    const std::vector<FileInfo> entries = files_->list(directory);
    for (const FileInfo& entry : entries) {
      const std::string path = child_of(directory, entry.name);
      if (const auto target = target_of_workspace(path)) watched_.insert(*target);
      if (is_hidden(entry.name) || lzop::is_index(entry.name)) continue;
      if (entry.is_directory) {
        add_below(path);
      } else {
        versions[path] = entry.version;
      }
    }
    follow_log(current_files(at(directory), entries), directory);
  }

  // `listed` is the part of the table that was asked for.
  void follow_log(const std::optional<Paths>& current, const std::string& listed) {
    if (!current) return;
    const std::string below = child_of(listed, "");
    for (auto file = versions.lower_bound(below); file != versions.end() && file->first.starts_with(below);)
      file = current->contains(file->first) ? std::next(file) : versions.erase(file);
    for (auto path = current->lower_bound(below); path != current->end() && path->starts_with(below); ++path) {
      if (!versions.contains(*path) && !files_->stat(*path)) lost = *path;
    }
  }

  std::shared_ptr<FileSystem> files_;
  Paths watched_;
};

// A folder may go while it is being listed. What fails twice has another cause.
Listing look_at(const Location& dataset, bool may_be_part) {
  try {
    return {dataset, may_be_part};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage) throw;
    return {dataset, may_be_part};
  }
}

// Files that are the same before and after a moment at which nothing was half published are those of that moment.
Listing settled_listing(const Location& dataset, bool may_be_part) {
  Listing before = look_at(dataset, may_be_part);
  for (int look = 1;; ++look) {
    const std::string unfinished = before.half_published();
    Listing after = look_at(dataset, may_be_part);
    if (unfinished.empty() && before.versions == after.versions) return after;
    if (look == kMostLooks && unfinished.empty()) fail_as_changed(dataset.shown());
    if (look == kMostLooks) {
      fail(
          ErrorKind::kTransient,
          "A run has published only some of its files in '{}'. If it was killed, run that job again to put this right.",
          dataset.files->shown(unfinished));
    }
    std::this_thread::sleep_for(kBetweenLooks);
    before = std::move(after);
  }
}

std::vector<Location> files_of(const Listing& listing, const Location& dataset) {
  if (!listing.lost.empty())
    fail(ErrorKind::kData, "'{}' is in its table's log, but is missing.", dataset.files->shown(listing.lost));
  std::vector<Location> files;
  files.reserve(listing.versions.size());
  for (const auto& [path, version] : listing.versions)
    files.push_back({.files = dataset.files, .path = path, .version = version});
  return files;
}

constexpr size_t kNumberDigits = 5;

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

}  // namespace

std::vector<Location> data_files(const Location& dataset) {
  const Listing listing = settled_listing(dataset, true);
  if (!listing.exists) fail(ErrorKind::kUsage, "No file or directory matches '{}'.", dataset.shown());
  return files_of(listing, dataset);
}

std::vector<Location> data_files_if_any(const Location& dataset) {
  return files_of(settled_listing(dataset, false), dataset);
}

bool can_be_read_again(std::span<const Location> files) {
  return std::ranges::none_of(files, [](const Location& file) { return file.version.empty(); });
}

FileFormat format_of(InputFile& file, const FormatOptions& options) {
  // A pipe has no size, and would lose the bytes that were looked at.
  const FileFormat marked = file.size() > 0 ? detect_format(file) : FileFormat::kText;
  if (!is_any_text(marked)) return marked;
  if (is_self_describing_text(options.format)) return options.format;
  const bool is_delimited =
      options.text.own_delimiters || options.types == TypeSystem::kSqoop2 || options.types == TypeSystem::kHive;
  if (marked != FileFormat::kText && !is_delimited) return marked;
  // A file that has lost its mark is damaged, and its format's reader will say so.
  if (file.path().ends_with(".parquet")) return FileFormat::kParquet;
  if (file.path().ends_with(".avro")) return FileFormat::kAvro;
  return file.path().ends_with(".orc") ? FileFormat::kOrc : FileFormat::kText;
}

DataFile::DataFile(std::unique_ptr<InputFile> file, FormatOptions options, const std::optional<Schema>& columns)
    : file_(std::move(file)), file_format_(format_of(*file_, options)) {
  options.format = file_format_;
  options.codec = Codec::kNone;
  format_ = make_format(options);
  try {
    reader_ = format_->open_reader(*file_, columns);
  } catch (const Error& error) {
    if (file_format_ != FileFormat::kSequence || columns || error.kind() != ErrorKind::kUsage) throw;
    fail(ErrorKind::kUsage, "{} Give it with --jar-file and --class-name.", error.what());
  }
}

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

}  // namespace ladle
