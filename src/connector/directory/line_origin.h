#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>
#include <vector>

#include "format/transcoding.h"
#include "types/origin.h"

namespace ladle {

/// The lines of a text file that one batch came from.
class LineOrigin final : public RowOrigin {
 public:
  struct File {
    std::string path;
    std::string terminator;
    std::string encoding;
    /// Otherwise `record` is never asked.
    bool keep_records;
  };

  /// `bytes` are the file's from the first line to the last, and need to last only until all have been added.
  LineOrigin(std::shared_ptr<const File> file, std::string_view bytes, size_t lines)
      : file_(std::move(file)), start_(bytes.begin()), bytes_(file_->keep_records ? bytes : "") {
    rows_.reserve(lines);
  }

  /// `text` lies among the bytes, and has its terminator if the file does.
  void add(int64_t line, std::string_view text, bool is_terminated) {
    rows_.push_back({.line = line,
                     .start = static_cast<uint32_t>(text.begin() - start_),
                     .size = static_cast<uint32_t>(text.size()),
                     .is_terminated = is_terminated});
  }

  size_t memory() const override { return bytes_.size() + (rows_.size() * sizeof(Row)); }
  std::string place(int64_t row) const override { return fmt::format("line {} of '{}'", rows_[row].line, file_->path); }
  std::string record(int64_t row) const override {
    const Row& found = rows_[row];
    const std::string text = bytes_.substr(found.start, found.size) + (found.is_terminated ? "" : file_->terminator);
    return file_->encoding.empty() ? text : encoded(text, file_->encoding);
  }

 private:
  struct Row {
    int64_t line;
    uint32_t start;
    uint32_t size : 31;
    bool is_terminated : 1;
  };

  std::shared_ptr<const File> file_;
  const char* start_;
  std::string bytes_;
  std::vector<Row> rows_;
};

}  // namespace ladle
