#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "connector/plugin/description.h"

namespace ladle::plugin {

/// By name: the programs that come with Ladle and those in $LADLE_HOME/connectors, which win. A program's name is that
/// of its file, up to any dot.
std::map<std::string, std::filesystem::path> installed_programs();

/// From NAME.json beside it, or else from the program. Its answer is remembered until its file changes or it is
/// `asked_again`. Throws an Error that says what is wrong.
Description describe(const std::string& name, const std::filesystem::path& program, bool asked_again);

}  // namespace ladle::plugin
