#include "core/secret_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/secret.h"
#include "core/strings.h"

namespace ladle {
namespace {

/// The place of the character before a URL's first parameter, and what separates them.
std::pair<size_t, char> find_parameters(const std::string& url) {
  const size_t path = url.find('/', url.find("//") + 2);
  if (url.starts_with("jdbc:teradata:")) return {path, ','};
  if (url.starts_with("jdbc:db2:")) return {url.find(':', path), ';'};
  const bool has_query = url.contains('?') && !url.contains(":sqlserver:");
  return has_query ? std::pair(url.find('?'), '&') : std::pair(url.find(';'), ';');
}

// In braces, as SQL Server takes it, a value may hold the separator.
size_t end_of_parameter(const std::string& url, size_t start, char separator) {
  size_t end = url.find(separator, start);
  if (url.find("={", start) < end) end = url.find(std::string{'}', separator}, start);
  if (end == std::string::npos) return url.size();
  return url[end] == '}' ? end + 1 : end;
}

}  // namespace

bool is_secret_name(std::string_view name) {
  constexpr std::array kAnywhere = {"password.",     "passwd.",     "passphrase.",    "secret.",
                                    ".account.key.", ".azure.sas.", ".refresh.token."};
  constexpr std::array kLast = {
      "pwd.",         "token.",       "credential.",          ".authorization.", "api.key.",
      "apikey.",      "access.key.",  "accesskey.",           "accesskeyid.",    "access.key.id.",
      "secretkey.",   "private.key.", "encryption.key.",      "keystore.key.",   "key.pem.",
      "jaas.config.", "accountkey.",  "basic.auth.user.info."};
  // These say where a secret is, or how it is used.
  constexpr std::array kAbout = {"file.",           "alias.", "path.",   "provider.",
                                 "token.provider.", "class.", "policy.", "enabled."};
  if (name == kRecordPassword || name == "db.require.password") return false;
  std::string words = "." + lower(name) + ".";
  std::ranges::replace_if(words, [](char c) { return c == '-' || c == '_'; }, '.');
  // A bucket's own settings have its name in theirs.
  if (words.starts_with(".fs.s3a.bucket."))
    words.erase(0, name.find('.', std::string_view("fs.s3a.bucket.").size()) + 1);
  const auto has = [&](std::string_view mark) {
    const size_t at = words.rfind(mark);
    if (at == std::string::npos) return false;
    const std::string_view rest = std::string_view(words).substr(at + mark.size());
    return mark == ".account.key." ||
           std::ranges::none_of(kAbout, [&](const char* word) { return rest.starts_with(word); });
  };
  return std::ranges::any_of(kAnywhere, has) ||
         std::ranges::any_of(kLast, [&](const char* ending) { return words.ends_with(ending); });
}

std::vector<std::string> hide_in_url(std::string& url, std::string_view mask) {
  std::vector<std::string> names;
  if (const size_t slash = url.find('/');
      url.starts_with("jdbc:oracle:") && url.contains('@') && slash != std::string::npos && slash + 1 < url.find('@')) {
    url.replace(slash + 1, url.rfind('@') - slash - 1, mask);
    names.emplace_back("password");
  }
  for (auto [at, separator] = find_parameters(url); at < url.size();) {
    const size_t end = end_of_parameter(url, at + 1, separator);
    const size_t equals = url.find('=', at);
    const std::string name = replace_all(url.substr(at + 1, equals - at - 1), "amp;", "");
    if (equals >= end || !is_secret_name(name)) {
      at = end;
      continue;
    }
    names.push_back(lower(name));
    if (mask.empty()) {
      url.erase(end == url.size() ? at : at + 1, end - at);
    } else {
      url.replace(equals + 1, end - equals - 1, mask);
      at = equals + 1 + mask.size();
    }
  }
  const size_t login = url.find("://");
  const size_t host = url.rfind('@', url.find('?'));
  const size_t colon = login == std::string::npos ? login : url.find_first_of(":/;", login + 3);
  if (host != std::string::npos && colon < host && url[colon] == ':' && url.find(';', colon) > host) {
    url.replace(colon, host - colon, mask.empty() ? "" : fmt::format(":{}", mask));
    names.emplace_back("password");
  }
  return names;
}

bool is_url(std::string_view value) { return value.starts_with("jdbc:") || value.find("://") < value.find(' '); }

std::string masked(std::string_view name, const std::string& value) {
  if (is_secret_name(name)) return std::string(kMasked);
  std::string safe = value;
  if (is_url(safe)) hide_in_url(safe, kMasked);
  return redact(safe);
}

}  // namespace ladle
