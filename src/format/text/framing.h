#pragma once

#include <cstdint>
#include <string>

#include "core/byte_set.h"
#include "format/options.h"
#include "types/array.h"
#include "types/loss.h"

namespace ladle::text {

inline constexpr std::string_view kDefaultNull = "null";

/// In RFC 4180's quotes. `value` is padded.
char* put_quoted(char* to, std::string_view value);

/// Puts `replacement` for each line break and 0x01 in a column of strings, and counts the values that change.
Array replace_hive_delimiters(const Column& column, const Array& values, const std::string& replacement,
                              ColumnLosses losses);

/// Makes one column's printed values safe to stand between delimiters, by the rules in docs/text.md.
class Framer {
 public:
  /// Throws a usage Error if the options contradict each other.
  Framer(const Column& column, const TextOptions& options);

  /// NULLs stay NULL. `quoted` counts the values that got quotes which the user had not asked for.
  Array frame(Array printed, ColumnLosses losses, int64_t& quoted) const;

  /// What to write for NULL. It is padded.
  std::string_view null_field() const { return null_field_.view(); }

 private:
  bool reads_as_null(std::string_view value) const;
  bool needs_framing(const Array& values) const;
  /// Returns the end of what it wrote. `held` is cleared if the value would not read back.
  char* put_as_sqoop(char* to, std::string_view value, bool& held) const;
  bool needs_quotes(std::string_view value) const;
  char* put_null_lookalike(char* to, std::string_view value) const;

  Column column_;
  TextOptions options_;
  bool is_string_;
  bool null_is_named_;
  std::string null_text_;
  std::string special_bytes_;
  ByteSet specials_;
  ByteBuffer null_field_;
};

}  // namespace ladle::text
