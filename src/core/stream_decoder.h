#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace ladle {

/// The first three are deflate without a header, with zlib's and with gzip's.
enum class Compression : uint8_t { kDeflate, kZlib, kGzip, kBzip2, kZstd };

/// What zlib calls the window bits of those three.
constexpr int window_bits(Compression form) {
  if (form == Compression::kDeflate) return -15;
  return form == Compression::kZlib ? 15 : 31;
}

/// One interface to the libraries that decompress streams.
class StreamDecoder {
 public:
  StreamDecoder() = default;
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  virtual ~StreamDecoder() = default;

  /// Takes bytes from the front of `from`, and returns how many it wrote; nothing if they are corrupt. After the end of
  /// one stream it begins another.
  virtual std::optional<size_t> step(std::string_view& from, std::span<char> to) = 0;
  /// Whether the last step ended a stream.
  bool is_finished() const { return is_finished_; }

 protected:
  void set_finished(bool is_finished) { is_finished_ = is_finished; }

 private:
  bool is_finished_ = false;
};

std::unique_ptr<StreamDecoder> make_stream_decoder(Compression form);

}  // namespace ladle
