#include "storage/file_system.h"

#include "core/setback.h"

namespace ladle {

void fail_as_changed(const std::string& shown_path) {
  fail(Setback::kConflict, "'{}' changed while it was being read.", shown_path);
}

void FileSystem::refuse_existing(const std::string& path) {
  if (stat(path)) fail(ErrorKind::kUsage, "Cannot create '{}': it exists.", shown(path));
}

std::unique_ptr<InputFile> Location::open() const {
  std::unique_ptr<InputFile> file;
  try {
    file = files->open(path);
  } catch (const Error&) {
    if (version.empty() || files->stat(path).value_or(FileInfo{}).version == version) throw;
  }
  if (!file || (!version.empty() && file->version() != version)) fail_as_changed(shown());
  return file;
}

std::string InputFile::read_all() {
  // The size is only a hint: a pipe, such as a password file made by the shell, has none.
  std::string contents;
  for (size_t step = size() + 256;; step = contents.size()) {
    const size_t had = contents.size();
    contents.resize(had + step);
    contents.resize(had + read_at(static_cast<int64_t>(had), std::span(contents).subspan(had)));
    if (contents.size() < had + step) return contents;
  }
}

}  // namespace ladle
