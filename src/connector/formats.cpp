#include "connector/formats.h"

#include <algorithm>
#include <array>

#include "format/avro/format.h"
#include "format/lines/format.h"
#include "format/orc/format.h"
#include "format/parquet/format.h"
#include "format/sequence/format.h"
#include "format/sqoop2/format.h"
#include "format/text/format.h"

namespace ladle {
namespace {

struct KnownFormat {
  FileFormat format;
  std::string_view name;
  /// The bytes that every file starts with.
  std::string_view head;
  /// Set if text could start with them too. The file must then also end with them, or else be named so and be damaged.
  std::string_view extension;
  /// For a format without a head.
  bool (*is_name)(std::string_view) = nullptr;
  std::unique_ptr<Format> (*make)(const FormatOptions&);
};

// Text comes last, since it matches any file.
constexpr std::array kFormats = {
    KnownFormat{.format = FileFormat::kParquet,
                .name = "Parquet",
                .head = "PAR1",
                .extension = ".parquet",
                .make = parquet_format::make_format},
    KnownFormat{.format = FileFormat::kAvro, .name = "Avro", .head = "Obj\1", .make = avro_format::make_format},
    KnownFormat{
        .format = FileFormat::kOrc, .name = "ORC", .head = "ORC", .extension = ".orc", .make = orc_format::make_format},
    KnownFormat{
        .format = FileFormat::kSequence, .name = "SequenceFile", .head = "SEQ\6", .make = sequence::make_format},
    KnownFormat{.format = FileFormat::kCsv, .name = "CSV", .is_name = lines::is_own_csv, .make = lines::make_format},
    KnownFormat{.format = FileFormat::kJson, .name = "JSON", .is_name = lines::is_json, .make = lines::make_format},
    KnownFormat{.format = FileFormat::kText, .name = "text", .make = text::make_format},
};

const KnownFormat& known(FileFormat format) { return *std::ranges::find(kFormats, format, &KnownFormat::format); }

std::string bytes_at(InputFile& file, int64_t offset, size_t size) {
  std::string found(size, '\0');
  found.resize(file.read_at(std::max<int64_t>(offset, 0), found));
  return found;
}

bool is_of(const KnownFormat& known, InputFile& file) {
  if (known.is_name != nullptr) return known.is_name(name_of(file.path()));
  if (bytes_at(file, 0, known.head.size()) != known.head) return false;
  return known.extension.empty() || file.path().ends_with(known.extension) ||
         bytes_at(file, file.size() - 4, 4).starts_with(known.head);
}

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  const bool has_lines = options.format == FileFormat::kText || options.format == FileFormat::kSequence;
  if (has_lines && options.types == TypeSystem::kSqoop2) return sqoop2_format::make_format(options);
  return known(options.format).make(options);
}

std::string_view name_of(FileFormat format) { return known(format).name; }

FileFormat detect_format(InputFile& file) {
  return std::ranges::find_if(kFormats, [&](const KnownFormat& known) { return is_of(known, file); })->format;
}

}  // namespace ladle
