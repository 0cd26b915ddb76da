#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/gathered_output.h"
#include "format/lob/reference.h"
#include "storage/file_system.h"

/// Sqoop's container for large objects (docs/large-objects.md).
namespace ladle::lob {

class LobFileWriter {
 public:
  /// `name` is what references call the file.
  LobFileWriter(std::unique_ptr<OutputFile> file, std::string name);

  Reference add(std::string_view object);
  /// Writes the index and closes the file. Returns its size.
  int64_t close();

 private:
  void write_record(std::initializer_list<int64_t> numbers, std::string_view bytes = {});

  std::unique_ptr<OutputFile> file_;
  GatheredOutput out_;
  std::string name_;
  std::string mark_;
  /// The offset of each object.
  std::vector<int64_t> starts_;
};

class LobFileReader {
 public:
  /// Throws a data Error, with the file and offset, if the file is no LobFile of an import.
  explicit LobFileReader(std::unique_ptr<InputFile> file);

  /// Those of CLOBs are in UTF-8, and their references count Java's chars.
  bool holds_text() const { return holds_text_; }

  /// Checks the reference against the file, and returns the offset and the count of the object's bytes.
  std::pair<int64_t, int64_t> locate(const Reference& reference);
  InputFile& file() { return *file_; }

 private:
  /// Nothing if those are not whole characters.
  std::optional<int64_t> bytes_of_text(int64_t start, int64_t chars);

  std::unique_ptr<InputFile> file_;
  std::string mark_;
  bool holds_text_ = false;
};

}  // namespace ladle::lob
