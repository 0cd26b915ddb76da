#include "format/orc/format.h"

#include <cstdlib>

#include "core/bundle.h"
#include "core/error.h"
#include "format/orc/reader.h"
#include "format/orc/writer.h"
#include "format/typed_format.h"

namespace ladle::orc_format {
namespace {

// liborc loads a zone's file even for UTC, and a machine may have no /usr/share/zoneinfo, so it is sent to the
// bundle's. Only before main, with no other thread, is it safe to set a variable.
[[gnu::constructor]] void find_time_zones() { setenv("TZDIR", (bundle_root() / "share/zoneinfo").c_str(), 0); }

}  // namespace

std::unique_ptr<Format> make_format(const FormatOptions& options) {
  if (options.codec == Codec::kBzip2 || is_lzo(options.codec))
    fail(ErrorKind::kUsage,
         "ORC takes neither bzip2 nor LZO. --compression-codec takes snappy, deflate, zstd, lz4 or none for it.");
  return std::make_unique<TypedFormat>(".orc", options, make_writer, make_reader);
}

}  // namespace ladle::orc_format
