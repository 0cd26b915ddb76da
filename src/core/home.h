#pragma once

#include <string>

namespace ladle {

/// The name of this process's user. If the system does not know it, $USER, or else its number.
std::string account_name();

/// This machine's name, which need not include its domain.
std::string host_name();

/// $HOME, or else the account's. Throws a usage Error if there is none.
std::string user_home();

/// Where Ladle keeps its state: $LADLE_HOME, or else ~/.ladle. It need not exist.
std::string ladle_home();

/// The file with the token that the server demands.
inline std::string server_token_file() { return ladle_home() + "/server.token"; }

}  // namespace ladle
