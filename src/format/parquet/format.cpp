#include "format/parquet/format.h"

#include "core/error.h"
#include "format/parquet/reader.h"
#include "format/parquet/writer.h"
#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

class ParquetFormat final : public Format {
 public:
  explicit ParquetFormat(FormatOptions options) : options_(std::move(options)) {}

  std::string extension() const override { return ".parquet"; }
  Schema stored_as(const Schema& schema) const override { return typed_schema(schema, options_); }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    return make_writer(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& /*columns*/) const override {
    return make_reader(file);
  }

 private:
  FormatOptions options_;
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kBzip2 || is_lzo(options.codec))
    fail(ErrorKind::kUsage,
         "Parquet takes neither bzip2 nor LZO. --compression-codec takes snappy, gzip, zstd, lz4 or none for it.");
  return std::make_unique<ParquetFormat>(options);
}

}  // namespace ladle::parquet_format
