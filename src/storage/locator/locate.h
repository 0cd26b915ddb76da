#pragma once

#include <optional>
#include <string>

#include "core/properties.h"
#include "core/secret.h"
#include "storage/file_system.h"

namespace ladle {

/// The place that a path or URI names. A path without a scheme is on fs.defaultFS, and a relative one there is below
/// the user's home directory. Places on one file system, under the same settings, share their FileSystem. Thread-safe.
///
/// Throws a usage Error for a kind of file system that we cannot reach.
Location locate(const std::string& path, const Properties& properties);

/// The file system that `path` is on, if it is of a kind that we cannot reach. This opens nothing.
std::optional<std::string> unreachable_file_system(const std::string& path, const Properties& properties);

/// Looks an alias up in the credential stores that the properties name.
using CredentialFinder = std::optional<Secret> (*)(const std::string& alias, const Properties& properties);

/// Lets the keys of object stores come from credential stores, which are themselves reached through `locate`.
void find_credentials_with(CredentialFinder finder);

/// From those credential stores, or else from the property of that name.
std::optional<Secret> find_secret(const std::string& name, const Properties& properties);

/// Gives back the tokens that this process was issued, as it ends. It never throws.
void log_out_of_file_systems();

}  // namespace ladle
