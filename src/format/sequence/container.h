#pragma once

#include "format/compressor.h"
#include "format/sequence/header.h"
#include "format/sequence/writable.h"
#include "format/sync_marker.h"

/// The pairs of a SequenceFile as bytes, whatever their classes. The file must outlive its writer or reader.
namespace ladle::sequence {

/// With a codec, it compresses in blocks.
class PairWriter {
 public:
  PairWriter(Header header, std::optional<int> deflate_level, OutputFile& file);

  /// Each of the two appends its bytes to the ByteBuffer that it is given.
  template <class Key, class Value>
  void add(Key append_key, Value append_value) {
    if (in_blocks_) {
      append_measured(append_key, keys_, key_lengths_);
      append_measured(append_value, values_, value_lengths_);
      ++pairs_in_block_;
      if (keys_.size() + values_.size() >= kBlockBytes) end_block();
      return;
    }
    if (output_.size() >= kSyncInterval) {
      flush();
      add_sync();
    }
    const size_t start = output_.size();
    output_.commit(output_.reserve(8) + 8);
    append_key(output_);
    const auto key_bytes = static_cast<int32_t>(output_.size() - start - 8);
    append_value(output_);
    store_big(store_big(output_.data() + start, static_cast<int32_t>(output_.size() - start - 8)), key_bytes);
  }

  void finish();

 private:
  // Both are Hadoop 3's.
  static constexpr size_t kSyncInterval = 102'400;
  static constexpr size_t kBlockBytes = 1'000'000;

  static void append_vint(ByteBuffer& to, size_t value) {
    to.commit(put_vint(to.reserve(kLongestVint), static_cast<int64_t>(value)));
  }
  template <class Append>
  static void append_measured(Append& append, ByteBuffer& to, ByteBuffer& lengths) {
    const size_t start = to.size();
    append(to);
    append_vint(lengths, to.size() - start);
  }
  void end_block();
  void add_sync();
  void flush();

  OutputFile& file_;
  bool in_blocks_;
  Compressor compressor_;
  std::string sync_ = new_sync_marker();
  size_t pairs_in_block_ = 0;
  ByteBuffer output_;
  ByteBuffer key_lengths_;
  ByteBuffer keys_;
  ByteBuffer value_lengths_;
  ByteBuffer values_;
  ByteBuffer compressed_;
};

/// A record is a pair's value or, where the values are NullWritable, its key.
class RecordReader {
 public:
  explicit RecordReader(InputFile& file);

  const Header& header() const { return header_; }
  const std::string& record_class() const { return record_is_key_ ? header_.key_class : header_.value_class; }
  /// Of the record or block in hand.
  int64_t offset() const { return offset_; }

  /// Gives `take` each record's padded bytes. It may throw Malformed, which becomes a data Error with the offset.
  template <class Take>
  void read(Take take) {
    locating(file_, offset_, [&] {
      while (from_.left() > 0) {
        offset_ = from_.offset();
        const auto length = take_big<int32_t>(from_);
        const bool synced = length == kSyncEscape;
        if (synced ? from_.take(kSyncBytes) != header_.sync : header_.in_blocks)
          malformed("the file's sync marker is missing");
        if (header_.in_blocks) read_block(take);
        if (!synced) take(take_record(length));
      }
    });
  }

 private:
  template <class Take>
  void read_block(Take& take) {
    const int64_t count = take_vint(from_);
    const auto skip_part = [&] {
      take_text(from_);
      take_text(from_);
    };
    if (!record_is_key_) skip_part();
    ByteCursor lengths(decompressed(take_text(from_), lengths_));
    ByteCursor records(decompressed(take_text(from_), records_));
    if (record_is_key_) skip_part();
    for (int64_t row = 0; row < count; ++row) take(records.take(take_vint(lengths)));
    if (lengths.left() > 0 || records.left() > 0) malformed("a block holds more than the {} rows it declares", count);
  }
  std::string_view take_record(int32_t length);
  std::string_view decompressed(std::string_view bytes, ByteBuffer& buffer);

  InputFile& file_;
  FileCursor from_;
  int64_t offset_ = 0;
  Header header_;
  bool record_is_key_;
  Decompressor decompressor_;
  ByteBuffer lengths_;
  ByteBuffer records_;
};

}  // namespace ladle::sequence
