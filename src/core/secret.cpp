#include "core/secret.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/secret_names.h"
#include "core/strings.h"

namespace ladle {
namespace {

// Masking "a" or "12" wherever it occurs would garble every message, and give the secret away by the gaps.
constexpr size_t kShortestMasked = 4;

// A secret may hold another, and masking that one first would leave the rest of it in view.
struct LongestFirst {
  bool operator()(const std::string& a, const std::string& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};

struct Known {
  std::mutex mutex;
  std::set<std::string, LongestFirst> secrets;
};

Known& known() {
  static Known instance;
  return instance;
}

void mask_assignments(std::string& text) {
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'; };
  for (size_t equals = text.find('='); equals != std::string::npos; equals = text.find('=', equals + 1)) {
    size_t start = equals;
    while (start > 0 && is_in_name(text[start - 1])) --start;
    // Advice on a column that is named so holds no secret.
    const std::string_view before = std::string_view(text).substr(0, start);
    if (before.ends_with("map-column-java ") || before.ends_with("map-column-hive ")) continue;
    const std::string name = text.substr(start, equals - start);
    if (!is_secret_name(name.starts_with("-D") ? name.substr(2) : name)) continue;
    text.replace(equals + 1, std::min(text.find_first_of("&;' ", equals), text.size()) - equals - 1, kMasked);
  }
}

void mask_logins(std::string& text) {
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const size_t colon = text.find_first_of(":/ ", at + 3);
    const size_t host = text.rfind('@', text.find_first_of("? ", at));
    if (host != std::string::npos && colon < host && text[colon] == ':') {
      text.replace(colon + 1, host - colon - 1, kMasked);
    }
  }
}

}  // namespace

Secret::Secret(std::string value) : value_(std::move(value)) {
  if (value_.size() < kShortestMasked) return;
  const std::scoped_lock lock(known().mutex);
  known().secrets.insert(value_);
}

std::string redact(std::string_view text) {
  std::string safe(text);
  {
    const std::scoped_lock lock(known().mutex);
    for (const std::string& secret : known().secrets) safe = replace_all(safe, secret, kMasked);
  }
  mask_assignments(safe);
  mask_logins(safe);
  return safe;
}

}  // namespace ladle
