#include "format/parquet/chunk_encoder.h"

#include <span>
#include <utility>

#include "format/bounds.h"
#include "format/parquet/dictionary.h"
#include "format/parquet/page_compressor.h"
#include "types/calendar.h"

namespace ladle::parquet_format {
namespace {

constexpr int64_t kPageRows = 16'384;
constexpr size_t kPageBytes = size_t{256} << 10;
// A page can add kPageRows more before these are checked, and an index has 16 bits.
constexpr size_t kDictionaryEntries = 32'768;
constexpr size_t kDictionaryBytes = size_t{1} << 20;
constexpr int64_t kSampleRows = 4096;
// Room before a page's values for its definition levels, whose size is known only at its end.
constexpr size_t kHeadroom = 16 + (kPageRows / 8);

// In place of a decimal's fixed bytes: the values are microseconds, to be stored as INT96, which has no order.
constexpr int kInt96 = -1;

char* put_int96(char* to, int64_t micros) {
  return store_little(store_little(to, floor_mod(micros, kMicrosPerDay) * 1000),
                      static_cast<int32_t>(floor_div(micros, kMicrosPerDay) + kJulianDayOf1970));
}

// In groups of eight, the last of which is filled up with zeros.
char* put_packed(char* to, std::span<uint16_t> indices, size_t count, unsigned width) {
  std::ranges::fill(indices.subspan(count, 8), 0);
  const auto four = [&](size_t i) {
    return indices[i] | (uint64_t{indices[i + 1]} << width) | (uint64_t{indices[i + 2]} << (2 * width)) |
           (uint64_t{indices[i + 3]} << (3 * width));
  };
  for (size_t i = 0; i < count; i += 8, to += width) store_little(to, four(i) | (UInt128{four(i + 4)} << (4 * width)));
  return to;
}

/// Reads `Held` values from arrays and stores them as `T`, where Int128 stands for a fixed-length decimal.
/// Bytes have a length before them unless they have `fixed_bytes`.
template <class Held, class T = Held>
class Encoder final : public ChunkEncoder {
 public:
  Encoder(const Compressor& compressor, int fixed_bytes, bool required)
      : compressor_(compressor), fixed_bytes_(fixed_bytes), required_(required) {
    start_page();
  }

  void append(const Array& values) override {
    if (pages_.empty()) data_.clear();
    for (int64_t first = 0; first < values.size();) {
      const int64_t end = std::min(values.size(), first + (rows_ < kSampleRows ? kSampleRows : kPageRows) - rows_);
      if (kIsBoolean || use_dictionary_) {
        append_indices(values, first, end);
      } else {
        append_plain(values, first, end);
      }
      first = end;
      // A column that outgrows its dictionary once is not tried again in this file.
      const bool outgrown = use_dictionary_ && (dictionary_.size() > kDictionaryEntries ||
                                                dictionary_.memory() > kDictionaryBytes || hardly_repeats());
      if (outgrown || rows_ == kPageRows || page_.size() >= kPageBytes) end_page();
      if (outgrown) use_dictionary_ = false;
    }
  }

  size_t memory() const override {
    return (pages_.empty() ? 0 : data_.size()) + page_.size() + (2 * indices_.size()) + dictionary_.memory();
  }

  Chunk finish() override {
    if (rows_ > 0) end_page();
    Chunk chunk{.data = data_.view(), .pages = std::exchange(pages_, {}), .null_count = std::exchange(null_count_, 0)};
    if constexpr (!kIsBoolean) {
      if (dictionary_.size() > 0) {
        chunk.dictionary_entries = static_cast<int32_t>(dictionary_.size());
        for (size_t i = 0; i < dictionary_.size(); ++i) {
          chunk.dictionary.append(plain(dictionary_[i]));
          bounds_.add(dictionary_[i]);
        }
        dictionary_ = {};
      }
    }
    // Readers would wrongly skip a NaN that lies outside the bounds, and long ones would swell the footer.
    if (bounds_.are_exact() && fixed_bytes_ != kInt96) {
      chunk.min = plain(bounds_.min()).substr(length_bytes());
      chunk.max = plain(bounds_.max()).substr(length_bytes());
    }
    bounds_ = {};
    return chunk;
  }

