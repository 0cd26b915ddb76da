#pragma once

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "connector/files.h"
#include "connector/partition_sorter.h"
#include "connector/read_back.h"
#include "format/format.h"
#include "format/lob/side_files.h"

namespace ladle {

inline std::string part_name(const DirectorySpec& spec, int64_t number, const Format& format) {
  return fmt::format("{}{}{:05}{}", spec.basename, spec.task_mark, number, format.extension());
}

/// Writes one task's rows to one file, and its large objects beside it. `format` must outlive it.
class PartWriter final : public PartitionFile {
 public:
  PartWriter(std::unique_ptr<OutputFile> file, const Format& format, lob::Spiller spiller)
      : file_(std::move(file)),
        spiller_(std::move(spiller)),
        stored_(spiller_.spill_any_above(format.longest_inline())),
        writer_(format.open_writer(stored_, *file_)) {}

  /// For a file that can be read before it is published. Under --validate, closing reads it back.
  PartWriter(Location file, const DirectorySpec& spec, const Format& format, lob::Spiller spiller)
      : PartWriter(file.files->create(file.path), format, std::move(spiller)) {
    location_ = std::move(file);
    if (spec.validate) read_back_.emplace(format, stored_, spec.format.zone);
  }

  void write(const Batch& batch, LossLog& losses) override {
    if (read_back_) {
      read_back_->write(*writer_, spiller_.spill(batch), losses);
    } else {
      writer_->write(spiller_.spill(batch), losses);
    }
    rows_ += batch.rows;
  }

  void finish() override {
    if (!writer_) return;
    writer_->finish();
    quoted_ = std::exchange(writer_, nullptr)->quoted();
  }

  TaskResult close() override {
    finish();
    file_->close();
    if (read_back_) read_back_->check(location_);
    return {.rows = rows_, .bytes = file_->size() + spiller_.close(), .files = 1, .quoted = quoted_};
  }

 private:
  std::unique_ptr<OutputFile> file_;
  lob::Spiller spiller_;
  const Schema& stored_;
  std::unique_ptr<FileWriter> writer_;
  int64_t rows_ = 0;
  int64_t quoted_ = 0;
  Location location_;
  std::optional<ReadBack> read_back_;
};

}  // namespace ladle
