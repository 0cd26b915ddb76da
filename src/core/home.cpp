#include "core/home.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "core/environment.h"
#include "core/error.h"

namespace ladle {

std::string account_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr ? found->pw_name : nonempty_variable("USER").value_or(std::to_string(geteuid()));
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string user_home() {
  if (const auto path = nonempty_variable("HOME")) return *path;
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) fail(ErrorKind::kUsage, "There is no home directory to keep jobs in. Set LADLE_HOME.");
  return user->pw_dir;
}

std::string ladle_home() {
  const auto path = nonempty_variable("LADLE_HOME");
  return path ? *path : user_home() + "/.ladle";
}

}  // namespace ladle
