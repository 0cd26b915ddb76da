#include "format/sequence/writer.h"

#include "format/sequence/container.h"
#include "format/sequence/record.h"

namespace ladle::sequence {
namespace {

class Writer final : public FileWriter {
 public:
  Writer(const Schema& stored, const FormatOptions& options, OutputFile& file)
      : rows_(stored, [zone = Zone(options.zone)](const Column& column) { return make_encoder(column, zone); }),
        pairs_({.key_class = std::string(kLongWritable),
                .value_class = options.record.class_name,
                .codec = options.codec,
                .columns = stored,
                .zone = options.zone},
               options.deflate_level, file) {}

  void write(const Batch& batch, LossLog& losses) override {
    rows_.encode(batch, losses);
    for (int64_t row = 0; row < batch.rows; ++row, ++key_) {
      pairs_.add([&](ByteBuffer& to) { to.commit(store_big(to.reserve(sizeof key_), key_)); },
                 [&](ByteBuffer& to) { rows_.append_row(row, to); });
    }
    rows_.release();
  }

  void finish() override { pairs_.finish(); }

 private:
  RowEncoder rows_;
  PairWriter pairs_;
  int64_t key_ = 0;
};

}  // namespace

std::unique_ptr<FileWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<Writer>(stored, options, file);
}

}  // namespace ladle::sequence
