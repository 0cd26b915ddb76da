#pragma once

#include <functional>
#include <memory>
#include <string>

#include "storage/file_system.h"
#include "storage/store_settings.h"

namespace ladle::ftp {

class Files : public FileSystem {
 public:
  /// Where the login starts.
  virtual std::string home() = 0;
};

/// `scheme` is ftp, ftps or sftp, and `authority` is [USER[:PASSWORD]@]HOST[:PORT]. What it lacks comes from Hadoop's
/// fs.ftp.* or fs.sftp.* settings. Nothing connects before the first call.
std::shared_ptr<Files> open_files(const std::string& scheme, const std::string& authority,
                                  const StoreSettings& settings);

/// USER@HOST of USER:PASSWORD@HOST, as FileSystem::root shows it.
std::string without_password(const std::string& authority);

}  // namespace ladle::ftp
