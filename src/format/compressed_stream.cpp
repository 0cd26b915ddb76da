#include "format/compressed_stream.h"

#include <array>

#include "format/compressor.h"
#include "format/limits.h"

namespace ladle {
namespace {

constexpr auto kExtensions = std::to_array<std::pair<Codec, std::string_view>>({
    {Codec::kGzip, ".gz"},
    {Codec::kDeflate, ".deflate"},
    {Codec::kBzip2, ".bz2"},
    {Codec::kSnappy, ".snappy"},
    {Codec::kLz4, ".lz4"},
    {Codec::kZstd, ".zst"},
    {Codec::kLzo, ".lzo_deflate"},
    {Codec::kLzop, ".lzo"},
    {Codec::kNone, ""},
});

constexpr int64_t kPieceBytes = int64_t{256} << 10;

class PlainInput final : public ByteSource {
 public:
  explicit PlainInput(InputFile& file) : file_(file) {}

  const InputFile& file() const override { return file_; }
  size_t read(std::span<char> to) override {
    const size_t count = file_.read_at(offset_, to);
    offset_ += static_cast<int64_t>(count);
    return count;
  }

 private:
  InputFile& file_;
  int64_t offset_ = 0;
};

class CompressedInput final : public ByteSource {
 public:
  CompressedInput(InputFile& file, Codec codec)
      : file_(file), from_(file), in_blocks_(is_block_codec(codec)), decompressor_(codec, Wrapping::kHadoop) {}

  const InputFile& file() const override { return file_; }
  size_t read(std::span<char> to) override {
    return locating(file_, offset_, [&] {
      size_t count = 0;
      while (count < to.size() && (!pending_.empty() || from_.left() > 0 || !decompressor_.at_boundary()))
        count += in_blocks_ ? read_block(to.subspan(count)) : read_stream(to.subspan(count));
      return count;
    });
  }

 private:
  size_t read_block(std::span<char> to) {
    if (pending_.empty()) {
      offset_ = from_.offset();
      block_.clear();
      decompressor_.take_piece(from_, block_);
      pending_ = block_.view();
    }
    const size_t count = pending_.copy(to.data(), to.size());
    pending_.remove_prefix(count);
    return count;
  }

  size_t read_stream(std::span<char> to) {
    if (pending_.empty()) pending_ = from_.take(std::min(from_.left(), kPieceBytes));
    offset_ = from_.offset() - std::ssize(pending_);
    return decompressor_.continue_stream(pending_, to);
  }

  InputFile& file_;
  FileCursor from_;
  bool in_blocks_;
  Decompressor decompressor_;
  ByteBuffer block_;
  /// What is left of a decompressed block, or of a stream's compressed bytes.
  std::string_view pending_;
  int64_t offset_ = 0;
};

}  // namespace

void ByteSource::check_record(int64_t offset, size_t size) const {
  locating(file(), offset, [&] { check_expansion(size, file().size()); });
}

std::string_view extension_of(Codec codec) {
  return std::ranges::find_if(kExtensions, [&](const auto& known) { return known.first == codec; })->second;
}

Codec codec_of_file(std::string_view name) {
  return std::ranges::find_if(kExtensions, [&](const auto& known) { return name.ends_with(known.second); })->first;
}

std::string_view without_codec_extension(std::string_view name) {
  return name.substr(0, name.size() - extension_of(codec_of_file(name)).size());
}

std::unique_ptr<ByteSource> decompressed_input(InputFile& file, Codec codec) {
  if (codec == Codec::kNone) return std::make_unique<PlainInput>(file);
  return std::make_unique<CompressedInput>(file, codec);
}

}  // namespace ladle
