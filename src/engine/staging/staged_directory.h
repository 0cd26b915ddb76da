#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/commit_token.h"
#include "engine/staging/publisher.h"
#include "storage/file_system.h"

namespace ladle {

/// New files for a directory, which appear in it all together or not at all. docs/architecture.md gives the steps.
///
/// The work is done in a Workspace, under a lock. Whoever takes that lock first undoes whatever
/// a killed run left half published, so a run that did not report success can always be repeated.
class StagedDirectory {
 public:
  /// Throws if `mode` forbids the target as it is, or if another run is writing it; an append waits for that run.
  /// The new files are as private as the old ones, or else as those in the folder `origin`.
  StagedDirectory(Location target, TargetMode mode, const std::stop_token& stop,
                  const std::optional<Location>& origin = std::nullopt);
  StagedDirectory(const StagedDirectory&) = delete;
  StagedDirectory& operator=(const StagedDirectory&) = delete;
  /// Removes all trace of the work, including the target's new parents if nothing was published.
  ~StagedDirectory();

  bool target_exists() const { return target_exists_; }

  /// The target's entries as they are now.
  std::vector<FileInfo> contents() const;

  /// `name` is relative to the target, and may lie in folders. Thread-safe.
  std::unique_ptr<OutputFile> create(const std::string& name);

  /// For kReplace: keeps the target's entry `name`, a file or a whole tree, under `new_name`. It is copied only where
  /// it can be neither linked, moved nor left in place. Both names are as for `create`. Thread-safe.
  void carry(const std::string& name, const std::string& new_name) { bring(target_.child(name), new_name); }
  /// The same in any mode, for a file or tree anywhere else, which stays where it is.
  void bring(const Location& from, const std::string& name);
  /// As `bring`, for a file that the caller has no more use for. It may be moved.
  void take(const Location& from, const std::string& name);

  /// Turns an append that finds it must change old files into kReplace.
  void replace_target() { mode_ = TargetMode::kReplace; }
  /// For a replacement that is made from the target's `entries`. Other programs take no lock, so `publish` throws a
  /// Setback if it then has others.
  void expect(std::vector<FileInfo> entries) { expected_ = std::move(entries); }
  /// As Publisher::use_trash.
  void use_trash() { publisher_->use_trash(); }

  /// A folder for work in progress. It is never published, and goes with the rest of the workspace.
  Location scratch();

  /// Every created file must have been closed. With `issue`, the commit leaves its token beside the target, and an
  /// append that is cut short is finished rather than undone, since its first files may already have been taken away.
  void publish(const IssueToken& issue = {});

  /// In place of `publish`, where another program is about to move the files out of the scratch folder: the commit has
  /// happened once none is left there.
  void hand_over(const IssueToken& issue);

  /// While this is false, destroying the directory is sure to leave the target as it was.
  bool has_begun_to_publish() const { return publishing_; }
  /// The data files that were given to it and that the target did not have, sorted, as Location::shown gives them.
  std::vector<std::string> new_files() const;

  /// Whether the commit with that token happened, whatever has become of its files. It waits for the target's lock.
  static bool was_published(const Location& target, const std::string& token, const std::stop_token& stop);
  static void discard_receipt(const Location& target, const std::string& token);
  /// Whether a run, alive or killed, has the target between its old files and its new. It takes no lock.
  static bool is_half_published(const Location& target);

 private:
  void make_with_parents(const std::string& directory);
  void take_workspace(const std::stop_token& stop);
  void lock(const std::stop_token& stop);
  void settle(const std::string& folder);
  void settle_earlier_runs();
  void check_target();
  void note_new(const std::string& name);
  void release() noexcept;

  Location target_;
  Location origin_;
  FileSystem& files_;
  TargetMode mode_;
  Workspace workspace_;
  std::string folder_;             // This run's part of the workspace.
  std::vector<std::string> made_;  // Outermost first.
  std::unique_ptr<FileLock> lock_;
  std::unique_ptr<Publisher> publisher_;
  bool made_workspace_ = false;
  bool target_exists_ = false;
  std::optional<std::vector<FileInfo>> expected_;
  bool publishing_ = false;
  std::once_flag scratch_made_;
  mutable std::mutex names_mutex_;
  std::set<std::string> new_names_;
};

}  // namespace ladle
