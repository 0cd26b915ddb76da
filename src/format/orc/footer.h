#pragma once

#include <string>
#include <string_view>

#include "storage/file_system.h"

/// What liborc leaves undone in a footer.
namespace ladle::orc_format {

/// The most bytes that follow a file's footer.
inline constexpr size_t kLongestPostscript = 256;

/// liborc neither writes nor reads the `calendar` field. Java's ORC takes a file without it to count
/// days as java.sql.Date does, by the Julian calendar before 1582, and would show 0001-01-01 as 0001-01-03.
///
/// A file `for_old_hive` declares that calendar, and passes for one of the first Java writer. Hive 2.1 fails on a
/// writer's version that it does not know, and no Hive trusts that writer's statistics of stripes.
///
/// `tail` is the end of a file that liborc wrote, from anywhere before its postscript. Returns what replaces it.
std::string completed_tail(std::string_view tail, bool compressed, bool for_old_hive);

/// Takes orc::Reader::getSerializedFileTail.
bool counts_julian_days(std::string_view file_tail, bool written_by_java);

/// Throws PastLimit or Malformed for a footer on which liborc would overflow the stack or use up the memory.
void check_footer(InputFile& file);

}  // namespace ladle::orc_format
