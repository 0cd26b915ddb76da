#pragma once

#include <string_view>

#include "storage/file_system.h"

/// What liborc leaves undone in a footer.
namespace ladle::orc_format {

/// liborc does not read the `calendar` field. Java's ORC takes a file without it to count days as java.sql.Date does,
/// by the Julian calendar before 1582. Takes orc::Reader::getSerializedFileTail.
bool counts_julian_days(std::string_view file_tail, bool written_by_java);

/// Throws PastLimit or Malformed for a footer on which liborc would overflow the stack or use up the memory.
void check_footer(InputFile& file);

}  // namespace ladle::orc_format
