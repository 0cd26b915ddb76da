#include "engine/staging/staged_directory.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "engine/staging/privacy.h"

namespace ladle {
namespace {

constexpr std::string_view kLock = "lock";
constexpr std::string_view kScratch = "scratch";
// An empty file, whose name ends in the token of a `hand_over`.
constexpr std::string_view kHanding = "handing-";
// Under a lease, each run works in a folder of its own: this, and the holder's name.
constexpr std::string_view kRun = "run-";

std::unique_ptr<Publisher> publisher_in(const std::string& folder, const Workspace& workspace, FileLock& lock) {
  return workspace.target.files->objects() != nullptr ? make_object_publisher(workspace, folder, lock)
                                                      : make_renaming_publisher(workspace, folder, lock);
}

// As far as this user can see.
std::vector<Workspace> existing_workspaces(const Location& target) {
  std::vector<Workspace> found;
  for (const Workspace& workspace : {Workspace::inside(target), Workspace::beside(target)}) {
    try {
      if (target.files->stat(workspace.path)) found.push_back(workspace);
    } catch (const Error& error) {
      // The folder is closed, or the target is a file.
      if (error.kind() != ErrorKind::kUsage) throw;
    }
  }
  return found;
}

bool shows_half_a_commit(const Workspace& workspace) {
  FileLock none;
  const auto shows_it = [&](const std::string& folder) {
    return publisher_in(folder, workspace, none)->is_half_done();
  };
  try {
    return shows_it(workspace.path) ||
           std::ranges::any_of(workspace.target.files->list(workspace.path), [&](const FileInfo& entry) {
             return entry.name.starts_with(kRun) && shows_it(child_of(workspace.path, entry.name));
           });
  } catch (const Error& error) {
    // The run has just ended, or this user may see only the target.
    if (error.kind() != ErrorKind::kUsage) throw;
    return false;
  }
}

}  // namespace

StagedDirectory::StagedDirectory(Location target, TargetMode mode, const std::stop_token& stop,
                                 const std::optional<Location>& origin)
    : target_(std::move(target)),
      origin_(origin.value_or(target_)),
      files_(*target_.files),
      mode_(mode),
      workspace_(Workspace::beside(target_)) {
  if (target_.path == "/") fail(ErrorKind::kUsage, "The root directory cannot be a target.");
  try {
    take_workspace(stop);
    settle_earlier_runs();
    check_target();
    publisher_ = publisher_in(folder_, workspace_, *lock_);
    publisher_->begin(origin_);
  } catch (...) {
    release();
    throw;
  }
}

StagedDirectory::~StagedDirectory() { release(); }

void StagedDirectory::make_with_parents(const std::string& directory) {
  std::vector<std::string> missing;
  for (std::string path = directory; !files_.stat(path); path = parent_of(path)) {
    if (path == "/") fail(ErrorKind::kUsage, "Cannot reach '{}': it has no root directory.", files_.root());
    missing.push_back(path);
  }
  for (const std::string& path : std::views::reverse(missing)) {
    files_.make_directory(path);
    if (path == workspace_.path) {
      made_workspace_ = true;
    } else {
      made_.push_back(path);
    }
  }
}

void StagedDirectory::take_workspace(const std::stop_token& stop) {
  const std::vector<Workspace> existing = existing_workspaces(target_);
  if (!existing.empty()) workspace_ = existing.front();
  try {
    lock(stop);
  } catch (const Denied&) {
    const bool can_go_inside = files_.objects() != nullptr || files_.is_directory(target_.path);
    // Another user's commit can be put right only by that user.
    if (workspace_.is_inside() || !can_go_inside || shows_half_a_commit(workspace_)) throw;
    workspace_ = Workspace::inside(target_);
    lock(stop);
  }
}

void StagedDirectory::lock(const std::stop_token& stop) {
  for (bool told = false;;) {
    if (files_.objects() == nullptr) make_with_parents(workspace_.path);
    lock_ = files_.try_lock(child_of(workspace_.path, kLock));
    if (lock_) break;
    if (!files_.stat(workspace_.path)) continue;
    if (mode_ != TargetMode::kAppend) fail(ErrorKind::kTransient, "Another run is writing to '{}'.", target_.shown());
    if (!std::exchange(told, true))
      log::note(fmt::format("Waiting for another run to finish with '{}'.", target_.shown()));
    std::this_thread::sleep_for(std::chrono::milliseconds(files_.is_local() ? 50 : 1000));
    throw_if_stopped(stop);
  }
  folder_ = lock_->holder().empty() ? workspace_.path : child_of(workspace_.path, std::string(kRun) + lock_->holder());
}

void StagedDirectory::settle(const std::string& folder) {
  publisher_in(folder, workspace_, *lock_)->settle();
  for (const FileInfo& entry : files_.stat(folder) ? files_.list(folder) : std::vector<FileInfo>()) {
    if (!entry.name.starts_with(kHanding)) continue;
    const std::string promise = child_of(folder, entry.name);
    const std::string scratch = child_of(folder, kScratch);
    if (files_.stat(scratch) && !files_.list(scratch).empty()) {
      files_.remove_all(promise);
    } else {
      files_.rename(promise, workspace_.receipt(entry.name.substr(kHanding.size())));
    }
    files_.sync_directory(folder);
  }
  files_.remove_all(folder == workspace_.path ? child_of(folder, kScratch) : folder);
}

void StagedDirectory::settle_earlier_runs() {
  if (folder_ == workspace_.path) {
    settle(folder_);
    return;
  }
  for (const FileInfo& entry : files_.list(workspace_.path)) {
    if (!entry.name.starts_with(kRun)) continue;
    const std::string theirs = child_of(workspace_.path, entry.name);
    // Should that run be alive after all, every move that it could still make needs its folder.
    if (files_.objects() == nullptr) files_.rename(theirs, folder_);
    settle(files_.objects() == nullptr ? folder_ : theirs);
  }
}

std::vector<FileInfo> StagedDirectory::contents() const {
  std::vector<FileInfo> entries = files_.list(target_.path);
  std::erase_if(entries, [](const FileInfo& entry) { return is_workspace(entry.name); });
  return entries;
}

void StagedDirectory::check_target() {
  std::optional<FileInfo> existing = files_.stat(target_.path);
  if (workspace_.is_inside() && files_.objects() != nullptr && contents().empty()) existing.reset();
  target_exists_ = existing.has_value();
  if (existing && mode_ == TargetMode::kCreate) fail_as_existing(target_);
  if (existing && mode_ == TargetMode::kAppend && !existing->is_directory) {
    fail(ErrorKind::kUsage, "Cannot append to '{}', which is not a directory.", target_.shown());
  }
}

std::unique_ptr<OutputFile> StagedDirectory::create(const std::string& name) {
  note_new(name);
  return publisher_->create(name);
}

void StagedDirectory::bring(const Location& from, const std::string& name) {
  if (from.files != target_.files || from.path != child_of(target_.path, name)) note_new(name);
  publisher_->bring(from, name);
}

void StagedDirectory::take(const Location& from, const std::string& name) {
  note_new(name);
  publisher_->take(from, name);
}

void StagedDirectory::note_new(const std::string& name) {
  const std::scoped_lock lock(names_mutex_);
  if (name != "_SUCCESS") new_names_.insert(name);
}

std::vector<std::string> StagedDirectory::new_files() const {
  const std::scoped_lock lock(names_mutex_);
  return {std::from_range,
          new_names_ | std::views::transform([&](const std::string& name) { return target_.child(name).shown(); })};
}

Location StagedDirectory::scratch() {
  Location scratch{.files = target_.files, .path = child_of(folder_, kScratch)};
  std::call_once(scratch_made_, [&] {
    files_.make_directory(scratch.path);
    open_as_private(scratch, origin_);
  });
  return scratch;
}

void StagedDirectory::publish(const IssueToken& issue) {
  lock_->confirm();
  for (const std::string& parent : made_) files_.sync_directory(parent_of(parent));
  const auto identity = [](const FileInfo& entry) { return std::tie(entry.name, entry.version); };
  if (expected_ && !std::ranges::equal(*expected_, contents(), {}, identity, identity))
    fail_as_changed(target_.shown());
  // Hive makes a partition's folder when it is told of the partition.
  const bool exists = target_exists_ || (mode_ == TargetMode::kAppend && files_.stat(target_.path));
  publishing_ = true;
  publisher_->publish(mode_ == TargetMode::kAppend && !exists ? TargetMode::kCreate : mode_,
                      issue ? [&] { return issue(target_.uri()); } : std::function<std::string()>());
}

void StagedDirectory::hand_over(const IssueToken& issue) {
  lock_->confirm();
  publishing_ = true;
  files_.create(child_of(folder_, std::string(kHanding) + issue(target_.uri())))->close();
  files_.sync_directory(folder_);
}

bool StagedDirectory::was_published(const Location& target, const std::string& token, const std::stop_token& stop) {
  if (existing_workspaces(target).empty()) return false;
  const StagedDirectory settled(target, TargetMode::kAppend, stop);
  return std::ranges::any_of(existing_workspaces(target), [&](const Workspace& workspace) {
    return target.files->stat(workspace.receipt(token)).has_value();
  });
}

void StagedDirectory::discard_receipt(const Location& target, const std::string& token) {
  for (const Workspace& workspace : existing_workspaces(target)) {
    if (!target.files->stat(workspace.receipt(token))) continue;
    target.files->remove_all(workspace.receipt(token));
    target.files->remove_if_empty(workspace.path);
  }
}

bool StagedDirectory::is_half_published(const Location& target) {
  return std::ranges::any_of(existing_workspaces(target), shows_half_a_commit);
}

void StagedDirectory::release() noexcept {
  try {
    // Without a publisher nothing was staged, or else settling has just failed.
    if (publisher_) settle(folder_);
    const bool was_let_in = std::exchange(lock_, nullptr) != nullptr;
    if (was_let_in || made_workspace_) files_.remove_if_empty(workspace_.path);
    for (const std::string& parent : std::views::reverse(made_)) files_.remove_if_empty(parent);
  } catch (const std::exception& error) {
    log::warning(fmt::format("{} The next run will clear up '{}'.", error.what(), files_.shown(workspace_.path)));
  }
}

}  // namespace ladle
