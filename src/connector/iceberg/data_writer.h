#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "catalog/iceberg/snapshot.h"
#include "connector/iceberg/metrics.h"
#include "connector/read_back.h"
#include "engine/sink.h"

namespace ladle::iceberg {

/// What Iceberg's write.parquet.compression-codec calls it.
std::string codec_property(Codec codec);

/// Makes a table's new data files, and lists them in manifests. Thread-safe.
class DataFiles final : private Format {
 public:
  struct Options {
    /// The columns of every batch, and the changes that the table's are about to have.
    std::vector<Field> fields;
    std::vector<Field> changed;
    int64_t snapshot = 0;
    /// If unset, the table's.
    std::optional<Codec> codec;
    /// Read each file back.
    bool validate = false;
  };

  /// The files of one partition, each of about the table's target size. For one thread.
  class Writer {
   public:
    Writer(DataFiles& files, std::vector<Value> partition) : files_(files), partition_(std::move(partition)) {}

    /// `batch` has come through `field_converter`.
    void write(const Batch& batch);
    TaskResult close();

   private:
    void end_file();

    DataFiles& files_;
    std::vector<Value> partition_;
    NewFiles::File file_;
    std::unique_ptr<parquet_format::SummarizingWriter> writer_;
    std::optional<ReadBack> read_back_;
    TaskResult result_;
  };

  /// `table` and `files` must outlive it.
  DataFiles(const Table& table, Options options, NewFiles& files);

  const Table& table() const { return table_; }
  const std::vector<Field>& fields() const { return options_.fields; }
  const Schema& columns() const { return columns_; }

  int64_t target_bytes() const { return target_bytes_; }

  /// Writes a file that deletes those rows of `data` by their positions.
  void delete_rows(const DataFile& data, const std::vector<bool>& rows);

  /// Once every writer is closed: adds the manifests and their files to `change`.
  void finish(Change& change);

 private:
  // This is the Format that --validate reads a file back with.
  std::string extension() const override { return ".parquet"; }
  Schema stored_as(const Schema& /*schema*/) const override { return columns_; }
  std::unique_ptr<FileWriter> open_writer(const Schema& /*stored*/, OutputFile& file) const override {
    return open_summarizing(options_.fields, file);
  }
  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const override;

  std::unique_ptr<parquet_format::SummarizingWriter> open_summarizing(std::span<const Field> fields,
                                                                      OutputFile& file) const;
  void list(DataFile file);

  const Table& table_;
  Options options_;
  NewFiles& files_;
  Schema columns_;
  Codec codec_;
  int64_t target_bytes_;
  MetricsRules metrics_;
  std::mutex mutex_;
  ManifestWriter manifests_;
  std::vector<std::string> uris_;
  Tally tally_;
};

}  // namespace ladle::iceberg
