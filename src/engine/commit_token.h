#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ladle {

/// How a saved job learns, after a crash, whether a commit happened. A sink calls it once, just before its commit, with
/// an address that holds no secret. It returns a token of letters and digits that has never been used before, which the
/// sink commits together with the rows. It is empty for a job that keeps no position.
using IssueToken = std::function<std::string(const std::string& address)>;

/// The address of a sink that can keep no token. A run that dies during that commit leaves its job in doubt.
inline constexpr std::string_view kKeepsNoToken = "table";

}  // namespace ladle
