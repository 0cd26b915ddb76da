#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "format/avro/binary.h"
#include "format/compressor.h"
#include "format/gathered_output.h"

/// An Avro file's header and blocks, whatever its records are.
namespace ladle::avro_format {

using Header = std::vector<std::pair<std::string, std::string>>;

void append_long(int64_t value, ByteBuffer& to);
void append_bytes(std::string_view bytes, ByteBuffer& to);

/// Calls `take_item` for each item of an array or map.
template <class Cursor, class TakeItem>
void take_items(Cursor& from, TakeItem take_item) {
  while (const int64_t count = take_long(from)) {
    if (count < 0) take_long(from);  // The size of these items, which only helps to skip them.
    for (int64_t left = count; left != 0; left += count < 0 ? 1 : -1) take_item();
  }
}

/// Throws a data Error that names the file and the offset wherever it, or a handler, meets Malformed bytes.
class ContainerReader {
 public:
  /// `file` must outlive it.
  explicit ContainerReader(InputFile& file);

  const std::string& schema() const { return schema_; }
  /// Only the keys that tell of the writer's calendar and zone are kept. It is empty if the header has no such key,
  /// and "true" for one that has no value.
  std::string property(const std::string& key) const { return properties_.contains(key) ? properties_.at(key) : ""; }
  Codec codec() const { return codec_; }

  /// Once. Calls `take_record(ByteCursor&)` for each record, whose bytes are padded.
  template <class TakeRecord>
  void read(TakeRecord take_record) {
    read_blocks([&](int64_t count, ByteCursor& values) {
      for (int64_t record = 0; record < count; ++record) take_record(values);
    });
  }

 private:
  void read_header();
  void read_blocks(const std::function<void(int64_t count, ByteCursor& values)>& take_records);

  InputFile& file_;
  FileCursor from_;
  int64_t offset_ = 0;
  Codec codec_ = Codec::kNone;
  std::string schema_;
  std::map<std::string, std::string> properties_;
  std::string sync_;
};

class ContainerWriter {
 public:
  /// `file` must outlive it. Of the `options`, only the codec and its level count.
  ContainerWriter(OutputFile& file, std::string_view schema, const FormatOptions& options, const Header& header);

  /// Each record is appended to this, and then ended.
  ByteBuffer& block() { return block_; }
  void end_record() {
    ++block_records_;
    if (block_.size() >= kBlockBytes) end_block();
  }
  /// Leaves the file open.
  void finish();

 private:
  static constexpr size_t kBlockBytes = 64'000;

  void end_block();

  GatheredOutput output_;
  std::optional<Compressor> compressor_;
  std::string sync_;
  ByteBuffer block_;
  ByteBuffer compressed_;
  int64_t block_records_ = 0;
};

}  // namespace ladle::avro_format
