#pragma once

#include "storage/arrow/cloud_stores.h"
#include "storage/arrow/libhdfs.h"

namespace ladle {

/// See core/part.h.
struct ArrowStores {
  static constexpr std::string_view kPart = "storage_arrow";

  decltype(&open_google_store) open_google;
  decltype(&open_azure_store) open_azure;
  decltype(&open_libhdfs) open_hdfs;
};

}  // namespace ladle
