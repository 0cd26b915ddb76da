#include "format/text/hive.h"

#include <simdutf.h>

#include "core/byte_set.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/compressed_stream.h"
#include "types/utf8.h"

namespace ladle::text {
namespace {

constexpr size_t kReadBytes = size_t{1} << 20;
constexpr size_t kLongestLine = size_t{256} << 20;

constexpr Misfit kBreaksHiveRow{
    .loss = Loss::kDelimiters,
    .problem = "holds a line break or the field delimiter, which the Hive table has no escape for",
    .remedy =
        "a table that declares ESCAPED BY, or one that this import creates (or, to remove line breaks and \\001, "
        "--hive-drop-import-delims)"};
constexpr Misfit kBreaksOldHiveRow{
    .loss = Loss::kDelimiters,
    .problem = "holds a line break, which Hive 1 cannot read in a text table",
    .remedy = "a new table with --as-parquetfile (or, to remove line breaks and \\001, --hive-drop-import-delims)"};
constexpr Misfit kIsHiveNull{.loss = Loss::kNullText,
                             .problem = "is the Hive table's text for NULL",
                             .remedy = "a table with another serialization.null.format"};

char translated(char c, std::string_view from, std::string_view to) { return from.contains(c) ? to[from.find(c)] : c; }

Array to_base64(const Array& values, ColumnLosses /*losses*/) {
  static const Column text{.name = "text"};
  const auto longest = [&](int64_t row) { return simdutf::base64_length_from_binary(values.bytes(row).size()); };
  return map_bytes(text, values, 2 * values.all_bytes().size(), longest, [&](int64_t row, char* to) {
    return to + simdutf::binary_to_base64(values.bytes(row).begin(), values.bytes(row).size(), to);
  });
}

// Hive takes bytes that are not Base64 as they are.
Array from_base64(const Column& column, const Array& values) {
  const auto longest = [&](int64_t row) { return values.bytes(row).size(); };
  return map_bytes(column, values, values.all_bytes().size(), longest, [&](int64_t row, char* to) {
    const std::string_view text = values.bytes(row);
    const simdutf::result decoded = simdutf::base64_to_binary(text.begin(), text.size(), to);
    return decoded.error == simdutf::SUCCESS ? to + decoded.count : put(to, text);
  });
}

class HiveFramer {
 public:
  HiveFramer(const Column& column, const TextOptions& options)
      : column_(column.as(Kind::kString)),
        // Hive undoes escapes in strings alone.
        escape_(column.kind == Kind::kString ? options.escape : ""),
        escapes_line_breaks_(options.escapes_line_breaks),
        null_text_(options.null_string.value_or("")),
        specials_("\n\r" + options.field + escape_) {}

  Array operator()(const Array& values, ColumnLosses losses) const {
    if (!needs_framing(values)) return values;
    const auto longest = [&](int64_t row) { return (2 * values.bytes(row).size()) + 1; };
    const size_t size = values.all_bytes().size();
    return map_bytes(column_, values, size + (size / 16), longest, [&](int64_t row, char* to) {
      char* const start = to;
      const std::string_view value = values.bytes(row);
      // Hadoop drops this mark where a file starts with it.
      if (value.starts_with(kByteOrderMark)) to = put(to, escape_);
      const char* at = value.begin();
      for (const char* hit = nullptr; (hit = specials_.find(at, value.end())) != value.end(); at = hit + 1) {
        if (const bool is_break = !escapes_line_breaks_ && (*hit == '\n' || *hit == '\r');
            is_break || escape_.empty()) {
          losses.report(row, is_break ? kBreaksOldHiveRow : kBreaksHiveRow);
          break;
        }
        to = put(put_padded(to, {at, hit}), escape_);
        *to++ = translated(*hit, "\n\r", "nr");
      }
      to = put_padded(to, {at, value.end()});
      if (std::string_view(start, to) != null_text_) return to;

      // Hive looks for NULL before it undoes escapes, so a needless one protects the value.
      const size_t plain = value.find_last_not_of("nr");
      if (escape_.empty() || value != null_text_ || plain == std::string_view::npos) {
        losses.report(row, kIsHiveNull);
        return to;
      }
      return put(put(start + plain, escape_), value.substr(plain));
    });
  }

 private:
  bool needs_framing(const Array& values) const {
    const std::string_view all = values.all_bytes();
    if (specials_.find(all.begin(), all.end()) != all.end()) return true;
    for (int64_t row = 0; row < values.size(); ++row) {
      const std::string_view value = values.bytes(row);
      if ((value == null_text_ && !values.is_null(row)) || value.starts_with(kByteOrderMark)) return true;
    }
    return false;
  }

  Column column_;
  std::string escape_;
  bool escapes_line_breaks_;
  std::string null_text_;
  ByteSet specials_;
};

/// The fields of some lines, column by column.
class Lines {
 public:
  Lines(const TextOptions& options, std::span<const size_t> fields)
      : options_(options),
        specials_(options.field + options.escape),
        width_(fields.empty() ? 0 : std::ranges::max(fields) + 1) {}

