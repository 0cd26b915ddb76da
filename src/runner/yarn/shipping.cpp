#include "runner/yarn/shipping.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "core/bundle.h"
#include "core/error.h"
#include "core/log.h"
#include "core/process.h"
#include "core/random_name.h"
#include "core/scoped.h"
#include "engine/staging/publisher.h"
#include "storage/local.h"

namespace ladle::yarn {
namespace {

namespace fs = std::filesystem;

std::string hash_of(const fs::path& root, std::span<const fs::path> names) {
  const Handle<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  EVP_DigestInit(context.get(), EVP_sha256());
  std::vector<char> piece(size_t{1} << 18);
  for (const fs::path& name : names) {
    const Location place = local_location(root / name);
    const std::unique_ptr<InputFile> file = place.open();
    const std::string heading = fmt::format("{:?} {}\n", name.string(), file->size());
    EVP_DigestUpdate(context.get(), heading.data(), heading.size());
    for (int64_t offset = 0; offset < file->size(); offset += std::ssize(piece))
      EVP_DigestUpdate(context.get(), piece.data(), file->read_at(offset, piece));
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  EVP_DigestFinal(context.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(16), ""));
}

// Another job may be sending the same file, and its nodes must never see that one replaced.
void upload(const fs::path& from, const Location& to) {
  FileSystem& files = *to.files;
  files.make_directory(parent_of(to.path));
  const std::string unfinished = child_of(parent_of(to.path), "." + random_name());
  try {
    copy_file(local_location(from), *files.create(unfinished));
    files.rename(unfinished, to.path);
  } catch (const Error&) {
    files.remove_all(unfinished);
    if (!files.stat(to.path)) throw;
  }
}

std::vector<fs::path> jars_in(const fs::path& entry) {
  std::vector<fs::path> jars;
  std::error_code absent;
  if (entry.filename() == "*") {
    for (const fs::path& file : fs::directory_iterator(entry.has_parent_path() ? entry.parent_path() : ".", absent)) {
      if (file.extension() == ".jar" && fs::is_regular_file(file, absent)) jars.push_back(file);
    }
  } else if (fs::is_regular_file(entry, absent)) {
    jars.push_back(entry);
  }
  std::ranges::sort(jars);
  return jars;
}

}  // namespace

Location ship_bundle(const Location& cache) {
  const std::vector<fs::path> names = bundle_files();
  Location archive = cache.child(fmt::format("ladle-{}.tar", hash_of(bundle_root(), names)));
  if (archive.files->stat(archive.path)) return archive;

  log::note(fmt::format("Copying this build of Ladle to '{}', where later jobs will find it.", archive.shown()));
  const TemporaryFolder folder("ladle-bundle");
  const fs::path list = folder.path() / "list";
  const fs::path tar = folder.path() / "bundle.tar";
  const fs::path output = folder.path() / "output";
  {
    std::ofstream lines(list);
    for (const fs::path& name : names) lines << name.string() << '\n';
  }
  if (!run_command({.words = {"/usr/bin/env", "tar", "-cf", tar, "-C", bundle_root(), "-T", list},
                    .output = output,
                    .errors = output})) {
    fail(ErrorKind::kUsage, "Cannot pack the program for the cluster: {:.400}", read_local_file(output));
  }
  upload(tar, archive);
  return archive;
}

std::vector<Location> ship_jars(std::span<const std::string> class_path, const Location& cache) {
  std::vector<Location> shipped;
  for (const std::string& entry : class_path) {
    for (const fs::path& jar : jars_in(entry)) {
      Location copy = cache.child(hash_of(jar.parent_path(), std::array{jar.filename()}) + ".jar");
      if (std::ranges::contains(shipped, copy.path, &Location::path)) continue;
      if (!copy.files->stat(copy.path)) upload(jar, copy);
      shipped.push_back(std::move(copy));
    }
  }
  return shipped;
}

}  // namespace ladle::yarn
