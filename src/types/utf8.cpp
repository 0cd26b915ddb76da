#include "types/utf8.h"

#include <simdutf.h>

#include "core/characters.h"

namespace ladle {
namespace {

constexpr Misfit kNotUtf8{
    .loss = Loss::kRange, .problem = "is not valid UTF-8", .remedy = kMapToBytes, .as_in_sqoop = true};

bool all_valid(const Array& values) {
  const std::string_view all = values.all_bytes();
  if (simdutf::validate_ascii(all.data(), all.size())) return true;
  // The end of one value and the start of the next may form a character together.
  for (int64_t row = 0; row < values.size(); ++row) {
    const std::string_view value = values.bytes(row);
    if (!value.empty() && continues_character(value.front())) return false;
  }
  return is_utf8(all);
}

char* put_repaired(char* to, std::string_view value) {
  while (true) {
    const auto result = simdutf::validate_utf8_with_errors(value.data(), value.size());
    if (result.error == simdutf::SUCCESS) return put(to, value);
    to = put(put(to, value.substr(0, result.count)), "\uFFFD");
    value.remove_prefix(result.count + 1);
  }
}

}  // namespace

bool is_utf8(std::string_view bytes) { return simdutf::validate_utf8(bytes.data(), bytes.size()); }

Array checked_utf8(const Column& column, Array bytes, ColumnLosses losses, bool requested) {
  if (all_valid(bytes)) return bytes;
  return map_bytes(
      column, bytes, bytes.all_bytes().size(), [&](int64_t row) { return 3 * bytes.bytes(row).size(); },
      [&](int64_t row, char* to) {
        if (!is_utf8(bytes.bytes(row))) losses.report(row, kNotUtf8.requested_if(requested));
        return put_repaired(to, bytes.bytes(row));
      });
}

}  // namespace ladle
