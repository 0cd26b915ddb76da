#include "connector/iceberg/merge.h"

#include <algorithm>
#include <atomic>

#include "connector/iceberg/data_reader.h"
#include "connector/iceberg/deletes.h"
#include "connector/iceberg/layout.h"
#include "connector/iceberg/partitioner.h"
#include "engine/key_contest.h"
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

    KeyContest contest(listed_.size(), first_new, Repeats::kOnlyInOld, spec_.memory);
    enter(contest, first_new, listed_.size());
    enter(contest, 0, first_new);
    if (const auto tie = contest.decide(threads_, stop_)) refuse(tie->second);

    std::vector<size_t> changed;
    for (size_t i = 0; i < first_new; ++i) {
      if (contest.losers_in(i) == 0) continue;
      changed.push_back(i);
      change.removed_files.insert(listed_[i].entry.file.uri);
      change.affected_manifests.insert(listed_[i].manifest->uri);
    }
    DataFiles rewritten(table_, spec_.files, files_);
    // A file may be from another partition spec, so its rows are divided anew.
    Partitioner partitioner(rewritten, spec_.threads, stop_);
    in_parallel(changed.size(), threads_, stop_, [&](size_t i, const std::stop_token& ending) {
      rewrite(contest, changed[i], *partitioner.open_writer(), ending);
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

  void read_keys(size_t file, const std::stop_token& stop,
                 const std::function<void(const Batch&, int64_t first)>& handler) const {
    int64_t first = 0;
    read_rows(table_, files_.warehouse(), listed_[file].entry.file, spec_.key, stop, [&](const Batch& batch) {
      handler(batch, first);
      first += batch.rows;
    });
  }

  void enter(KeyContest& contest, size_t begin, size_t end) const {
    in_parallel(end - begin, threads_, stop_, [&](size_t i, const std::stop_token& ending) {
      const auto file = static_cast<uint32_t>(begin + i);
      KeyContest::Entrance entrance(contest);
      RowBytes keys(key_columns_);
      read_keys(file, ending, [&](const Batch& batch, int64_t first) {
        for (int64_t row = 0; row < batch.rows; ++row)
          entrance.enter(keys.of(batch, row), {.file = file, .size = 1, .start = first + row, .row = first + row}, 0);
      });
      entrance.flush();
    });
  }

  [[noreturn]] void refuse(const RowPlace& place) const {
    std::vector<std::string> parts;
    read_keys(place.file, stop_, [&](const Batch& batch, int64_t first) {
      for (size_t i = 0; place.row >= first && place.row < first + batch.rows && i < key_columns_.size(); ++i) {
        parts.push_back(fmt::format("{}={:.80}", key_columns_[i].name,
                                    value_text(key_columns_[i], batch.columns[i], place.row - first).value_or("NULL")));
      }
    });
    fail(ErrorKind::kData, "Two new rows have the key {}, so --merge-key does not identify a row.", join(parts, ", "));
  }

  void rewrite(const KeyContest& contest, size_t file, TaskWriter& writer, const std::stop_token& stop) {
    const Entry& entry = listed_[file].entry;
    std::vector<Field> fields = spec_.files.fields;
    const Schema columns = columns_of(fields);
    DeletedRows deleted(table_, files_.warehouse(), entry, deletes_, fields, spec_.memory / kDeletesShare / threads_,
                        stop);
    KeyContest::Losers losers(contest, file);
    LossLog none;
    int64_t first = 0;
    read_rows(table_, files_.warehouse(), entry.file, fields, stop, [&](Batch batch) {
      deleted.look_at(batch, first);
      std::vector<int64_t> kept;
      for (int64_t row = 0; row < batch.rows; ++row) {
        const RowPlace* loser = losers.peek();
        const bool loses = loser != nullptr && loser->row == first + row;
        if (loses) losers.pop();
        if (deleted.contains(row)) continue;
        if (loses) {
          ++replaced_;
        } else {
          kept.push_back(row);
        }
      }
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
