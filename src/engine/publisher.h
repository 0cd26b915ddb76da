#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "storage/file_system.h"

namespace ladle {

/// What to do about a target that exists.
enum class TargetMode : uint8_t { kCreate, kReplace, kAppend };

/// The hidden folder beside a target that holds its lock, its receipts and the work of runs.
std::string workspace_of(const std::string& target);
/// An empty file that says that the commit with that token happened.
std::string receipt_of(const std::string& target, std::string_view token);

[[noreturn]] void fail_as_existing(const Location& target);
[[noreturn]] void fail_as_foreign(const Location& journal);

/// The steps of StagedDirectory's commit on one kind of file system. All state that must outlive a crash is in one
/// folder, so any later run can settle it. The target's lock must be held.
class Publisher {
 public:
  virtual ~Publisher() = default;

  /// Finishes or undoes a commit that was cut short, and removes what was staged.
  virtual void settle() = 0;
  virtual void begin() = 0;

  /// As in StagedDirectory, and thread-safe.
  virtual std::unique_ptr<OutputFile> create(const std::string& name) = 0;
  virtual void bring(const Location& from, const std::string& name) = 0;
  virtual void take(const Location& from, const std::string& name) { bring(from, name); }

  /// kAppend is only for a target that exists. `token`, if given, is called just before the commit.
  virtual void publish(TargetMode mode, const std::function<std::string()>& token) = 0;
};

/// For a file system that renames directories.
std::unique_ptr<Publisher> make_renaming_publisher(Location target, std::string folder, FileLock& lock);
/// For one that has `objects`.
std::unique_ptr<Publisher> make_object_publisher(Location target, const std::string& folder, FileLock& lock);

/// Copies a file through this process, and closes the copy.
void copy_file(const Location& from, OutputFile& to);

}  // namespace ladle
