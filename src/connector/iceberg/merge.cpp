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
// Of the merge's memory.
constexpr size_t kDeletesShare = 4;

Value bound_in(const std::map<int, std::string>& bounds, const Field& field) {
  const auto found = bounds.find(field.id);
  return found == bounds.end() ? Value() : from_bytes(field.type.value_or(Type{}), found->second);
}

class TableMerge {
 public:
  TableMerge(const Table& table, const MergeSpec& spec, NewFiles& files, const std::stop_token& stop)
      : table_(table),
        spec_(spec),
        files_(files),
        stop_(stop),
        threads_(std::min<size_t>(spec.threads, kMostMergeThreads)),
        key_columns_(spec.key_columns),
        new_keys_(spec.key.size()) {}

  MergeResult run(Change& change) {
    result_.new_rows = change.added.rows[0];
    std::vector<Listed> newer;
    for (const Manifest& manifest : change.manifests) {
      read_live_entries(table_, files_.warehouse(), manifest, [&](Entry entry) {
        note_new_keys(entry.file);
        entry.file.metrics = {};
        newer.push_back({.entry = std::move(entry)});
      });
    }
    const std::vector<Manifest> manifests = current_manifests(table_, files_.warehouse());
    for (const Manifest& manifest : manifests)
      read_live_entries(table_, files_.warehouse(), manifest,
                        [&](Entry entry) { note_old(std::move(entry), manifest); });
    if (newer.empty()) return result_;
    const size_t first_new = listed_.size();
    listed_.append_range(newer);

    const auto scan = [this](size_t file, bool /*with_digests*/, const std::stop_token& stop,
                             const KeyHandler& handler) {
      read_rows(table_, files_.warehouse(), listed_[file].entry.file, spec_.key, stop,
                [&](Batch keys) { handler({.keys = std::move(keys)}); });
    };
    const auto uri_of = [](const Listed& listed) { return listed.entry.file.uri; };
    const Merge merge({.files = {std::from_range, listed_ | std::views::transform(uri_of)},
                       .first_new = first_new,
                       .key_columns = key_columns_,
                       .scan = scan,
                       .memory = spec_.memory,
                       .threads = threads_},
                      stop_);

    std::vector<size_t> changed;
    for (size_t i = 0; i < first_new; ++i) {
      if (merge.losers_in(i) == 0) continue;
      changed.push_back(i);
      change.removed_files.insert(listed_[i].entry.file.uri);
      change.affected_manifests.insert(listed_[i].manifest->uri);
    }
    DataFiles rewritten(table_, spec_.files, files_);
    // A file may be from another partition spec, so its rows are divided anew.
    Partitioner partitioner(rewritten, spec_.threads, stop_);
    in_parallel(changed.size(), threads_, stop_, [&](size_t i, const std::stop_token& ending) {
      rewrite(merge.losers(changed[i]), changed[i], *partitioner.open_writer(), ending);
    });
    partitioner.finish();
    rewritten.finish(change);
    result_.replaced = replaced_;
    result_.files_changed = std::ssize(changed);
    result_.files_kept -= result_.files_changed;
    return result_;
  }

 private:
  struct Listed {
    Entry entry;
    const Manifest* manifest = nullptr;
  };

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
      const Kind kind = key_columns_[i].kind;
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
      deletes_.push_back(std::move(entry));
      return;
    }
    ++result_.files_kept;
    if (!may_have_new_key(entry.file)) return;
    entry.file.metrics = {};
    listed_.push_back({.entry = std::move(entry), .manifest = &manifest});
  }

  void rewrite(KeyContest::Losers losers, size_t file, LaneWriter& writer, const std::stop_token& stop) {
    const Entry& entry = listed_[file].entry;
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
    writer.close();
  }

  const Table& table_;
  const MergeSpec& spec_;
  NewFiles& files_;
  const std::stop_token& stop_;
  size_t threads_;
  const Schema& key_columns_;
  /// For each column of the key. `has_null` means that a new file has no bound.
  std::vector<Range> new_keys_;
  /// The old files that may have a new key, and then the new files.
  std::vector<Listed> listed_;
  std::vector<Entry> deletes_;
  std::atomic<int64_t> replaced_ = 0;
  MergeResult result_;
};

}  // namespace

MergeResult merge_rows(const Table& table, const MergeSpec& spec, Change& change, NewFiles& files,
                       const std::stop_token& stop) {
  return TableMerge(table, spec, files, stop).run(change);
}

}  // namespace ladle::iceberg
