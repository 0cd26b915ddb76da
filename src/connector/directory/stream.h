#pragma once

#include <memory>

#include "connector/connector.h"
#include "format/options.h"

namespace ladle {

/// For --target-dir -: all rows as one file on standard output. What has been written cannot be taken back, so only the
/// exit status tells whether it is complete.
std::unique_ptr<Destination> make_standard_output(FormatOptions format);

}  // namespace ladle
