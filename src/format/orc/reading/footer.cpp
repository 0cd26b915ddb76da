#include "format/orc/reading/footer.h"

#include <array>
#include <map>

#include "core/strings.h"
#include "format/limits.h"
#include "format/orc/encoding.h"

namespace ladle::orc_format {
namespace {

// Protocol Buffers' keys: a field's number, times 8, plus its wire type.
constexpr uint64_t kFooterLengthKey = (1 * 8) + 0;  // In PostScript.
constexpr uint64_t kCompressionKey = (2 * 8) + 0;   // In PostScript.
constexpr uint64_t kTypeKey = (4 * 8) + 2;          // In Footer.
constexpr uint64_t kSubtypesField = 2;              // In Type.
constexpr uint64_t kFooterKey = (2 * 8) + 2;        // In FileTail.
constexpr uint64_t kCalendarKey = (11 * 8) + 0;     // In Footer.

struct Field {
  uint64_t key = 0;
  uint64_t number = 0;
  std::string_view bytes;
};

// ORC's footers hold only numbers and strings of bytes.
Field take_field(ByteCursor& from) {
  Field field{.key = take_varint(from), .number = take_varint(from)};
  if (field.key % 8 == 2) field.bytes = from.take(static_cast<int64_t>(field.number));
  return field;
}

// Empty if the message lacks it.
Field find_field(std::string_view message, uint64_t wanted) {
  for (ByteCursor from(message); from.left() > 0;) {
    if (const Field field = take_field(from); field.key == wanted) return field;
  }
  return {};
}

/// Stripes, types and statistics, each of which takes some hundred bytes once it is parsed.
constexpr int64_t kMostEntries = 1'000'000;

std::string bytes_before(InputFile& file, int64_t end, uint64_t size) {
  if (std::cmp_greater(size, end)) malformed("its footer is longer than the file");
  std::string bytes(size, '\0');
  file.read_at(end - std::ssize(bytes), bytes);
  return bytes;
}

// Undoes ByteStream.
void unpack_chunks(std::string_view packed, Codec codec, ByteBuffer& to) {
  for (ByteCursor from(packed); from.left() > 0; check_expansion(to.size(), std::ssize(packed))) {
    uint32_t header = 0;
    std::memcpy(&header, from.take(3).begin(), 3);
    Decompressor(header % 2 == 1 ? Codec::kNone : codec, wrapping_of(codec)).append(from.take(header / 2), to);
  }
}

std::vector<uint64_t> subtypes_of(std::string_view type) {
  std::vector<uint64_t> subtypes;
  for (ByteCursor from(type); from.left() > 0; check_column_count(subtypes.size())) {
    const Field field = take_field(from);
    if (field.key / 8 != kSubtypesField) continue;
    if (field.key % 8 == 0) subtypes.push_back(field.number);
    for (ByteCursor packed(field.bytes); packed.left() > 0; check_column_count(subtypes.size()))
      subtypes.push_back(take_varint(packed));
  }
  return subtypes;
}

// A type is known by its place in the list, and comes before its subtypes.
void check_entries(std::string_view footer) {
  std::map<uint64_t, size_t> levels;
  uint64_t place = 0;
  int64_t entries = 0;
  for (ByteCursor from(footer); from.left() > 0;) {
    if (++entries + std::ssize(levels) > kMostEntries)
      throw PastLimit(fmt::format("its footer has more than {} entries", with_commas(kMostEntries)));
    const Field field = take_field(from);
    if (field.key != kTypeKey) continue;
    const size_t level = levels[place++] + 1;
    check_nesting(level);
    for (const uint64_t subtype : subtypes_of(field.bytes)) {
      if (!levels.emplace(subtype, level).second) malformed("its types do not form a tree");
    }
  }
}

}  // namespace

void check_footer(InputFile& file) {
  const int64_t end = file.size() - 1;
  if (end < 3) return;
  const std::string postscript = bytes_before(file, end, static_cast<uint8_t>(bytes_before(file, end + 1, 1).front()));
  const uint64_t kind = find_field(postscript, kCompressionKey).number;
  if (kind >= kCodecs.size()) return;
  const Codec codec = kCodecs.at(kind);
  const std::string packed =
      bytes_before(file, end - std::ssize(postscript), find_field(postscript, kFooterLengthKey).number);
  ByteBuffer footer;
  if (codec != Codec::kNone) unpack_chunks(packed, codec, footer);
  check_entries(codec == Codec::kNone ? std::string_view(packed) : footer.view());
}

bool counts_julian_days(std::string_view file_tail, bool written_by_java) {
  const uint64_t calendar = find_field(find_field(file_tail, kFooterKey).bytes, kCalendarKey).number;
  return calendar == kJulianGregorian || (calendar != kProlepticGregorian && written_by_java);
}

}  // namespace ladle::orc_format
