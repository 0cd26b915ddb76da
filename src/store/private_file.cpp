#include "store/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "core/error.h"

namespace ladle::store {

void make_private_parent(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (std::error_code ignored; std::filesystem::create_directories(folder, ignored)) chmod(folder.c_str(), S_IRWXU);
}

int open_private_file(const std::string& path, int flags) {
  make_private_parent(path);
  const int file = open(path.c_str(), flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) fail(ErrorKind::kUsage, "Cannot write '{}': {}.", path, std::strerror(errno));
  return file;
}

}  // namespace ladle::store
