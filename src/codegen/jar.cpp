#include "codegen/jar.h"

#include <zip.h>

#include <memory>

#include "core/error.h"
#include "core/scoped.h"

namespace ladle::codegen {

std::optional<std::string> read_jar_entry(const std::string& jar, std::string_view name) {
  constexpr zip_uint64_t kLargestEntry = 64 << 20;
  int code = 0;
  zip_t* const archive = zip_open(jar.c_str(), ZIP_RDONLY, &code);
  if (archive == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const ScopeExit release([&] { zip_error_fini(&error); });
    fail(ErrorKind::kData, "'{}' is not a jar that can be read: {}.", jar, zip_error_strerror(&error));
  }
  const ScopeExit close_archive([&] { zip_discard(archive); });
  const auto corrupt = [&](std::string_view why) { fail(ErrorKind::kData, "The jar '{}' is corrupt: {}.", jar, why); };

  zip_stat_t entry;
  if (zip_stat(archive, std::string(name).c_str(), ZIP_FL_ENC_RAW, &entry) != 0) return std::nullopt;
  if (entry.size > kLargestEntry) corrupt("a class is larger than 64 MiB");
  zip_file_t* const file = zip_fopen_index(archive, entry.index, 0);
  if (file == nullptr) corrupt(zip_strerror(archive));
  const ScopeExit close_file([&] { zip_fclose(file); });
  // The checksum is compared by the read that finds the end.
  std::string bytes(entry.size, '\0');
  char beyond = 0;
  if (std::cmp_not_equal(zip_fread(file, bytes.data(), bytes.size()), bytes.size()) || zip_fread(file, &beyond, 1) != 0)
    corrupt(zip_file_strerror(file));
  return bytes;
}

}  // namespace ladle::codegen
