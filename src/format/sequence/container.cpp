#include "format/sequence/container.h"

namespace ladle::sequence {

PairWriter::PairWriter(Header header, std::optional<int> deflate_level, OutputFile& file)
    : file_(file),
      in_blocks_(header.codec != Codec::kNone),
      compressor_(header.codec, Wrapping::kHadoop, deflate_level) {
  header.in_blocks = in_blocks_;
  header.sync = sync_;
  output_.append(to_bytes(header));
}

void PairWriter::finish() {
  if (pairs_in_block_ > 0) end_block();
  flush();
}

void PairWriter::end_block() {
  add_sync();
  append_vint(output_, std::exchange(pairs_in_block_, 0));
  for (ByteBuffer* part : {&key_lengths_, &keys_, &value_lengths_, &values_}) {
    compressed_.clear();
    compressor_.append(part->view(), compressed_);
    append_vint(output_, compressed_.size());
    output_.append(compressed_.view());
    part->clear();
  }
  flush();
}

void PairWriter::add_sync() { output_.commit(put(store_big(output_.reserve(4 + kSyncBytes), kSyncEscape), sync_)); }

void PairWriter::flush() {
  file_.write(output_.view());
  output_.clear();
}

RecordReader::RecordReader(InputFile& file)
    : file_(file),
      from_(file),
      header_(locating(file, offset_, [&] { return take_header(from_, file.path()); })),
      // Sqoop's merge writes the record as the key, and so does Sqoop 2.
      record_is_key_(header_.value_class == kNullWritable),
      decompressor_(header_.codec, Wrapping::kHadoop) {}

std::string_view RecordReader::take_record(int32_t length) {
  const auto key_length = take_big<int32_t>(from_);
  ByteCursor pair(from_.take(length));
  const std::string_view key = pair.take(key_length);
  if (record_is_key_) return key;
  const std::string_view value = pair.take(pair.left());
  return header_.codec == Codec::kNone ? value : decompressed(value, records_);
}

std::string_view RecordReader::decompressed(std::string_view bytes, ByteBuffer& buffer) {
  buffer.clear();
  decompressor_.append(bytes, buffer);
  return buffer.view();
}

}  // namespace ladle::sequence
