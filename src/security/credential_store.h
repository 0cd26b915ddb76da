#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/properties.h"
#include "core/secret.h"

namespace ladle {

/// The password that Hadoop would give for `alias`: from the first of the JCEKS stores in
/// hadoop.security.credential.provider.path that has it, or else from the property of that name.
/// Throws an Error if none has it, or if a store before it is corrupt or has another password. Messages
/// call the alias `shown`.
Secret read_credential(const std::string& alias, std::string_view shown, const Properties& properties);

/// As `read_credential`, but only from the stores, and nothing if none has the alias.
std::optional<Secret> find_credential(const std::string& alias, const Properties& properties);

}  // namespace ladle
