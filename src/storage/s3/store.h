#pragma once

#include <memory>
#include <string>

#include "storage/object_store.h"
#include "storage/store_settings.h"

/// S3 on the AWS SDK that Arrow brings. Arrow's own S3 file system hides the ids of multipart uploads, and without
/// them a file can be published only by a copy, which S3 limits to 5 GB.
namespace ladle::s3 {

/// Reads the properties as s3::read_options does. The SDK starts when the first store is opened.
std::unique_ptr<ObjectStore> open_store(const std::string& scheme, const std::string& bucket,
                                        const StoreSettings& settings);

}  // namespace ladle::s3
