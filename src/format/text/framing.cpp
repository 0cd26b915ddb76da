#include "format/text/framing.h"

#include <algorithm>

#include "core/error.h"
#include "format/text/syntax.h"

namespace ladle::text {
namespace {

constexpr std::string_view kHiveDelimiters = "\n\r\1";
// Every byte that a number, date, boolean or hex string can be printed with.
constexpr std::string_view kPrintedBytes = "0123456789abcdef +-.:EBCNInitylrsu";

constexpr Misfit kHoldsDelimiter{
    .loss = Loss::kDelimiters,
    .problem = "holds a delimiter, quote or line break that these text options cannot protect",
    .remedy =
        R"x(--escaped-by '\\' or --as-parquetfile (or, to remove line breaks and \001, --hive-drop-import-delims))x"};
// Hive splits at a line break whatever stands before it.
constexpr Misfit kHoldsLineBreak{
    .loss = Loss::kDelimiters,
    .problem = "holds a line break that these text options cannot protect",
    .remedy = R"x(--as-parquetfile. For text that Hive reads, --hive-drop-import-delims removes line breaks, and )x"
              R"x(--hive-delims-replacement ' ' replaces them. For other readers, --escaped-by '\\' keeps them)x"};
constexpr Misfit kLooksNull{.loss = Loss::kNullText,
                            .problem = "is the same text as is written for NULL",
                            .remedy = R"(--null-string '\\N' or --escaped-by '\\')"};
constexpr Misfit kCleaned{.loss = Loss::kDelimiters, .problem = "holds a delimiter of Hive's", .requested = true};

// Hadoop's readers end a line at CR as well as LF, which matters unless records end in something else.
bool ends_in_line_break(const TextOptions& options) { return options.record == "\n" || options.record == "\r"; }

std::string special_bytes(const TextOptions& options) {
  std::string bytes = ends_in_line_break(options) ? "\n\r" : "";
  for (const std::string& mark :
       {options.field, options.record, options.escape, options.own_delimiters ? options.enclose : "\""}) {
    if (!mark.empty() && !bytes.contains(mark.front())) bytes += mark.front();
  }
  return bytes;
}

void check_distinct(const TextOptions& options) {
  if (options.field == options.record)
    fail(ErrorKind::kUsage, "Fields and lines cannot be terminated by the same character.");
  for (const std::string& mark : {options.enclose, options.escape}) {
    if (!mark.empty() && (mark == options.field || mark == options.record)) {
      fail(ErrorKind::kUsage, "The character that encloses or escapes cannot also terminate fields or lines.");
    }
  }
}

}  // namespace

char* put_quoted(char* to, std::string_view value) {
  *to++ = '"';
  for (size_t quote = 0; (quote = value.find('"')) != std::string_view::npos; value.remove_prefix(quote + 1)) {
    to = put(put_padded(to, value.substr(0, quote + 1)), "\"");
  }
  return put(put_padded(to, value), "\"");
}

Framer::Framer(const Column& column, const TextOptions& options)
    : column_(column.as(Kind::kString)),
      options_(options),
      is_string_(column.kind == Kind::kString),
      null_is_named_((is_string_ ? options.null_string : options.null_non_string).has_value()),
      null_text_((is_string_ ? options.null_string : options.null_non_string).value_or(std::string(kDefaultNull))),
      special_bytes_(special_bytes(options)),
      specials_(special_bytes_) {
  check_distinct(options);
  ByteBuffer padded;
  padded.append(null_text_);
  bool held = true;
  null_field_.commit(put_as_sqoop(null_field_.reserve((16 * null_text_.size()) + 8), padded.view(), held));
  if (!held && options.has_nulls) fail(ErrorKind::kUsage, "The text for NULL, '{}', holds a delimiter.", null_text_);
}

Array replace_hive_delimiters(const Column& column, const Array& values, const std::string& replacement,
                              ColumnLosses losses) {
  static const ByteSet delimiters(kHiveDelimiters);
  const std::string_view all = values.all_bytes();
  if (delimiters.find(all.begin(), all.end()) == all.end()) return values;
  const auto longest = [&](int64_t row) { return values.bytes(row).size() * std::max<size_t>(replacement.size(), 1); };
  return map_bytes(column, values, all.size(), longest, [&](int64_t row, char* to) {
    const std::string_view value = values.bytes(row);
    const char* at = value.begin();
    for (const char* hit = nullptr; (hit = delimiters.find(at, value.end())) != value.end(); at = hit + 1) {
      to = put(put_padded(to, {at, hit}), replacement);
    }
    if (at != value.begin()) losses.report(row, kCleaned);
    return put_padded(to, {at, value.end()});
  });
}

bool Framer::reads_as_null(std::string_view value) const {
  return options_.has_nulls && (value == null_text_ || (!options_.own_delimiters && value == kBackslashNull));
}

bool Framer::needs_framing(const Array& values) const {
  if (options_.enclose_all) return true;
  const std::string_view all = values.all_bytes();
  const bool can_collide = is_string_ || special_bytes_.find_first_of(kPrintedBytes) != std::string::npos;
  if (can_collide && specials_.find(all.begin(), all.end()) != all.end()) return true;
  if (!is_string_ && null_text_.find_first_not_of(kPrintedBytes) != std::string::npos) return false;
  if (!is_string_ && !null_is_named_) return false;
  const char null_start = null_text_.empty() ? kBackslashNull.front() : null_text_.front();
  for (int64_t row = 0; row < values.size(); ++row) {
    const std::string_view value = values.bytes(row);
    // The first byte, or that of what follows an empty value, rules out nearly all with a branch that is predictable.
    const char start = *value.data();
    const bool may_match =
        start == null_start || start == kBackslashNull.front() || (null_text_.empty() && value.empty());
    if (may_match && reads_as_null(value) && !values.is_null(row)) return true;
  }
  return false;
}

char* Framer::put_as_sqoop(char* to, std::string_view value, bool& held) const {
  const std::string& escape = options_.escape;
  const std::string& enclose = options_.enclose;
  const bool wrapped =
      !enclose.empty() && (options_.enclose_all || value.contains(options_.field) || value.contains(options_.record));
  if (wrapped) to = put(to, enclose);
  const char* at = value.begin();
  for (const char* hit = nullptr; (hit = specials_.find(at, value.end())) != value.end(); at = hit + 1) {
    to = put_padded(to, {at, hit});
    const auto is = [rest = std::string_view(hit, value.end())](const std::string& mark) {
      return !mark.empty() && rest.starts_with(mark);
    };
    const bool separates = is(options_.field) || is(options_.record);
    if (escape.empty()) {
      const bool breaks_line = ends_in_line_break(options_) && (*hit == '\n' || *hit == '\r');
      held = held && (wrapped ? !is(enclose) : !separates && !breaks_line && (hit != value.begin() || !is(enclose)));
    } else if (is(escape) || is(enclose) || (separates && enclose.empty())) {
      // Sqoop doubles each escape and then escapes each quote, so a character that is both becomes four.
      for (int i = escape == enclose ? 3 : 1; i > 0; --i) to = put(to, escape);
    }
    *to++ = *hit;
  }
  to = put_padded(to, {at, value.end()});
  return wrapped ? put(to, enclose) : to;
}

bool Framer::needs_quotes(std::string_view value) const {
  for (const char* at = value.begin(); (at = specials_.find(at, value.end())) != value.end(); ++at) {
    if (*at != '"' || at == value.begin()) return true;
  }
  return false;
}

// An escape before an ordinary letter changes the bytes and not the value. MySQL and Hive give `\n` a meaning, so the
// escape goes before the last letter of "null".
char* Framer::put_null_lookalike(char* to, std::string_view value) const {
  bool held = true;
  char* end = put_as_sqoop(to, value, held);
  char* last = std::ranges::find_last(to, end, value.back()).begin();
  std::memmove(last + options_.escape.size(), last, end - last);
  put(last, options_.escape);
  return end + options_.escape.size();
}

Array Framer::frame(Array printed, ColumnLosses losses, int64_t& quoted) const {
  Array values = is_string_ && options_.hive_replacement
                     ? replace_hive_delimiters(column_, printed, *options_.hive_replacement, losses)
                     : std::move(printed);
  if (!needs_framing(values)) return values;

  const size_t growth =
      options_.own_delimiters ? 1 + (options_.escape.size() * (options_.escape == options_.enclose ? 3 : 1)) : 2;
  const auto longest = [&](int64_t row) { return (values.bytes(row).size() * growth) + 12; };
  const size_t expected = values.all_bytes().size() + (values.all_bytes().size() / 16) + (4 * values.size());
  const bool escape_marks_null = !options_.escape.empty() && options_.escape != options_.enclose &&
                                 special_bytes_.find_first_of(kDefaultNull) == std::string::npos;
  return map_bytes(column_, values, expected, longest, [&](int64_t row, char* to) {
    const std::string_view value = values.bytes(row);
    const bool looks_null = reads_as_null(value);
    const bool loses_to_null =
        looks_null && value == null_text_ && (null_is_named_ || (options_.own_delimiters && !escape_marks_null));
    if (loses_to_null) losses.report(row, kLooksNull.requested_if(null_is_named_));
    if (options_.own_delimiters) {
      if (looks_null && !loses_to_null) return put_null_lookalike(to, value);
      bool held = true;
      to = put_as_sqoop(to, value, held);
      if (!held)
        losses.report(row, value.find_first_of("\n\r") == std::string_view::npos ? kHoldsDelimiter : kHoldsLineBreak);
      return to;
    }
    if (loses_to_null || (!looks_null && !needs_quotes(value))) return put_padded(to, value);
    // Allowing the loss asks for Sqoop's bytes, which have no quotes.
    const Misfit& misfit = looks_null ? kLooksNull : kHoldsDelimiter;
    if (losses.log->allows(misfit)) {
      losses.report(row, misfit);
      return put_padded(to, value);
    }
    ++quoted;
    return put_quoted(to, value);
  });
}

}  // namespace ladle::text
