#pragma once

#include <string>

namespace ladle::store {

/// Makes the folder that `path` is in, if it is missing, for its owner alone. Whoever then makes the file learns of a
/// failure.
void make_private_parent(const std::string& path);

/// Opens a file with those flags. If it is missing, it and its folder are made for their owner alone. Throws a usage
/// Error.
int open_private_file(const std::string& path, int flags);

}  // namespace ladle::store
