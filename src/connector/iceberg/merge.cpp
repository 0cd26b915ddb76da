#include "connector/iceberg/merge.h"

#include <algorithm>
#include <atomic>

#include "connector/iceberg/data_reader.h"
#include "connector/iceberg/deletes.h"
#include "connector/iceberg/layout.h"
#include "connector/iceberg/partitioner.h"
#include "engine/parallel.h"

namespace ladle::iceberg {
namespace {

constexpr size_t kMostMergeThreads = 4;
// Each of these shares is one part in so many. The rows of delete files get this share of the merge's memory.
constexpr size_t kDeletesShare = 4;
// A file is rewritten once it has lost this share of its rows.
constexpr int64_t kDeletedShare = 3;
// A file is small below this share of the table's target size.
constexpr int64_t kSmallFileShare = 8;
constexpr size_t kFilesToJoin = 8;

Value bound_in(const std::map<int, std::string>& bounds, const Field& field) {
  const auto found = bounds.find(field.id);
  return found == bounds.end() ? Value() : from_bytes(field.primitive(), found->second);
}

class TableMerge {
 public:
  TableMerge(const Table& table, const MergeSpec& spec, NewFiles& files, const std::stop_token& stop)
      : table_(table),
        spec_(spec),
        files_(files),
        stop_(stop),
        threads_(std::min<size_t>(spec.threads, kMostMergeThreads)),
        new_keys_(spec.key.size()) {}

  MergeResult run(Change& change) {
    result_.new_rows = change.added.data.rows;
    const std::vector<Listed> newer = spec_.deleted != nullptr ? note_deletions() : note_new_files(change);
    const std::vector<Manifest> manifests = current_manifests(table_, files_.warehouse());
    for (const Manifest& manifest : manifests)
      read_live_entries(table_, files_.warehouse(), manifest,
                        [&](Entry entry) { note_old(std::move(entry), manifest); });
    if (!newer.empty()) find_losers(newer);

    DataFiles written(table_, spec_.files, files_);
    const std::vector<Task> tasks = plan(written.target_bytes());
    // A file may be from another partition spec, so its rows are divided anew.
    Partitioner partitioner(written, spec_.threads, stop_);
    in_parallel(tasks.size(), threads_, stop_, [&](size_t i, const std::stop_token& ending) {
      if (!tasks[i].rewrites) {
        delete_by_position(*tasks[i].files.front(), written, ending);
        return;
      }
      const std::unique_ptr<LaneWriter> writer = partitioner.open_writer();
      for (const Listed* file : tasks[i].files) rewrite(*file, *writer, ending);
      writer->close();
    });
    partitioner.finish();
    written.finish(change);
    remove_old_files(tasks, change);
    result_.replaced = replaced_;
    result_.files_kept = std::ssize(old_) - result_.files_changed;
    return result_;
  }

 private:
  struct Listed {
    Entry entry;
    const Manifest* manifest = nullptr;
    /// Its number in the merge, if it may have a new key.
    std::optional<size_t> contestant;
  };

  /// Files that are written anew as one, or else one file that gets position deletes.
  struct Task {
    std::vector<const Listed*> files;
    bool rewrites = true;
  };

  std::vector<Listed> note_new_files(const Change& change) {
    std::vector<Listed> newer;
    for (const Manifest& manifest : change.manifests) {
      read_live_entries(table_, files_.warehouse(), manifest, [&](Entry entry) {
        note_new_keys(entry.file);
        entry.file.metrics = {};
        newer.push_back({.entry = std::move(entry)});
      });
    }
    return newer;
  }

  // The deleted keys enter the merge as if they were one new file.
  std::vector<Listed> note_deletions() {
    new_keys_ = spec_.deleted->ranges();
    return std::vector<Listed>(spec_.deleted->empty() ? 0 : 1);
  }

