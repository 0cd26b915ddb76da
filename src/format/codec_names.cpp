#include "format/codec_names.h"

#include <array>
#include <utility>

#include "core/strings.h"

namespace ladle {
namespace {

constexpr auto kCodecNames = std::to_array<std::pair<std::string_view, Codec>>({
    {"none", Codec::kNone},
    {"uncompressed", Codec::kNone},
    {"gzip", Codec::kGzip},
    {"deflate", Codec::kDeflate},
    {"default", Codec::kDeflate},
    {"bzip2", Codec::kBzip2},
    {"snappy", Codec::kSnappy},
    {"lz4", Codec::kLz4},
    {"lzo", Codec::kLzo},
    {"lzop", Codec::kLzop},
    {"zstd", Codec::kZstd},
    {"zstandard", Codec::kZstd},
});

}  // namespace

std::optional<Codec> codec_named(std::string_view name) {
  std::string word = lower(name.substr(name.rfind('.') + 1));
  if (word.ends_with("codec")) word.resize(word.size() - 5);
  for (const auto& [known, codec] : kCodecNames) {
    if (word == known) return codec;
  }
  return std::nullopt;
}

}  // namespace ladle
