#include "connector/kafka/jaas.h"

#include <algorithm>

#include "core/error.h"
#include "core/java_text.h"

namespace ladle::kafka {
namespace {

class JaasReader {
 public:
  JaasReader(std::string_view text, std::string_view source) : rest_(without_bom(text)), source_(source) {}

  bool at_end() {
    skip_space();
    return rest_.empty();
  }

  bool take(char mark) {
    if (at_end() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char mark) {
    if (!take(mark)) fail(ErrorKind::kUsage, "{} is malformed: a '{}' is missing.", source_, mark);
  }

  std::string word() {
    for (const char quote : {'"', '\''}) {
      if (take(quote)) return rest_of_quoted(quote);
    }
    const std::string_view bare = rest_.substr(0, rest_.find_first_of(" \t\r\n={};\"'"));
    if (bare.empty()) fail(ErrorKind::kUsage, "{} is malformed: a name or value is missing.", source_);
    rest_.remove_prefix(bare.size());
    return std::string(bare);
  }

  LoginModule module() {
    const std::string java_class = word();
    LoginModule login{.name = java_class.substr(java_class.rfind('.') + 1)};
    word();  // Whether it is required, which matters only among several.
    while (!take(';') && !at_end()) {
      const std::string name = word();
      expect('=');
      login.options.set(name, word());
    }
    return login;
  }

 private:
  void skip_space() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return;
      const std::string_view closing = rest_.starts_with("//") ? "\n" : "*/";
      const size_t end = rest_.find(closing, 2);
      rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + closing.size());
    }
  }

  std::string rest_of_quoted(char quote) {
    std::string value;
    while (!rest_.empty()) {
      const char c = rest_.front();
      rest_.remove_prefix(1);
      if (c == quote) return value;
      if (c != '\\') {
        value += c;
      } else {
        take_java_escape(rest_, value);
      }
    }
    fail(ErrorKind::kUsage, "{} is malformed: a quote is not closed.", source_);
  }

  std::string_view rest_;
  std::string_view source_;
};

}  // namespace

LoginModule parse_login_module(std::string_view text, std::string_view source) {
  return JaasReader(text, source).module();
}

std::optional<LoginModule> find_client_module(std::string_view text, std::string_view source) {
  for (JaasReader reader(text, source); !reader.at_end(); reader.take(';')) {
    const bool is_ours = reader.word() == "KafkaClient";
    reader.expect('{');
    if (is_ours) return reader.module();
    while (!reader.take('}')) reader.module();
  }
  return std::nullopt;
}

}  // namespace ladle::kafka
