#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/properties.h"

/// Java's login configuration. Malformed text throws a usage Error that names `source` and repeats none of the text.
namespace ladle::kafka {

struct LoginModule {
  /// Without its package.
  std::string name;
  Properties options;
};

/// The value of sasl.jaas.config: MODULE FLAG NAME=VALUE ... ;
LoginModule parse_login_module(std::string_view text, std::string_view source);

/// The first module in the KafkaClient section of a file's contents, if it has one.
std::optional<LoginModule> find_client_module(std::string_view text, std::string_view source);

}  // namespace ladle::kafka
