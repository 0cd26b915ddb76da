#include "connector/plugin/installed.h"

#include <sys/stat.h>

#include <fstream>

#include "connector/plugin/conversation.h"
#include "core/bundle.h"
#include "core/error.h"
#include "core/home.h"
#include "core/log.h"
#include "core/random_name.h"

namespace ladle::plugin {
namespace {

namespace fs = std::filesystem;

void add_programs(const fs::path& folder, std::map<std::string, fs::path>& programs) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string file = entry.path().filename();
    const bool is_program = entry.is_regular_file(unreadable) && access(entry.path().c_str(), X_OK) == 0;
    if (is_program && !file.starts_with('.') && !file.ends_with(".json") && !file.ends_with('~'))
      programs[file.substr(0, file.find('.'))] = fs::absolute(entry.path());
  }
}

// Null if there is no such file.
Json json_in(const fs::path& path) {
  std::ifstream file(path);
  return file ? Json::parse(file, nullptr, false) : Json();
}

Json stamp_of(const fs::path& program) {
  struct stat status{};
  stat(program.c_str(), &status);
  return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

// Where it cannot be kept, the program is asked each time.
void remember(const fs::path& path, const Json& json) {
  const fs::path unfinished = path.string() + random_name();
  std::error_code ignored;
  if (std::ofstream(unfinished) << json << std::flush) fs::rename(unfinished, path, ignored);
  fs::remove(unfinished, ignored);
}

}  // namespace

std::map<std::string, fs::path> installed_programs() {
  std::map<std::string, fs::path> programs;
  add_programs(bundle_root() / "share/ladle/connectors", programs);
  try {
    add_programs(fs::path(ladle_home()) / "connectors", programs);
  } catch (const Error& homeless) {
    log::debug(homeless.what());
  }
  return programs;
}

Description describe(const std::string& name, const fs::path& program, bool asked_again) {
  if (const Json written = json_in(program.parent_path() / (name + ".json")); !written.is_null())
    return Description::of(name, program, written);
  const fs::path memory = program.parent_path() / ("." + name + ".described");
  const Json stamp = stamp_of(program);
  if (Json known = json_in(memory); !asked_again && known.is_object() && known["stamp"] == stamp)
    return Description::of(name, program, known["description"]);
  Conversation conversation({.name = name, .program = program}, {});
  conversation.call("describe");
  Json said;
  conversation.reply([&](const Json& reply) { said = reply; });
  Description description = Description::of(name, program, said);
  remember(memory, {{"stamp", stamp}, {"description", said}});
  return description;
}

}  // namespace ladle::plugin
