#pragma once

#include <span>
#include <string>

namespace ladle::cli {

/// `connector list` asks every plug-in to describe itself anew. `connector test NAME [OPTIONS]` reads what those
/// options name, and adds a few rows to it if the plug-in is a sink. Both return 1 if a plug-in is at fault.
int run_connector_command(std::span<const std::string> words, bool as_sqoop);

}  // namespace ladle::cli
