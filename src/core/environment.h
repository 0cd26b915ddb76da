#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace ladle {

/// A variable of the environment. One that is empty counts as unset.
inline std::optional<std::string> nonempty_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

/// Where temporary files go. It need not exist.
inline std::string temporary_root() { return nonempty_variable("TMPDIR").value_or("/tmp"); }

}  // namespace ladle
