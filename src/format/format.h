#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "format/options.h"
#include "storage/file_system.h"
#include "types/array.h"
#include "types/loss.h"

namespace ladle {

/// Encodes batches into one file, which it neither owns nor closes.
class FileWriter {
 public:
  virtual ~FileWriter() = default;
  virtual void write(const Batch& batch, LossLog& losses) = 0;
  /// Writes whatever is still buffered.
  virtual void finish() = 0;
  /// How many values got quotes that the user had not asked for.
  virtual int64_t quoted() const { return 0; }
};

/// Decodes one file, which it does not own. A truncated or corrupt file throws a data Error that names the file and the
/// offset, and no declared length is allocated before it has been checked.
class FileReader {
 public:
  virtual ~FileReader() = default;
  /// The columns of every batch, under the names that they have in the file.
  virtual const Schema& schema() const = 0;
  /// Once. Batches are bounded in bytes, whatever the file's size. An exception from `handler` ends the reading.
  virtual void read(LossLog& losses, const BatchHandler& handler) = 0;

  /// Before `read`: lets a reader that can skip the other columns leave them without values in each batch.
  virtual void need_only(std::span<const size_t> /*columns*/) {}
  /// The zone in which the writer turned calendar fields into instants or epoch milliseconds, if the file says.
  virtual std::string zone() const { return {}; }
  /// Its instants are INT96 that parquet-mr did not write. Impala, for one, stores calendar fields in them.
  virtual bool has_foreign_int96() const { return false; }
  /// Sets those of the options that the file shows it was written with, for writing more like it.
  virtual void recall(FormatOptions& /*options*/) const {}
};

/// A file format with its options. Thread-safe.
class Format {
 public:
  virtual ~Format() = default;

  /// With its dot; may be empty.
  virtual std::string extension() const = 0;
  /// The columns in the kinds that the writer takes. Throws a usage Error if the format cannot have them.
  virtual Schema stored_as(const Schema& schema) const = 0;
  /// A binary value above this size has to go to a side file, or its record could not be read back.
  virtual int64_t longest_inline() const { return INT64_MAX; }
  /// `stored` comes from `stored_as`.
  virtual std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const = 0;

  /// A file's own codec and columns win over the options. `columns` is for a file that declares none: text, which is
  /// otherwise read as strings named c1, c2 and so on, and Sqoop's SequenceFiles, which are otherwise refused.
  virtual std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& columns) const = 0;
};

}  // namespace ladle
