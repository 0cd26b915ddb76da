#include "codegen/jar.h"

#include <zlib.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/scoped.h"
#include "storage/local.h"

namespace ladle::codegen {
namespace {

// The signatures and fixed sizes of ZIP's three kinds of record.
constexpr std::string_view kEndMark = "PK\5\6";
constexpr std::string_view kListingMark = "PK\1\2";
constexpr std::string_view kEntryMark = "PK\3\4";
constexpr size_t kEndSize = 22;
constexpr size_t kListingSize = 46;
constexpr size_t kEntrySize = 30;
constexpr int64_t kLongestComment = 0xFFFF;
constexpr size_t kLargestEntry = size_t{64} << 20;

size_t u16_at(std::string_view record, size_t at) { return load_little<uint16_t>(&record[at]); }
size_t u32_at(std::string_view record, size_t at) { return load_little<uint32_t>(&record[at]); }

bool inflate_all(std::string packed, std::string& plain) {
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const ScopeExit release([&] { inflateEnd(&stream); });
  return inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
}

class Jar {
 public:
  explicit Jar(const std::string& path) : path_(path) {
    const Location location = local_location(path);
    file_ = location.open();
  }

  std::optional<std::string> entry(std::string_view name) {
    const int64_t tail_size = std::min<int64_t>(file_->size(), kEndSize + kLongestComment);
    const std::string tail = read(file_->size() - tail_size, tail_size);
    const size_t end = tail.size() < kEndSize ? std::string::npos : tail.rfind(kEndMark, tail.size() - kEndSize);
    if (end == std::string::npos) fail(ErrorKind::kData, "'{}' is not a jar, or is truncated.", path_);

    const size_t start = u32_at(tail, end + 16);
    const std::string directory = read(start, u32_at(tail, end + 12));
    for (size_t at = 0; at < directory.size();) {
      const std::string_view listing = std::string_view(directory).substr(at);
      if (listing.size() < kListingSize || !listing.starts_with(kListingMark)) corrupt(start + at);
      if (listing.substr(kListingSize, u16_at(listing, 28)) == name) return unpack(listing);
      at += kListingSize + u16_at(listing, 28) + u16_at(listing, 30) + u16_at(listing, 32);
    }
    return std::nullopt;
  }

 private:
  [[noreturn]] void corrupt(size_t offset) const {
    fail(ErrorKind::kData, "The jar '{}' is truncated or corrupt at byte {}.", path_, offset);
  }

  std::string read(size_t offset, size_t size) {
    if (std::cmp_greater(offset + size, file_->size())) corrupt(offset);
    std::string bytes(size, '\0');
    if (file_->read_at(offset, bytes) != size) corrupt(offset);
    return bytes;
  }

  std::string unpack(std::string_view listing) {
    const size_t offset = u32_at(listing, 42);
    const std::string header = read(offset, kEntrySize);
    if (!header.starts_with(kEntryMark) || u32_at(listing, 24) > kLargestEntry) corrupt(offset);
    std::string bytes = read(offset + kEntrySize + u16_at(header, 26) + u16_at(header, 28), u32_at(listing, 20));
    if (u16_at(listing, 10) == Z_DEFLATED) {
      std::string packed = std::exchange(bytes, std::string(u32_at(listing, 24), '\0'));
      if (!inflate_all(std::move(packed), bytes)) corrupt(offset);
    }
    if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != u32_at(listing, 16)) corrupt(offset);
    return bytes;
  }

  std::string path_;
  std::unique_ptr<InputFile> file_;
};

}  // namespace

std::optional<std::string> read_jar_entry(const std::string& jar, std::string_view name) {
  return Jar(jar).entry(name);
}

}  // namespace ladle::codegen
