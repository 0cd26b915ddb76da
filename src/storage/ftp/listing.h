#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/file_system.h"

namespace ladle::ftp {

struct Listed {
  /// Without its time, which a listing gives only roughly.
  FileInfo info;
  /// If so, `info` describes the link and not what it leads to.
  bool is_link = false;
  /// Empty where the server has no such thing.
  std::string group;
};

/// One line of a listing, as `ls -l` or Windows prints it. Nothing for a total, or for "." and "..". Throws a data
/// Error for any other line, since a file must not go unnoticed.
std::optional<Listed> parse_listed(std::string_view line);

}  // namespace ladle::ftp
