#pragma once

#include <optional>
#include <string>

#include "core/secret.h"
#include "types/convert.h"

namespace ladle::sync {

/// Gives each value as the lower-case hex of the SHA-256 of its text, or with a `key` of its HMAC. Bytes are their own
/// text. NULL stays NULL. For one thread.
Converter make_hasher(const Column& column, const std::optional<Secret>& key);

}  // namespace ladle::sync
