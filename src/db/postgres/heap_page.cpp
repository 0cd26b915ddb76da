#include "db/postgres/heap_page.h"

#include <algorithm>
#include <array>

namespace ladle::db::postgres {
namespace {

// Offsets in the page's header, after which the line pointers begin.
constexpr size_t kPageFlagsAt = 10;
constexpr size_t kPageLowerAt = 12;
constexpr size_t kPageUpperAt = 14;
constexpr size_t kPageSpecialAt = 16;
constexpr size_t kPageVersionAt = 18;
constexpr uint32_t kLinePointersAt = 24;
constexpr uint16_t kAllVisibleFlag = 0x0004;
constexpr uint16_t kKnownPageFlags = 0x0007;
constexpr uint16_t kSizeAndVersion = kHeapPageBytes | 4;
// The other line pointers are unused, dead, or redirect to one of these.
constexpr uint32_t kNormalLine = 1;

// Offsets in a tuple's header. A bit for each attribute that is not NULL follows, if any is.
constexpr size_t kAttributeCountAt = 18;
constexpr size_t kInfoMaskAt = 20;
constexpr size_t kHeaderSizeAt = 22;
constexpr uint32_t kNullBitsAt = 23;
constexpr uint16_t kAttributeCountMask = 0x07FF;
constexpr uint16_t kHasNulls = 0x0001;
// A value in the TOAST table, or the object id of a server before version 12.
constexpr uint16_t kHasExternalOrOid = 0x0004 | 0x0008;

constexpr uint32_t aligned_up(uint32_t offset, uint32_t alignment) {
  return (offset + alignment - 1) & ~(alignment - 1);
}

/// Goes through all the tuples of a page one attribute at a time, so that no step has to wait for the one before it.
class TupleWalk {
 public:
  explicit TupleWalk(const char* page) : page_(page) {}

  size_t count() const { return count_; }

  bool find_tuples(size_t attributes) {
    const uint32_t lower = word(kPageLowerAt);
    const uint32_t upper = word(kPageUpperAt);
    if (word(kPageVersionAt) != kSizeAndVersion || word(kPageSpecialAt) != kHeapPageBytes ||
        (word(kPageFlagsAt) & (kAllVisibleFlag | ~kKnownPageFlags)) != kAllVisibleFlag || lower < kLinePointersAt ||
        lower % 4 != 0 || lower > kLinePointersAt + (4 * kMostTuplesOnPage) || lower > upper)
      return false;
    const uint32_t header_with_nulls = aligned_up(kNullBitsAt + ((attributes + 7) / 8), 8);
    size_t count = 0;
    for (uint32_t line = kLinePointersAt; line < lower; line += 4) {
      // From the lowest bit: 15 of offset, 2 of state and 15 of length.
      const auto pointer = load_little<uint32_t>(page_ + line);
      if ((pointer >> 15 & 3) != kNormalLine) continue;
      const uint32_t start = pointer & 0x7FFF;
      const uint32_t end = start + (pointer >> 17);
      if (start < upper || start % 8 != 0 || end > kHeapPageBytes || end <= start + kNullBitsAt) return false;
      const uint16_t info = word(start + kInfoMaskAt);
      const bool has_nulls = (info & kHasNulls) != 0;
      const uint32_t header = has_nulls ? header_with_nulls : aligned_up(kNullBitsAt, 8);
      // A row from before ADD COLUMN has fewer attributes, and only the catalog knows the others' values.
      const size_t stored = word(start + kAttributeCountAt) & kAttributeCountMask;
      if (stored != attributes || (info & kHasExternalOrOid) != 0 || byte(start + kHeaderSizeAt) != header ||
          start + header > end)
        return false;
      any_nulls_ |= has_nulls;
      null_bits_[count] = has_nulls ? start + kNullBitsAt : 0;
      at_[count] = start + header;
      ends_[count++] = end;
    }
    count_ = count;
    return true;
  }

  bool step(size_t index, const HeapAttribute& attribute, Cell* cells, uint32_t origin) {
    if (attribute.length < 0) {
      return any_nulls_ ? step_varying<true>(index, attribute.alignment, cells, origin)
                        : step_varying<false>(index, attribute.alignment, cells, origin);
    }
    if (any_nulls_) {
      step_fixed<true>(index, attribute, cells, origin);
    } else {
      step_fixed<false>(index, attribute, cells, origin);
    }
    return true;
  }

