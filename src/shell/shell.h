#pragma once

#include <span>
#include <string>

namespace ladle::shell {

/// Runs the script that `arguments` name or, with none, what standard input gives. Returns the exit status.
int run_shell(std::span<const std::string> arguments);

}  // namespace ladle::shell
