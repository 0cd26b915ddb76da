#include "core/home.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"

namespace ladle {

std::string user_home() {
  if (const char* path = std::getenv("HOME"); path != nullptr && *path != '\0') return path;
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) fail(ErrorKind::kUsage, "There is no home directory to keep jobs in. Set LADLE_HOME.");
  return user->pw_dir;
}

std::string ladle_home() {
  const char* path = std::getenv("LADLE_HOME");
  return path != nullptr && *path != '\0' ? path : user_home() + "/.ladle";
}

}  // namespace ladle
