#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/directory_sink.h"
#include "connector/hive_spec.h"

namespace ladle {

/// A Hive table, as docs/hive.md describes. It looks the table up at once, and throws if `hive.creation` forbids it as
/// it is. Of `directory`, the target says only where files may be staged. With a `merge_key`, rows replace those that
/// have the same values in those columns.
std::unique_ptr<Sink> make_hive_sink(HiveSpec hive, DirectorySpec directory, std::vector<std::string> merge_key,
                                     const std::stop_token& stop);

/// Converts values as that sink would, and writes nothing.
std::unique_ptr<Sink> make_hive_rehearsal(HiveSpec hive, DirectorySpec directory, const std::stop_token& stop);

/// Creates the table unless `hive.creation` lets one that exists do. Returns whether it did.
bool create_hive_table(const HiveSpec& hive, hive::Table table, const std::stop_token& stop);

}  // namespace ladle
