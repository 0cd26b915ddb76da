#include "format/sequence/format.h"

#include "format/sequence/reader.h"
#include "format/sequence/record.h"
#include "format/sequence/writer.h"

namespace ladle::sequence {
namespace {

class SequenceFormat final : public Format {
 public:
  explicit SequenceFormat(FormatOptions options) : options_(std::move(options)) {
    // Hadoop cannot read a SequenceFile that declares LzopCodec, not even its own.
    if (options_.codec == Codec::kLzop) options_.codec = Codec::kLzo;
  }

  std::string extension() const override { return ""; }
  Schema stored_as(const Schema& schema) const override { return as_members(schema); }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    return make_writer(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const override {
    return make_reader(file, columns, options_.zone);
  }

 private:
  FormatOptions options_;
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) { return std::make_unique<SequenceFormat>(options); }

}  // namespace ladle::sequence
