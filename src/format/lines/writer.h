#pragma once

#include <memory>

#include "format/format.h"

namespace ladle::lines {

/// Finishing either closes the `stream`.
std::unique_ptr<FileWriter> make_csv_writer(const Schema& stored, std::unique_ptr<OutputFile> stream);
std::unique_ptr<FileWriter> make_json_writer(const Schema& stored, std::unique_ptr<OutputFile> stream);

}  // namespace ladle::lines
