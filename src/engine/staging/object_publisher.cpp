#include <algorithm>
#include <mutex>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "engine/staging/publisher.h"
#include "storage/object_store.h"
#include "storage/side_by_side.h"

namespace ladle {
namespace {

constexpr std::string_view kObjectJournalFormat = "ladle objects 1";
constexpr std::string_view kSuccess = "_SUCCESS";

/// A commit that only adds objects can be undone, and happens when its journal is removed. One that replaces any, or
/// has a commit token, happens when its journal is written, and is finished by whoever finds that.
struct Journal {
  /// A format line, and then entries that start with a sign. NULs part them, since a key may hold anything else.
  static std::optional<Journal> parse(const std::string& text) {
    const std::vector<std::string> entries = split(text, '\0');
    if (entries.empty() || entries.front() != kObjectJournalFormat) return std::nullopt;
    Journal journal;
    for (const std::string& entry : entries) {
      if (entry == ">") journal.must_finish = true;
      if (entry.starts_with('=')) journal.token = entry.substr(1);
      if (entry.starts_with('+')) journal.added.push_back(entry.substr(1));
      if (entry.starts_with('-')) journal.dropped.push_back(entry.substr(1));
    }
    return journal;
  }

  std::string text() const {
    std::vector<std::string> entries{std::string(kObjectJournalFormat), must_finish ? ">" : "<", "=" + token};
    for (const std::string& name : added) entries.push_back("+" + name);
    for (const std::string& path : dropped) entries.push_back("-" + path);
    return join(entries, std::string(1, '\0'));
  }

  bool must_finish = false;
  std::string token;
  /// Relative to the target.
  std::vector<std::string> added;
  /// What follows the target's path, which is nothing where the target is itself an object.
  std::vector<std::string> dropped;
};

class ObjectPublisher final : public Publisher {
 public:
  ObjectPublisher(Workspace workspace, const std::string& folder, FileLock& lock)
      : workspace_(std::move(workspace)),
        target_(workspace_.target),
        store_(*target_.files->objects()),
        staging_(child_of(folder, "new")),
        journal_(child_of(folder, "journal")),
        lock_(lock) {}

  void settle() override {
    if (store_.stat(journal_)) {
      std::optional<Journal> journal = Journal::parse(store_.open(journal_)->read_all());
      if (!journal) fail_as_foreign({.files = target_.files, .path = journal_});
      if (journal->must_finish) {
        // What has left staging was promoted, and may since have been taken away.
        const std::set<std::string> waiting(std::from_range, store_.descendants(staging_));
        std::erase_if(journal->added, [&](const std::string& name) { return !waiting.contains(name); });
        carry_out(*journal);
      } else {
        side_by_side(journal->added, [&](const std::string& name) { remove(in_target(name)); });
        store_.prune(target_.path);
        store_.remove(journal_);
      }
    }
    side_by_side(store_.descendants(staging_),
                 [&](const std::string& name) { store_.discard(child_of(staging_, name)); });
  }

  bool is_half_done() override { return store_.stat(journal_).has_value(); }
  void begin(const Location& /*origin*/) override {}

  std::unique_ptr<OutputFile> create(const std::string& name) override {
    return store_.stage(add(name), in_target(name));
  }

  void bring(const Location& from, const std::string& name) override {
    const bool is_here = from.files == target_.files;
    if (is_here && from.path == in_target(name)) {
      const std::scoped_lock lock(mutex_);
      kept_.insert(name);
    } else if (from.files->is_directory(from.path)) {
      for (const FileInfo& entry : from.files->list(from.path))
        bring(from.child(entry.name), child_of(name, entry.name));
    } else if (is_here) {
      store_.stage_copy(from.path, add(name), in_target(name));
    } else {
      copy_file(from, *create(name));
    }
  }

  void publish(TargetMode mode, const std::function<std::string()>& token) override {
    Journal journal = plan(mode);
    if (token) {
      journal.must_finish = true;
      journal.token = token();
    }
    lock_.confirm();
    const std::unique_ptr<OutputFile> file = store_.write(journal_);
    file->write(journal.text());
    file->close();
    try {
      lock_.confirm();
    } catch (const Error&) {
      // A successor may have come and gone, and whoever found this journal would then remove its files.
      store_.remove(journal_);
      throw;
    }
    carry_out(journal);
  }

 private:
  std::string in_target(std::string_view name) const { return child_of(target_.path, name); }

  std::string add(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (!added_.insert(name).second) fail(ErrorKind::kUsage, "Cannot create '{}' twice.", target_.child(name).shown());
    return child_of(staging_, name);
  }

  Journal plan(TargetMode mode) {
    Journal journal{.added = {added_.begin(), added_.end()}};
    const std::optional<FileInfo> existing = store_.stat(target_.path);
    if (!existing) return journal;
    std::vector<std::string> names = store_.descendants(target_.path);
    if (workspace_.is_inside()) {
      std::erase_if(names, [](const std::string& name) { return is_workspace(name.substr(0, name.find('/'))); });
      if (names.empty()) return journal;
    }
    if (mode == TargetMode::kCreate) fail_as_existing(target_);
    journal.must_finish = mode == TargetMode::kReplace;
    if (!existing->is_directory) journal.dropped.emplace_back();
    for (const std::string& name : names) {
      if (mode == TargetMode::kAppend && added_.contains(name))
        fail(ErrorKind::kUsage, "Cannot create '{}': it exists.", target_.child(name).shown());
      if (mode == TargetMode::kReplace && !added_.contains(name) && !is_at_or_below(name, kept_))
        journal.dropped.push_back("/" + name);
    }
    return journal;
  }

  void remove(const std::string& path) {
    lock_.confirm();
    store_.remove(path);
  }

  void promote(const std::string& name) {
    lock_.confirm();
    store_.promote(child_of(staging_, name), in_target(name));
    store_.remove(child_of(staging_, name));
  }

  // _SUCCESS is away for as long as old and new objects lie side by side.
  void carry_out(Journal journal) {
    const bool marks_success = std::erase(journal.added, kSuccess) > 0;
    if (marks_success && journal.must_finish) remove(in_target(kSuccess));
    if (!journal.dropped.empty() && journal.dropped.front().empty()) {
      // An object cannot be a directory too in every store.
      if (!target_.files->is_directory(target_.path)) remove(target_.path);
      journal.dropped.erase(journal.dropped.begin());
    }
    side_by_side(journal.added, [&](const std::string& name) { promote(name); });
    side_by_side(journal.dropped, [&](const std::string& rest) { remove(target_.path + rest); });
    if (marks_success) promote(std::string(kSuccess));
    if (!journal.token.empty()) store_.write(workspace_.receipt(journal.token))->close();
    remove(journal_);
  }

  Workspace workspace_;
  Location target_;
  ObjectStore& store_;
  std::string staging_;
  std::string journal_;
  FileLock& lock_;
  std::mutex mutex_;
  std::set<std::string> added_;
  std::set<std::string> kept_;
};

}  // namespace

std::unique_ptr<Publisher> make_object_publisher(Workspace workspace, const std::string& folder, FileLock& lock) {
  return std::make_unique<ObjectPublisher>(std::move(workspace), folder, lock);
}

}  // namespace ladle
