#include "connector/dataset.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "connector/formats.h"
#include "core/error.h"
#include "core/strings.h"

namespace ladle {
namespace {

constexpr size_t kMostPatterns = 10'000;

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
    if (!files.stat(parent).value_or(FileInfo{}).is_directory) continue;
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

void add_files_below(FileSystem& files, const std::string& directory, Paths& found) {
  for (const FileInfo& child : files.list(directory)) {
    if (is_hidden(child.name)) continue;
    if (child.is_directory) {
      add_files_below(files, child_of(directory, child.name), found);
    } else {
      found.insert(child_of(directory, child.name));
    }
  }
}

}  // namespace

std::vector<Location> data_files(const Location& dataset) {
  FileSystem& files = *dataset.files;
  const Paths named = matching(files, dataset.path);
  if (named.empty()) fail(ErrorKind::kUsage, "No file or directory matches '{}'.", dataset.shown());
  Paths found;
  for (const std::string& path : named) {
    if (files.stat(path).value_or(FileInfo{}).is_directory) {
      add_files_below(files, path, found);
    } else {
      found.insert(path);
    }
  }
  std::vector<Location> locations;
  for (const std::string& path : found) locations.push_back({.files = dataset.files, .path = path});
  return locations;
}

bool can_be_read_again(const Location& dataset) {
  return !dataset.files->is_local() || std::ranges::none_of(data_files(dataset), [](const Location& file) {
    std::error_code ignored;
    return std::filesystem::is_other(file.path, ignored);
  });
}

FileFormat format_of(InputFile& file) {
  // A pipe has no size, and would lose the bytes that were looked at.
  if (const FileFormat marked = file.size() > 0 ? detect_format(file) : FileFormat::kText; marked != FileFormat::kText)
    return marked;
  // A file that has lost its mark is damaged, and its format's reader will say so.
  if (file.path().ends_with(".parquet")) return FileFormat::kParquet;
  if (file.path().ends_with(".avro")) return FileFormat::kAvro;
  return file.path().ends_with(".orc") ? FileFormat::kOrc : FileFormat::kText;
}

DataFile::DataFile(std::unique_ptr<InputFile> file, FormatOptions options, const std::optional<Schema>& columns)
    : file_(std::move(file)), file_format_(format_of(*file_)) {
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

}  // namespace ladle
