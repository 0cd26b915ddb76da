#include "db/url.h"

#include <algorithm>
#include <array>
#include <regex>

#include "core/error.h"
#include "core/secret_names.h"

namespace ladle::db {
namespace {

struct Scheme {
  std::string_view prefix;
  Engine engine;
  uint16_t default_port;
};

constexpr std::array kSchemes = {
    Scheme{.prefix = "mysql:", .engine = Engine::kMySql, .default_port = 3306},
    Scheme{.prefix = "mariadb:", .engine = Engine::kMySql, .default_port = 3306},
    Scheme{.prefix = "postgresql:", .engine = Engine::kPostgres, .default_port = 5432},
    Scheme{.prefix = "postgres:", .engine = Engine::kPostgres, .default_port = 5432},
    Scheme{.prefix = "sqlite:", .engine = Engine::kSqlite, .default_port = 0},
};

// Leaves what follows the scheme in `text`.
const Scheme* take_scheme(std::string_view& text) {
  text = trim(text);
  if (text.starts_with("jdbc:")) text.remove_prefix(5);
  const auto* scheme = std::ranges::find_if(kSchemes, [&](const Scheme& s) { return text.starts_with(s.prefix); });
  if (scheme == kSchemes.end()) return nullptr;
  text.remove_prefix(scheme->prefix.size());
  return scheme;
}

Host parse_host(std::string_view text, uint16_t default_port) {
  const size_t bracket = text.starts_with('[') ? text.find(']') : std::string_view::npos;
  const size_t colon = text.find(':', bracket == std::string_view::npos ? 0 : bracket);
  Host host{
      .name = percent_decode(bracket == std::string_view::npos ? text.substr(0, colon) : text.substr(1, bracket - 1)),
      .port = default_port};
  if (host.name.empty()) host.name = "localhost";
  if (colon != std::string_view::npos && colon + 1 < text.size()) {
    host.port = parse_integer<uint16_t>(text.substr(colon + 1)).value_or(0);
    if (host.port == 0) fail(ErrorKind::kUsage, "The port in the --connect URL is not a number from 1 to 65535.");
  }
  return host;
}

// Connector/J also takes address=(host=H)(port=P) and (host=H,port=P). Other keys there are parameters.
std::string with_plain_hosts(std::string_view text, Url& url) {
  if (!text.contains('(')) return std::string(text);
  static const std::regex listed(R"((?:address=)?(?:\([^()]*\))+)", std::regex::icase);
  static const std::regex pair(R"(([^(),=\s]+)\s*=\s*([^(),]*))");
  std::string plain(text);
  for (std::smatch host; std::regex_search(plain, host, listed);) {
    const std::string keys = host.str().substr(host.str().find('('));
    std::string name;
    std::string port;
    for (std::sregex_iterator match(keys.begin(), keys.end(), pair), end; match != end; ++match) {
      const std::string key = lower(match->str(1));
      if (key == "host") name = match->str(2);
      if (key == "port") port = match->str(2);
      if (key != "host" && key != "port") url.set_parameter(key, percent_decode(match->str(2)));
    }
    plain.replace(host.position(), host.length(), fmt::format("[{}]:{}", name, port));
  }
  return plain;
}

void parse_authority(std::string_view text, const Scheme& scheme, Url& url) {
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = text.substr(0, at);
    const size_t colon = login.find(':');
    url.user = percent_decode(login.substr(0, colon));
    if (colon != std::string_view::npos) url.password = Secret(percent_decode(login.substr(colon + 1)));
    text.remove_prefix(at + 1);
  }
  for (const std::string& host : split(with_plain_hosts(text, url), ','))
    url.hosts.push_back(parse_host(host, scheme.default_port));
}

}  // namespace

void Url::set_parameter(std::string_view name, const std::string& value) {
  const std::string key = lower(name);
  if (key == "user") {
    user = value;
  } else if (key == "password") {
    password = Secret(value);
  } else {
    parameters.set(engine == Engine::kJdbc ? name : key, is_secret_name(key) ? Secret(value).reveal() : value);
  }
}

