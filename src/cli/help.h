#pragma once

#include <span>
#include <string>
#include <string_view>

/// Everything that is made from the declarations of the tools and their options.
namespace ladle::cli {

inline constexpr std::string_view kSqoopVersion = "1.4.7";

std::string program_help(std::string_view program);
/// Throws a usage Error if there is no such command.
std::string command_help(std::string_view command, std::string_view program);

/// docs/cli.md.
std::string reference_page();
/// ladle(1), in roff.
std::string manual_page();

/// Throws a usage Error unless `shell` is bash or zsh.
std::string completion_script(std::string_view shell);

/// As Command::run.
int run_help_command(std::span<const std::string> words, bool as_sqoop);
int run_version_command(std::span<const std::string> words, bool as_sqoop);
int run_completion_command(std::span<const std::string> words, bool as_sqoop);

}  // namespace ladle::cli