 private:
  static constexpr bool kIsBytes = std::is_same_v<T, std::string_view>;
  static constexpr bool kIsBoolean = std::is_same_v<T, bool>;

  // So few repeats in the first rows foretell more distinct values than a dictionary takes. It is asked at one row,
  // so that the file does not depend on the sizes of the batches.
  bool hardly_repeats() const {
    return pages_.empty() && rows_ == kSampleRows && std::ssize(indices_) >= kSampleRows / 2 &&
           100 * dictionary_.size() > 97 * indices_.size();
  }

  size_t length_bytes() const { return kIsBytes && fixed_bytes_ == 0 ? 4 : 0; }

  char* put_plain(char* to, T value) const {
    if constexpr (kIsBytes) {
      store_little(to, static_cast<uint32_t>(value.size()));
      return put_padded(to + length_bytes(), value);
    } else if constexpr (std::is_same_v<T, Int128>) {
      if (fixed_bytes_ == kInt96) return put_int96(to, static_cast<int64_t>(value));
      store_big(to, static_cast<UInt128>(value) << (8 * (16 - fixed_bytes_)));
      return to + fixed_bytes_;
    } else {
      return store_little(to, value);
    }
  }

  // For a value that is not padded. The result lasts until the next call.
  std::string_view plain(T value) {
    scratch_.clear();
    if constexpr (kIsBytes) {
      char* const to = scratch_.reserve(4 + value.size());
      store_little(to, static_cast<uint32_t>(value.size()));
      scratch_.commit(put(to + length_bytes(), value));
    } else {
      scratch_.commit(put_plain(scratch_.reserve(sizeof value), value));
    }
    return scratch_.view();
  }

  template <class Take>
  void for_each_value(const Array& array, int64_t first, int64_t end, Take take) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a local's pointers can stay in registers.
    const Array values = array;
    const int64_t shift = rows_ - first;
    rows_ += end - first;
    if (values.null_count() == 0) {
      for (int64_t row = first; row < end; ++row) take(static_cast<T>(values.get<Held>(row)));
      return;
    }
    for (int64_t block = first - (first % kBlockRows); block < end; block += kBlockRows) {
      const int skipped = static_cast<int>(std::max<int64_t>(first - block, 0));
      const int count = static_cast<int>(std::min<int64_t>(kBlockRows, end - block));
      const uint64_t nulls = values.null_bits(block, count) >> skipped;
      const int64_t start = block + skipped;
      char* const levels = &present_[(start + shift) / 8];
      store_little(levels, load_little<UInt128>(levels) ^ (UInt128{nulls} << ((start + shift) % 8)));
      page_nulls_ += std::popcount(nulls);
      for (uint64_t left = nulls ^ low_bits(count - skipped); left != 0; left &= left - 1)
        take(static_cast<T>(values.get<Held>(start + std::countr_zero(left))));
    }
  }

  void append_indices(const Array& values, int64_t first, int64_t end) {
    const size_t had = indices_.size();
    indices_.resize(had + end - first);
    uint16_t* to = &indices_[had];
    for_each_value(values, first, end, [&](T value) {
      if constexpr (kIsBoolean) {
        *to++ = value;
        bounds_.add(value);
      } else {
        *to++ = dictionary_.index_of(value);
      }
    });
    indices_.resize(to - indices_.data());
  }

  void append_plain(const Array& values, int64_t first, int64_t end) {
    size_t bytes = (end - first) * sizeof(T);
    if constexpr (kIsBytes) bytes = (4 * (end - first)) + values.offsets()[end] - values.offsets()[first];
    char* to = page_.reserve(bytes);
    Bounds<T> bounds = std::move(bounds_);
    for_each_value(values, first, end, [&](T value) {
      to = put_plain(to, value);
      bounds.add(value);
    });
    bounds_ = std::move(bounds);
    page_.commit(to);
  }

