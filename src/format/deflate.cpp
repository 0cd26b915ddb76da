#include "format/deflate.h"

#include <isa-l/igzip_lib.h>
#include <zlib-ng.h>

#include <new>

#include "core/error.h"
#include "core/scoped.h"

namespace ladle {
namespace {

constexpr int kMemoryLevel = 8;

// Sets the fields that both libraries name alike, with room for bytes that do not compress.
template <class Stream>
void aim_deflater(Stream& stream, std::string_view plain, ByteBuffer& to) {
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(plain.begin()));
  stream.avail_in = plain.size();
  stream.avail_out = std::min<size_t>(plain.size() + (plain.size() / 8) + 1024, UINT32_MAX);
  stream.next_out = reinterpret_cast<uint8_t*>(to.reserve(stream.avail_out));
}

bool deflate_quickly(std::string_view plain, Compression form, bool is_last, ByteBuffer& to) {
  struct State {
    isal_zstream stream;
    std::array<uint8_t, ISAL_DEF_LVL3_DEFAULT> tables;
  };
  const auto state = std::make_unique_for_overwrite<State>();
  isal_zstream& stream = state->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 3;
  stream.level_buf = state->tables.data();
  stream.level_buf_size = state->tables.size();
  if (form != Compression::kDeflate) stream.gzip_flag = form == Compression::kGzip ? IGZIP_GZIP : IGZIP_ZLIB;
  stream.flush = is_last ? NO_FLUSH : FULL_FLUSH;
  stream.end_of_stream = is_last ? 1 : 0;
  aim_deflater(stream, plain, to);
  const int status = isal_deflate_stateless(&stream);
  to.commit(reinterpret_cast<char*>(stream.next_out));
  return status == COMP_OK;
}

bool deflate_at(int level, std::string_view plain, Compression form, bool is_last, ByteBuffer& to) {
  zng_stream stream{};
  if (zng_deflateInit2(&stream, level, Z_DEFLATED, window_bits(form), kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const ScopeExit end([&] { zng_deflateEnd(&stream); });
  aim_deflater(stream, plain, to);
  const int status = zng_deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  to.commit(reinterpret_cast<char*>(stream.next_out));
  return status == (is_last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0;
}

}  // namespace

void append_deflated(std::string_view plain, Compression form, std::optional<int> level, bool is_last, ByteBuffer& to) {
  if (plain.size() > UINT32_MAX ||
      !(level ? deflate_at(*level, plain, form, is_last, to) : deflate_quickly(plain, form, is_last, to)))
    fail(ErrorKind::kInternal, "Cannot deflate a block of {} bytes.", plain.size());
}

}  // namespace ladle
