#pragma once

#include <functional>
#include <string>

#include "storage/file_system.h"

/// What is made from private data stays as private. A file system that has no `access` is left to its own policies.
namespace ladle {

/// Readies a new folder, in which files for `origin` will be made: they inherit what they would in `origin`, and
/// nobody else can reach them yet. Does nothing unless `origin` is a folder.
void open_as_private(const Location& folder, const Location& origin);

/// Gives `folder` and the folders below it the access of their counterparts in `origin`. Each file for which
/// `is_new(relative_name)` loses any right that the most private file beside its counterpart lacks.
void match_access(const Location& folder, const Location& origin,
                  const std::function<bool(const std::string& name)>& is_new);

/// Leaves `file` open to nobody who cannot read the file `origin`.
void keep_as_private(const Location& file, const Location& origin);

}  // namespace ladle
