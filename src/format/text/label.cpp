#include "format/text/label.h"

#include <fmt/format.h>
#include <zlib-ng.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"

namespace ladle::text {
namespace {

constexpr size_t kDigestDigits = 6;
// S3 has room for 2 kB. The last digest stands for all the columns that are left.
constexpr size_t kMostDigests = 250;

std::string digest_of(std::string_view name) {
  const std::string lowered = lower(name);
  return fmt::format("{:06x}", zng_crc32_z(0, reinterpret_cast<const uint8_t*>(lowered.data()), lowered.size()) >> 8);
}

}  // namespace

std::string label_for(const std::string& table, const Schema& columns) {
  std::string label = digest_of(table);
  const std::vector<std::string> names = names_of(columns);
  for (const std::string& name : names | std::views::take(kMostDigests)) label += digest_of(name);
  if (names.size() > kMostDigests) label += digest_of(join(std::span(names).subspan(kMostDigests), ","));
  return label;
}

std::optional<size_t> first_changed_column(const std::string& label, const std::string& table, const Schema& columns) {
  const std::string now = label_for(table, columns);
  if (label == now || label.size() != now.size() || !label.starts_with(digest_of(table))) return std::nullopt;
  return ((std::ranges::mismatch(now, label).in1 - now.begin()) / kDigestDigits) - 1;
}

}  // namespace ladle::text
