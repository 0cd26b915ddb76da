#include "format/parquet/reader.h"

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/file_reader.h>

#include <map>

#include "format/arrow_io.h"
#include "format/avro/fields.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "format/parquet/chunk_decoder.h"
#include "format/parquet/footer.h"
#include "format/parquet/schema.h"
#include "format/row_count.h"
#include "format/stored_types.h"

namespace ladle::parquet_format {
namespace {

constexpr int64_t kMostRows = 4096;
// Of all columns together, so that a wide table takes no more memory.
constexpr int64_t kMostCells = int64_t{1} << 19;
constexpr int64_t kBufferBytes = int64_t{16} << 10;
// The footer's length, and PAR1.
constexpr int64_t kTrailerBytes = 8;

std::optional<std::string> avro_schema_in(const parquet::FileMetaData& footer) {
  const auto& properties = footer.key_value_metadata();
  for (const char* key : {"parquet.avro.schema", "avro.schema"}) {
    if (properties && properties->Contains(key)) return *properties->Get(key);
  }
  return std::nullopt;
}

// Sqoop's Avro schema alone says which longs are epoch milliseconds, and which bytes are large objects.
void apply_avro_schema(const std::string& json, const std::string& path, Schema& schema) {
  std::map<std::string, Column> fields;
  for (const auto& field : avro_format::parse_fields(json, path)) fields.emplace(field.column.name, field.column);
  // A program that rewrote the file may have kept the schema and changed the columns.
  for (Column& column : schema) {
    const auto field = fields.find(column.name);
    if (field == fields.end()) continue;
    const Column& declared = field->second;
    if (declared.kind != column.kind && (declared.kind != Kind::kEpochMillis || column.kind != Kind::kInt64)) continue;
    column.kind = declared.kind;
    column.jdbc = declared.jdbc;
    column.is_lob = declared.is_lob;
  }
}

/// The library allocates whatever size a page declares, for every column at once.
class PagePool final : public arrow::ProxyMemoryPool {
 public:
  explicit PagePool(int64_t file_size) : ProxyMemoryPool(arrow::default_memory_pool()), file_size_(file_size) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** memory) override {
    check_expansion(bytes_allocated() + size, file_size_);
    return ProxyMemoryPool::Allocate(size, alignment, memory);
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t** memory) override {
    check_expansion(bytes_allocated() - old_size + size, file_size_);
    return ProxyMemoryPool::Reallocate(old_size, size, alignment, memory);
  }

 private:
  int64_t file_size_;
};

class ParquetReader final : public FileReader, public RowCount, public FieldIds {
 public:
  explicit ParquetReader(InputFile& file)
      : file_(file), offset_(std::max<int64_t>(file.size() - kTrailerBytes, 0)), pool_(file.size()) {
    parquet::ReaderProperties properties(&pool_);
    properties.enable_buffered_stream();  // Else each column of a row group is loaded whole.
    properties.set_buffer_size(kBufferBytes);
    properties.set_page_checksum_verification(true);
    decoding([&] {
      check_schema_shape(file);
      reader_ = parquet::ParquetFileReader::Open(arrow_input(file), properties);
      read_schema(*reader_->metadata());
    });
  }

  const Schema& schema() const override { return schema_; }
  int64_t declared_rows() const override { return reader_->metadata()->num_rows(); }

  std::vector<int> field_ids() const override {
    const parquet::schema::GroupNode& root = *reader_->metadata()->schema()->group_node();
    std::vector<int> ids(root.field_count());
    for (int i = 0; i < root.field_count(); ++i) ids[i] = root.field(i)->field_id();
    return ids;
  }

  void read(LossLog& losses, const BatchHandler& handler) override {
    for (int group = 0; group < reader_->metadata()->num_row_groups(); ++group) {
      const int64_t rows = decoding([&] { return open_group(group); });
      for (int64_t row = 0; row < rows;) {
        Batch batch = decoding([&] { return take_batch(row, rows, losses); });
        row += batch.rows;
        handler(std::move(batch));
      }
    }
  }

  void need_only(std::span<const size_t> columns) override {
    needed_.assign(schema_.size(), false);
    for (const size_t i : columns) needed_[i] = true;
  }

