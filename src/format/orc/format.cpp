#include "format/orc/format.h"

#include <cstdlib>

#include "core/bundle.h"
#include "core/error.h"
#include "format/orc/reader.h"
#include "format/orc/writer.h"
#include "format/stored_types.h"

namespace ladle::orc_format {
namespace {

// liborc loads a zone's file even for UTC, and a machine may have no /usr/share/zoneinfo, so it is sent to the
// bundle's. Only before main, with no other thread, is it safe to set a variable.
[[gnu::constructor]] void find_time_zones() { setenv("TZDIR", (bundle_root() / "share/zoneinfo").c_str(), 0); }

class OrcFormat final : public Format {
 public:
  explicit OrcFormat(FormatOptions options) : options_(std::move(options)) {}

  std::string extension() const override { return ".orc"; }
  Schema stored_as(const Schema& schema) const override { return typed_schema(schema, options_); }

  std::unique_ptr<FileWriter> open_writer(const Schema& stored, OutputFile& file) const override {
    return make_writer(stored, options_, file);
  }

  std::unique_ptr<FileReader> open_reader(InputFile& file, const std::optional<Schema>& /*columns*/) const override {
    return make_reader(file);
  }

 private:
  FormatOptions options_;
};

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kBzip2 || is_lzo(options.codec))
    fail(ErrorKind::kUsage,
         "ORC takes neither bzip2 nor LZO. --compression-codec takes snappy, deflate, zstd, lz4 or none for it.");
  return std::make_unique<OrcFormat>(options);
}

}  // namespace ladle::orc_format
