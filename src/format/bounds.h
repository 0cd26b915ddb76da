#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace ladle {

/// The least and greatest of some values, by which a file's readers skip rows. A NaN is only noted, and a bound of zero
/// takes in both zeros.
template <class T>
class Bounds {
 public:
  void add(T value) {
    if constexpr (kIsReal) has_nan_ = has_nan_ || std::isnan(value);
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }
  void add(const Bounds& other) {
    has_nan_ = has_nan_ || other.has_nan_;
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
  }

  bool is_empty() const { return min_ > max_; }
  bool has_nan() const { return has_nan_; }
  /// They hold every value, and are among the values.
  bool are_exact() const { return !is_empty() && !has_nan_; }
  T min() const { return kIsReal && min_ == 0 ? static_cast<T>(-0.0) : min_; }
  T max() const { return kIsReal && max_ == 0 ? T{0} : max_; }

 private:
  static constexpr bool kIsReal = std::is_floating_point_v<T>;
  using Limits = std::numeric_limits<T>;

  T min_ = Limits::has_infinity ? Limits::infinity() : Limits::max();
  T max_ = Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
  bool has_nan_ = false;
};

/// In the order of the bytes. Of a long value it keeps the start, and one byte more than kLongest.
template <>
class Bounds<std::string_view> {
 public:
  static constexpr size_t kLongest = 4096;

  /// The value must be padded.
  void add(std::string_view value) {
    // Nearly every value is told from both bounds by its first eight bytes.
    const uint64_t head = head_of(value);
    if (head > min_head_ && head < max_head_) [[likely]]
      return;
    // Short values that repeat a bound are common too.
    if (seen_ && value.size() <= 8 &&
        ((head == min_head_ && value.size() == min_.size()) || (head == max_head_ && value.size() == max_.size())))
      return;
    widen(value.substr(0, kLongest + 1), head);
  }
  void add(const Bounds& other) {
    if (other.is_empty()) return;
    widen(other.min_, other.min_head_);
    widen(other.max_, other.max_head_);
  }

  bool is_empty() const { return !seen_; }
  bool are_exact() const { return seen_ && std::max(min_.size(), max_.size()) <= kLongest; }
  std::string_view min() const { return min_; }
  std::string_view max() const { return max_; }

 private:
  static uint64_t head_of(std::string_view value) {
    const auto head = load_big<uint64_t>(value.begin());
    return value.size() >= 8 ? head : head & ~(~uint64_t{0} >> (8 * value.size()));
  }

  void widen(std::string_view value, uint64_t head) {
    if (!seen_ || value < min_) std::tie(min_, min_head_) = std::pair(value, head);
    if (!seen_ || value > max_) std::tie(max_, max_head_) = std::pair(value, head);
    seen_ = true;
  }

  std::string min_;
  std::string max_;
  uint64_t min_head_ = 0;
  uint64_t max_head_ = 0;
  bool seen_ = false;
};

}  // namespace ladle
