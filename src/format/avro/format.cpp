#include "format/avro/format.h"

#include "core/error.h"
#include "format/avro/reader.h"
#include "format/avro/writer.h"
#include "format/avro_schema.h"
#include "format/typed_format.h"

namespace ladle::avro_format {
namespace {

FormatOptions for_avro(FormatOptions options) {
  options.format = FileFormat::kAvro;
  if (options.codec == Codec::kGzip) options.codec = Codec::kDeflate;
  return options;
}

class AvroFormat final : public TypedFormat {
 public:
  explicit AvroFormat(const FormatOptions& options)
      : TypedFormat(".avro", for_avro(options), make_writer, make_reader) {}

  Schema stored_as(const Schema& schema) const override {
    Schema stored = TypedFormat::stored_as(schema);
    // Few readers take a decimal of more than 38 digits, so one is a string unless Sqoop's property asks for it.
    const bool long_decimals = options().types == TypeSystem::kSqoop && options().record.real_decimals;
    for (Column& column : stored) {
      if (column.kind == Kind::kNumberText && !long_decimals) column.precision = column.scale = 0;
    }
    return stored;
  }
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kLz4 || is_lzo(options.codec))
    fail(ErrorKind::kUsage, "Avro files cannot be compressed with lz4 or LZO. Use snappy, zstd, deflate or bzip2.");
  return std::make_unique<AvroFormat>(options);
}

std::string schema_json(const Schema& offered, const FormatOptions& options) {
  return avro_schema(AvroFormat(options).stored_as(offered), for_avro(options), true);
}

std::string record_name(const FormatOptions& options) { return avro_record_name(for_avro(options)); }

}  // namespace ladle::avro_format
