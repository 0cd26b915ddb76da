#include "format/sqoop2/reader.h"

#include <algorithm>

#include "core/strings.h"
#include "format/compressed_stream.h"
#include "format/limits.h"
#include "format/row_count.h"
#include "format/sequence/container.h"
#include "format/sqoop2/csv.h"
#include "format/text/splitter.h"
#include "types/utf8.h"

namespace ladle::sqoop2_format {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;
constexpr size_t kMostFieldsInBatch = size_t{64} << 10;

constexpr Misfit kNotLatin1{.loss = Loss::kInvalid,
                            .problem = "has a character above U+00FF, which stands for no byte"};

/// Takes some whole lines, each with its line feed. Returns whether it wants more.
using LinesHandler = std::function<bool(std::string_view)>;

void read_text_lines(InputFile& file, const LinesHandler& handler) {
  const std::unique_ptr<ByteSource> source = decompressed_input(file, codec_of_file(file.path()));
  ByteBuffer text;
  int64_t offset = 0;
  for (bool first = true;; first = false) {
    char* const piece = text.reserve(kPieceBytes + 1);
    const size_t size = source->read({piece, kPieceBytes});
    text.commit(piece + size);
    const size_t last = std::string_view(piece, size).rfind('\n');
    size_t whole = last == std::string_view::npos ? 0 : text.size() - size + last + 1;
    if (size < kPieceBytes && whole < text.size()) {
      text.append("\n");
      whole = text.size();
    }
    if (first && text.view().starts_with(kByteOrderMark)) {
      text.drop_front(kByteOrderMark.size());
      whole -= std::min(whole, kByteOrderMark.size());
    }
    if ((whole > 0 && !handler(text.view().substr(0, whole))) || size < kPieceBytes) return;
    text.drop_front(whole);
    offset += static_cast<int64_t>(whole);
    source->check_record(offset, text.size());
    if (text.size() > text::kLargestRecord) fail(ErrorKind::kData, "{} has a line of more than 1 GiB.", file.path());
  }
}

void read_key_lines(InputFile& file, const LinesHandler& handler) {
  struct Enough : std::exception {};
  ByteBuffer lines;
  try {
    sequence::RecordReader(file).read([&](std::string_view key) {
      ByteCursor from(key);
      const std::string_view line = sequence::take_text(from);
      if (from.left() > 0 || line.contains('\n')) malformed("a key is not one line of text");
      lines.append(line);
      lines.append("\n");
      if (lines.size() < kPieceBytes) return;
      if (!handler(lines.view())) throw Enough();
      lines.clear();
    });
  } catch (const Enough&) {
    return;
  }
  if (lines.size() > 0) handler(lines.view());
}

std::string_view take_line(std::string_view& lines) {
  std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(line.size() + 1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

char* put_unquoted(char* to, std::string_view field) {
  if (!field.starts_with('\'')) return put_padded(to, field);
  field = field.substr(1, field.size() - 2);
  for (size_t slash = field.find('\\'); slash != std::string_view::npos; slash = field.find('\\')) {
    to = put(to, field.substr(0, slash));
    switch (const char letter = field[slash + 1]) {
      case '0': *to++ = '\0'; break;
      case 'n': *to++ = '\n'; break;
      case 'r': *to++ = '\r'; break;
      case 'Z': *to++ = 0x1A; break;
      default: *to++ = letter;
    }
    field.remove_prefix(slash + 2);
  }
  return put_padded(to, field);
}

// Turns UTF-8 into ISO-8859-1 where it lies. Returns the new end, or null if it has other characters.
char* narrow_to_bytes(char* to, const char* end) {
  for (const char* at = to; at < end; ++at) {
    const auto lead = static_cast<unsigned char>(*at);
    if (lead >= 0x80) ++at;
    if (lead >= 0x80 && ((lead & 0xFE) != 0xC2 || at == end || (*at & 0xC0) != 0x80)) return nullptr;
    *to++ = static_cast<char>(lead < 0x80 ? lead : (lead << 6) | (*at & 0x3F));
  }
  return to;
}

class CsvReader final : public FileReader, public RowCount {
 public:
  CsvReader(InputFile& file, const std::optional<Schema>& columns, const FormatOptions& options)
      : file_(file),
        is_sequence_(options.format == FileFormat::kSequence),
        null_text_(options.text.null_string.value_or(std::string(kNullText))) {
    for (const Column& column : columns ? *columns : numbered_columns())
      schema_.push_back({.name = column.name, .kind = column.kind == Kind::kBinary ? Kind::kBinary : Kind::kString});
  }

  const Schema& schema() const override { return schema_; }

  // A guess from the first lines, where their share of the file is known.
  int64_t declared_rows() const override {
    if (is_sequence_ || codec_of_file(file_.path()) != Codec::kNone) return 0;
    std::string start(kPieceBytes / 4, '\0');
    start.resize(file_.read_at(0, start));
    return start.empty() ? 0 : std::ranges::count(start, '\n') * file_.size() / std::ssize(start);
  }

  void read(LossLog& losses, const BatchHandler& handler) override {
    const bool as_lines = is_whole_line(schema_);
    read_lines([&](std::string_view lines) {
      while (!lines.empty()) {
        const char* const start = lines.begin();
        fields_.clear();
        while (!lines.empty() && fields_.size() < kMostFieldsInBatch) {
          if (as_lines) {
            fields_.push_back(take_line(lines));
          } else {
            add_fields(take_line(lines));
          }
        }
        Batch batch{.rows = std::ssize(fields_) / std::ssize(schema_)};
        for (size_t i = 0; i < schema_.size(); ++i) {
          const size_t bytes = (lines.begin() - start) / schema_.size();
          const ColumnLosses log{.log = &losses, .column = i};
          Array values = as_lines ? gather_lines(bytes) : gather(i, batch.rows, bytes, log);
          batch.columns.push_back(schema_[i].kind == Kind::kBinary ? values : checked_utf8(schema_[i], values, log));
        }
        if (batch.rows > 0) handler(std::move(batch));
      }
      return true;
    });
  }

 private:
  void read_lines(const LinesHandler& handler) const {
    is_sequence_ ? read_key_lines(file_, handler) : read_text_lines(file_, handler);
  }

  Schema numbered_columns() const {
    size_t count = 1;
    read_lines([&](std::string_view lines) {
      std::vector<std::string_view> fields;
      split_fields(take_line(lines), fields);
      count = std::max(count, fields.size());
      return false;
    });
    if (count > kMostColumns)
      fail(ErrorKind::kData, "Line 1 of {} has more than {} fields.", file_.path(), with_commas(kMostColumns));
    Schema columns;
    for (size_t i = 1; i <= count; ++i) columns.push_back({.name = fmt::format("c{}", i)});
    return columns;
  }

  void add_fields(std::string_view line) {
    ++line_;
    if (line.empty() && schema_.size() > 1) return;
    const size_t before = fields_.size();
    if (!split_fields(line, fields_)) {
      fail(ErrorKind::kData, "In line {} of {}, field {} must be in single quotes from its start to its end.", line_,
           file_.path(), fields_.size() - before + 1);
    }
    if (const size_t count = fields_.size() - before; count != schema_.size()) {
      fail(ErrorKind::kData, "Line {} of {} has {} field{}, not {}.", line_, file_.path(), count, count == 1 ? "" : "s",
           schema_.size());
    }
  }

  Array gather(size_t column, int64_t rows, size_t expected_bytes, ColumnLosses losses) const {
    ArrayBuilder values(schema_[column], rows, expected_bytes);
    const bool is_binary = schema_[column].kind == Kind::kBinary;
    for (int64_t row = 0; row < rows; ++row) {
      const std::string_view field = fields_[(row * schema_.size()) + column];
      if (field == kNullText || field == null_text_) {
        values.set_null(row);
        continue;
      }
      char* const start = values.begin_value(row, field.size());
      const char* end = put_unquoted(start, field);
      if (is_binary) end = narrow_to_bytes(start, end);
      if (end == nullptr) losses.report(row, kNotLatin1);
      values.end_value(row, end == nullptr ? start : end);
    }
    return values.finish();
  }

  Array gather_lines(size_t expected_bytes) const {
    ArrayBuilder lines(schema_.front(), std::ssize(fields_), expected_bytes);
    for (int64_t row = 0; row < std::ssize(fields_); ++row) {
      if (null_text_ == kNullText) {
        lines.set_bytes(row, fields_[row]);
      } else {
        lines.set_bytes(row, with_null_text(fields_[row], null_text_, kNullText));
      }
    }
    return lines.finish();
  }

  InputFile& file_;
  bool is_sequence_;
  std::string null_text_;
  Schema schema_;
  int64_t line_ = 0;
  std::vector<std::string_view> fields_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file, const std::optional<Schema>& columns,
                                        const FormatOptions& options) {
  return std::make_unique<CsvReader>(file, columns, options);
}

}  // namespace ladle::sqoop2_format
