#pragma once

#include "storage/ftp/client.h"
#include "storage/store_settings.h"

namespace ladle::ftp {

/// The address and login that these stand for. The arguments are those of `open_files`.
Server server_of(const std::string& scheme, const std::string& authority, const StoreSettings& settings);

}  // namespace ladle::ftp
