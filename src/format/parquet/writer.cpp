#include "format/parquet/writer.h"

#include "core/limits.h"
#include "format/gathered_output.h"
#include "format/parquet/metadata.h"
#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

// A row group is held in memory, compressed, until it is complete.
constexpr size_t kRowGroupBytes = size_t{32} << 20;
constexpr int64_t kRowGroupRows = int64_t{1} << 20;

class ParquetWriter final : public SummarizingWriter {
 public:
  ParquetWriter(const Schema& stored, const FormatOptions& options, OutputFile& file,
                std::span<const Declaration> declarations, bool summarizes)
      : stored_(stored),
        summarizes_(summarizes),
        compressor_(options.codec),
        out_(file),
        footer_(stored, options, declarations) {
    for (size_t i = 0; i < stored.size(); ++i)
      encoders_.push_back(make_chunk_encoder(stored[i], footer_.type(i), declarations[i].required, compressor_));
    out_.write("PAR1");
  }

  void write(const Batch& batch, LossLog& losses) override {
    size_t memory = 0;
    for (size_t i = 0; i < encoders_.size(); ++i) {
      encoders_[i]->append(within_calendar(stored_[i], batch.columns[i], {.log = &losses, .column = i}));
      memory += encoders_[i]->memory();
    }
    rows_ += batch.rows;
    if (memory >= share_.bytes(kRowGroupBytes) || rows_ >= kRowGroupRows) write_row_group();
  }

  void finish() override {
    if (rows_ > 0) write_row_group();
    out_.write(footer_.finish());
    out_.flush();
  }

  const std::vector<GroupSummary>& groups() const override { return groups_; }

 private:
  void write_row_group() {
    GroupSummary summary{.offset = out_.size(), .rows = std::exchange(rows_, 0)};
    for (const auto& encoder : encoders_) {
      const Chunk chunk = encoder->finish();
      const ChunkPlace place = write_chunk(chunk);
      footer_.add_chunk(chunk, place);
      summary.chunks.push_back({place.end - place.start, chunk.null_count, chunk.min, chunk.max});
    }
    footer_.end_group(summary.rows);
    if (summarizes_) groups_.push_back(std::move(summary));
  }

  ChunkPlace write_chunk(const Chunk& chunk) {
    ChunkPlace place{.start = out_.size()};
    const auto write_page = [&](const std::string& header, std::string_view compressed, size_t plain_size) {
      out_.write(header);
      out_.write(compressed);
      place.size_before_compression += static_cast<int64_t>(header.size() + plain_size);
    };
    if (chunk.dictionary_entries > 0) {
      ByteBuffer packed;
      compressor_.append(chunk.dictionary, packed);
      write_page(dictionary_header(chunk, packed.size()), packed.view(), chunk.dictionary.size());
    }
    place.first_page = out_.size();
    std::string_view data = chunk.data;
    for (const Page& page : chunk.pages) {
      write_page(page_header(page), data.substr(0, page.compressed_size), page.size);
      data.remove_prefix(page.compressed_size);
    }
    place.end = out_.size();
    return place;
  }

  Schema stored_;
  bool summarizes_;
  Compressor compressor_;
  MemoryShare share_;
  GatheredOutput out_;
  Footer footer_;
  std::vector<std::unique_ptr<ChunkEncoder>> encoders_;
  int64_t rows_ = 0;
  std::vector<GroupSummary> groups_;
};

}  // namespace

std::unique_ptr<SummarizingWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file,
                                               std::vector<Declaration> declarations) {
  const bool summarizes = !declarations.empty();
  declarations.resize(stored.size());
  return std::make_unique<ParquetWriter>(stored, options, file, declarations, summarizes);
}

}  // namespace ladle::parquet_format
