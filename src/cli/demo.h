#pragma once

#include <span>
#include <string>

namespace ladle::cli {

/// `demo [DIR]`: makes a small SQLite shop in DIR, runs some commands on it and shows each with its output. It takes no
/// site settings, so it stays on this machine. Throws a usage Error if DIR holds files and is not an earlier demo's.
int run_demo(std::span<const std::string> words);

}  // namespace ladle::cli
