#include "format/parquet/writer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "core/version.h"
#include "format/arrow_io.h"
#include "format/avro/binary.h"
#include "format/parquet/schema.h"
#include "format/stored_types.h"
#include "types/arrow_status.h"

namespace ladle::parquet_format {
namespace {

using parquet::Encoding;

// A row group is held in memory, compressed, until it is complete.
constexpr size_t kRowGroupBytes = size_t{32} << 20;
constexpr int64_t kRowGroupRows = int64_t{1} << 20;

// In Thrift's compact protocol, whose numbers are Avro's. The library's own headers always have statistics, if only
// empty ones, and Hive 1.1 fails on those.
std::string page_header(bool is_dictionary, size_t size, size_t compressed_size,
                        std::initializer_list<int64_t> details) {
  std::string header;
  const auto add_fields = [&](std::initializer_list<int64_t> numbers) {
    for (const int64_t number : numbers) {
      std::array<char, avro_format::kLongestLong> digits{};
      header.append("\x15").append(digits.data(), avro_format::put_long(digits.data(), number));
    }
  };
  add_fields({is_dictionary ? 2 : 0, static_cast<int64_t>(size), static_cast<int64_t>(compressed_size)});
  // A structure as field 7 or 5.
  header += is_dictionary ? '\x4C' : '\x2C';
  add_fields(details);
  return header.append(2, '\0');
}

class ParquetWriter final : public SummarizingWriter {
 public:
  ParquetWriter(const Schema& stored, const FormatOptions& options, OutputFile& file,
                std::vector<Declaration> declarations)
      : stored_(stored),
        summarizes_(!declarations.empty()),
        compression_(arrow_compression(options.codec)),
        compressor_(options.codec),
        out_(arrow_output(file)) {
    has_statistics_ = options.has_statistics;
    declarations.resize(stored.size());
    descriptor_.Init(to_parquet(stored, options, declarations));
    // Readers trust statistics only from a writer whose name has this form.
    footer_ = parquet::FileMetaDataBuilder::Make(
        &descriptor_, parquet::WriterProperties::Builder()
                          .version(parquet::ParquetVersion::PARQUET_1_0)
                          ->compression(compression_)
                          ->created_by(fmt::format("ladle version {0} (build {0})", version()))
                          ->build());
    if (options.types == TypeSystem::kSqoop) {
      const auto own = arrow::key_value_metadata({"parquet.avro.schema"}, {sqoop_avro_schema(stored, options.record)});
      if (states_zone(stored, options)) own->Append(kMillisZoneKey, options.zone);
      properties_ = own;
    }
    if (options.types == TypeSystem::kHive) {
      const std::string proleptic = options.for_old_hive ? "false" : "true";
      properties_ = arrow::key_value_metadata(
          {kWriterZoneKey, "writer.date.proleptic", "writer.proleptic", "writer.zone.conversion.legacy"},
          {options.zone, proleptic, proleptic, options.for_old_hive ? "true" : "false"});
    }
    for (const Column& column : stored) {
      const bool is_int96 =
          descriptor_.Column(static_cast<int>(encoders_.size()))->physical_type() == parquet::Type::INT96;
      encoders_.push_back(is_int96 ? make_int96_encoder(compressor_)
                                   : make_chunk_encoder(column, decimal_layout(column, options.types),
                                                        declarations[encoders_.size()], compressor_));
    }
    check(out_->Write("PAR1"));
  }

  void write(const Batch& batch, LossLog& losses) override {
    size_t memory = 0;
    for (size_t i = 0; i < encoders_.size(); ++i) {
      encoders_[i]->append(within_calendar(stored_[i], batch.columns[i], {.log = &losses, .column = i}));
      memory += encoders_[i]->memory();
    }
    rows_ += batch.rows;
    if (memory >= kRowGroupBytes || rows_ >= kRowGroupRows) write_row_group();
  }

  void finish() override {
    if (rows_ > 0) write_row_group();
    parquet::WriteFileMetaData(*footer_->Finish(properties_), out_.get());
    check(out_->Close());
  }