  void add(std::string_view line) {
    const size_t first = cells_.size();
    cells_.resize(first + width_);
    const char* start = line.begin();
    for (size_t field = 0; field < width_; ++field) {
      const char* end = specials_.find(start, line.end());
      while (end != line.end() && *end != options_.field.front())
        end = specials_.find(std::min(end + 2, line.end()), line.end());
      if (std::string_view(start, end) != options_.null_string) cells_[first + field] = {start, end};
      if (end == line.end()) break;
      start = end + 1;
    }
    ++rows_;
  }

  int64_t rows() const { return rows_; }

  Array bytes(const Column& column, size_t field) const {
    ArrayBuilder builder(column, rows_);
    for (int64_t row = 0; row < rows_; ++row) {
      const std::optional<std::string_view>& cell = cells_[(row * width_) + field];
      if (!cell) {
        builder.set_null(row);
      } else if (column.kind == Kind::kString && !options_.escape.empty() && cell->contains(options_.escape)) {
        builder.end_value(row, put_unescaped(builder.begin_value(row, cell->size()), *cell));
      } else {
        builder.set_bytes(row, *cell);
      }
    }
    return builder.finish();
  }

 private:
  char* put_unescaped(char* to, std::string_view text) const {
    for (size_t i = 0; i < text.size(); ++i) {
      const bool escaped = text[i] == options_.escape.front() && i + 1 < text.size();
      const char c = text[escaped ? ++i : i];
      *to++ = escaped && options_.escapes_line_breaks ? translated(c, "nr", "\n\r") : c;
    }
    return to;
  }

  const TextOptions& options_;
  ByteSet specials_;
  /// Each line has this many cells, which reach to the last field that is wanted.
  size_t width_;
  std::vector<std::optional<std::string_view>> cells_;
  int64_t rows_ = 0;
};

}  // namespace

Converter make_hive_printer(const Column& column, const TextOptions& options) {
  const Converter print = column.kind == Kind::kBinary ? to_base64 : make_printer(column, Zone());
  return then(print, HiveFramer(column, options));
}

Array parse_as_hive(const Column& column, const Array& text, ColumnLosses losses) {
  if (column.kind == Kind::kString) return checked_utf8(column, text, losses);
  if (column.kind == Kind::kBinary) return from_base64(column, text);
  LossLog found(AllowedLosses().set(std::to_underlying(Loss::kRange)));
  Array values = make_converter(column.as(Kind::kString), column, Zone(), false)(text, {.log = &found, .column = 0});
  // Hive rounds a number to its type as we do, but it keeps nanoseconds.
  for (const LossLog::Refusal& refusal : found.take_refusals()) {
    if (column.kind == Kind::kTimestamp) losses.report(refusal.row, refusal.misfit);
  }
  return values;
}

void read_hive_text(InputFile& file, const TextOptions& options, const Schema& columns, std::span<const size_t> fields,
                    LossLog& losses, const BatchHandler& handler) {
  constexpr int64_t kBatchRows = 4096;
  static const ByteSet line_ends("\n\r");
  const std::unique_ptr<ByteSource> source = decompressed_input(file, codec_of_file(file.path()));
  ByteBuffer buffer;
  for (bool at_start = true, ended = false; !ended; at_start = false) {
    const size_t wanted = std::max(kReadBytes, buffer.size());
    char* room = buffer.reserve(wanted);
    const size_t got = source->read({room, wanted});
    buffer.commit(room + got);
    ended = got < wanted;
    if (at_start && buffer.view().starts_with(kByteOrderMark)) buffer.drop_front(kByteOrderMark.size());

    std::string_view rest = buffer.view();
    for (int64_t rows = kBatchRows; rows == kBatchRows;) {
      Lines lines(options, fields);
      while (!rest.empty() && lines.rows() < kBatchRows) {
        const std::string_view line(rest.begin(), line_ends.find(rest.begin(), rest.end()));
        // The byte after a line's end tells CR from CR LF.
        if (!ended && line.size() + 2 > rest.size()) break;
        lines.add(line);
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
      }
      rows = lines.rows();
      if (rows == 0) break;
      Batch batch{.rows = rows};
      for (size_t i = 0; i < columns.size(); ++i) {
        const Column raw = columns[i].kind == Kind::kString ? columns[i] : columns[i].as(Kind::kBinary);
        batch.columns.push_back(parse_as_hive(columns[i], lines.bytes(raw, fields[i]), {.log = &losses, .column = i}));
      }
      handler(std::move(batch));
    }
    if (rest.size() > kLongestLine)
      fail(ErrorKind::kData, "'{}' has a line of more than {} MiB.", file.path(), kLongestLine >> 20);
    buffer.drop_front(buffer.size() - rest.size());
  }
}

}  // namespace ladle::text
