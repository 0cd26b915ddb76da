#pragma once

#include <optional>
#include <string>

#include "core/properties.h"
#include "core/secret.h"

namespace ladle {

/// On the terminal. Nothing, with a warning, if there is none.
std::optional<Secret> ask_for_password();

/// The password in a file, decoded as the properties say.
Secret read_password_file(const std::string& path, const Properties& properties);

}  // namespace ladle
