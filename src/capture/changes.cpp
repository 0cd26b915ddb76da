#include "capture/changes.h"

#include <algorithm>
#include <bit>

namespace ladle::capture {
namespace {

using db::Change;
using db::Value;

// The keys that are compared in one go, and what is held for the rows with absent cells.
constexpr size_t kKeyBytesAtOnce = size_t{16} << 20;
constexpr size_t kMostHeldBytes = size_t{48} << 20;
constexpr size_t kBytesPerEntry = 100;

void add_cell(const Value& value, ByteBuffer& to) {
  to.commit(put(store_little(to.reserve(4 + value.bytes().size()), value.size), value.bytes()));
}

size_t hash_of_key(std::string_view key) { return std::hash<std::string_view>()(key); }

}  // namespace

/// The cells follow it. A row that `has_holes` has its old key after those.
struct Changes::Head {
  uint32_t size;
  uint32_t number;
  uint32_t transaction = 0;
  Event event = Event::kInsert;
  bool has_holes = false;
  /// For a key: whether a row had it before this record, and has it after.
  bool had_row = false;
  bool has_row = false;
};

size_t Changes::add(uint32_t transaction, Change change, db::Values before, db::Values after) {
  if (!doubt_.empty()) return 0;
  if (std::exchange(transaction_, transaction) != transaction) {
    earlier_count_ = count_;
    earlier_records_ = records_;
  }
  bytes_ = 0;
  ++count_;
  try {
    if (records_ > UINT32_MAX - 2) throw NeedsCopy("one transaction changed too many of its rows");
    find_keys(change, before, after);
    rules_.is_history ? add_to_history(change, before, after) : add_to_mirror(change, before, after);
  } catch (const NeedsCopy& reason) {
    doubt(transaction, reason.what());
  }
  return bytes_;
}

void Changes::doubt(uint32_t transaction, const std::string& why) {
  if (!doubt_.empty()) return;
  doubt_ = why;
  if (transaction != transaction_) return;
  count_ = earlier_count_;
  records_ = earlier_records_;
}

// An update that gives no old row has kept its key.
void Changes::find_keys(Change change, db::Values before, db::Values after) {
  old_key_.clear();
  new_key_.clear();
  if (change == Change::kTruncate) return;
  for (const size_t part : rules_.key) {
    const size_t column = rules_.columns[part];
    const Value& old = before.empty() ? after[column] : before[column];
    const Value& now = after.empty() || after[column].size == Value::kAbsent ? old : after[column];
    if (old.size < 0 || now.size < 0) throw NeedsCopy("the log lacks the key of a row");
    add_cell(old, old_key_);
    add_cell(now, new_key_);
  }
}

void Changes::add_to_mirror(Change change, db::Values before, db::Values after) {
  if (change == Change::kTruncate) throw NeedsCopy("it was truncated");
  if (rules_.key.empty()) {
    if (change != Change::kInsert) throw NeedsCopy("a row was updated or deleted, and there is no key to find it by");
    ++records_;
  } else if (change == Change::kDelete || old_key_.view() != new_key_.view()) {
    add_key(old_key_.view(), true, false);
    if (change == Change::kDelete) return;
    add_key(new_key_.view(), false, true);
  } else {
    add_key(new_key_.view(), change == Change::kUpdate, true);
  }
  add_row(Event::kInsert, after, before);
}

// As in Debezium, a row that gets another key is deleted and inserted.
void Changes::add_to_history(Change change, db::Values before, db::Values after) {
  const auto add_event = [&](Event event, db::Values values, db::Values old = {}) {
    ++records_;
    add_row(event, values, old);
  };
  const bool moves = old_key_.view() != new_key_.view();
  if (change == Change::kTruncate) add_event(Event::kTruncate, {});
  if (change == Change::kDelete || moves) add_event(Event::kDelete, before);
  if (after.empty()) return;
  const bool is_update = change == Change::kUpdate && !moves;
  if (is_update && rules_.keeps_old_rows && !before.empty()) add_event(Event::kBefore, before);
  add_event(is_update ? Event::kUpdate : Event::kInsert, after, before);
}

void Changes::add_key(std::string_view key, bool had_row, bool has_row) {
  const Head head{
      .size = static_cast<uint32_t>(key.size()), .number = records_++, .had_row = had_row, .has_row = has_row};
  writer_.add(key_bucket_, head, key);
  key_bytes_ += sizeof head + key.size();
  bytes_ += sizeof head + key.size();
}

void Changes::add_row(Event event, db::Values values, db::Values before) {
  Head head{.number = records_ - 1, .transaction = transaction_, .event = event};
  record_.clear();
  for (const size_t column : rules_.columns) {
    Value value = values.empty() ? Value{.size = Value::kNull} : values[column];
    if (value.size == Value::kAbsent) [[unlikely]] {
      if (!before.empty()) value = before[column];
      if (event != Event::kInsert && event != Event::kUpdate) value.size = Value::kNull;
      head.has_holes |= value.size == Value::kAbsent;
    }
    add_cell(value, record_);
  }
  if (head.has_holes) {
    if (rules_.key.empty()) throw NeedsCopy("the log left a value out, and there is no key to find it by");
    record_.append(old_key_.view());
    for (const std::string_view key : {old_key_.view(), new_key_.view()}) {
      if (incomplete_keys_.emplace(key).second) hold(key.size());
    }
  }
  head.size = record_.size();
  writer_.add(row_bucket_, head, record_.view());
  bytes_ += sizeof head + head.size;
}

void Changes::hold(size_t bytes) {
  held_bytes_ += bytes + kBytesPerEntry;
  if (held_bytes_ > kMostHeldBytes) throw NeedsCopy("the log left out the unchanged values of too many rows");
}

void Changes::read_bucket(uint64_t bucket, const std::function<void(const Head&, std::string_view)>& visit) const {
  if (spool_.buckets(bucket, bucket + 1).empty()) return;
  spool_.read(bucket, [&](std::string_view piece) {
    while (!piece.empty()) {
      const auto head = load_little<Head>(piece.begin());
      if (head.number < records_) visit(head, piece.substr(sizeof head, head.size));
      piece.remove_prefix(sizeof head + head.size);
    }
  });
}

void Changes::settle() {
  rows_ = records_;
  if (!rules_.is_history && !rules_.key.empty()) find_last_rows();
  if (!incomplete_keys_.empty()) complete_rows();
}

void Changes::find_last_rows() {
  deletes_.resize(records_);
  stays_.resize(records_);
  const size_t parts = (key_bytes_ / kKeyBytesAtOnce) + 1;
  const auto decide_bucket = [this](const Spool& spool, uint64_t bucket) {
    ByteBuffer records;
    spool.read(bucket, [&](std::string_view piece) { records.append(piece); });
    decide(records.view());
  };
  if (parts > 1) {
    Spool divided(kKeyBytesAtOnce, spool_.is_secret());
    Spool::Writer writer(divided);
    read_bucket(key_bucket_, [&](const Head& head, std::string_view key) {
      writer.add((hash_of_key(key) >> 32) % parts, head, key);
    });
    writer.flush();
    for (const uint64_t bucket : divided.buckets()) decide_bucket(divided, bucket);
  } else if (records_ > 0) {
    decide_bucket(spool_, key_bucket_);
  }
  deletions_ = std::ranges::count(deletes_, true);
  rows_ = std::ranges::count(stays_, true);
}

// A key's first record tells whether the target has it, and its last whether it is to have it.
void Changes::decide(std::string_view records) {
  constexpr size_t kSmallestRecord = sizeof(Head) + 4;
  std::vector<const char*> latest(std::bit_ceil((records.size() / kSmallestRecord * 5 / 4) + 2));
  const auto key_at = [](const char* record) {
    return std::string_view(record + sizeof(Head), load_little<Head>(record).size);
  };
  for (const char* at = records.begin(); at != records.end(); at = key_at(at).end()) {
    size_t slot = hash_of_key(key_at(at)) & (latest.size() - 1);
    while (latest[slot] != nullptr && key_at(latest[slot]) != key_at(at)) slot = (slot + 1) & (latest.size() - 1);
    const auto head = load_little<Head>(at);
    if (latest[slot] == nullptr) {
      deletes_[head.number] = head.had_row;
    } else {
      stays_[load_little<Head>(latest[slot]).number] = false;
    }
    stays_[head.number] = head.has_row;
    latest[slot] = at;
  }
}

bool Changes::is_wanted(const Head& row) const { return stays_.empty() || stays_[row.number]; }

// An absent cell has the value of the row's version before, in this window or else in the target.
void Changes::complete_rows() {
  std::unordered_map<std::string, Completed> latest;
  std::vector<Value> values(rules_.columns.size());
  read_bucket(row_bucket_, [&](const Head& head, std::string_view record) {
    if (head.event != Event::kInsert && head.event != Event::kUpdate) return;
    std::string_view cells = record;
    for (Value& value : values) value = take_cell(cells);
    new_key_.clear();
    for (const size_t part : rules_.key) add_cell(values[part], new_key_);
    const std::string key(new_key_.view());
    if (!incomplete_keys_.contains(key)) return;
    Completed row = head.has_holes ? completed(record, latest) : Completed{.cells = std::string(record)};
    if (head.has_holes && is_wanted(head)) {
      hold(row.cells.size() + (2 * row.old_key.size()));
      row.old_row = old_keys_.size();
      if (!row.old_key.empty()) old_keys_.push_back(row.old_key);
      completed_[head.number] = row;
    }
    Completed& kept = latest[key];
    if (row.cells.size() > kept.cells.size()) hold(row.cells.size() - kept.cells.size());
    kept = std::move(row);
  });
}

// The result has an old key only if it still lacks a cell.
Changes::Completed Changes::completed(std::string_view record,
                                      const std::unordered_map<std::string, Completed>& latest) const {
  std::string_view old_key = record;
  for (size_t i = 0; i < rules_.columns.size(); ++i) take_cell(old_key);
  const auto before = latest.find(std::string(old_key));
  if (before == latest.end()) return {.cells = {record.begin(), old_key.begin()}, .old_key = std::string(old_key)};
  ByteBuffer cells;
  bool has_holes = false;
  for (std::string_view old_cells = before->second.cells; !old_cells.empty();) {
    const Value old = take_cell(old_cells);
    const Value own = take_cell(record);
    add_cell(own.size == Value::kAbsent ? old : own, cells);
    has_holes |= own.size == Value::kAbsent && old.size == Value::kAbsent;
  }
  return {.cells = std::string(cells.view()), .old_key = has_holes ? before->second.old_key : ""};
}

void Changes::read_deletions(const Visit& visit) const {
  if (deletions_ == 0) return;
  read_bucket(key_bucket_, [&](const Head& head, std::string_view key) {
    if (deletes_[head.number]) visit({.cells = key});
  });
}

void Changes::read_rows(const Visit& visit) const {
  read_bucket(row_bucket_, [&](const Head& head, std::string_view cells) {
    if (!is_wanted(head)) return;
    const Completed* row = head.has_holes ? &completed_.at(head.number) : nullptr;
    visit({.cells = row != nullptr ? std::string_view(row->cells) : cells,
           .event = head.event,
           .transaction = head.transaction,
           .old_row = row != nullptr ? row->old_row : 0});
  });
}

}  // namespace ladle::capture
