#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ladle {

/// A new file, written from front to back. Destroying it unclosed leaves it incomplete.
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  /// Unbuffered: pass large pieces.
  virtual void write(std::string_view bytes) = 0;
  /// Returns once the contents would survive a power cut.
  virtual void close() = 0;
  /// The bytes written so far.
  virtual int64_t size() const = 0;
  /// Before the first write: a line of ASCII to keep with the file, outside its bytes. Not every store has room for it.
  virtual void set_label(const std::string& /*label*/) {}
};

/// One version of a file: a read throws a Setback rather than give bytes of another. Several threads may read at once.
class InputFile {
 public:
  virtual ~InputFile() = default;
  /// For messages.
  virtual const std::string& path() const = 0;
  virtual int64_t size() const = 0;
  /// Fills `to`, or as much of it as the file has from `offset`, and returns the count.
  virtual size_t read_at(int64_t offset, std::span<char> to) = 0;
  /// As FileInfo::version.
  virtual std::string version() const { return {}; }
  /// What OutputFile::set_label gave it. Empty for other programs' files, and for most copies.
  virtual std::string label() { return {}; }

  /// For small files.
  std::string read_all();
};

struct FileInfo {
  std::string name;
  bool is_directory = false;
  int64_t size = 0;
  /// Milliseconds since 1970, by the file system's clock.
  int64_t modified = 0;
  /// Changes whenever a file is replaced or written to. Empty for a directory or a pipe.
  std::string version;
  /// As Access::mode, where the file system has one.
  int mode = 0;
};

/// Who may use a file or a directory. Only the file system that gave them understands the texts.
struct Access {
  /// As chmod takes it.
  int mode = 0;
  std::string owner;
  std::string group;
  std::vector<std::string> acl;

  bool operator==(const Access&) const = default;
};

/// The mode for a file that cannot keep its group: the new group gets only what everybody has.
constexpr int without_group_rights(int mode) { return (mode & ~070) | (mode & (mode << 3) & 070); }

/// Throws the Setback for a file that is no longer the version that was being read.
[[noreturn]] void fail_as_changed(const std::string& shown_path);

/// Held until it is destroyed or its process dies. Destroying it removes its file.
///
/// Off this machine it is a lease, which a process that is suspended or cut off can also lose.
class FileLock {
 public:
  virtual ~FileLock() = default;
  /// For a lease, a file name that no other holder has. Work kept under it is safe from one who lost the lease.
  virtual std::string holder() const { return ""; }
  /// Throws a transient Error unless the lock is still held, and will be for some time.
  virtual void confirm() {}
};

class ObjectStore;

/// The one way to stored files, so that tests can make any step fail. Paths are absolute. Thread-safe.
/// Failures throw an Error that names the path.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// What Hadoop puts before a path here: "file://", "hdfs://nameservice", "s3a://bucket".
  virtual std::string root() const { return "file://"; }
  /// How messages name a path: as it is if local, else after the root.
  std::string shown(const std::string& path) const { return is_local() ? path : root() + path; }
  bool is_local() const { return root() == "file://"; }
  /// The store behind a file system whose directories are only prefixes, and which cannot rename them. Else null.
  virtual ObjectStore* objects() { return nullptr; }

  /// Nothing if the path does not exist.
  virtual std::optional<FileInfo> stat(const std::string& path) = 0;
  bool is_directory(const std::string& path) { return stat(path).value_or(FileInfo{}).is_directory; }
  /// Sorted by name.
  virtual std::vector<FileInfo> list(const std::string& directory) = 0;
  virtual std::unique_ptr<InputFile> open(const std::string& path) = 0;

  /// These three fail if the new path exists, except that a directory may be made twice. Parents must exist.
  virtual std::unique_ptr<OutputFile> create(const std::string& path) = 0;
  virtual void make_directory(const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Swaps two paths in one step. Returns false, having done nothing, if the file system cannot.
  virtual bool exchange(const std::string& /*a*/, const std::string& /*b*/) { return false; }
  /// Gives a file a second name. Returns false, having done nothing, for a directory or where links are refused.
  virtual bool link(const std::string& /*from*/, const std::string& /*to*/) { return false; }
  /// Makes the directory's entries survive a power cut, where the file system can be asked to.
  virtual void sync_directory(const std::string& /*path*/) {}

  /// Nothing if the path does not exist, or the file system has no such thing.
  virtual std::optional<Access> access(const std::string& /*path*/) { return std::nullopt; }
  /// An owner or group that is empty, or that this user may not give, stays as it is. That never widens the access.
  virtual void grant(const std::string& /*path*/, const Access& /*access*/) {}

  /// Moves a tree to the user's trash, under the path that it `had`. Does nothing where there is no trash.
  virtual void move_to_trash(const std::string& /*path*/, const std::string& /*had*/) {}
  /// Removes a file or a whole tree, if it exists.
  virtual void remove_all(const std::string& path) = 0;
  virtual void remove_if_empty(const std::string& directory) = 0;

  /// Null if another holder has the lock, or its directory has just been removed.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;

 protected:
  /// Throws a usage Error if the path exists. For a server that would replace it without a word.
  void refuse_existing(const std::string& path);
};

struct Location {
  std::shared_ptr<FileSystem> files;
  /// Absolute, with no trailing slash.
  std::string path;
  /// Of a file that came from a listing.
  std::string version;

  /// Throws a Setback if the file is no longer that version.
  std::unique_ptr<InputFile> open() const;

  /// As Hadoop's Path and Hive's LOCATION take it, with nothing escaped. `locate` reads it back.
  std::string uri() const { return files->root() + path; }
  std::string shown() const { return files->shown(path); }
  Location child(std::string_view name) const;
  Location parent() const;
};

inline std::string parent_of(const std::string& path) { return path.substr(0, std::max<size_t>(path.rfind('/'), 1)); }
inline std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
inline std::string child_of(const std::string& directory, std::string_view name) {
  return (directory == "/" ? "" : directory) + "/" + std::string(name);
}
inline Location Location::child(std::string_view name) const { return {.files = files, .path = child_of(path, name)}; }
inline Location Location::parent() const { return {.files = files, .path = parent_of(path)}; }

/// Hadoop's readers pass over names that start with a dot or an underscore.
inline bool is_hidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

}  // namespace ladle
