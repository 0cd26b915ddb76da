#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <vector>

namespace ladle {

/// Lends a snapshot's readers, by their numbers, to one table after another. One thread takes, and any give back.
class ReaderPool {
 public:
  enum class Need : uint8_t {
    kOne,
    kOneForLong,  // A large table that cannot be split.
    kAll,         // Every reader but those that such tables have.
  };

  explicit ReaderPool(size_t readers) : free_(readers), shared_(readers) { std::ranges::iota(free_, 0); }

  std::vector<size_t> take(Need need) {
    std::unique_lock lock(mutex_);
    const auto wanted = [&] { return need == Need::kAll ? std::max<size_t>(shared_, 1) : 1; };
    returned_.wait(lock, [&] { return free_.size() >= wanted(); });
    std::vector<size_t> taken(free_.end() - static_cast<ptrdiff_t>(wanted()), free_.end());
    free_.resize(free_.size() - taken.size());
    if (need == Need::kOneForLong) --shared_;
    return taken;
  }

  void give_back(Need need, const std::vector<size_t>& taken) {
    const std::scoped_lock lock(mutex_);
    free_.append_range(taken);
    if (need == Need::kOneForLong) ++shared_;
    returned_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<size_t> free_;
  size_t shared_;
};

}  // namespace ladle
