#include "store/command.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/secret_names.h"

namespace ladle::store {

using nlohmann::json;

// The library's messages quote the text, which may hold a password.

std::string to_text(const Command& command) try {
  const json object = {{"tool", command.tool},   {"options", command.options}, {"properties", command.properties},
                       {"extra", command.extra}, {"paths", command.paths},     {"as_sqoop", command.as_sqoop}};
  return object.dump(-1, ' ', true);
} catch (const json::exception&) {
  fail(ErrorKind::kUsage, "A job's options must be UTF-8 text.");
}

Command command_from_text(const std::string& text) try {
  const json object = json::parse(text);
  return {.tool = object.at("tool"),
          .options = object.at("options"),
          .properties = object.at("properties"),
          .extra = object.at("extra"),
          .paths = object.at("paths"),
          .as_sqoop = object.at("as_sqoop")};
} catch (const json::exception&) {
  fail(ErrorKind::kData, "The job's saved command is damaged. Delete the job and create it again.");
}

SecretsTaken take_secrets_out(Command& command) {
  bool asks = command.options.erase("password") > 0;
  std::vector<std::string> left_out;
  for (const auto& [values, prefix] : {std::pair{&command.options, "--"}, {&command.properties, "-D "}}) {
    for (auto& [name, value] : *values) {
      if (is_secret_name(name)) left_out.push_back(prefix + name);
      for (const std::string& part : is_url(value) ? hide_in_url(value, "") : std::vector<std::string>()) {
        if (name == "connect" && part == "password") {
          asks = true;
        } else {
          left_out.push_back(fmt::format("the {} in {}{}", part, prefix, name));
        }
      }
    }
    std::erase_if(*values, [](const auto& entry) { return is_secret_name(entry.first); });
  }
  asks = asks && !command.options.contains("password-file") && !command.options.contains("password-alias");
  if (asks) command.options["P"] = "";
  return {.asks_for_password = asks, .others = left_out};
}

}  // namespace ladle::store
