#include "connector/iceberg/data_writer.h"

#include <algorithm>
#include <array>

#include "connector/iceberg/data_reader.h"
#include "connector/iceberg/deletes.h"
#include "connector/iceberg/layout.h"

namespace ladle::iceberg {
namespace {

// Iceberg's own default for write.target-file-size-bytes.
constexpr int64_t kUsualFileBytes = int64_t{512} << 20;

struct CodecProperty {
  std::string_view name;
  Codec codec;
};

constexpr auto kCodecProperties = std::to_array<CodecProperty>({{"uncompressed", Codec::kNone},
                                                                {"gzip", Codec::kGzip},
                                                                {"gzip", Codec::kDeflate},
                                                                {"snappy", Codec::kSnappy},
                                                                {"lz4_raw", Codec::kLz4},
                                                                {"zstd", Codec::kZstd}});

Codec codec_of(const Table& table) {
  const std::string name = lower(table.properties.get("write.parquet.compression-codec").value_or(""));
  const auto* known = std::ranges::find(kCodecProperties, name, &CodecProperty::name);
  return known == kCodecProperties.end() ? Codec::kSnappy : known->codec;
}

}  // namespace

std::string codec_property(Codec codec) {
  return std::string(std::ranges::find(kCodecProperties, codec, &CodecProperty::codec)->name);
}

DataFiles::DataFiles(const Table& table, Options options, NewFiles& files)
    : table_(table),
      options_(std::move(options)),
      files_(files),
      columns_(columns_of(options_.fields)),
      codec_(options_.codec.value_or(codec_of(table))),
      target_bytes_(table.properties.integer("write.target-file-size-bytes").value_or(kUsualFileBytes)),
      metrics_(table, options_.fields),
      manifests_(table, options_.changed, options_.snapshot, files) {}

void DataFiles::finish(Change& change) {
  change.manifests.append_range(manifests_.finish());
  change.added_files.append_range(uris_);
  change.added += tally_;
}

void DataFiles::list(DataFile file) {
  const std::scoped_lock lock(mutex_);
  uris_.push_back(file.uri);
  tally_.add(file);
  manifests_.add({.snapshot = options_.snapshot, .file = std::move(file)});
}

void DataFiles::delete_rows(const DataFile& data, const std::vector<bool>& rows) {
  constexpr int64_t kBatchRows = 4096;
  const Schema columns = columns_of(position_fields());
  const NewFiles::File file = files_.create_data();
  const auto writer = open_summarizing(position_fields(), *file.output);
  DataFile deletes{.content = Content::kPositionDeletes,
                   .uri = file.uri,
                   .spec = data.spec,
                   .partition = data.partition,
                   .referenced = data.uri};
  LossLog none;
  for (size_t row = 0; row < rows.size();) {
    ArrayBuilder positions(columns[1], kBatchRows);
    int64_t count = 0;
    for (; row < rows.size() && count < kBatchRows; ++row) {
      if (rows[row]) store_little<int64_t>(positions.values() + (count++ * sizeof(int64_t)), static_cast<int64_t>(row));
    }
    if (count > 0)
      writer->write({.rows = count, .columns = {repeated(columns[0], data.uri, count), positions.finish(count)}}, none);
    deletes.rows += count;
  }
  writer->finish();
  file.output->close();
  deletes.bytes = file.output->size();
  // Older readers learn from the bounds which file it is about.
  deletes.metrics.lower[position_fields().front().id] = deletes.metrics.upper[position_fields().front().id] = data.uri;
  list(std::move(deletes));
}

std::unique_ptr<FileReader> DataFiles::open_reader(InputFile& file, const std::optional<Schema>& /*columns*/) const {
  return open_by_id(file, options_.fields);
}

std::unique_ptr<parquet_format::SummarizingWriter> DataFiles::open_summarizing(std::span<const Field> fields,
                                                                               OutputFile& file) const {
  std::vector<parquet_format::Declaration> declarations;
  for (const Field& field : fields) {
    const Type type = field.primitive();
    declarations.push_back(
        {.id = field.id, .required = field.required, .length = type.length, .is_uuid = type.is_uuid});
  }
  return parquet_format::make_writer(columns_of(fields), {.format = FileFormat::kParquet, .codec = codec_}, file,
                                     declarations);
}

void DataFiles::Writer::write(const Batch& batch) {
  if (batch.rows == 0) return;
  if (!writer_) {
    file_ = files_.files_.create_data();
    writer_ = files_.open_summarizing(files_.options_.fields, *file_.output);
    if (files_.options_.validate) read_back_.emplace(static_cast<const Format&>(files_), files_.columns_, "UTC");
  }
  LossLog none;
  read_back_ ? read_back_->write(*writer_, batch, none) : writer_->write(batch, none);
  if (file_.output->size() >= files_.target_bytes_) end_file();
}

void DataFiles::Writer::end_file() {
  writer_->finish();
  file_.output->close();
  DataFile file{.uri = file_.uri,
                .spec = files_.table_.default_spec,
                .partition = partition_,
                .bytes = file_.output->size(),
                .metrics = files_.metrics_.of(writer_->groups())};
  for (const parquet_format::GroupSummary& group : writer_->groups()) {
    file.rows += group.rows;
    file.split_offsets.push_back(group.offset);
  }
  writer_.reset();
  file_ = {};
  if (read_back_) read_back_->check(files_.files_.warehouse().locate(file.uri));
  result_ += {.rows = file.rows, .bytes = file.bytes, .files = 1};
  files_.list(std::move(file));
}

TaskResult DataFiles::Writer::close() {
  if (writer_) end_file();
  return result_;
}

}  // namespace ladle::iceberg
