#include "core/stream_decoder.h"

#include <bzlib.h>
#include <zlib-ng.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <type_traits>

namespace ladle {
namespace {

// zlib and bzip2 name the fields of their streams alike. Returns the status of `decode` and the bytes written.
template <class Stream, class Decode>
std::pair<int, size_t> run_stream(Stream& stream, std::string_view& from, std::span<char> to, Decode decode) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(from.begin()));
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(to.data());
  const size_t offered = stream.avail_in = std::min<size_t>(from.size(), UINT32_MAX);
  const size_t room = stream.avail_out = std::min<size_t>(to.size(), UINT32_MAX);
  const int status = decode();
  from.remove_prefix(offered - stream.avail_in);
  return {status, room - stream.avail_out};
}

class Inflater final : public StreamDecoder {
 public:
  explicit Inflater(Compression form) {
    if (zng_inflateInit2(&stream_, window_bits(form)) != Z_OK) throw std::bad_alloc();
  }
  ~Inflater() override { zng_inflateEnd(&stream_); }

  std::optional<size_t> step(std::string_view& from, std::span<char> to) override {
    if (is_finished()) zng_inflateReset(&stream_);
    const auto [status, written] = run_stream(stream_, from, to, [&] { return zng_inflate(&stream_, Z_NO_FLUSH); });
    set_finished(status == Z_STREAM_END);
    return is_finished() || status == Z_OK || status == Z_BUF_ERROR ? std::optional(written) : std::nullopt;
  }

 private:
  zng_stream stream_{};
};

class Bzip2Decoder final : public StreamDecoder {
 public:
  Bzip2Decoder() { start(); }
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

  std::optional<size_t> step(std::string_view& from, std::span<char> to) override {
    if (is_finished()) {
      BZ2_bzDecompressEnd(&stream_);
      start();
    }
    const auto [status, written] = run_stream(stream_, from, to, [&] { return BZ2_bzDecompress(&stream_); });
    set_finished(status == BZ_STREAM_END);
    return is_finished() || status == BZ_OK ? std::optional(written) : std::nullopt;
  }

 private:
  void start() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  bz_stream stream_{};
};

class ZstdDecoder final : public StreamDecoder {
 public:
  ZstdDecoder() {
    if (stream_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDStream(stream_); }

  std::optional<size_t> step(std::string_view& from, std::span<char> to) override {
    ZSTD_inBuffer input{.src = from.begin(), .size = from.size()};
    ZSTD_outBuffer output{.dst = to.data(), .size = to.size()};
    const size_t wanted = ZSTD_decompressStream(stream_, &output, &input);
    if (ZSTD_isError(wanted) != 0) return std::nullopt;
    set_finished(wanted == 0);
    from.remove_prefix(input.pos);
    return output.pos;
  }

 private:
  ZSTD_DStream* stream_ = ZSTD_createDStream();
};

}  // namespace

std::unique_ptr<StreamDecoder> make_stream_decoder(Compression form) {
  if (form == Compression::kBzip2) return std::make_unique<Bzip2Decoder>();
  if (form == Compression::kZstd) return std::make_unique<ZstdDecoder>();
  return std::make_unique<Inflater>(form);
}

}  // namespace ladle
