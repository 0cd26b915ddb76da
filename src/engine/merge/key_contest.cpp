#include "engine/merge/key_contest.h"

#include <malloc.h>

#include <memory_resource>

#include "engine/parallel.h"

namespace ladle {
namespace {

// Shares of the memory. The rest is for reading and writing files.
constexpr size_t kEntriesShare = 8;
constexpr size_t kTablesShare = 4;
constexpr size_t kLosersShare = 32;
constexpr size_t kFilterWords = size_t{1} << 18;
// A file's losers are sorted in memory, for one section of its rows at a time.
constexpr int kSectionBits = 17;

/// Its key follows it.
struct Entry {
  RowPlace place;
  uint64_t digest;
  uint64_t key_size;
};

struct Holder {
  RowPlace place;
  uint64_t digest;
  /// A row that it could not beat, or -1.
  int64_t tied_row = -1;
};

constexpr size_t kBytesPerKey = sizeof(Holder) + 64;

uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

// Each level of splitting goes by another byte.
uint64_t bucket_of(uint64_t hash, int level) { return std::rotl(hash, 8 * (level + 1)) & 0xFF; }

uint64_t first_section(uint64_t file) { return file << 32; }

}  // namespace

/// Decides one bucket's keys. Those that do not fit in its table are split into further buckets.
class KeyContest::Round {
 public:
  Round(KeyContest& contest, size_t memory, const std::stop_token& stop)
      : contest_(contest), memory_(memory), stop_(stop), losers_(contest.losers_) {}

  std::optional<Tie> run(uint64_t bucket) {
    decide(*contest_.entries_, bucket, 0);
    losers_.flush();
    contest_.replaced_ += replaced_;
    return tie_;
  }

 private:
  void decide(const Spool& entries, uint64_t bucket, int level) {
    Spool overflow(0);
    hold_what_fits(entries, bucket, level, overflow);
    for (const uint64_t next : overflow.buckets()) decide(overflow, next, level + 1);
  }

  void hold_what_fits(const Spool& entries, uint64_t bucket, int level, Spool& overflow) {
    std::pmr::monotonic_buffer_resource arena;
    std::pmr::unordered_map<std::string_view, Holder> table(&arena);
    Spool::Writer later(overflow);
    size_t used = 0;
    entries.read(bucket, [&](std::string_view piece) {
      throw_if_stopped(stop_);
      while (!piece.empty()) {
        const auto entry = load_little<Entry>(piece.begin());
        const std::string_view key = piece.substr(sizeof entry, entry.key_size);
        piece.remove_prefix(sizeof entry + key.size());
        if (const auto found = table.find(key); found != table.end()) {
          challenge(found->second, entry);
        } else if (used > memory_) {
          later.add(bucket_of(hash_of(key), level + 1), entry, key);
        } else if (is_new(entry.place) || contest_.repeats_ == Repeats::kLastFileWins) {
          char* const copy = static_cast<char*>(arena.allocate(key.size(), 1));
          table.emplace(std::string_view(copy, put(copy, key)), Holder{.place = entry.place, .digest = entry.digest});
          used += kBytesPerKey + key.size();
        }
      }
    });
    later.flush();
    for (const auto& [key, holder] : table) {
      if (holder.tied_row >= 0)
        tie_ = Tie{.first = {.file = holder.place.file, .row = holder.tied_row}, .second = holder.place};
    }
  }

  void challenge(Holder& holder, const Entry& entry) {
    if (is_new(holder.place) && !is_new(entry.place)) {
      ++replaced_;
      lose(entry.place);
    } else if (std::max(holder.place.file, entry.place.file) >= contest_.first_deletions_) {
      if (entry.place.file < holder.place.file) holder.place = entry.place;
    } else if (contest_.repeats_ == Repeats::kOnlyInOld) {
      tie_ = Tie{.first = holder.place, .second = entry.place};
    } else if (entry.place.file < holder.place.file) {
      lose(entry.place);
    } else if (entry.place.file > holder.place.file) {
      lose(holder.place);
      holder = {.place = entry.place, .digest = entry.digest};
    } else {
      // A later file may yet beat both.
      if (entry.digest == 0 || entry.digest != holder.digest) holder.tied_row = holder.place.row;
      lose(std::exchange(holder.place, entry.place));
    }
  }

  bool is_new(const RowPlace& place) const { return place.file >= contest_.first_new_; }

  void lose(const RowPlace& place) {
    losers_.add(first_section(place.file) + (place.row >> kSectionBits), place);
    ++contest_.losers_in_[place.file];
  }

  KeyContest& contest_;
  size_t memory_;
  const std::stop_token& stop_;
  Spool::Writer losers_;
  int64_t replaced_ = 0;
  std::optional<Tie> tie_;
};

KeyContest::KeyContest(size_t files, size_t first_new, Repeats repeats, size_t memory, size_t deletions)
    : first_new_(first_new),
      first_deletions_(files - deletions),
      repeats_(repeats),
      memory_(memory),
      new_hashes_(repeats == Repeats::kOnlyInOld ? kFilterWords : 0),
      entries_(std::make_unique<Spool>(memory / kEntriesShare)),
      losers_(memory / kLosersShare),
      losers_in_(files) {}

void KeyContest::Entrance::enter(std::string_view key, const RowPlace& place, uint64_t digest) {
  const uint64_t hash = hash_of(key);
  if (!contest_.new_hashes_.empty()) {
    std::atomic<uint64_t>& word = contest_.new_hashes_[(hash / 64) % kFilterWords];
    const uint64_t bit = uint64_t{1} << (hash % 64);
    if (place.file >= contest_.first_new_) {
      word.fetch_or(bit, std::memory_order_relaxed);
    } else if ((word.load(std::memory_order_relaxed) & bit) == 0) {
      return;
    }
  }
  writer_.add(bucket_of(hash, 0), Entry{.place = place, .digest = digest, .key_size = key.size()}, key);
}

std::optional<KeyContest::Tie> KeyContest::decide(size_t threads, const std::stop_token& stop) {
  const std::vector<uint64_t> buckets = entries_->buckets();
  std::vector<std::optional<Tie>> ties(buckets.size());
  in_parallel(buckets.size(), threads, stop, [&](size_t i, const std::stop_token& ending) {
    ties[i] = Round(*this, memory_ / kTablesShare / threads, ending).run(buckets[i]);
  });
  entries_.reset();
  malloc_trim(0);  // The files' writers are other threads, which could not reuse that memory.
  const auto tie = std::ranges::find_if(ties, &std::optional<Tie>::has_value);
  return tie == ties.end() ? std::nullopt : *tie;
}

KeyContest::Losers::Losers(const KeyContest& contest, size_t file)
    : spool_(&contest.losers_), buckets_(spool_->buckets(first_section(file), first_section(file + 1))) {
  std::ranges::reverse(buckets_);
}

const RowPlace* KeyContest::Losers::peek() {
  if (places_.empty() && !buckets_.empty()) {
    spool_->read(buckets_.back(), [&](std::string_view piece) {
      for (; !piece.empty(); piece.remove_prefix(sizeof(RowPlace)))
        places_.push_back(load_little<RowPlace>(piece.begin()));
    });
    buckets_.pop_back();
    std::ranges::sort(places_, std::greater(), &RowPlace::row);
  }
  return places_.empty() ? nullptr : &places_.back();
}

}  // namespace ladle
