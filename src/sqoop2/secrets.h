#pragma once

#include <optional>

#include "sqoop2/model.h"
#include "store/vault.h"

/// A link's secrets: its password, those within its URLs, and the values of its maps' sensitive keys.
namespace ladle::sqoop2 {

/// With the key file in $LADLE_HOME.
store::Vault open_vault();

/// Encrypts the secrets in the link's values, and leaves there only what may be shown.
void seal(Link& link, const store::Vault& vault);
/// The values of a sealed link with their secrets; nothing if another key sealed them.
std::optional<Values> unsealed(const Link& link, const store::Vault& vault);
/// The same, but it throws a data Error in that case.
Values require_unsealed(const Link& link, const store::Vault& vault);

/// A client that changes a link has not been shown its secrets. This gives `link`, which is not yet sealed, those of
/// `old` that it leaves out, unless it leads somewhere else.
void keep_secrets(Link& link, const Link& old, const store::Vault& vault, Problems& problems);

/// Whether a URL has the mask that replies put in place of its password.
bool is_masked(std::string_view url);

}  // namespace ladle::sqoop2
