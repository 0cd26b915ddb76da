#include "core/bundle.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/error.h"
#include "core/scoped.h"

namespace ladle {
namespace {

constexpr int kDescriptor = LADLE_BUNDLE_DESCRIPTOR;
bool is_bundle_open = false;

}  // namespace

std::filesystem::path bundle_root() {
  // A library's place rather than the program's, which is unknown when the loader is run by hand.
  static const std::filesystem::path root = [] {
    Dl_info library{};
    if (dladdr(reinterpret_cast<void*>(&fmt::report_error), &library) == 0)
      fail(ErrorKind::kInternal, "Cannot tell where the program's libraries are.");
    return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
  }();
  return root;
}

std::vector<std::filesystem::path> bundle_files() {
  const std::filesystem::path root = bundle_root();
  std::vector<std::filesystem::path> files{"bin/ladle"};
  for (const char* folder : {"lib", "share", "ssl"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
      if (entry.is_regular_file()) files.push_back(entry.path().lexically_relative(root));
    }
  }
  std::ranges::sort(files);
  return files;
}

// The libraries have absolute paths compiled in, which packaging/bundle.sh points below this descriptor in
// /proc/self/fd. Some have no setting for them, and the others' variables would mislead the programs that we start.
void open_bundle() {
  is_bundle_open = true;
  // liborc loads a zone's file even for UTC, and a machine may have no /usr/share/zoneinfo.
  setenv("TZDIR", (bundle_root() / "share/zoneinfo").c_str(), 0);
  // Arrow's own allocator takes the thread that loads it for the main one, and crashes once that thread has ended.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 1);

  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit widest{.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &widest);
  const ScopeExit restore([&] { setrlimit(RLIMIT_NOFILE, &limit); });

  const int folder = open(bundle_root().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder == kDescriptor) return;
  if (folder < 0 || dup3(folder, kDescriptor, O_CLOEXEC) < 0) {
    fail(ErrorKind::kUsage, "Cannot open '{}' as descriptor {}: {}. 'ulimit -Hn' must be above that number.",
         bundle_root().string(), kDescriptor, std::strerror(errno));
  }
  close(folder);
}

std::string bundled_library(const std::string& name) {
  return is_bundle_open ? fmt::format("/proc/self/fd/{}/lib/{}", kDescriptor, name) : name;
}

}  // namespace ladle
