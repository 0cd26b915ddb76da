#include "format/orc/format.h"

#include "core/error.h"
#include "format/orc/reader.h"
#include "format/orc/writer.h"
#include "format/typed_format.h"

namespace ladle::orc_format {

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kBzip2 || is_lzo(options.codec))
    fail(ErrorKind::kUsage,
         "ORC takes neither bzip2 nor LZO. --compression-codec takes snappy, deflate, zstd, lz4 or none for it.");
  return std::make_unique<TypedFormat>(".orc", options, make_writer, make_reader);
}

}  // namespace ladle::orc_format