  void find_losers(const std::vector<Listed>& newer) {
    std::vector<const DataFile*> files;
    for (const Listed& listed : old_) {
      if (listed.contestant) files.push_back(&listed.entry.file);
    }
    const size_t first_new = files.size();
    for (const Listed& listed : newer) files.push_back(&listed.entry.file);
    const auto scan = [this, files, first_new](size_t file, bool /*with_digests*/, const std::stop_token& stop,
                                               const KeyHandler& handler) {
      const auto hand_on = [&](Batch keys) { handler({.keys = std::move(keys)}); };
      if (spec_.deleted != nullptr && file == first_new) {
        spec_.deleted->read(hand_on);
      } else {
        read_rows(table_, files_.warehouse(), *files[file], spec_.key, stop, hand_on);
      }
    };
    merge_.emplace(MergeInput{.files = {std::from_range, files | std::views::transform(&DataFile::uri)},
                              .first_new = first_new,
                              .deletions = spec_.deleted != nullptr ? 1U : 0U,
                              .key_columns = spec_.key_columns,
                              .scan = scan,
                              .memory = spec_.memory,
                              .threads = threads_},
                   stop_);
  }

  int64_t losers_in(const Listed& file) const {
    return merge_ && file.contestant ? merge_->losers_in(*file.contestant) : 0;
  }
  KeyContest::Losers losers_of(const Listed& file) const {
    return merge_ && file.contestant ? merge_->losers(*file.contestant) : KeyContest::Losers();
  }

  std::vector<Task> plan(int64_t target_bytes) const {
    std::vector<Task> tasks = spec_.deleted != nullptr ? plan_joins(target_bytes) : std::vector<Task>();
    std::set<const Listed*> joined;
    for (const Task& task : tasks) joined.insert_range(task.files);
    const bool may_delete = spec_.deleted != nullptr && table_.properties.get("write.merge.mode") != "copy-on-write";
    for (const Listed& file : old_) {
      if (losers_in(file) == 0 || joined.contains(&file)) continue;
      int64_t deleted = losers_in(file);
      for (const Entry& deletes : own_deletes_of(file)) deleted += deletes.file.rows;
      tasks.push_back({.files = {&file}, .rewrites = !may_delete || deleted * kDeletedShare > file.entry.file.rows});
    }
    return tasks;
  }

  // A file joins smaller ones only if it at least doubles, so that no row is written many times.
  std::vector<Task> plan_joins(int64_t target_bytes) const {
    std::map<std::pair<int, std::vector<Value>>, std::vector<const Listed*>> partitions;
    for (const Listed& listed : old_) {
      const DataFile& file = listed.entry.file;
      if (file.bytes < target_bytes / kSmallFileShare && equal_ignoring_case(file.format, "parquet"))
        partitions[{file.spec, file.partition}].push_back(&listed);
    }
    std::vector<Task> tasks;
    for (auto& [partition, files] : partitions) {
      std::ranges::sort(files, {}, [](const Listed* listed) { return listed->entry.file.bytes; });
      size_t count = 0;
      int64_t smaller = 0;
      for (size_t i = 0; i < files.size() && smaller < target_bytes; smaller += files[i++]->entry.file.bytes) {
        if (files[i]->entry.file.bytes <= smaller) count = i + 1;
      }
      files.resize(count);
      if (count >= kFilesToJoin) tasks.push_back({.files = std::move(files)});
    }
    return tasks;
  }

  std::vector<Entry> own_deletes_of(const Listed& file) const {
    const auto [first, end] = own_deletes_.equal_range(file.entry.file.uri);
    return {std::from_range,
            std::ranges::subrange(first, end) | std::views::values | std::views::transform(&Listed::entry)};
  }

  // Each data file keeps one file of deletes, which has its earlier ones too.
  void delete_by_position(const Listed& file, DataFiles& written, const std::stop_token& stop) const {
    std::vector<Field> none;
    std::vector<bool> rows =
        DeletedRows(table_, files_.warehouse(), file.entry, own_deletes_of(file), none, SIZE_MAX, stop).positions();
    rows.resize(file.entry.file.rows);
    for (KeyContest::Losers losers = losers_of(file); losers.peek() != nullptr; losers.pop())
      rows[losers.peek()->row] = true;
    written.delete_rows(file.entry.file, rows);
  }

