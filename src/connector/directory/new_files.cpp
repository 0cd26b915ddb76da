#include "connector/directory/new_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connector/dataset.h"
#include "core/digest.h"
#include "core/strings.h"

namespace ladle {
namespace {

uint64_t file_digest(const std::string& path, const FileInfo& file) {
  return stable_digest(fmt::format("{} {} {}", file.modified, file.size, path));
}

}  // namespace

NewFiles find_new_files(const Location& dataset, const Position& from) {
  // The date that the user gave, if any: older files are never read.
  const Overlap known = from.overlap.value_or(Overlap{.from = from.last_value.value_or("")});
  const std::optional<int64_t> floor = parse_integer<int64_t>(known.from);
  const std::set<uint64_t> delivered(known.delivered.begin(), known.delivered.end());
  int64_t latest = parse_integer<int64_t>(from.last_value.value_or("")).value_or(0);

  NewFiles found;
  Overlap present{.from = known.from};
  for (const Location& location : data_files(dataset)) {
    const std::optional<FileInfo> file = location.files->stat(location.path);
    if (!file || file->version != location.version) fail_as_changed(location.shown());
    if (floor && file->modified <= *floor) continue;
    present.delivered.push_back(file_digest(location.path, *file));
    if (!delivered.contains(present.delivered.back())) found.files.push_back(location);
    latest = std::max(latest, file->modified);
  }
  found.next = {.last_value = std::to_string(latest), .overlap = std::move(present)};
  return found;
}

}  // namespace ladle
