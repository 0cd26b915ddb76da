#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "format/cursor.h"
#include "format/options.h"

/// Avro's binary encoding of longs and bytes, and the constants of its container.
namespace ladle::avro_format {

inline constexpr std::string_view kMagic = "Obj\1";
inline constexpr std::string_view kSchemaKey = "avro.schema";
inline constexpr std::string_view kCodecKey = "avro.codec";

struct NamedCodec {
  Codec codec;
  std::string_view name;
};
inline constexpr auto kCodecs = std::to_array<NamedCodec>({{Codec::kNone, "null"},
                                                           {Codec::kDeflate, "deflate"},
                                                           {Codec::kSnappy, "snappy"},
                                                           {Codec::kBzip2, "bzip2"},
                                                           {Codec::kZstd, "zstandard"}});

inline constexpr size_t kLongestLong = 10;
inline constexpr uint64_t kHighBits = 0x8080808080808080;

// Both directions move eight groups of seven bits at once, since a loop would mispredict each value's length.

/// `to` must have room for kLongestLong bytes.
inline char* put_long(char* to, int64_t value) {
  const uint64_t bits = zigzag(value);
  uint64_t groups = (bits & 0x0FFFFFFF) | ((bits & 0x00FFFFFFF0000000) << 4);
  groups = (groups & 0x00003FFF00003FFF) | ((groups & 0x0FFFC0000FFFC000) << 2);
  groups = (groups & 0x007F007F007F007F) | ((groups & 0x3F803F803F803F80) << 1);
  if (bits >> 56 != 0) {
    store_little(store_little(to, groups | kHighBits), static_cast<uint16_t>((bits >> 56) | (bits >> 63 << 8)));
    return to + 9 + (bits >> 63);
  }
  const int last = (std::bit_width(groups | 1) - 1) / 8;
  store_little(to, groups | (kHighBits & ((uint64_t{1} << (8 * last)) - 1)));
  return to + last + 1;
}

inline int64_t from_zigzag(uint64_t bits) { return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1))); }

template <class Cursor>
int64_t take_long(Cursor& from) {
  return from_zigzag(take_varint(from));
}

inline int64_t take_padded_long(ByteCursor& from) {
  const auto word = load_little<uint64_t>(from.position());
  const uint64_t ends = ~word & kHighBits;
  if (ends == 0) return take_long(from);
  from.take((std::countr_zero(ends) / 8) + 1);
  uint64_t groups = word & (ends ^ (ends - 1));
  groups = (groups & 0x007F007F007F007F) | ((groups & 0x7F007F007F007F00) >> 1);
  groups = (groups & 0x00003FFF00003FFF) | ((groups & 0x3FFF00003FFF0000) >> 2);
  return from_zigzag((groups & 0x0FFFFFFF) | ((groups & 0x0FFFFFFF00000000) >> 4));
}

}  // namespace ladle::avro_format
