#pragma once

#include "format/compressor.h"

namespace ladle::parquet_format {

/// Compresses the pages of one column where that pays. Snappy is the largest cost of an import, and gains little on
/// hashes or random numbers. Most such pages are stored as they are, in a form that is still snappy's, so that the
/// column grows by about 9% at most.
class PageCompressor {
 public:
  explicit PageCompressor(const Compressor& compressor) : compressor_(compressor) {}

  void append(std::string_view page, ByteBuffer& to) {
    const auto size = static_cast<double>(page.size());
    if (compressor_.can_leave_unchanged() && page.size() >= 4 * kSampleBytes && last_ratio_ > kPoorRatio &&
        skipped_ < kMostSkipped) {
      // The sample shows a change in the values, and the last whole page any repeats that are too far apart for it.
      sample_.clear();
      const double ratio = std::min(last_ratio_, compress(page.substr(page.size() / 2, kSampleBytes), sample_));
      if (ratio > kPoorRatio && size_ + size <= kGrowth * (least_ + (size * ratio))) {
        Compressor::append_unchanged(page, to);
        ++skipped_;
        size_ += size;
        least_ += size * ratio;
        return;
      }
    }
    last_ratio_ = compress(page, to);
    skipped_ = 0;
    size_ += size * last_ratio_;
    least_ += size * last_ratio_;
  }

 private:
  static constexpr double kPoorRatio = 0.8;
  static constexpr double kGrowth = 1.09;
  static constexpr int kMostSkipped = 15;
  static constexpr size_t kSampleBytes = 4096;

  // Returns the ratio of the sizes.
  double compress(std::string_view bytes, ByteBuffer& to) const {
    const size_t before = to.size();
    compressor_.append(bytes, to);
    return static_cast<double>(to.size() - before) / static_cast<double>(std::max<size_t>(bytes.size(), 1));
  }

  Compressor compressor_;
  ByteBuffer sample_;
  double last_ratio_ = 0;
  int skipped_ = 0;
  /// The column's bytes, and an estimate of them if every page were compressed.
  double size_ = 0;
  double least_ = 0;
};

}  // namespace ladle::parquet_format
