#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"
#include "engine/staging/privacy.h"
#include "engine/staging/publisher.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

// The entries of a run's folder. First the new files, and the target's old ones once they have been moved away.
constexpr std::string_view kStaging = "new";
constexpr std::string_view kReplaced = "old";
constexpr std::string_view kJournal = "journal";
// Lists that let a replacement be undone: the names moved from the old files to staging, and from there to the target.
constexpr std::string_view kCarried = "carried";
constexpr std::string_view kEntering = "entering";
// A list that is still being written. Settling removes it unread, so renaming to it discards anything in one step.
constexpr std::string_view kUnfinishedList = "journal.part";
// The first line of a journal. Each further line names a file that is being moved from staging into the target.
constexpr std::string_view kJournalFormat = "ladle append 1";
// Empty files, whose names end in a commit token. They are promises, which become receipts once kept.
constexpr std::string_view kAppending = "appending-";
constexpr std::string_view kSwapping = "swapping-";
// Travels with the staged files, so a swap has happened once it has left staging.
constexpr std::string_view kTracer = ".ladle-commit";

/// All that is below a directory, by relative names.
struct Tree {
  /// Each level is listed side by side, since a Hive table's can have thousands of folders.
  Tree(FileSystem& system, const std::string& directory) {
    std::mutex mutex;
    for (std::vector<std::string> level{""}; !level.empty();) {
      side_by_side(std::exchange(level, {}), [&](const std::string& folder) {
        const std::vector<FileInfo> entries = system.list(folder.empty() ? directory : child_of(directory, folder));
        const std::scoped_lock lock(mutex);
        for (const FileInfo& entry : entries)
          (entry.is_directory ? level : files).push_back(folder.empty() ? entry.name : child_of(folder, entry.name));
      });
      folders.append_range(level);
    }
    std::ranges::sort(files);
  }

  std::vector<std::string> files;
  std::vector<std::string> folders;
};

void link_or_copy(const Location& from, const Location& to) {
  FileSystem& files = *to.files;
  if (from.files == to.files && files.link(from.path, to.path)) {
    if (!from.version.empty()) Location{.files = to.files, .path = to.path, .version = from.version}.open();
    return;
  }
  if (!from.files->is_directory(from.path)) {
    copy_file(from, *files.create(to.path));
    keep_as_private(to, from);
    return;
  }
  files.make_directory(to.path);
  for (const FileInfo& entry : from.files->list(from.path)) link_or_copy(from.child(entry.name), to.child(entry.name));
  files.sync_directory(to.path);
}

class RenamingPublisher final : public Publisher {
 public:
  RenamingPublisher(Workspace workspace, std::string folder, FileLock& lock)
      : workspace_(std::move(workspace)),
        files_(workspace_.target.files),
        target_(workspace_.target.path),
        folder_(std::move(folder)),
        staging_(in_folder(kStaging)),
        lock_(lock) {}

  void settle() override {
    if (!files_->stat(folder_)) return;
    settle_promises();
    if (files_->stat(in_folder(kJournal))) undo_append();
    if (files_->stat(in_folder(kReplaced)) && files_->stat(staging_)) undo_replace();
    for (const std::string_view name : {kUnfinishedList, kEntering, kCarried, kReplaced, kStaging})
      files_->remove_all(in_folder(name));
  }

  bool is_half_done() override {
    std::set<std::string> names;
    for (const FileInfo& entry : files_->list(folder_)) names.insert(entry.name);
    const auto is_append = [](const std::string& name) { return name == kJournal || name.starts_with(kAppending); };
    return std::ranges::any_of(names, is_append) ||
           (names.contains(std::string(kReplaced)) && names.contains(std::string(kStaging)));
  }

  void begin(const Location& origin) override {
    origin_ = origin;
    files_->make_directory(folder_);
    files_->make_directory(staging_);
    open_as_private({.files = files_, .path = staging_}, origin_);
  }

  void use_trash() override { uses_trash_ = true; }

  std::unique_ptr<OutputFile> create(const std::string& name) override { return files_->create(in_staging(name)); }

  void bring(const Location& from, const std::string& name) override {
    // HDFS has no links, and a copy would pass through this process. The entry is moved while the target is away.
    if (!files_->is_local() && from.files == files_ && from.path == child_of(target_, name)) {
      in_staging(name);
      const std::scoped_lock lock(mutex_);
      carried_.push_back(name);
    } else {
      link_or_copy(from, {.files = files_, .path = in_staging(name)});
      const std::scoped_lock lock(mutex_);
      brought_.insert(name);
    }
  }

