#include "format/text/splitter.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/strings.h"
#include "format/text/framing.h"

namespace ladle::text {
namespace {

constexpr size_t kBatchBytes = size_t{128} << 10;
// Four quotes and a delimiter, of four bytes each, and more.
constexpr size_t kLookahead = 32;
// How far a record is split before its fields are counted.
constexpr ptrdiff_t kPlainRunBytes = 1024;

// Completes "the field ...".
constexpr std::string_view kUnsureQuotes =
    "is in quotes that span lines which could each be a record. If they are, as in a file of Sqoop's, add "
    "--input-quotes none. If it is one value, add --input-quotes doubled";

std::string first_bytes(std::initializer_list<std::string_view> marks) {
  std::string bytes;
  for (const std::string_view mark : marks) bytes += mark.substr(0, 1);
  return bytes.empty() ? "\"" : bytes;
}

std::string plain_stops_of(const TextOptions& marks, bool with_cr) {
  return first_bytes({marks.field, marks.record, marks.escape, with_cr ? "\r" : ""});
}

// Latin letters in UTF-16 have a NUL for every other byte.
bool is_wide(std::string_view start, const TextOptions& marks) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return true;
  if (start.size() < 4 || (marks.field + marks.record).contains('\0')) return false;
  return (start[0] == 0 && start[2] == 0) || (start[1] == 0 && start[3] == 0);
}

int64_t count_of(std::string_view mark, std::string_view text) {
  int64_t count = 0;
  for (size_t at = 0; (at = text.find(mark, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

Splitter::Splitter(ByteSource& source, Syntax syntax, std::string path)
    : source_(source),
      syntax_(std::move(syntax)),
      marks_(syntax_.options),
      path_(std::move(path)),
      quotes_are_fourfold_(!marks_.escape.empty() && marks_.escape == marks_.enclose),
      // Import leaves a CR bare only where there is an escape character.
      crlf_ends_record_(marks_.record == "\n" && marks_.field != "\r" &&
                        (marks_.escape.empty() || !syntax_.from_hadoop)),
      cr_ends_record_(crlf_ends_record_ && marks_.escape.empty() && !syntax_.from_hadoop),
      plain_stops_(plain_stops_of(marks_, crlf_ends_record_)),
      quoted_stops_(first_bytes({marks_.enclose, marks_.escape, syntax_.quoting >= Quoting::kBackslash ? "\\" : ""})),
      separator_(first_bytes({marks_.field})),
      specials_(first_bytes({marks_.record, marks_.enclose, marks_.escape, "\r"})) {
  read_more();
  if (syntax_.from_hadoop) return;
  if (input_.view().starts_with(kByteOrderMark)) used_ = kByteOrderMark.size();
  refuse_wide_text(input_.view(), marks_, path_);
}

void refuse_wide_text(std::string_view start, const TextOptions& marks, const std::string& path) {
  if (!is_wide(start, marks)) return;
  fail(ErrorKind::kData,
       "{} is in UTF-16 or UTF-32. Save it as UTF-8, or export it with --input-encoding, such as UTF-16 or UTF-16LE.",
       path);
}

void Splitter::set_separator(std::string field) {
  syntax_.options.field = std::move(field);
  plain_stops_ = ByteSet(plain_stops_of(marks_, crlf_ends_record_));
  separator_ = ByteSet(first_bytes({marks_.field}));
}

// A record that is cut off is split again from its start, so the buffer doubles to keep the time linear.
void Splitter::read_more() {
  dropped_ += static_cast<int64_t>(used_);
  input_.drop_front(std::exchange(used_, 0));
  if (input_.size() > kLargestRecord + kLookahead) {
    fail(ErrorKind::kData,
         "{}, line {}: the record is longer than the limit of 1 GiB. A quote may be left open, or the lines may end "
         "otherwise (--input-lines-terminated-by).",
         path_, line_);
  }
  source_.check_record(dropped_, input_.size());
  const size_t largest = std::min(kLargestRecord, largest_expansion(source_.file().size()));
  // The step that reaches the limit goes past it, so that no further copy is needed to tell.
  const size_t doubled = std::max(kBatchBytes, input_.size());
  const size_t wanted = input_.size() + doubled < largest ? doubled : largest + kBatchBytes - input_.size();
  char* to = input_.reserve(wanted);
  const size_t got = source_.read({to, wanted});
  input_.commit(to + got);
  at_end_ = got < wanted;
  end_ = to + got;
  limit_ = at_end_ ? end_ : end_ - kLookahead;
}

std::span<Record> Splitter::next() {
  records_.clear();
  while (true) {
    cells_.clear();
    unescaped_.clear();
    unescaped_.reserve(input_.size());  // Cells point into it, so it must not move.
    const char* const start = input_.data() + used_;
    for (const char* at = start; at < limit_ && std::cmp_less(at - start, kBatchBytes);) {
      at = take_record(at);
      if (at == nullptr) break;
      used_ = at - input_.data();
    }
    if (!records_.empty() || at_end_) break;
    read_more();
  }
  // Only now have the cells stopped moving.
  Cell* first = cells_.data();
  for (Record& record : records_) {
    record.cells = {first, record.cells.size()};
    first += record.cells.size();
  }
  return records_;
}

inline bool Splitter::is_at(const char* at, std::string_view mark) const {
  return !mark.empty() && at < end_ && *at == mark.front() &&
         (mark.size() == 1 || std::string_view(at, end_).starts_with(mark));
}

// Its size, or 0.
inline size_t Splitter::terminator_at(const char* at) const {
  if (is_at(at, marks_.record)) return marks_.record.size();
  if (crlf_ends_record_ && is_at(at, "\r\n")) return 2;
  return cr_ends_record_ && is_at(at, "\r") ? 1 : 0;
}

inline bool Splitter::ends_field(const char* at) const {
  return is_at(at, marks_.field) || at == end_ || terminator_at(at) > 0;
}

inline void Splitter::add_cell(std::string_view text, bool is_literal) {
  cells_.emplace_back(text.begin(), static_cast<uint32_t>(text.size()), is_literal);
}

void Splitter::note(std::string_view problem) {
  if (!record_.problem.empty()) return;
  record_.problem = problem;
  record_.problem_cell = cells_.size() - first_cell_;
}

inline const char* Splitter::take_field(const char* at) {
  const char* stop = plain_stops_.find(at, limit_);
  if (stop == limit_ && !at_end_) return nullptr;
  if (!ends_field(stop)) return take_escaped(at);
  add_cell({at, stop});
  return stop;
}

// Most fields hold no mark and end in a separator, and many such are found in one step. It stops at a field's start.
inline const char* Splitter::take_plain_fields(const char* at) {
  if (marks_.field.size() != 1 || is_at(at, marks_.enclose)) return at;
  const char* const last = at + std::min(limit_ - at, kPlainRunBytes);
  for (const char* block = at; last - block > ByteSet::kBlock; block += ByteSet::kBlock) {
    const uint64_t specials = specials_.mask(block);
    for (uint64_t ends = separator_.mask(block) & ~specials & (specials - 1); ends != 0; ends &= ends - 1) {
      const char* stop = block + std::countr_zero(ends);
      add_cell({at, stop});
      at = stop + 1;
    }
    if (specials != 0) break;
  }
  return at;
}

const char* Splitter::take_record(const char* at) {
  const char* const start = at;
  record_ = {.line = line_};
  first_cell_ = cells_.size();
  may_span_lines_ = false;
  while (true) {
    at = take_plain_fields(at);
    if (cells_.size() - first_cell_ >= kMostColumns) {
      fail(ErrorKind::kData,
           "{}, line {}: the record has more than the limit of {} fields. The lines may end otherwise "
           "(--input-lines-terminated-by).",
           path_, line_, with_commas(kMostColumns));
    }
    at = is_at(at, marks_.enclose) ? take_quoted(at) : take_field(at);
    if (at == nullptr || (at >= limit_ && !at_end_)) return nullptr;
    if (!is_at(at, marks_.field)) break;
    at += marks_.field.size();
  }
  record_.raw = {start, at};
  record_.cells = std::span(cells_).subspan(first_cell_);
  at += terminator_at(at);
  record_.offset = dropped_ + (start - input_.data());
  record_.end = dropped_ + (at - input_.data());
  if (may_span_lines_ && is_ours_ && syntax_.quoting == Quoting::kImported) check_quoted_lines();
  records_.push_back(record_);
  line_ += 1 + (may_span_lines_ ? count_of(marks_.record, record_.raw) : 0);
  return at;
}

void Splitter::check_quoted_lines() {
  if (!record_.raw.contains('\n')) return;
  const auto is_whole = [&](const auto& line) {
    return std::ranges::count(line, ',') + 1 == std::ssize(record_.cells);
  };
  if (!std::ranges::all_of(record_.raw | std::views::split('\n'), is_whole)) return;
  if (is_ours_()) {
    is_ours_ = nullptr;
    return;
  }
  record_.problem = kUnsureQuotes;
  record_.problem_cell =
      std::ranges::find_if(record_.cells, [](const Cell& cell) { return cell.text().contains('\n'); }) -
      record_.cells.begin();
}

// Hive and MySQL write \N for NULL where Sqoop would double the backslash, so the text for NULL counts as it stands.
void Splitter::add_unescaped(const char* end, std::string_view raw, bool is_literal) {
  if (is_literal && (raw == marks_.null_string.value_or(std::string(kBackslashNull)) ||
                     raw == marks_.null_non_string.value_or(std::string(kBackslashNull)))) {
    add_cell(raw);
    return;
  }
  add_cell({unescaped_.view().end(), end}, is_literal);
  unescaped_.commit(end);
}

size_t Splitter::count_quotes(const char* at) const {
  size_t count = 0;
  for (; at < limit_ && is_at(at, marks_.enclose); at += marks_.enclose.size()) ++count;
  return count;
}

// Takes a run of quotes inside a field. One that is left over from those which stand for a quote closes the field.
const char* Splitter::take_quotes(const char* at, char*& to, bool& closed) {
  const size_t each = quotes_are_fourfold_ ? 4 : 2;
  const size_t count = count_quotes(at);
  for (size_t i = 0; i < count / each; ++i) to = put(to, marks_.enclose);
  if (count % each > 1) {
    note(
        "has a quote that is not written four times, as it is where one character both encloses and escapes; for "
        "doubled quotes, leave out the escape character");
  }
  closed = count % each == 1;
  return at + (count * marks_.enclose.size());
}

const char* Splitter::take_escaped(const char* start) {
  may_span_lines_ = true;
  char* to = unescaped_.data() + unescaped_.size();
  bool is_literal = false;
  for (const char* at = start; at_end_ || at < limit_;) {
    const char* stop = plain_stops_.find(at, limit_);
    to = put_padded(to, {at, stop});
    at = stop;
    if (at == limit_ && !at_end_) break;
    if (ends_field(at)) {
      add_unescaped(to, {start, at}, is_literal);
      return at;
    }
    if (!is_at(at, marks_.escape)) {
      *to++ = *at++;
    } else if (bool odd = false; quotes_are_fourfold_) {
      at = take_quotes(at, to, odd);
      if (odd) note("has a quote that is not escaped");
    } else {
      at = take_escape(at, to, is_literal);
    }
  }
  return nullptr;
}

// An escape that nothing called for is how a string is told from the text for NULL.
const char* Splitter::take_escape(const char* at, char*& to, bool& is_literal) {
  at += marks_.escape.size();
  if (at == end_) {
    note("ends in an escape character");
    return at;
  }
  if (syntax_.hive_escapes) {
    is_literal = true;
    *to = *at;
    if (*at == 'n' || *at == 'r') *to = *at == 'n' ? '\n' : '\r';
    ++to;
    return at + 1;
  }
  is_literal = is_literal || !(is_at(at, marks_.escape) || is_at(at, marks_.enclose) || ends_field(at));
  *to++ = *at;
  return at + 1;
}

// An escaped quote that is followed by more of its value would be malformed in RFC 4180, and so settles the question.
const char* Splitter::take_backslash(const char* at, char*& to, bool& escaped) {
  const bool is_quote = is_at(at + 1, marks_.enclose);
  if (is_quote || is_at(at + 1, "\\")) {
    const char* const after = ++at + marks_.enclose.size();
    escaped = true;
    if (is_quote && after < limit_ && !ends_field(after) && !is_at(after, marks_.enclose))
      syntax_.quoting = Quoting::kBackslash;
  }
  *to++ = *at;
  return at + 1;
}

bool Splitter::import_would_quote(std::string_view value) const {
  static const ByteSet delimiters(",\n\r");
  return delimiters.find(value.begin(), value.end()) != value.end() || value.starts_with('"') ||
         value == kBackslashNull || (value == kDefaultNull && !marks_.null_string);
}

const char* Splitter::take_quoted(const char* start) {
  if (quotes_are_fourfold_ && count_quotes(start) % 4 == 0) return take_escaped(start);
  may_span_lines_ = true;
  char* const value = unescaped_.data() + unescaped_.size();
  char* to = value;
  // Sqoop encloses NULL like any value.
  bool is_literal = syntax_.quoting != Quoting::kSqoop;
  bool closed = false;
  bool escaped = false;
  const char* at = start + marks_.enclose.size();
  while (!closed && at < limit_) {
    const char* stop = quoted_stops_.find(at, limit_);
    to = put_padded(to, {at, stop});
    at = stop;
    if (at == limit_) break;
    if (is_at(at, marks_.enclose)) {
      at = take_quotes(at, to, closed);
    } else if (is_at(at, marks_.escape)) {
      at = take_escape(at, to, is_literal);
    } else if (*at == '\\' && syntax_.quoting >= Quoting::kBackslash) {
      at = take_backslash(at, to, escaped);
    } else {
      *to++ = *at++;
    }
  }
  if (at >= limit_ && !at_end_) return nullptr;

  const bool whole = closed && ends_field(at);
  if (syntax_.quoting == Quoting::kImported && !(whole && import_would_quote({value, to}))) return take_field(start);
  if (escaped && syntax_.quoting == Quoting::kSpark) {
    note(
        "has a backslash that may be data or an escape. If Spark wrote the file with its default options, add "
        "--input-quotes backslash. If it was told to double its quotes, add --input-quotes doubled");
  }
  if (!whole) note(closed ? "goes on after its closing quote" : "has a quote that is never closed");
  if (!whole && closed) return take_field(at);
  add_unescaped(to, {start, at}, is_literal);
  return at;
}

}  // namespace ladle::text