  void remove_old_files(std::span<const Task> tasks, Change& change) {
    const auto remove = [&](const Listed& file) {
      change.removed_files.insert(file.entry.file.uri);
      change.affected_manifests.insert(file.manifest->uri);
    };
    std::set<std::string_view> untouched;
    for (const Listed& file : old_) untouched.insert(file.entry.file.uri);
    for (const Task& task : tasks) {
      for (const Listed* file : task.files) {
        untouched.erase(file->entry.file.uri);
        if (!task.rewrites) continue;
        remove(*file);
        ++result_.files_changed;
      }
    }
    // A file of deletes goes if its data file has changed, or another writer has compacted that away.
    for (const auto& [uri, deletes] : own_deletes_) {
      if (!untouched.contains(uri)) remove(deletes);
    }
  }

  void note_new_keys(const DataFile& file) {
    for (size_t i = 0; i < new_keys_.size(); ++i) {
      new_keys_[i].add(bound_in(file.metrics.lower, spec_.key[i]));
      new_keys_[i].add(bound_in(file.metrics.upper, spec_.key[i]));
    }
  }

  // By its bounds alone. One that is missing reads as NULL, and rules nothing out.
  bool may_have_new_key(const DataFile& file) const {
    for (size_t i = 0; i < new_keys_.size(); ++i) {
      const Range& range = new_keys_[i];
      const Kind kind = spec_.key_columns[i].kind;
      // Equal values of these can lie on both sides of a bound.
      if (range.has_null || kind == Kind::kNumberText || kind == Kind::kFloat || kind == Kind::kDouble) continue;
      const Value upper = bound_in(file.metrics.upper, spec_.key[i]);
      if (bound_in(file.metrics.lower, spec_.key[i]) > range.greatest || (upper != Value() && upper < range.least))
        return false;
    }
    return true;
  }

  void note_old(Entry entry, const Manifest& manifest) {
    if (entry.file.content != Content::kData) {
      if (const auto uri = only_file_of(entry.file)) own_deletes_.emplace(*uri, Listed{entry, &manifest});
      deletes_.push_back(std::move(entry));
      return;
    }
    const auto contestant = may_have_new_key(entry.file) ? std::optional(contestants_++) : std::nullopt;
    entry.file.metrics = {};
    old_.push_back({.entry = std::move(entry), .manifest = &manifest, .contestant = contestant});
  }

  void rewrite(const Listed& file, LaneWriter& writer, const std::stop_token& stop) {
    const Entry& entry = file.entry;
    if (spec_.deleted != nullptr && losers_in(file) == entry.file.rows) return;
    KeyContest::Losers losers = losers_of(file);
    std::vector<Field> fields = spec_.files.fields;
    const Schema columns = columns_of(fields);
    DeletedRows deleted(table_, files_.warehouse(), entry, deletes_, fields, spec_.memory / kDeletesShare / threads_,
                        stop);
    LossLog none;
    int64_t first = 0;
    read_rows(table_, files_.warehouse(), entry.file, fields, stop, [&](Batch batch) {
      deleted.look_at(batch, first);
      std::vector<int64_t> kept = surviving_rows(losers, first, batch.rows);
      const auto is_deleted = [&](int64_t row) { return deleted.contains(row); };
      // A row that another writer has deleted is not replaced.
      replaced_ += batch.rows - std::ranges::count_if(std::views::iota(int64_t{0}, batch.rows), is_deleted);
      std::erase_if(kept, is_deleted);
      replaced_ -= std::ssize(kept);
      first += batch.rows;
      batch.columns.resize(columns.size());
      writer.write(std::ssize(kept) == batch.rows ? batch : take_rows(columns, batch, kept), none);
    });
  }

  const Table& table_;
  const MergeSpec& spec_;
  NewFiles& files_;
  const std::stop_token& stop_;
  size_t threads_;
  /// For each column of the key. `has_null` means that a new file has no bound.
  std::vector<Range> new_keys_;
  std::vector<Listed> old_;
  size_t contestants_ = 0;
  std::optional<Merge> merge_;
  std::vector<Entry> deletes_;
  /// Those of them that are about one data file, by its URI.
  std::multimap<std::string, Listed> own_deletes_;
  std::atomic<int64_t> replaced_ = 0;
  MergeResult result_;
};

}  // namespace

MergeResult merge_rows(const Table& table, const MergeSpec& spec, Change& change, NewFiles& files,
                       const std::stop_token& stop) {
  return TableMerge(table, spec, files, stop).run(change);
}

}  // namespace ladle::iceberg