  void take(const Location& from, const std::string& name) override {
    // A local file may be on another device, which linking copes with.
    if (files_->is_local() || from.files != files_) {
      link_or_copy(from, {.files = files_, .path = in_staging(name)});
    } else {
      files_->rename(from.path, in_staging(name));
    }
  }

  void publish(TargetMode mode, const std::function<std::string()>& token) override {
    const bool appends = mode == TargetMode::kAppend;
    if (token && !appends) create(std::string(kTracer))->close();
    match_access({.files = files_, .path = staging_}, origin_,
                 [&](const std::string& name) { return !is_at_or_below(name, brought_); });
    if (files_->is_local()) sync_with(staging_, Tree(*files_, staging_).folders);
    if (token) promise(appends ? kAppending : kSwapping, token());
    if (appends) {
      token ? settle_promises() : append();
      return;
    }
    if (mode == TargetMode::kReplace && (!carried_.empty() || files_->stat(target_))) {
      replace();
    } else {
      move(staging_, target_);
    }
    after_commit([&] {
      files_->sync_directory(parent_of(workspace_.path));
      // The job may discard its receipt as soon as we return, so that must not be written later.
      if (token) settle_promises();
    });
    if (!uses_trash_ || !files_->stat(in_folder(kReplaced))) return;
    try {
      files_->move_to_trash(in_folder(kReplaced), target_);
    } catch (const Error& error) {
      log::warning(fmt::format("{} As in Hive, the old files are removed instead.", error.what()));
    }
  }

 private:
  std::string in_folder(std::string_view name) const { return child_of(folder_, name); }

  // Also makes the folders that lead to it.
  std::string in_staging(const std::string& name) {
    std::string path = child_of(staging_, name);
    for (const std::string& folder : folders_leading_to(name)) files_->make_directory(child_of(staging_, folder));
    return path;
  }

  // A journalling file system serves syncs that wait together with one write.
  void sync_with(const std::string& directory, std::span<const std::string> folders) {
    side_by_side(folders, [&](const std::string& folder) { files_->sync_directory(child_of(directory, folder)); });
    files_->sync_directory(directory);
  }

  void move(const std::string& from, const std::string& to) {
    lock_.confirm();
    files_->rename(from, to);
  }

  void write_whole(std::string_view name, std::string_view contents) {
    const std::unique_ptr<OutputFile> file = files_->create(in_folder(kUnfinishedList));
    file->write(contents);
    file->close();
    files_->rename(in_folder(kUnfinishedList), in_folder(name));
    files_->sync_directory(folder_);
  }

