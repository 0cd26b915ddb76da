#include "storage/arrow/part.h"

namespace ladle {

extern "C" const void* ladle_part() {
  static constexpr ArrowStores kFunctions{open_google_store, open_azure_store, open_libhdfs};
  return &kFunctions;
}

}  // namespace ladle
