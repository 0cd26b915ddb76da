#include "format/limits.h"

#include <algorithm>

#include "core/limits.h"
#include "core/strings.h"
#include "format/cursor.h"

namespace ladle {
namespace {

constexpr size_t kDeepestNesting = 100;
constexpr size_t kLargestSchema = size_t{16} << 20;

size_t expansion_ratio() {
  static const size_t ratio = environment_limit("LADLE_MAX_EXPANSION", 200, 1);
  return ratio;
}

}  // namespace

void check_column_count(size_t columns) {
  if (columns > kMostColumns) throw PastLimit(fmt::format("it has more than {} columns", with_commas(kMostColumns)));
}

void check_nesting(size_t levels) {
  if (levels > kDeepestNesting) throw PastLimit(fmt::format("its schema has more than {} levels", kDeepestNesting));
}

void check_schema_text(std::string_view json) {
  if (json.size() > kLargestSchema) throw PastLimit(fmt::format("its schema is above {} MiB", kLargestSchema >> 20));
  size_t levels = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '[' || c == '{') check_nesting(++levels);
    if ((c == ']' || c == '}') && levels > 0) --levels;
  }
}

size_t largest_expansion(int64_t stored) {
  return std::clamp<Int128>(Int128{stored} * expansion_ratio(), kFreeExpansion, INT64_MAX);
}

void refuse_expansion(int64_t stored) {
  throw PastLimit(
      fmt::format("{} bytes expand to more than {} times as many, and above {} MiB, in one piece. If the "
                  "file is sound, set LADLE_MAX_EXPANSION to a higher ratio",
                  with_commas(stored), expansion_ratio(), kFreeExpansion >> 20));
}

}  // namespace ladle
