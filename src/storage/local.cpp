#include "storage/local.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/descriptor.h"
#include "core/error.h"
#include "core/setback.h"
#include "core/strings.h"

namespace ladle {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kWriteBehindBytes = int64_t{8} << 20;

constexpr const char* kLabelAttribute = "user.ladle";
constexpr std::array kAclAttributes = {"system.posix_acl_access", "system.posix_acl_default"};

// Empty if `get(to, room)` finds none.
template <class Get>
std::string attribute(Get get) {
  std::string value(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  if (!value.empty()) value.resize(std::max<ssize_t>(get(value.data(), value.size()), 0));
  return value;
}

std::string version_of(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return {};
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/// glibc 2.17 has no function for this call.
bool rename_with(unsigned flags, const std::string& from, const std::string& to) {
  return syscall(SYS_renameat2, AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0;
}

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int error = errno) {
  const std::string text = fmt::format("Cannot {} '{}': {}.", action, path, std::generic_category().message(error));
  if (error == EACCES || error == EPERM || error == EROFS) throw Denied(text);
  // These are how a network file system's outage shows.
  if (error == EIO || error == ESTALE || error == ETIMEDOUT) throw Setback(Setback::kLost, text);
  throw Error(error == ENOSPC || error == EDQUOT || error == EMFILE ? ErrorKind::kTransient : ErrorKind::kUsage, text);
}

Descriptor open_path(const std::string& path, int flags) {
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC, 0666));
}

class LocalOutput final : public OutputFile {
 public:
  explicit LocalOutput(const std::string& path) : path_(path), file_(open_path(path, O_WRONLY | O_CREAT | O_EXCL)) {
    if (!file_.is_open()) fail_to("create", path_);
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) fail_to("write", path_);
      bytes.remove_prefix(written);
      size_ += written;
    }
    // Starts the disk early, so that closing has little left to wait for. Closing also reports any failure.
    if (size_ - behind_ >= kWriteBehindBytes) {
      sync_file_range(file_.get(), behind_, size_ - behind_, SYNC_FILE_RANGE_WRITE);
      behind_ = size_;
    }
  }

  void close() override {
    if (fdatasync(file_.get()) != 0 || !file_.close()) fail_to("write", path_);
  }

  int64_t size() const override { return size_; }
  void set_label(const std::string& label) override {
    fsetxattr(file_.get(), kLabelAttribute, label.data(), label.size(), 0);
  }

 private:
  std::string path_;
  Descriptor file_;
  int64_t size_ = 0;
  int64_t behind_ = 0;
};

class LocalInput final : public InputFile {
 public:
  explicit LocalInput(const std::string& path) : path_(path), file_(open_path(path, O_RDONLY)) {
    if (!file_.is_open() || fstat(file_.get(), &status_) != 0) fail_to("read", path_);
  }

  const std::string& path() const override { return path_; }
  int64_t size() const override { return status_.st_size; }
  std::string version() const override { return version_of(status_); }
  std::string label() override {
    return attribute([&](char* to, size_t room) { return fgetxattr(file_.get(), kLabelAttribute, to, room); });
  }

  size_t read_at(int64_t offset, std::span<char> to) override {
    size_t done = 0;
    while (done < to.size()) {
      const ssize_t got = S_ISREG(status_.st_mode)
                              ? pread(file_.get(), &to[done], to.size() - done, offset + static_cast<int64_t>(done))
                              : read(file_.get(), &to[done], to.size() - done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) fail_to("read", path_);
      done += std::max<ssize_t>(got, 0);
    }
    if (struct stat now{}; fstat(file_.get(), &now) == 0 && version_of(now) != version()) fail_as_changed(path_);
    return done;
  }

 private:
  std::string path_;
  Descriptor file_;
  struct stat status_{};
};

