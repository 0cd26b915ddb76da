#pragma once

#include <functional>
#include <string>

#include "storage/store_settings.h"

/// The job's login to S3, for Amazon's other services.
namespace ladle::s3 {

struct AccessKeys {
  std::string id;
  Secret secret;
  /// Empty unless they expire.
  Secret token;
};

struct Login {
  std::string region;
  /// Returns the keys that are valid now.
  std::function<AccessKeys()> keys;
};

}  // namespace ladle::s3
