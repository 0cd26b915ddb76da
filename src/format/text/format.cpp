#include "format/text/format.h"

#include "format/compressed_stream.h"
#include "format/text/label.h"
#include "format/text/reader.h"
#include "format/text/splitter.h"
#include "format/text/writer.h"
#include "types/java.h"

namespace ladle::text {
namespace {

class CompressingWriter final : public FileWriter {
 public:
  CompressingWriter(const Schema& stored, const FormatOptions& options, OutputFile& file)
      : stream_(compressed_output(file, options)), lines_(make_writer(stored, options, *stream_)) {}

  void write(const Batch& batch, LossLog& losses) override { lines_->write(batch, losses); }
  void finish() override {
    lines_->finish();
    stream_->close();
  }
  int64_t quoted() const override { return lines_->quoted(); }

 private:
  std::unique_ptr<OutputFile> stream_;
  std::unique_ptr<FileWriter> lines_;
};

class TextFormat final : public Format {
 public:
  explicit TextFormat(FormatOptions options) : options_(std::move(options)) {}

  std::string extension() const override { return std::string(extension_of(options_.codec)); }

  Schema stored_as(const Schema& schema) const override {
    Schema stored = schema;
    for (Column& column : stored) {
      if (column.kind != Kind::kDecimal) continue;
      const bool money_as_double = options_.types == TypeSystem::kSqoop && java_type_of(column) == JavaType::kDouble;
      column.kind = money_as_double ? Kind::kDouble : Kind::kNumberText;
    }
    return stored;
  }

  // Each byte takes three in hexadecimal, and a row may have several such values.
  int64_t longest_inline() const override {
    return options_.types == TypeSystem::kHive ? INT64_MAX : kLargestRecord / 8;
  }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    if (options_.types != TypeSystem::kHive) file.set_label(label_for(options_.record.table, stored));
    return std::make_unique<CompressingWriter>(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const override {
    return make_reader(file, columns, options_);
  }

 private:
  FormatOptions options_;
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) { return std::make_unique<TextFormat>(options); }

}  // namespace ladle::text
