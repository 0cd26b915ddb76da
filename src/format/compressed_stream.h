#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "format/options.h"
#include "storage/file_system.h"

/// Whole files as Hadoop's codecs write and read them. A file must outlive its stream.
namespace ladle {

/// With its dot; empty for Codec::kNone.
std::string_view extension_of(Codec codec);
/// By the name's extension, as Hadoop does; Codec::kNone for any other.
Codec codec_of_file(std::string_view name);
/// The name that the file would have if it were not compressed.
std::string_view without_codec_extension(std::string_view name);

/// Compresses with `options.codec`, which may be kNone. Closing it ends the stream and leaves `file` open. Its size is
/// the file's.
std::unique_ptr<OutputFile> compressed_output(OutputFile& file, const FormatOptions& options);

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills `to`, unless the data ends first, and returns the count.
  virtual size_t read(std::span<char> to) = 0;
  /// The file that the bytes come from.
  virtual const InputFile& file() const = 0;

  /// Throws a data Error if a record of that size, from `offset` among the bytes, is more than so small a file may
  /// hold.
  void check_record(int64_t offset, size_t size) const;
};

/// Reads concatenated streams whole. A truncated or corrupt one throws a data Error that names the file and offset.
std::unique_ptr<ByteSource> decompressed_input(InputFile& file, Codec codec);

}  // namespace ladle