class LocalLock final : public FileLock {
 public:
  LocalLock(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  ~LocalLock() override { unlink(path_.c_str()); }

 private:
  std::string path_;
  Descriptor file_;
};

// Network file systems have none of renameat2's flags.
bool lacks_rename_flags() { return errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP; }

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileInfo> stat(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) {
      return FileInfo{.name = name_of(path),
                      .is_directory = S_ISDIR(status.st_mode),
                      .size = status.st_size,
                      .modified = status.st_mtime * 1000,
                      .version = version_of(status),
                      .mode = static_cast<int>(status.st_mode & ALLPERMS)};
    }
    if (errno != ENOENT) fail_to("reach", path);
    return std::nullopt;
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> entries;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      entries.push_back(stat(entry->path()).value_or(FileInfo{.name = entry->path().filename()}));
    }
    if (error) fail_to("list", directory, error.value());
    std::ranges::sort(entries, {}, &FileInfo::name);
    return entries;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override { return std::make_unique<LocalInput>(path); }
  std::unique_ptr<OutputFile> create(const std::string& path) override { return std::make_unique<LocalOutput>(path); }

  void make_directory(const std::string& path) override {
    if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) fail_to("create", path);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (rename_with(RENAME_NOREPLACE, from, to)) return;
    if (!lacks_rename_flags()) fail_to("create", to);
    if (stat(to)) fail_to("create", to, EEXIST);
    if (::rename(from.c_str(), to.c_str()) != 0) fail_to("create", to);
  }

  bool exchange(const std::string& a, const std::string& b) override {
    if (rename_with(RENAME_EXCHANGE, a, b)) return true;
    if (!lacks_rename_flags()) fail_to("replace", b);
    return false;
  }

  bool link(const std::string& from, const std::string& to) override {
    if (::link(from.c_str(), to.c_str()) == 0) return true;
    if (errno != EPERM && errno != EXDEV && errno != EMLINK && errno != ENOSYS && errno != EOPNOTSUPP)
      fail_to("create", to);
    return false;
  }

  void sync_directory(const std::string& path) override {
    // A directory may be writable and not readable, and some file systems have nothing to sync in one.
    const Descriptor directory = open_path(path, O_RDONLY | O_DIRECTORY);
    if (directory.is_open() && fsync(directory.get()) != 0 && errno != EINVAL) fail_to("write", path);
  }

  std::optional<Access> access(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return std::nullopt;
    Access access{.mode = static_cast<int>(status.st_mode & ALLPERMS),
                  .owner = std::to_string(status.st_uid),
                  .group = std::to_string(status.st_gid)};
    for (const char* name : kAclAttributes)
      access.acl.push_back(attribute([&](char* to, size_t room) { return getxattr(path.c_str(), name, to, room); }));
    if (std::ranges::all_of(access.acl, &std::string::empty)) access.acl.clear();
    return access;
  }

  void grant(const std::string& path, const Access& access) override {
    const auto id = [](const std::string& number) { return parse_integer<uid_t>(number).value_or(-1); };
    const bool keeps_group =
        chown(path.c_str(), id(access.owner), id(access.group)) == 0 || chown(path.c_str(), -1, id(access.group)) == 0;
    for (size_t i = 0; i < kAclAttributes.size(); ++i) {
      if (access.acl.empty() || access.acl[i].empty()) {
        removexattr(path.c_str(), kAclAttributes.at(i));
      } else if (setxattr(path.c_str(), kAclAttributes.at(i), access.acl[i].data(), access.acl[i].size(), 0) != 0) {
        fail_to("set the ACL of", path);
      }
    }
    // Some mounts give every file the same mode, and refuse any other.
    if (chmod(path.c_str(), keeps_group ? access.mode : without_group_rights(access.mode)) != 0 && errno != EPERM &&
        errno != EOPNOTSUPP)
      fail_to("set the mode of", path);
  }

  void remove_all(const std::string& path) override {
    std::error_code error;
    fs::remove_all(path, error);
    if (error) fail_to("remove", path, error.value());
  }

  void remove_if_empty(const std::string& directory) override { rmdir(directory.c_str()); }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    while (true) {
      Descriptor file = open_path(path, O_RDWR | O_CREAT);
      if (!file.is_open() || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        if (errno == ENOENT || errno == EWOULDBLOCK) return nullptr;
        fail_to("lock", path);
      }
      // The last holder may have removed the file after we opened it.
      struct stat status{};
      if (fstat(file.get(), &status) != 0) fail_to("lock", path);
      if (status.st_nlink > 0) return std::make_unique<LocalLock>(path, std::move(file));
    }
  }
};

}  // namespace

Location local_location(const std::string& path) {
  static const auto files = std::make_shared<LocalFileSystem>();
  const fs::path absolute = fs::absolute(path);
  std::error_code error;
  // A pipe from the shell is a link to nowhere, and can be opened only by the name given.
  std::string resolved = fs::is_other(absolute, error) ? absolute : fs::weakly_canonical(absolute, error);
  if (error) fail_to("reach", path, error.value());
  if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
  return {.files = files, .path = resolved};
}

std::string read_local_file(const std::string& path) { return LocalInput(path).read_all(); }

}  // namespace ladle
