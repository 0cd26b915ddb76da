#include "format/sequence/reader.h"

#include "format/sequence/container.h"
#include "format/sequence/record.h"

namespace ladle::sequence {
namespace {

class Reader final : public FileReader {
 public:
  Reader(InputFile& file, const std::optional<Schema>& columns, const std::string& zone_name)
      : file_(file), records_(file), header_(records_.header()) {
    const std::optional<Schema>& known = header_.columns ? header_.columns : columns;
    if (!header_.columns && record_class().starts_with("org.apache.hadoop."))
      fail(ErrorKind::kData, "{} holds values of {:?}, which are not Sqoop's records.", file.path(), record_class());
    if (!known) {
      fail(ErrorKind::kUsage, "{} does not declare its columns, which only its record class {:?} knows.", file.path(),
           record_class());
    }
    schema_ = as_members(*known);
    const Zone zone = header_.zone.empty() ? Zone(zone_name) : own_zone();
    for (const Column& column : schema_) decoders_.push_back(make_decoder(column, zone));
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    RowDecoder rows(schema_, decoders_, losses, handler);
    records_.read([&](std::string_view record) { take_row(record, rows); });
    rows.flush();
  }

  void recall(FormatOptions& options) const override {
    options.codec = header_.codec;
    options.record.class_name = record_class();
    if (!header_.zone.empty()) options.zone = header_.zone;
  }

 private:
  const std::string& record_class() const { return records_.record_class(); }

  Zone own_zone() const {
    try {
      return Zone(header_.zone);
    } catch (const Error&) {
      fail(ErrorKind::kData, "{} was written in the unknown time zone {:?}.", file_.path(), header_.zone);
    }
  }

  void take_row(std::string_view record, RowDecoder& rows) const {
    try {
      ByteCursor from(record);
      rows.take_row(from);
      if (from.left() > 0) malformed("a record has {} bytes after its last column", from.left());
    } catch (const Malformed& problem) {
      if (header_.columns) throw;
      fail(ErrorKind::kData, "{} is corrupt at offset {}, or has other columns than the {} expected: {}.", file_.path(),
           records_.offset(), schema_.size(), problem.what());
    }
  }

  InputFile& file_;
  RecordReader records_;
  const Header& header_;
  Schema schema_;
  std::vector<CellDecoder> decoders_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file, const std::optional<Schema>& columns,
                                        const std::string& zone) {
  return std::make_unique<Reader>(file, columns, zone);
}

}  // namespace ladle::sequence
