#include "format/avro/reader.h"

#include "format/avro/container.h"
#include "format/avro/decode.h"
#include "format/avro/nested.h"
#include "format/old_calendar.h"
#include "format/stored_types.h"

namespace ladle::avro_format {
namespace {

// Whether each value is sure to take a byte of the file. A record within a record is not looked into, as it may hold
// itself.
bool takes_bytes(const Field& field) {
  if (!field.shapes) {
    return field.branches > 0 ||
           (field.encoding == Encoding::kFixed ? field.fixed_size > 0 : field.encoding != Encoding::kNull);
  }
  const std::vector<Shape>& shapes = *field.shapes;
  if (shapes[field.shape].form != Shape::kRecord) return true;
  return std::ranges::any_of(shapes[field.shape].parts, [&](const auto& part) {
    const Shape& inner = shapes[part.second];
    return inner.form == Shape::kFlat ? takes_bytes(inner.flat) : inner.form != Shape::kRecord;
  });
}

class Reader final : public FileReader {
 public:
  explicit Reader(InputFile& file)
      : container_(file), calendar_([&](const char* key) { return container_.property(key); }) {
    const std::vector<Field> fields = locating(file, 0, [&] { return parse_fields(container_.schema(), file.path()); });
    // Otherwise nothing would bound the rows that a block can declare.
    if (std::ranges::none_of(fields, takes_bytes)) fail(ErrorKind::kData, "{} has no field with values.", file.path());
    for (const Field& field : fields) {
      schema_.push_back(field.column);
      decoders_.push_back(field.shapes ? make_nested_decoder(field, calendar_) : make_decoder(field));
    }
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    const BatchHandler mending = [&](Batch batch) {
      for (size_t i = 0; i < schema_.size(); ++i)
        batch.columns[i] = calendar_.mended(schema_[i], batch.columns[i], false, {.log = &losses, .column = i});
      handler(std::move(batch));
    };
    RowDecoder rows(schema_, decoders_, losses, calendar_.is_old() ? mending : handler);
    container_.read([&](ByteCursor& values) { rows.take_row(values); });
    rows.flush();
  }

  std::string zone() const override {
    const std::string hive = container_.property(kWriterZoneKey);
    return hive.empty() ? container_.property(kMillisZoneKey) : hive;
  }

  void recall(FormatOptions& options) const override {
    options.codec = container_.codec();
    recall_record_names(container_.schema(), options.record);
  }

 private:
  ContainerReader container_;
  WriterCalendar calendar_;
  Schema schema_;
  std::vector<CellDecoder> decoders_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file) { return std::make_unique<Reader>(file); }

}  // namespace ladle::avro_format