std::string named_zone(const Url& url) {
  const Properties& parameters = url.parameters;
  // A plus sign that was not escaped has become a space.
  return replace_all(parameters.get("connectiontimezone").value_or(parameters.get("servertimezone").value_or("")), " ",
                     "+");
}

std::string address_of(const Url& url) {
  if (url.hosts.empty()) return url.database.empty() ? masked("", url.jdbc.url) : url.database;
  return fmt::format("{}:{}/{}", url.hosts.front().name, url.hosts.front().port, url.database);
}

std::optional<Engine> engine_of(std::string_view url) {
  const Scheme* scheme = take_scheme(url);
  return scheme == nullptr ? std::nullopt : std::optional(scheme->engine);
}

Url jdbc_url(std::string_view text) {
  // Drivers repeat the URL in their messages.
  static const std::regex login(R"re(^(jdbc):oracle:\w+:[^/@]+/"?(.+?)"?@)re", std::regex::icase);
  static const std::regex setting(R"re(([\w.-]{1,99})=(?=(\{(?:[^}]|\}\})*\}|'[^']*'|[^;&]+)))re", std::regex::icase);
  Url url{.engine = Engine::kJdbc, .jdbc = {.url = std::string(trim(text))}};
  for (const std::regex* pattern : {&login, &setting}) {
    for (std::sregex_iterator match(url.jdbc.url.begin(), url.jdbc.url.end(), *pattern), end; match != end; ++match) {
      [[maybe_unused]] const Secret known(pattern == &login || is_secret_name(match->str(1)) ? match->str(2) : "");
    }
  }
  return url;
}

Url parse_url(std::string_view text) {
  const bool jdbc = trim(text).starts_with("jdbc:");
  const Scheme* scheme = take_scheme(text);
  if (scheme == nullptr && jdbc) return jdbc_url(fmt::format("jdbc:{}", text));
  if (scheme == nullptr) {
    fail(ErrorKind::kUsage,
         "No driver for a --connect URL that starts with '{}'. Ladle reads jdbc:mysql://HOST/DATABASE, "
         "jdbc:postgresql://HOST/DATABASE, jdbc:sqlite:FILE and, with its driver's jar, any other jdbc: URL.",
         text.substr(0, text.find_first_of(":/@?;")));
  }
  Url url{.engine = scheme->engine};

  if (const size_t question = text.find('?'); question != std::string_view::npos) {
    // URLs copied out of XML keep their escaped ampersands.
    for (const std::string& pair : split(replace_all(text.substr(question + 1), "&amp;", "&"), '&')) {
      const size_t equals = std::min(pair.find('='), pair.size());
      const std::string value = equals == pair.size() ? "true" : pair.substr(equals + 1);
      url.set_parameter(pair.substr(0, equals), percent_decode(jdbc ? replace_all(value, "+", " ") : value));
    }
    text = text.substr(0, question);
  }

  if (url.engine == Engine::kSqlite) {
    if (text.starts_with("file:")) text.remove_prefix(5);
    url.database = text.starts_with("//") ? text.substr(2) : text;
    if (url.database.empty()) fail(ErrorKind::kUsage, "The --connect URL names no file: write jdbc:sqlite:FILE.");
    return url;
  }
  // A word such as "loadbalance:" may stand before the slashes; every host is tried in order either way.
  if (const size_t slashes = text.find("//"); slashes != std::string_view::npos) {
    text.remove_prefix(slashes + 2);
    const size_t slash = std::min(text.find('/'), text.size());
    parse_authority(text.substr(0, slash), *scheme, url);
    text.remove_prefix(std::min(slash + 1, text.size()));
  } else if (url.engine == Engine::kMySql) {
    fail(ErrorKind::kUsage, "The --connect URL lacks '//': write jdbc:mysql://HOST[:PORT]/DATABASE.");
  }
  if (url.hosts.empty()) url.hosts.push_back(parse_host("", scheme->default_port));
  url.database = percent_decode(text);
  return url;
}

}  // namespace ladle::db
