#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "storage/file_system.h"

namespace ladle {

/// What to do about a target that exists.
enum class TargetMode : uint8_t { kCreate, kReplace, kAppend };

/// The hidden folder that holds a target's lock, its receipts and the work of runs.
struct Workspace {
  static Workspace beside(const Location& target);
  /// For a user who may write nowhere else.
  static Workspace inside(const Location& target);

  bool is_inside() const { return parent_of(path) == target.path; }
  /// An empty file that says that the commit with that token happened.
  std::string receipt(std::string_view token) const;

  Location target;
  std::string path;
};

/// The target that a workspace belongs to. Nothing if `path` is not named as a workspace.
std::optional<std::string> target_of_workspace(const std::string& path);
/// Whether a name in a target is that of a workspace, which is no part of its contents.
inline bool is_workspace(std::string_view name) { return name.starts_with('.') && name.ends_with(".ladle"); }

/// For a target that exists under kCreate.
[[noreturn]] void fail_as_existing(const Location& target);
/// For a journal in a format that this version does not know.
[[noreturn]] void fail_as_foreign(const Location& journal);

/// The steps of StagedDirectory's commit on one kind of file system. All state that must outlive a crash is in one
/// folder, so any later run can settle it. The target's lock must be held.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// Finishes or undoes a commit that was cut short, and removes what was staged.
  virtual void settle() = 0;
  /// Whether the target now shows part of a commit. This alone needs no lock.
  virtual bool is_half_done() = 0;
  /// The new files will be as private as those in the folder `origin`.
  virtual void begin(const Location& origin) = 0;

  /// As in StagedDirectory, and thread-safe.
  virtual std::unique_ptr<OutputFile> create(const std::string& name) = 0;
  virtual void bring(const Location& from, const std::string& name) = 0;
  virtual void take(const Location& from, const std::string& name) { bring(from, name); }

  /// Has the files that `publish` replaces go to the trash, where there is one.
  virtual void use_trash() {}
  /// kAppend is only for a target that exists. `token`, if given, is called just before the commit.
  virtual void publish(TargetMode mode, const std::function<std::string()>& token) = 0;
};

/// For a file system that renames directories.
std::unique_ptr<Publisher> make_renaming_publisher(Workspace workspace, std::string folder, FileLock& lock);
/// For an object store, which FileSystem::objects gives.
std::unique_ptr<Publisher> make_object_publisher(Workspace workspace, const std::string& folder, FileLock& lock);

/// The folders on the way to a relative name, outermost first: a and a/b for a/b/c.
std::vector<std::string> folders_leading_to(const std::string& name);
/// Whether a relative name is one of the `entries`, or lies below one.
bool is_at_or_below(const std::string& name, const std::set<std::string>& entries);

/// Copies a file and its label through this process, and closes the copy.
void copy_file(const Location& from, OutputFile& to);

}  // namespace ladle
