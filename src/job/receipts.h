#pragma once

#include <stop_token>
#include <string>

#include "core/properties.h"

/// How a saved job learns what became of a commit that it promised. `address` is a directory's URI, or what a sink gave
/// to Delivery::receipt. `properties` say how to reach it.
namespace ladle {

/// Whether the commit with that token happened. Once this has returned false, it never will. Throws if that is unknown.
bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop);

/// Nobody will ask about the token again.
void discard_receipt(const std::string& address, const std::string& token, const Properties& properties);

}  // namespace ladle