  void put_indices() {
    const size_t count = indices_.size();
    indices_.resize(count + 8);
    char* to = page_.reserve((2 * count) + 32);
    const auto width = kIsBoolean ? 1 : std::max<unsigned>(std::bit_width(dictionary_.size() - 1), 1);
    if (!kIsBoolean) {
      *to++ = static_cast<char>(width);
      if (count > 0) to = put_varint<uint32_t>(to, (((count + 7) / 8) << 1) | 1);
    }
    page_.commit(put_packed(to, indices_, count, width));
    indices_.clear();
  }

  void end_page() {
    const bool uses_dictionary = use_dictionary_ && dictionary_.size() > 0;
    if (kIsBoolean || uses_dictionary) put_indices();

    // The levels are one bit wide: a run of one value, or the bitmap as it is.
    std::array<char, kHeadroom> levels;
    char* end = levels.data() + 4;
    if (page_nulls_ == 0 || page_nulls_ == rows_) {
      end = store_little<uint8_t>(put_varint<uint32_t>(end, rows_ << 1), page_nulls_ == 0 ? 1 : 0);
    } else {
      const size_t groups = (rows_ + 7) / 8;
      end = std::copy_n(present_.begin(), groups, put_varint(end, (groups << 1) | 1));
    }
    const size_t levels_size = required_ ? 0 : end - levels.data();
    store_little(levels.data(), static_cast<uint32_t>(levels_size - 4));
    put(page_.data() + kHeadroom - levels_size, {levels.data(), levels_size});

    const std::string_view page = page_.view().substr(kHeadroom - levels_size);
    const size_t before = data_.size();
    compressor_.append(page, data_);
    pages_.push_back({.compressed_size = data_.size() - before,
                      .size = page.size(),
                      .rows = static_cast<int32_t>(rows_),
                      .uses_dictionary = uses_dictionary});
    null_count_ += page_nulls_;
    start_page();
  }

  void start_page() {
    present_.fill('\xFF');
    rows_ = 0;
    page_nulls_ = 0;
    page_.clear();
    page_.commit(page_.reserve(kHeadroom) + kHeadroom);
  }

  PageCompressor compressor_;
  int fixed_bytes_;
  bool required_;
  bool use_dictionary_ = !kIsBoolean;
  Dictionary<std::conditional_t<kIsBoolean, int32_t, T>> dictionary_;
  Bounds<T> bounds_;
  ByteBuffer scratch_;

  // The open page.
  int64_t rows_ = 0;
  int64_t page_nulls_ = 0;
  std::array<char, (kPageRows / 8) + sizeof(UInt128)> present_{};
  std::vector<uint16_t> indices_;
  ByteBuffer page_;

  // The finished pages of the open chunk.
  ByteBuffer data_;
  std::vector<Page> pages_;
  int64_t null_count_ = 0;
};

}  // namespace

std::unique_ptr<ChunkEncoder> make_chunk_encoder(const Column& column, const ParquetType& type, bool required,
                                                 const Compressor& compressor) {
  const bool is_int96 = type.physical == Physical::kInt96;
  const auto make = [&]<class Held, class T = Held>() -> std::unique_ptr<ChunkEncoder> {
    return std::make_unique<Encoder<Held, T>>(compressor, is_int96 ? kInt96 : type.length, required);
  };
  if (is_int96) return make.operator()<int64_t, Int128>();
  if (column.holds_bytes()) return make.operator()<std::string_view>();
  switch (column.kind) {
    case Kind::kBoolean: return make.operator()<bool>();
    case Kind::kInt32:
    case Kind::kDate: return make.operator()<int32_t>();
    case Kind::kUInt64: return make.operator()<uint64_t>();
    case Kind::kFloat: return make.operator()<float>();
    case Kind::kDouble: return make.operator()<double>();
    case Kind::kDecimal:
      if (!column.is_narrow_decimal()) return make.operator()<Int128>();
      if (type.length > 0) return make.operator()<int64_t, Int128>();
      return type.physical == Physical::kInt32 ? make.operator()<int64_t, int32_t>() : make.operator()<int64_t>();
    default: return make.operator()<int64_t>();
  }
}

}  // namespace ladle::parquet_format
