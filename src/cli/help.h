#pragma once

#include <string>
#include <string_view>

/// Everything that is made from the declarations of the tools and their options.
namespace ladle::cli {

std::string program_help(std::string_view program);
/// Throws a usage Error if there is no such command.
std::string command_help(std::string_view command, std::string_view program);

/// docs/cli.md.
std::string reference_page();
/// ladle(1), in roff.
std::string manual_page();

/// Throws a usage Error unless `shell` is bash or zsh.
std::string completion_script(std::string_view shell);

}  // namespace ladle::cli