  const std::vector<GroupSummary>& groups() const override { return groups_; }

 private:
  void write_row_group() {
    parquet::RowGroupMetaDataBuilder* group = footer_->AppendRowGroup();
    GroupSummary summary{.offset = unwrap(out_->Tell()), .rows = std::exchange(rows_, 0)};
    group->set_num_rows(summary.rows);
    int64_t size = 0;
    for (const auto& encoder : encoders_) {
      const int64_t start = unwrap(out_->Tell());
      const Chunk chunk = encoder->finish();
      size += write_chunk(chunk, *group->NextColumnChunk());
      summary.chunks.push_back({unwrap(out_->Tell()) - start, chunk.null_count, chunk.min, chunk.max});
    }
    group->Finish(size);
    if (summarizes_) groups_.push_back(std::move(summary));
  }

  // Returns the size before compression.
  int64_t write_chunk(const Chunk& chunk, parquet::ColumnChunkMetaDataBuilder& metadata) {
    const int64_t start = unwrap(out_->Tell());
    int64_t size = 0;
    const auto write_page = [&](const std::string& header, std::string_view compressed, size_t plain_size) {
      check(out_->Write(header));
      check(out_->Write(compressed));
      size += static_cast<int64_t>(header.size() + plain_size);
    };
    // PLAIN_DICTIONARY is the older name of the encoding, and the one that every reader knows.
    std::map<Encoding::type, int32_t> dictionaries;
    if (chunk.dictionary) {
      ByteBuffer packed;
      compressor_.append(*chunk.dictionary, packed);
      write_page(page_header(true, chunk.dictionary->size(), packed.size(),
                             {chunk.dictionary_entries, Encoding::PLAIN_DICTIONARY}),
                 packed.view(), chunk.dictionary->size());
      dictionaries[Encoding::PLAIN_DICTIONARY] = 1;
    }
    const int64_t first_page = unwrap(out_->Tell());
    std::map<Encoding::type, int32_t> encodings;
    std::string_view data = chunk.data;
    int64_t rows = 0;
    for (const Page& page : chunk.pages) {
      const Encoding::type encoding = page.uses_dictionary ? Encoding::PLAIN_DICTIONARY : Encoding::PLAIN;
      write_page(
          page_header(false, page.size, page.compressed_size, {page.rows, encoding, Encoding::RLE, Encoding::RLE}),
          data.substr(0, page.compressed_size), page.size);
      data.remove_prefix(page.compressed_size);
      ++encodings[encoding];
      rows += page.rows;
    }
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(chunk.null_count);
    statistics.set_is_signed(metadata.descr()->sort_order() == parquet::SortOrder::SIGNED);
    if (chunk.min && chunk.max) statistics.set_min(*chunk.min).set_max(*chunk.max);
    if (has_statistics_) metadata.SetStatistics(statistics);
    metadata.Finish(rows, chunk.dictionary ? start : 0, -1, first_page, unwrap(out_->Tell()) - start, size,
                    chunk.dictionary.has_value(), chunk.dictionary && !chunk.pages.back().uses_dictionary, dictionaries,
                    encodings);
    return size;
  }

  Schema stored_;
  bool summarizes_;
  arrow::Compression::type compression_;
  Compressor compressor_;
  std::shared_ptr<arrow::io::OutputStream> out_;
  bool has_statistics_;
  parquet::SchemaDescriptor descriptor_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  std::shared_ptr<const arrow::KeyValueMetadata> properties_;
  std::vector<std::unique_ptr<ChunkEncoder>> encoders_;
  int64_t rows_ = 0;
  std::vector<GroupSummary> groups_;
};

}  // namespace

std::unique_ptr<SummarizingWriter> make_writer(const Schema& stored, const FormatOptions& options, OutputFile& file,
                                               std::vector<Declaration> declarations) {
  return std::make_unique<ParquetWriter>(stored, options, file, std::move(declarations));
}

}  // namespace ladle::parquet_format
