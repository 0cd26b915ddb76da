#include "format/sqoop2/format.h"

#include "format/compressed_stream.h"
#include "format/sequence/container.h"
#include "format/sequence/reader.h"
#include "format/sqoop2/csv.h"
#include "format/sqoop2/reader.h"

namespace ladle::sqoop2_format {
namespace {

class LineCutter final : public OutputFile {
 public:
  explicit LineCutter(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  void write(std::string_view bytes) override {
    size_ += std::ssize(bytes);
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      if (begun_.size() > 0) begun_.append(bytes.substr(0, end));
      take_(begun_.size() > 0 ? begun_.view() : bytes.substr(0, end));
      begun_.clear();
      bytes.remove_prefix(end + 1);
    }
    begun_.append(bytes);
  }
  void close() override {}
  int64_t size() const override { return size_; }

 private:
  std::function<void(std::string_view)> take_;
  ByteBuffer begun_;
  int64_t size_ = 0;
};

class LineFileWriter final : public FileWriter {
 public:
  LineFileWriter(const Schema& stored, const FormatOptions& options, OutputFile& file) {
    if (options.format == FileFormat::kSequence) {
      pairs_ =
          std::make_unique<sequence::PairWriter>(sequence::Header{.key_class = std::string(kTextWritable),
                                                                  .value_class = std::string(sequence::kNullWritable),
                                                                  .codec = options.codec},
                                                 options.deflate_level, file);
      stream_ = line_by_line([this](std::string_view line) { add_key(line); });
    } else {
      stream_ = compressed_output(file, options);
    }
    lines_ = make_csv_writer(stored, options, *stream_);
  }

  void write(const Batch& batch, LossLog& losses) override { lines_->write(batch, losses); }

  void finish() override {
    lines_->finish();
    stream_->close();
    if (pairs_) pairs_->finish();
  }

 private:
  void add_key(std::string_view line) {
    if (line.size() > kLargestBlock / 2) fail(ErrorKind::kData, "A row takes more than 1 GiB as a SequenceFile's key.");
    pairs_->add([&](ByteBuffer& to) { to.commit(sequence::put_text(to.reserve(kLongestVint + line.size()), line)); },
                [](ByteBuffer& /*to*/) {});
  }

  std::unique_ptr<sequence::PairWriter> pairs_;
  std::unique_ptr<OutputFile> stream_;
  std::unique_ptr<FileWriter> lines_;
};

class LineFormat final : public Format {
 public:
  explicit LineFormat(FormatOptions options) : options_(std::move(options)) {}

  std::string extension() const override {
    if (options_.format == FileFormat::kSequence) return ".seq";
    return options_.codec == Codec::kNone ? ".txt" : std::string(extension_of(options_.codec));
  }

  Schema stored_as(const Schema& schema) const override { return csv_columns(schema); }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    return std::make_unique<LineFileWriter>(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const override {
    return holds_lines(file, options_.format) ? make_reader(file, columns, options_)
                                              : sequence::make_reader(file, columns, options_.zone);
  }

 private:
  FormatOptions options_;
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) { return std::make_unique<LineFormat>(options); }

bool holds_lines(InputFile& file, FileFormat format) {
  return format == FileFormat::kText ||
         (format == FileFormat::kSequence && sequence::RecordReader(file).record_class() == kTextWritable);
}

std::unique_ptr<OutputFile> line_by_line(std::function<void(std::string_view)> take) {
  return std::make_unique<LineCutter>(std::move(take));
}

}  // namespace ladle::sqoop2_format
