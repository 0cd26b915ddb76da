#include "format/lines/format.h"

#include <regex>

#include "core/error.h"
#include "core/strings.h"
#include "format/compressed_stream.h"
#include "format/lines/json_lines.h"
#include "format/lines/writer.h"
#include "format/text/reader.h"
#include "format/text/typing.h"

namespace ladle::lines {
namespace {

/// Its columns are the members of the first object.
class JsonReader final : public FileReader {
 public:
  JsonReader(InputFile& file, const std::optional<Schema>& columns, const std::string& zone)
      : path_(file.path()),
        zone_(zone),
        source_(decompressed_input(file, codec_of_file(path_))),
        lines_(*source_, path_),
        schema_(text::typed_by_name(lines_.first_names(), columns)) {
    if (schema_.empty() && columns) schema_ = *columns;
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    std::vector<Converter> parsers;
    for (const Column& column : schema_)
      parsers.push_back(
          make_converter(column.kind == Kind::kBinary ? column : column.as(Kind::kString), column, zone_, false));
    lines_.expect(schema_, [this](const std::string& name) -> std::optional<size_t> {
      const auto column = std::ranges::find(schema_, name, &Column::name);
      if (column != schema_.end()) return column - schema_.begin();
      fail(ErrorKind::kData, "{} has the member '{}', which its first object lacks.", path_, name);
    });
    while (std::optional<Batch> batch = lines_.next(losses)) {
      for (size_t i = 0; i < schema_.size(); ++i)
        batch->columns[i] = parsers[i](batch->columns[i], {.log = &losses, .column = i});
      if (const auto refusal = losses.refused()) {
        fail(ErrorKind::kData, "{}, line {}: {}", path_, lines_.lines()[refusal->row].number,
             refusal->detail.empty()
                 ? fmt::format("the value of '{}' {}.", schema_[refusal->column].name, refusal->misfit.problem)
                 : refusal->detail);
      }
      handler(std::move(*batch));
    }
  }

 private:
  std::string path_;
  Zone zone_;
  std::unique_ptr<ByteSource> source_;
  JsonLines lines_;
  Schema schema_;
};

class LinesFormat final : public Format {
 public:
  explicit LinesFormat(FormatOptions options) : options_(std::move(options)) {}

  std::string extension() const override {
    return fmt::format("{}{}", is_csv() ? ".csv" : ".json", extension_of(options_.codec));
  }

  Schema stored_as(const Schema& schema) const override {
    Schema stored = schema;
    for (Column& column : stored) {
      if (column.kind == Kind::kDecimal) column.kind = Kind::kNumberText;
      column.is_lob = false;
    }
    return stored;
  }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    if (is_csv()) file.set_label(std::string(kCsvLabel));
    return (is_csv() ? make_csv_writer : make_json_writer)(stored, compressed_output(file, options_));
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const override {
    if (is_csv()) return text::make_reader(file, columns, options_);
    return std::make_unique<JsonReader>(file, columns, options_.zone);
  }

 private:
  bool is_csv() const { return options_.format == FileFormat::kCsv; }

  FormatOptions options_;
};

}  // namespace

bool is_own_csv(std::string_view name) {
  static const std::regex own(R"(.{0,250}-[mr]-\d{5,9}\.csv)");
  return name.contains(".csv") && std::regex_match(lower(without_codec_extension(name)), own);
}

bool is_json(std::string_view name) {
  const std::string plain = lower(without_codec_extension(name));
  return plain.ends_with(".json") || plain.ends_with(".jsonl") || plain.ends_with(".ndjson");
}

std::unique_ptr<Format> make_format(const FormatOptions& options) { return std::make_unique<LinesFormat>(options); }

}  // namespace ladle::lines
