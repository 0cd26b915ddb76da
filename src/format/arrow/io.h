#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>

#include "storage/file_system.h"

namespace ladle {

/// Our file as Arrow's libraries take it. It must outlive its adapter, and its Errors pass through.
std::shared_ptr<arrow::io::RandomAccessFile> arrow_input(InputFile& file);

}  // namespace ladle
