#include "core/visible_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <cwchar>

#include "core/scoped.h"

namespace ladle {
namespace {

// They break lines, turn the text's direction, or cannot be seen at all.
bool is_invisible(wchar_t c) {
  return (c >= 0x80 && c < 0xA0) || c == 0x200B || c == 0x200E || c == 0x200F || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF;
}

// Shows the character that `text` starts with, which is not printable ASCII. Returns its width and removes it.
size_t show_special(std::string& to, std::string_view& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const ScopeExit restore([before] { uselocale(before); });

  const size_t start = to.size();
  wchar_t c = 0;
  std::mbstate_t state{};
  const size_t size = std::mbrtowc(&c, text.data(), text.size(), &state);
  const bool is_wide = size > 1 && size <= text.size();
  const std::string_view bytes = text.substr(0, is_wide ? size : 1);
  text.remove_prefix(bytes.size());
  if (is_wide && !is_invisible(c)) {
    to += bytes;
    return std::abs(wcwidth(c));  // It is -1 for a character that is newer than the C library.
  }
  if (const size_t known = std::string_view("\n\r\t\\\"").find(bytes); known != std::string_view::npos) {
    to += {'\\', "nrt\\\""[known]};
  } else {
    to += is_wide ? fmt::format("\\u{:04x}", static_cast<uint32_t>(c)) : fmt::format("\\x{:02x}", bytes.front());
  }
  return to.size() - start;
}

}  // namespace

size_t append_visible(std::string& to, std::string_view text, bool quoted) {
  const auto is_plain = [quoted](char c) { return c >= ' ' && c <= '~' && c != '\\' && (c != '"' || !quoted); };
  size_t width = quoted ? 2 : 0;
  if (quoted) to += '"';
  while (!text.empty()) {
    const size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin();
    to += text.substr(0, plain);
    text.remove_prefix(plain);
    width += plain + (text.empty() ? 0 : show_special(to, text));
  }
  if (quoted) to += '"';
  return width;
}

std::string visible(std::string_view text) {
  std::string shown;
  append_visible(shown, text, false);
  return shown;
}

}  // namespace ladle
