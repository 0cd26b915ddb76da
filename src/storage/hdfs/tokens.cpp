#include "storage/hdfs/tokens.h"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/base64.h"
#include "core/bytes.h"
#include "core/environment.h"
#include "core/error.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "core/vint.h"
#include "storage/hdfs/addresses.h"
#include "storage/local.h"

namespace ladle::hdfs {
namespace {

// In the order in which they are stored.
constexpr std::array kTokenFields = {&Token::identifier, &Token::password, &Token::kind, &Token::service};

class Reader {
 public:
  Reader(std::string_view bytes, const std::string& path) : rest_(bytes), path_(path) {}

  bool at_end() const { return rest_.empty(); }
  [[noreturn]] void corrupt() const { fail(ErrorKind::kUsage, "'{}' is not a file of Hadoop's tokens.", path_); }

  std::string_view take(size_t count) {
    if (count > rest_.size()) corrupt();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  int64_t vint() { return load_vint(take(at_end() ? 1 : vint_size(rest_.front())).begin()); }

  /// Protocol Buffers' bytes after their length. Every field in a token file is of this kind.
  std::string_view delimited() {
    return take(read_varint([this] { return take(1).front(); }).value_or(SIZE_MAX));
  }

 private:
  std::string_view rest_;
  const std::string& path_;
};

std::vector<std::string_view> protobuf_fields(std::string_view message, int number, const std::string& path) {
  std::vector<std::string_view> found;
  for (Reader reader(message, path); !reader.at_end();) {
    const int tag = static_cast<unsigned char>(reader.take(1).front());
    if (const std::string_view value = reader.delimited(); tag >> 3 == number) found.push_back(value);
  }
  return found;
}

std::vector<Token> parse(std::string_view bytes, const std::string& path) {
  Reader reader(bytes, path);
  if (reader.take(4) != "HDTS") reader.corrupt();
  std::vector<Token> tokens;
  if (reader.take(1).front() == 0) {
    for (int64_t count = reader.vint(); count > 0; --count) {
      reader.take(reader.vint());  // Its alias.
      Token& token = tokens.emplace_back();
      for (const auto field : kTokenFields) token.*field = reader.take(reader.vint());
    }
    return tokens;
  }
  for (const std::string_view entry : protobuf_fields(reader.delimited(), 1, path)) {
    for (const std::string_view message : protobuf_fields(entry, 2, path)) {
      int number = 0;
      Token& token = tokens.emplace_back();
      for (const auto field : kTokenFields) {
        for (const std::string_view value : protobuf_fields(message, ++number, path)) token.*field = value;
      }
    }
  }
  return tokens;
}

bool has_address(const std::string& server, const std::string& number) {
  addrinfo* first = nullptr;
  if (getaddrinfo(server.c_str(), nullptr, nullptr, &first) != 0) return false;
  const Handle<addrinfo, freeaddrinfo> owner(first);
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    if (number == text.data()) return true;
  }
  return false;
}

// A service is ha-SCHEME:NAMESERVICE, or HOST:PORT where the host is usually a number.
bool is_for(const Token& token, const std::string& server) {
  if (token.kind != "HDFS_DELEGATION_TOKEN" && !token.kind.ends_with("WEBHDFS delegation")) return false;
  const std::string host = host_of(token.service);
  if (host == "ha-hdfs" || host == "ha-webhdfs" || host == "ha-swebhdfs") return token.service == host + ":" + server;
  return equal_ignoring_case(host, server) || has_address(server, host);
}

std::string token_file() { return nonempty_variable("HADOOP_TOKEN_FILE_LOCATION").value_or(""); }

}  // namespace

// An identifier starts with its version, and then the owner's principal.
std::string Token::owner() const {
  const std::string path = token_file();
  Reader reader(identifier, path);
  reader.take(1);
  const std::string_view principal = reader.take(reader.vint());
  return std::string(principal.substr(0, principal.find_first_of("/@")));
}

Secret Token::encoded() const {
  std::string bytes;
  for (const auto field : kTokenFields) {
    std::array<char, kLongestVint> length{};
    bytes.append(length.data(), put_vint(length.data(), std::ssize(this->*field)));
    bytes += this->*field;
  }
  return Secret(replace_all(replace_all(replace_all(to_base64(bytes), "=", ""), "+", "-"), "/", "_"));
}

std::vector<Token> given_tokens() {
  const std::string path = token_file();
  return path.empty() ? std::vector<Token>() : parse(read_local_file(path), path);
}

std::optional<Secret> given_hdfs_token(const std::string& server) {
  for (const Token& token : given_tokens()) {
    if (is_for(token, server)) return token.encoded();
  }
  return std::nullopt;
}

}  // namespace ladle::hdfs