  /// Positions only grow, so this also proves that every value lay within its tuple.
  bool at_the_ends() const { return std::equal(at_.begin(), at_.begin() + count_, ends_.begin()); }

 private:
  uint32_t byte(size_t offset) const { return static_cast<uint8_t>(page_[offset]); }
  uint16_t word(size_t offset) const { return load_little<uint16_t>(page_ + offset); }

  bool is_null(size_t tuple, size_t index) const {
    const uint32_t bits = null_bits_[tuple];
    return (static_cast<uint32_t>(bits != 0) & ~(byte(bits + (index / 8)) >> (index % 8))) != 0;
  }

  template <bool kNulls>
  void step_fixed(size_t index, const HeapAttribute& attribute, Cell* __restrict cells, uint32_t origin) {
    const int32_t length = attribute.length;
    const uint32_t alignment = attribute.alignment;
    for (size_t i = 0, count = count_; i < count; ++i) {
      const bool null = kNulls && is_null(i, index);
      const uint32_t start = aligned_up(at_[i], alignment);
      cells[i] = {.offset = origin + start, .size = null ? Cell::kNull : length};
      at_[i] = null ? at_[i] : start + length;
    }
  }

  template <bool kNulls>
  bool step_varying(size_t index, uint32_t alignment, Cell* __restrict cells, uint32_t origin) {
    for (size_t i = 0, count = count_; i < count; ++i) {
      if (kNulls && is_null(i, index)) {
        cells[i] = {.offset = origin, .size = Cell::kNull};
        continue;
      }
      uint32_t start = at_[i];
      if (start >= kHeapPageBytes) return false;
      // An odd byte is a whole header, which is never aligned, and 1 begins a pointer into the TOAST table.
      const uint32_t first = byte(start);
      if (first % 2 == 1 && first != 1) [[likely]] {
        cells[i] = {.offset = origin + start + 1, .size = static_cast<int32_t>((first / 2) - 1)};
        at_[i] = start + (first / 2);
        continue;
      }
      // Padding is zeros. In a header of four bytes, the second bit marks compression.
      if (first == 0) start = aligned_up(start, alignment);
      if (start + 4 > kHeapPageBytes) return false;
      const auto header = load_little<uint32_t>(page_ + start);
      const uint32_t size = header / 4;
      if (header % 4 != 0 || size < 4 || size > kHeapPageBytes) return false;
      cells[i] = {.offset = origin + start + 4, .size = static_cast<int32_t>(size - 4)};
      at_[i] = start + size;
    }
    return true;
  }

  const char* page_;
  size_t count_ = 0;
  bool any_nulls_ = false;
  // Offsets in the page, for each tuple. Those of the bits are 0 where it has no NULL.
  std::array<uint32_t, kMostTuplesOnPage> at_;
  std::array<uint32_t, kMostTuplesOnPage> ends_;
  std::array<uint32_t, kMostTuplesOnPage> null_bits_;
};

}  // namespace

// No tuple's transactions or hint bits are looked at. Outside recovery the server's own scan does the same with a page
// that has this flag: vacuum sets it only once every snapshot, ours too, sees all the rows, and any change clears it.
std::optional<size_t> locate_heap_values(std::string_view page, std::span<const HeapAttribute> attributes,
                                         PageCells cells) {
  TupleWalk walk(page.begin());
  if (page.size() != kHeapPageBytes || !walk.find_tuples(attributes.size())) return std::nullopt;
  if (walk.count() == 0) return 0;
  std::array<Cell, kMostTuplesOnPage> unwanted;
  for (size_t index = 0; index < attributes.size(); ++index) {
    const HeapAttribute& attribute = attributes[index];
    Cell* to = attribute.column ? cells.first + (*attribute.column * cells.stride) : unwanted.data();
    if (!walk.step(index, attribute, to, cells.origin)) return std::nullopt;
  }
  return walk.at_the_ends() ? std::optional(walk.count()) : std::nullopt;
}

}  // namespace ladle::db::postgres
