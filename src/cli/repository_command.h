#pragma once

#include <span>
#include <string>

namespace ladle::cli {

/// `sqoop2-tool` or `ladle repository`, with the words that follow.
int run_repository_command(std::span<const std::string> words, bool as_sqoop);

}  // namespace ladle::cli
