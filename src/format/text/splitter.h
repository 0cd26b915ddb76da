#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_set.h"
#include "core/bytes.h"
#include "format/compressed_stream.h"
#include "format/limits.h"
#include "format/text/syntax.h"

namespace ladle::text {

/// As much as PostgreSQL puts in one row or MySQL in one packet.
inline constexpr size_t kLargestRecord = size_t{1} << 30;

/// One field, without its quotes and escapes. Its bytes are padded.
struct Cell {
  const char* data;
  uint32_t size;
  /// It was written in a way that says it is a value, even if it is the same as the text for NULL.
  bool is_literal;

  std::string_view text() const { return {data, size}; }
};

struct Record {
  /// Where it starts, from 1. Lines end at the record terminator.
  int64_t line = 0;
  /// As in the file, without its terminator.
  std::string_view raw;
  /// At least one.
  std::span<Cell> cells;
  /// Empty if the record is well formed; else it completes "the field ...".
  std::string_view problem;
  size_t problem_cell = 0;
  /// Where it starts among the source's bytes, and where its terminator ends.
  int64_t offset = 0;
  int64_t end = 0;

  /// Empty at the end of the file.
  std::string_view terminator() const { return {raw.end(), raw.begin() + (end - offset)}; }
};

/// Throws a data Error if the `start` of a file shows it to be in UTF-16 or UTF-32.
void refuse_wide_text(std::string_view start, const TextOptions& marks, const std::string& path);

/// Undoes the framing of a file's fields. It knows no columns and judges no record: whoever reads them decides which is
/// a header, a blank line or an error.
class Splitter {
 public:
  /// `path` is for messages.
  Splitter(ByteSource& source, Syntax syntax, std::string path);

  /// Before the first `next`: the bytes that the file starts with, and a way to act on what they show.
  std::string_view start() const { return input_.view().substr(used_); }
  void set_separator(std::string field);
  /// For a file that Sqoop may have written, which quoted nothing. A quoted value of several lines is then a problem if
  /// each line has as many fields as a record, unless `is_ours` says that Ladle wrote the file. It is asked only then.
  void doubt_quotes(std::function<bool()> is_ours) { is_ours_ = std::move(is_ours); }

  /// The next records, which last until the next call; none at the end. Throws a data Error for one that is longer
  /// than kLargestRecord, or has more fields than kMostColumns.
  std::span<Record> next();

 private:
  /// Each `take` returns where it stopped, or null if more of the file is needed to tell.
  const char* take_record(const char* at);
  const char* take_plain_fields(const char* at);
  const char* take_field(const char* at);
  const char* take_quoted(const char* start);
  const char* take_escaped(const char* start);
  const char* take_quotes(const char* at, char*& to, bool& closed);
  const char* take_escape(const char* at, char*& to, bool& is_literal);

  const char* take_backslash(const char* at, char*& to, bool& escaped);
  void check_quoted_lines();

  bool is_at(const char* at, std::string_view mark) const;
  size_t terminator_at(const char* at) const;
  bool ends_field(const char* at) const;
  size_t count_quotes(const char* at) const;
  bool import_would_quote(std::string_view value) const;
  void add_cell(std::string_view text, bool is_literal = false);
  void add_unescaped(const char* end, std::string_view raw, bool is_literal);
  void note(std::string_view problem);
  void read_more();

  ByteSource& source_;
  Syntax syntax_;
  const TextOptions& marks_;
  std::string path_;
  /// Sqoop writes a character that both encloses and escapes four times.
  bool quotes_are_fourfold_;
  bool crlf_ends_record_;
  bool cr_ends_record_;
  ByteSet plain_stops_;
  ByteSet quoted_stops_;
  ByteSet separator_;
  /// The first bytes of all other marks.
  ByteSet specials_;

  std::function<bool()> is_ours_;

  ByteBuffer input_;
  size_t used_ = 0;
  int64_t dropped_ = 0;
  bool at_end_ = false;
  const char* end_ = nullptr;
  /// Short of `end_` until the file has ended, so that whatever starts before it can be seen whole.
  const char* limit_ = nullptr;
  int64_t line_ = 1;

  ByteBuffer unescaped_;
  std::vector<Cell> cells_;
  std::vector<Record> records_;
  /// Of the record in progress.
  Record record_;
  size_t first_cell_ = 0;
  bool may_span_lines_ = false;
};

}  // namespace ladle::text
