#pragma once

#include "storage/s3/bucket.h"
#include "storage/s3/login.h"

namespace ladle::s3 {

/// What needs the AWS SDK. See core/part.h.
struct Sdk {
  static constexpr std::string_view kPart = "storage_s3_sdk";

  std::unique_ptr<Bucket> (*open_bucket)(const std::string& scheme, const std::string& name, const StoreSettings&);
  /// `region` is empty for that of the properties, the environment or the machine. `service` is for messages.
  Login (*find_login)(const StoreSettings&, const std::string& region, const std::string& service);
};

}  // namespace ladle::s3