  void recall(FormatOptions& options) const override {
    const parquet::FileMetaData& footer = *reader_->metadata();
    const auto& properties = footer.key_value_metadata();
    if (options.types == TypeSystem::kHive && properties && properties->Contains(kWriterZoneKey))
      options.zone = *properties->Get(kWriterZoneKey);
    options.types = avro_schema_in(footer) ? TypeSystem::kSqoop : TypeSystem::kLogical;
    options.record.table = footer.schema()->name();
    options.codec = Codec::kSnappy;
    if (footer.num_row_groups() == 0) return;
    const auto compression = footer.RowGroup(0)->ColumnChunk(0)->compression();
    for (const Codec codec : {Codec::kNone, Codec::kGzip, Codec::kLz4, Codec::kZstd}) {
      if (arrow_compression(codec) == compression) options.codec = codec;
    }
  }

 private:
  template <class Decode>
  std::invoke_result_t<Decode> decoding(Decode decode) {
    return locating_in_library(file_, offset_, decode);
  }

  void read_schema(const parquet::FileMetaData& footer) {
    const parquet::schema::GroupNode& root = *footer.schema()->group_node();
    for (int i = 0; i < root.field_count(); ++i) {
      const parquet::schema::Node& field = *root.field(i);
      if (field.is_repeated() || field.logical_type()->is_list()) refuse_column(file_, field.name(), "list");
      if (field.is_group()) refuse_column(file_, field.name(), field.logical_type()->is_map() ? "map" : "struct");
      const auto column = from_parquet(*footer.schema()->Column(i));
      if (!column) refuse_column(file_, field.name(), field.logical_type()->ToString());
      schema_.push_back(*column);
    }
    if (schema_.empty()) fail(ErrorKind::kData, "{} has no columns.", file_.path());
    if (const auto json = avro_schema_in(footer)) apply_avro_schema(*json, file_.path(), schema_);
    needed_.assign(schema_.size(), true);
    int64_t rows = footer.num_rows();
    for (int group = 0; group < footer.num_row_groups() && rows >= 0; ++group) {
      const int64_t in_group = footer.RowGroup(group)->num_rows();
      rows = in_group < 0 ? -1 : rows - in_group;
    }
    if (rows != 0) malformed("the row groups do not hold the {} rows that the footer declares", footer.num_rows());
  }

  // Returns its rows.
  int64_t open_group(int index) {
    decoders_.clear();
    starts_.clear();
    const auto group = reader_->RowGroup(index);
    const int64_t rows = group->metadata()->num_rows();
    for (int i = 0; rows > 0 && i < std::ssize(schema_); ++i) {
      const auto chunk = group->metadata()->ColumnChunk(i);
      starts_.push_back(offset_ = chunk->data_page_offset());
      if (chunk->num_values() != rows) malformed("a column has {} values for {} rows", chunk->num_values(), rows);
      decoders_.push_back(needed_[i] ? make_chunk_decoder(schema_[i], group->Column(i)) : nullptr);
    }
    return rows;
  }

  Batch take_batch(int64_t first, int64_t end, LossLog& losses) {
    // Every column stops at the same multiples, so that only the ends of pages cut batches short.
    const int64_t step = std::clamp<int64_t>(kMostCells / std::ssize(schema_), 1, kMostRows);
    const int64_t most = std::min(step - (first % step), end - first);
    Batch batch{.rows = most};
    for (size_t i = 0; i < decoders_.size(); ++i) {
      offset_ = starts_[i];
      if (needed_[i]) batch.rows = std::min(batch.rows, decoders_[i]->available(most));
    }
    batch.rows = rows_for_batch(batch.rows, [&](int64_t rows) {
      size_t bytes = 0;
      for (const auto& decoder : decoders_) bytes += decoder ? decoder->bytes_of(rows) : 0;
      return bytes;
    });
    for (size_t i = 0; i < decoders_.size(); ++i) {
      offset_ = starts_[i];
      batch.columns.push_back(needed_[i] ? decoders_[i]->take(batch.rows, {.log = &losses, .column = i}) : Array());
    }
    return batch;
  }

  InputFile& file_;
  /// Of the footer's end, or the column chunk that is being decoded.
  int64_t offset_;
  PagePool pool_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  Schema schema_;
  std::vector<bool> needed_;
  std::vector<std::unique_ptr<ChunkDecoder>> decoders_;
  std::vector<int64_t> starts_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file) { return std::make_unique<ParquetReader>(file); }

}  // namespace ladle::parquet_format
