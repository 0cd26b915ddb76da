#pragma once

#include <span>
#include <string_view>

#include "connector/connector.h"

/// Every connector and every option that this program has.
namespace ladle {

/// The ends that a job has unless an option chooses another.
inline constexpr std::string_view kTableConnector = "table";
inline constexpr std::string_view kDirectoryConnector = "directory";

std::span<const Connector* const> all_connectors();
/// Throws a usage Error if there is none.
const Connector& connector_named(std::string_view name);

/// In the order of the help.
std::span<const Option> all_options();

}  // namespace ladle
