#include "format/avro/container.h"

#include "format/stored_types.h"
#include "format/sync_marker.h"

namespace ladle::avro_format {
namespace {

Codec codec_named(std::string_view name, const InputFile& file) {
  const auto known = std::ranges::find(kCodecs, name, &NamedCodec::name);
  if (known == kCodecs.end())
    fail(ErrorKind::kData, "{} is compressed with {:?}, which Ladle cannot read.", file.path(), name.substr(0, 40));
  return known->codec;
}

}  // namespace

void append_long(int64_t value, ByteBuffer& to) { to.commit(put_long(to.reserve(kLongestLong), value)); }

void append_bytes(std::string_view bytes, ByteBuffer& to) {
  append_long(std::ssize(bytes), to);
  to.append(bytes);
}

ContainerReader::ContainerReader(InputFile& file) : file_(file), from_(file) {
  locating(file_, offset_, [&] { read_header(); });
}

void ContainerReader::read_header() {
  if (from_.take(kMagic.size()) != kMagic) malformed("it does not start as an Avro file does");
  take_items(from_, [&] {
    const std::string key(from_.take(take_long(from_)));
    const std::string_view value = from_.take(take_long(from_));
    if (key == kSchemaKey) schema_ = value;
    if (key.contains("spark") || key.starts_with("writer.") || key == kMillisZoneKey)
      properties_[key] = value.empty() ? "true" : value;
    if (key == kCodecKey) codec_ = codec_named(value, file_);
  });
  sync_ = from_.take(kSyncBytes);
}

void ContainerReader::read_blocks(const std::function<void(int64_t count, ByteCursor& values)>& take_records) {
  Decompressor decompressor(codec_, Wrapping::kAvro);
  ByteBuffer decompressed;
  locating(file_, offset_, [&] {
    while (from_.left() > 0) {
      offset_ = from_.offset();
      const int64_t count = take_long(from_);
      const int64_t size = take_long(from_);
      if (count < 0 || !std::in_range<uint32_t>(size)) malformed("a block's rows or size are impossible");
      std::string_view block = from_.take(size + static_cast<int64_t>(kSyncBytes));
      if (!block.ends_with(sync_)) malformed("a block does not end with the file's sync marker");
      block.remove_suffix(kSyncBytes);
      if (codec_ != Codec::kNone) {
        decompressed.clear();
        decompressor.append(block, decompressed);
        block = decompressed.view();
      }
      ByteCursor values(block);
      take_records(count, values);
      if (values.left() > 0) malformed("a block has {} bytes after its last row", values.left());
    }
  });
}

ContainerWriter::ContainerWriter(OutputFile& file, std::string_view schema, const FormatOptions& options,
                                 const Header& header)
    : output_(file), sync_(new_sync_marker()) {
  if (options.codec != Codec::kNone) compressor_.emplace(options.codec, Wrapping::kAvro, options.deflate_level);
  ByteBuffer bytes;
  bytes.append(kMagic);
  append_long(std::ssize(header) + 2, bytes);
  for (const auto& [key, value] : header) {
    append_bytes(key, bytes);
    append_bytes(value, bytes);
  }
  for (const std::string_view text :
       {kSchemaKey, schema, kCodecKey, std::ranges::find(kCodecs, options.codec, &NamedCodec::codec)->name})
    append_bytes(text, bytes);
  append_long(0, bytes);
  bytes.append(sync_);
  output_.write(bytes.view());
}

void ContainerWriter::finish() {
  if (block_records_ > 0) end_block();
  output_.flush();
}

void ContainerWriter::end_block() {
  if (compressor_) compressor_->append(block_.view(), compressed_);
  const std::string_view bytes = compressor_ ? compressed_.view() : block_.view();
  std::array<char, 2 * kLongestLong> sizes{};
  output_.write({sizes.data(), put_long(put_long(sizes.data(), std::exchange(block_records_, 0)), std::ssize(bytes))});
  output_.write(bytes);
  output_.write(sync_);
  block_.clear();
  compressed_.clear();
}

}  // namespace ladle::avro_format
