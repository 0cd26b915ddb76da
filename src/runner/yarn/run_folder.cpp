#include "runner/yarn/run_folder.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/random_name.h"
#include "engine/reach.h"
#include "storage/locator/locate.h"

namespace ladle::yarn {
namespace {

constexpr std::array<std::string_view, 6> kNoteKinds = {"present",   "begun",   "report",
                                                        "committed", "stumble", "failure"};

struct Encoded {
  std::string bytes;
  /// The URI and version of each.
  std::vector<std::pair<std::string, std::string>> locations;
};

}  // namespace

std::string encode(const Packed& message) {
  Encoded encoded{.bytes = message.bytes};
  for (const Location& location : message.locations) {
    require_reach(location);
    encoded.locations.emplace_back(location.uri(), location.version);
  }
  return pack(encoded).bytes;
}

Packed decode(const std::string& bytes, const Properties& site) {
  auto encoded = unpack<Encoded>({bytes});
  Packed message{.bytes = std::move(encoded.bytes)};
  for (const auto& [uri, version] : encoded.locations)
    message.locations.emplace_back(locate(uri, site)).version = version;
  return message;
}

std::string order_name(int order) { return fmt::format("{}{}", kOrderPrefix, order); }
std::string permit_name(int order, int task) { return fmt::format("permit.{}.{}", order, task); }

std::string Note::name() const {
  return fmt::format("{}.{}.{}.{}.{}", kNoteKinds.at(kind), order, task, attempt, rows);
}

std::optional<Note> Note::parse(std::string_view name) {
  const std::vector<std::string> parts = split(name, '.');
  if (parts.size() != 5) return std::nullopt;
  const auto* kind = std::ranges::find(kNoteKinds, parts[0]);
  const auto order = parse_integer<int>(parts[1]);
  const auto task = parse_integer<int>(parts[2]);
  const auto rows = parse_integer<int64_t>(parts[4]);
  if (kind == kNoteKinds.end() || !order || !task || !rows) return std::nullopt;
  return Note{.kind = static_cast<Kind>(kind - kNoteKinds.begin()),
              .order = *order,
              .task = *task,
              .attempt = parts[3],
              .rows = *rows};
}

bool post(const Location& file, std::string_view bytes) {
  FileSystem& files = *file.files;
  const std::string unfinished = child_of(parent_of(file.path), "." + random_name());
  const std::unique_ptr<OutputFile> output = files.create(unfinished);
  if (!bytes.empty()) output->write(bytes);
  output->close();
  try {
    files.rename(unfinished, file.path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUsage || !files.stat(file.path)) throw;
    files.remove_all(unfinished);
    return false;
  }
  return true;
}

Location locate_privately(const std::string& path, Properties properties) {
  properties.set("fs.permissions.umask-mode", "077");
  properties.set("ladle.hdfs.inherit-acl", "false");
  Location place = locate(path, properties);
  if (place.files->is_local() || place.files->objects() != nullptr) {
    refuse_remote_tasks(fmt::format(
        "--runner yarn keeps its files in HDFS, and '{}' is elsewhere. Set fs.defaultFS or ladle.yarn.directory",
        place.shown()));
  }
  return place;
}

}  // namespace ladle::yarn