  // The new state is there for all to see, so a failure now must not make anyone run the job again.
  static void after_commit(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      log::warning(fmt::format("{} The new files are in place, but a power cut now could undo that.", error.what()));
    }
  }

  void replace() {
    const bool in_place = workspace_.is_inside();
    if (!in_place && carried_.empty() && files_->exchange(staging_, target_)) return;
    if (!carried_.empty()) write_whole(kCarried, join(carried_, std::string(1, '\0')));
    const std::string old = in_folder(kReplaced);
    if (in_place) files_->make_directory(old);
    in_place ? move_each(entries_of(target_), target_, old) : move(target_, old);
    move_each(carried_, old, staging_);
    if (!in_place) {
      move(staging_, target_);
      return;
    }
    const std::vector<std::string> entering = entries_of(staging_);
    write_whole(kEntering, join(entering, std::string(1, '\0')));
    move_each(entering, staging_, target_);
    files_->sync_directory(target_);
    // Either way, the commit is that staging is gone.
    move(staging_, in_folder(kUnfinishedList));
    after_commit([this] { files_->sync_directory(folder_); });
  }

  std::vector<std::string> entries_of(const std::string& directory) const {
    std::vector<std::string> names;
    for (const FileInfo& entry : files_->list(directory)) {
      if (!is_workspace(entry.name) && entry.name != kTracer) names.push_back(entry.name);
    }
    return names;
  }

  void move_each(const std::vector<std::string>& names, const std::string& from, const std::string& to) {
    for (const std::string& name : names) move(child_of(from, name), child_of(to, name));
  }

  // Those of the names in a list that have got as far as `from` go back.
  void move_back(std::string_view list, const std::string& from, const std::string& to) {
    if (!files_->stat(in_folder(list))) return;
    std::vector<std::string> names = split(files_->open(in_folder(list))->read_all(), '\0');
    std::erase_if(names, [&](const std::string& name) {
      return !files_->stat(child_of(from, name)) || files_->stat(child_of(to, name));
    });
    move_each(names, from, to);
  }

  void undo_replace() {
    const std::string old = in_folder(kReplaced);
    move_back(kEntering, target_, staging_);
    // Some of the old files may have the same names.
    files_->remove_all(in_folder(kEntering));
    move_back(kCarried, staging_, old);
    if (workspace_.is_inside()) {
      move_each(entries_of(old), old, target_);
      files_->sync_directory(target_);
      return;
    }
    // Hive makes a table's directory again when it finds none.
    files_->remove_if_empty(target_);
    if (files_->stat(target_)) {
      fail(ErrorKind::kData,
           "'{}' was made anew while a run was replacing it, and its earlier files are in '{}'. Remove one of the two.",
           files_->shown(target_), files_->shown(old));
    }
    move(old, target_);
    files_->sync_directory(parent_of(target_));
  }

  void append() {
    const std::vector<std::string> names = Tree(*files_, staging_).files;
    write_whole(kJournal, fmt::format("{}\n{}", kJournalFormat, join(names, "\n")));
    move_in(names);
    // Removing it would also succeed if a successor had just taken it away to undo it.
    move(in_folder(kJournal), in_folder(kUnfinishedList));
    after_commit([this] { files_->sync_directory(folder_); });
  }

  void undo_append() {
    const std::vector<std::string> lines = split(files_->open(in_folder(kJournal))->read_all(), '\n');
    if (lines.empty() || lines.front() != kJournalFormat)
      fail_as_foreign({.files = files_, .path = in_folder(kJournal)});
    for (const std::string& name : lines | std::views::drop(1)) {
      // A file of that name that we did not move is somebody else's.
      if (name.empty() || files_->stat(child_of(staging_, name))) continue;
      lock_.confirm();
      files_->remove_all(child_of(target_, name));
      for (const std::string& folder : folders_leading_to(name) | std::views::reverse)
        files_->remove_if_empty(child_of(target_, folder));
    }
    files_->sync_directory(target_);
    files_->remove_all(in_folder(kJournal));
    files_->sync_directory(folder_);
  }

  void move_in(const std::vector<std::string>& names) {
    std::vector<std::string> outermost;
    std::vector<std::string> nested;
    std::set<std::string> folders;
    for (const std::string& name : names) {
      (name.contains('/') ? nested : outermost).push_back(name);
      folders.insert_range(folders_leading_to(name));
    }
    const auto move_one = [&](const std::string& name) {
      for (const std::string& folder : folders_leading_to(name)) files_->make_directory(child_of(target_, folder));
      move(child_of(staging_, name), child_of(target_, name));
    };
    // Large objects are in a folder, and must be there before the rows that refer to them.
    side_by_side(nested, move_one);
    std::ranges::for_each(outermost, move_one);
    sync_with(target_, std::vector(std::from_range, folders));
  }

  void promise(std::string_view kind, const std::string& token) {
    lock_.confirm();
    files_->create(in_folder(std::string(kind) + token))->close();
    files_->sync_directory(folder_);
    files_->sync_directory(parent_of(folder_));
  }

  void settle_promises() {
    for (const FileInfo& entry : files_->list(folder_)) {
      const std::string path = in_folder(entry.name);
      if (entry.name.starts_with(kAppending)) {
        files_->make_directory(target_);
        move_in(Tree(*files_, staging_).files);
        files_->rename(path, workspace_.receipt(entry.name.substr(kAppending.size())));
      } else if (!entry.name.starts_with(kSwapping)) {
        continue;
      } else if (files_->stat(child_of(staging_, kTracer))) {
        files_->remove_all(path);
      } else {
        files_->remove_all(child_of(target_, kTracer));
        files_->rename(path, workspace_.receipt(entry.name.substr(kSwapping.size())));
      }
      files_->sync_directory(folder_);
    }
  }

  Workspace workspace_;
  std::shared_ptr<FileSystem> files_;
  std::string target_;
  std::string folder_;
  std::string staging_;
  FileLock& lock_;
  std::mutex mutex_;
  std::vector<std::string> carried_;
  /// A link shares its access with the original, and a copy has been given it.
  std::set<std::string> brought_;
  Location origin_;
  bool uses_trash_ = false;
};

}  // namespace

std::unique_ptr<Publisher> make_renaming_publisher(Workspace workspace, std::string folder, FileLock& lock) {
  return std::make_unique<RenamingPublisher>(std::move(workspace), std::move(folder), lock);
}

}  // namespace ladle
