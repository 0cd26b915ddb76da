#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "engine/spool.h"

namespace ladle {

/// A row of one of a merge's files, which are numbered from the oldest.
struct RowPlace {
  uint32_t file = 0;
  /// What to leave out of the file to be rid of the row: bytes of text, and otherwise rows.
  uint32_t size = 0;
  int64_t start = 0;
  int64_t row = 0;
};

/// What several rows with one key mean, among the old files or among the new.
enum class Repeats : uint8_t {
  kOnlyInOld,     // Old rows stay unless a new one replaces them all. Two new ones are a tie.
  kLastFileWins,  // Rows of that file are a tie unless they have the same digest.
};

/// Finds the rows that lose to another with the very same key, within a bound on memory however many keys there are.
class KeyContest {
 public:
  /// Files from `first_new` on are new. The last `deletions` of those only name old rows, and tie with no other.
  KeyContest(size_t files, size_t first_new, Repeats repeats, size_t memory, size_t deletions = 0);

  /// For one thread. Every new row must be entered, and flushed, before any old one.
  class Entrance {
   public:
    explicit Entrance(KeyContest& contest) : contest_(contest), writer_(*contest.entries_) {}
    /// A digest of 0 equals no other.
    void enter(std::string_view key, const RowPlace& place, uint64_t digest);
    void flush() { writer_.flush(); }

   private:
    KeyContest& contest_;
    Spool::Writer writer_;
  };

  struct Tie {
    RowPlace first;
    RowPlace second;
  };
  /// Call it once, when all rows are entered. If it returns a tie, the losers mean nothing.
  std::optional<Tie> decide(size_t threads, const std::stop_token& stop);

  /// One file's losers, from front to back.
  class Losers {
   public:
    /// For a file that has no losers.
    Losers() = default;
    Losers(const KeyContest& contest, size_t file);
    /// Null after the last.
    const RowPlace* peek();
    void pop() { places_.pop_back(); }

   private:
    const Spool* spool_ = nullptr;
    std::vector<uint64_t> buckets_;  // These two are in reverse order.
    std::vector<RowPlace> places_;
  };

  int64_t losers_in(size_t file) const { return losers_in_[file]; }
  /// The old rows that lost to a new one.
  int64_t replaced() const { return replaced_; }

 private:
  class Round;

  size_t first_new_;
  size_t first_deletions_;
  Repeats repeats_;
  size_t memory_;
  /// A bit for the hash of each new key, which spares most old rows the contest. Only for kOnlyInOld.
  std::vector<std::atomic<uint64_t>> new_hashes_;
  std::unique_ptr<Spool> entries_;
  Spool losers_;
  std::vector<std::atomic<int64_t>> losers_in_;
  std::atomic<int64_t> replaced_ = 0;
};

}  // namespace ladle
