#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "format/format.h"

namespace ladle {

/// The data files that a file, a directory or a glob stands for, in the order of their paths. Directories are searched
/// to any depth, and hidden names are passed over unless they are spelt out. Globs are Hadoop's: * ? [a-z] {a,b}.
/// Throws a usage Error if nothing has that name; a directory may be empty.
///
/// They are the files of one moment at which nothing was half published, and each has its version. Of a table that
/// keeps a log, they are those that hold its rows now.
std::vector<Location> data_files(const Location& dataset);
/// The same for the folder of a Hive table or partition, which need not exist.
std::vector<Location> data_files_if_any(const Location& dataset);

/// By the marks that the file carries, else by what the `options` say of text, and else by its name.
FileFormat format_of(InputFile& file, const FormatOptions& options);

/// One file, open for reading in the format that it is found to have.
class DataFile {
 public:
  /// Of `options`, the codec is not used. `columns` is as for Format::open_reader.
  DataFile(std::unique_ptr<InputFile> file, FormatOptions options, const std::optional<Schema>& columns);
  DataFile(const Location& location, FormatOptions options, const std::optional<Schema>& columns)
      : DataFile(location.open(), std::move(options), columns) {}

  FileFormat format() const { return file_format_; }
  FileReader& reader() { return *reader_; }

 private:
  std::unique_ptr<InputFile> file_;
  FileFormat file_format_;
  std::unique_ptr<Format> format_;
  std::unique_ptr<FileReader> reader_;
};

/// False if a pipe is among these files, which come from `data_files`.
bool can_be_read_again(std::span<const Location> files);

/// One more than the highest number in a name such as part-m-00003.gz, or 0.
int64_t next_part_number(const Location& directory, std::string_view basename);

/// By folder, and then by that number, which each append raises.
void sort_by_age(std::vector<Location>& files);

}  // namespace ladle
