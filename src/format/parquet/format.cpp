#include "format/parquet/format.h"

#include "core/error.h"
#include "format/parquet/reader.h"
#include "format/parquet/writer.h"
#include "format/typed_format.h"

namespace ladle::parquet_format {

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kBzip2 || is_lzo(options.codec))
    fail(ErrorKind::kUsage,
         "Parquet takes neither bzip2 nor LZO. --compression-codec takes snappy, gzip, zstd, lz4 or none for it.");
  const auto writer_of = [](auto&... arguments) { return make_writer(arguments...); };
  return std::make_unique<TypedFormat>(".parquet", options, writer_of, make_reader);
}

}  // namespace ladle::parquet_format
