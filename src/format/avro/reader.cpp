#include "format/avro/reader.h"

#include "format/avro/container.h"
#include "format/avro/decode.h"

namespace ladle::avro_format {
namespace {

bool takes_bytes(const Field& field) {
  return field.branches > 0 ||
         (field.encoding == Encoding::kFixed ? field.fixed_size > 0 : field.encoding != Encoding::kNull);
}

class Reader final : public FileReader {
 public:
  explicit Reader(InputFile& file) : container_(file) {
    const std::vector<Field> fields = locating(file, 0, [&] { return parse_fields(container_.schema(), file.path()); });
    // Otherwise nothing would bound the rows that a block can declare.
    if (std::ranges::none_of(fields, takes_bytes)) fail(ErrorKind::kData, "{} has no field with values.", file.path());
    for (const Field& field : fields) {
      schema_.push_back(field.column);
      decoders_.push_back(make_decoder(field));
    }
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    RowDecoder rows(schema_, decoders_, losses, handler);
    container_.read([&](ByteCursor& values) { rows.take_row(values); });
    rows.flush();
  }

  void recall(FormatOptions& options) const override {
    if (options.types == TypeSystem::kHive && !container_.zone().empty()) options.zone = container_.zone();
    options.codec = container_.codec();
    recall_record_names(container_.schema(), options.record);
  }

 private:
  ContainerReader container_;
  Schema schema_;
  std::vector<CellDecoder> decoders_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file) { return std::make_unique<Reader>(file); }

}  // namespace ladle::avro_format
