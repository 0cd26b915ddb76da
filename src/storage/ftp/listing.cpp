#include "storage/ftp/listing.h"

#include <regex>

#include "core/error.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::ftp {
namespace {

constexpr size_t kLongestLine = 2048;

int mode_in(std::string_view rights) {
  int mode = 0;
  for (const char right : rights) mode = (mode << 1) | (right == '-' || right == 'S' || right == 'T' ? 0 : 1);
  if (rights[5] == 's' || rights[5] == 'S') mode |= 02000;
  if (rights[8] == 't' || rights[8] == 'T') mode |= 01000;
  return mode;
}

}  // namespace

std::optional<Listed> parse_listed(std::string_view line) {
  // Type, rights, group, size, a date in three words or two, and the name.
  static const std::regex as_unix(
      R"(([-a-z])([-rwxsStT]{9})\S*\s.*?(\S+)\s+(\d+)\s+(?:\S+\s+\d{1,2}\s+(?:\d{4}|\d{1,2}:\d\d)|\d{4}-\d\d-\d\d \d\d:\d\d) (.+))");
  static const std::regex as_windows(R"(\d\d-\d\d-\d{2,4}\s+\d\d:\d\d(?:AM|PM)?\s+(?:<DIR>\s+|(\d+) )(.+))");
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.empty() || line.starts_with("total ")) return std::nullopt;
  std::cmatch parts;
  const auto is_like = [&](const std::regex& form) {
    return line.size() <= kLongestLine && std::regex_match(line.begin(), line.end(), parts, form);
  };
  const auto number = [&](int part) { return parse_integer<int64_t>(parts.str(part)).value_or(0); };
  Listed listed;
  if (is_like(as_unix)) {
    listed = {
        .info = {.name = parts[5], .is_directory = parts[1] == 'd', .size = number(4), .mode = mode_in(parts.str(2))},
        .is_link = parts[1] == 'l',
        .group = parts[3]};
  } else if (is_like(as_windows)) {
    listed.info = {.name = parts[2], .is_directory = !parts[1].matched, .size = number(1)};
  }
  std::string& name = listed.info.name;
  if (listed.is_link) name = name.substr(0, name.find(" -> "));
  if (name.empty() || name.contains('/'))
    fail(ErrorKind::kData, "The server lists a file in a way that Ladle does not know: '{:.200}'.", visible(line));
  return name == "." || name == ".." ? std::nullopt : std::optional(listed);
}

}  // namespace ladle::ftp
