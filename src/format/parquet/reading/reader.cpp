#include "format/parquet/reader.h"

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <map>

#include "format/arrow/io.h"
#include "format/arrow/nested_column.h"
#include "format/arrow/status.h"
#include "format/avro/fields.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "format/old_calendar.h"
#include "format/parquet/reading/chunk_decoder.h"
#include "format/parquet/reading/columns.h"
#include "format/parquet/reading/footer.h"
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

// Empty if the footer has no such key. One that has no value gives "true".
std::string property_in(const parquet::FileMetaData& footer, const char* key) {
  const auto& properties = footer.key_value_metadata();
  if (!properties || !properties->Contains(key)) return {};
  const std::string value = *properties->Get(key);
  return value.empty() ? "true" : value;
}

std::optional<std::string> avro_schema_in(const parquet::FileMetaData& footer) {
  for (const char* key : {"parquet.avro.schema", "avro.schema"}) {
    if (std::string schema = property_in(footer, key); !schema.empty()) return schema;
  }
  return std::nullopt;
}

WriterCalendar calendar_of(const parquet::FileMetaData& footer) {
  // Before 2.4 Spark gave its schema and no version, and before 3.1 Hive gave only its name for the schema.
  const bool is_java = footer.created_by().starts_with("parquet-mr");
  const bool is_old_spark = is_java && !property_in(footer, "org.apache.spark.sql.parquet.row.metadata").empty();
  const bool is_old_hive = is_java && footer.schema()->name() == "hive_schema" && !footer.key_value_metadata();
  return WriterCalendar([&](const char* key) {
    const std::string value = property_in(footer, key);
    return value.empty() && key == std::string_view("org.apache.spark.version") && (is_old_spark || is_old_hive)
               ? "2."
               : value;
  });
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
    decoding([&] {
      check_schema_shape(file);
      reader_ = open(nullptr);
      calendar_ = calendar_of(*reader_->metadata());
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
    for (const auto& [i, type] : unreadable_) {
      if (needed_[i]) refuse_column(file_, schema_[i].name, type);
    }
    decoding([&] { open_nested(); });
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

  std::string zone() const override {
    const std::string hive = property_in(*reader_->metadata(), kWriterZoneKey);
    return hive.empty() ? property_in(*reader_->metadata(), kMillisZoneKey) : hive;
  }

  bool has_foreign_int96() const override {
    const parquet::FileMetaData& footer = *reader_->metadata();
    return !footer.created_by().starts_with("parquet-mr") &&
           std::ranges::any_of(std::views::iota(0, footer.num_columns()), [&](int column) {
             return footer.schema()->Column(column)->physical_type() == parquet::Type::INT96;
           });
  }

  void recall(FormatOptions& options) const override {
    const parquet::FileMetaData& footer = *reader_->metadata();
    options.types = avro_schema_in(footer) ? TypeSystem::kSqoop : TypeSystem::kLogical;
    options.record.table = footer.schema()->name();
    options.codec = Codec::kSnappy;
    if (footer.num_row_groups() == 0) return;
    switch (footer.RowGroup(0)->ColumnChunk(0)->compression()) {
      case arrow::Compression::UNCOMPRESSED: options.codec = Codec::kNone; break;
      case arrow::Compression::GZIP: options.codec = Codec::kGzip; break;
      case arrow::Compression::LZ4: options.codec = Codec::kLz4; break;
      case arrow::Compression::ZSTD: options.codec = Codec::kZstd; break;
      default: break;
    }
  }

 private:
  template <class Decode>
  std::invoke_result_t<Decode> decoding(Decode decode) {
    return locating_in_library(file_, offset_, decode);
  }

  std::unique_ptr<parquet::ParquetFileReader> open(const std::shared_ptr<parquet::FileMetaData>& footer) {
    parquet::ReaderProperties properties(&pool_);
    properties.enable_buffered_stream();  // Else each column of a row group is loaded whole.
    properties.set_buffer_size(kBufferBytes);
    properties.set_page_checksum_verification(true);
    return parquet::ParquetFileReader::Open(arrow_input(file_), properties, footer);
  }

  // Arrow puts lists, maps and structs together from their leaves.
  void open_nested() {
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (!needed_[i] || !schema_[i].is_nested) continue;
      parquet::ArrowReaderProperties properties;
      properties.set_pre_buffer(false);
      properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
      if (!assembler_)
        assembler_ = or_malformed(parquet::arrow::FileReader::Make(&pool_, open(reader_->metadata()), properties));
      std::unique_ptr<parquet::arrow::ColumnReader> column;
      or_malformed(assembler_->GetColumn(static_cast<int>(i), &column));
      const auto next = [column = std::shared_ptr(std::move(column))] {
        std::shared_ptr<arrow::ChunkedArray> values;
        or_malformed(column->NextBatch(NestedColumn::kStep, &values));
        return values;
      };
      nested_.try_emplace(i, next, file_.size(), calendar_.is_old());
    }
  }

  void read_schema(const parquet::FileMetaData& footer) {
    const parquet::schema::GroupNode& root = *footer.schema()->group_node();
    leaves_.assign(root.field_count(), -1);
    for (int leaf = 0; leaf < footer.num_columns(); ++leaf) {
      const parquet::schema::Node& node = *footer.schema()->Column(leaf)->schema_node();
      if (node.parent() == &root && !node.is_repeated()) leaves_.at(root.FieldIndex(node)) = leaf;
    }
    for (int i = 0; i < root.field_count(); ++i) {
      const parquet::schema::Node& field = *root.field(i);
      const auto column =
          leaves_[i] < 0 ? nested_column(field.name()) : from_parquet(*footer.schema()->Column(leaves_[i]));
      if (!column) unreadable_[i] = field.logical_type()->ToString();
      schema_.push_back(column.value_or(Column{.name = field.name()}));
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
    decoders_.resize(schema_.size());
    starts_.assign(schema_.size(), offset_);
    const auto group = reader_->RowGroup(index);
    const int64_t rows = group->metadata()->num_rows();
    for (int i = 0; rows > 0 && i < std::ssize(schema_); ++i) {
      if (leaves_[i] < 0) continue;
      const auto chunk = group->metadata()->ColumnChunk(leaves_[i]);
      starts_[i] = offset_ = chunk->data_page_offset();
      if (chunk->num_values() != rows) malformed("a column has {} values for {} rows", chunk->num_values(), rows);
      if (needed_[i]) decoders_[i] = make_chunk_decoder(schema_[i], group->Column(leaves_[i]));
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
      if (decoders_[i]) batch.rows = std::min(batch.rows, decoders_[i]->available(most));
    }
    for (auto& [i, column] : nested_) batch.rows = column.available(batch.rows);
    batch.rows = rows_for_batch(batch.rows, [&](int64_t rows) {
      size_t bytes = 0;
      for (const auto& decoder : decoders_) bytes += decoder ? decoder->bytes_of(rows) : 0;
      return bytes;
    });
    batch.columns.resize(schema_.size());
    for (size_t i = 0; i < decoders_.size(); ++i) {
      if (!decoders_[i]) continue;
      offset_ = starts_[i];
      const ColumnLosses misfits{.log = &losses, .column = i};
      const bool is_int96 = reader_->metadata()->schema()->Column(leaves_[i])->physical_type() == parquet::Type::INT96;
      batch.columns[i] = calendar_.mended(schema_[i], decoders_[i]->take(batch.rows, misfits), is_int96, misfits);
    }
    for (auto& [i, column] : nested_) batch.columns[i] = column.take(batch.rows);
    return batch;
  }

  InputFile& file_;
  /// Of the footer's end, or the column chunk that is being decoded.
  int64_t offset_;
  PagePool pool_;
  std::unique_ptr<parquet::ParquetFileReader> reader_;
  std::unique_ptr<parquet::arrow::FileReader> assembler_;
  WriterCalendar calendar_;
  Schema schema_;
  /// Each column's place among the file's leaves, or -1 if it is nested.
  std::vector<int> leaves_;
  /// The types that no Kind can hold, by column.
  std::map<size_t, std::string> unreadable_;
  std::map<size_t, NestedColumn> nested_;
  std::vector<bool> needed_;
  std::vector<std::unique_ptr<ChunkDecoder>> decoders_;
  std::vector<int64_t> starts_;
};

}  // namespace

extern "C" const void* ladle_part() {
  static constexpr Reading kFunctions{
      [](InputFile& file) -> std::unique_ptr<FileReader> { return std::make_unique<ParquetReader>(file); }};
  return &kFunctions;
}

}  // namespace ladle::parquet_format
