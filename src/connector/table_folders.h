#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "storage/file_system.h"

/// The folders of table formats, in which a log and not the listing says which files hold the rows.
namespace ladle {

/// The paths of the files that hold the table's rows now, or nothing for a plain folder. Throws a data Error for a
/// table whose rows cannot be told from its files and its log's plain entries.
std::optional<std::set<std::string>> current_files(const Location& folder, std::span<const FileInfo> entries);

/// The same for a folder that may be too large to list, or closed to this user but for the way through it.
std::optional<std::set<std::string>> current_files(const Location& folder);

/// The folders that hold the partition `folder`, innermost first: those that could be the top of its table.
std::vector<Location> possible_tables(const Location& folder);

/// Throws a usage Error if files that are added to `folder` would be no part of the table that it belongs to.
void require_plain_folder(const Location& folder);

}  // namespace ladle
