#include "core/part.h"

#include <dlfcn.h>

#include "core/bundle.h"
#include "core/error.h"

namespace ladle {

const void* load_part(std::string_view name) {
  const std::string file = bundled_library(fmt::format("libladle_{}.so", name));
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library == nullptr ? nullptr : dlsym(library, "ladle_part");
  if (entry == nullptr) {
    fail(ErrorKind::kUsage,
         "Cannot load a part of Ladle: {}. If Ladle was installed anew while it ran, start it again.", dlerror());
  }
  return reinterpret_cast<const void* (*)()>(entry)();
}

}  // namespace ladle
