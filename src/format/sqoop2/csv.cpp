#include "format/sqoop2/csv.h"

#include <array>

#include "core/error.h"
#include "core/strings.h"
#include "format/text/writer.h"
#include "types/big_decimal.h"
#include "types/convert.h"
#include "types/print.h"

namespace ladle::sqoop2_format {
namespace {

// No table has a column of this name.
constexpr std::string_view kWholeLineName = "(the whole line)";
constexpr size_t kLeastFractionDigits = 3;

constexpr Misfit kLooksLikeNull{
    .loss = Loss::kNullText, .problem = "is the same as the text for NULL", .requested = true};

// The letter that follows a backslash in place of each byte; 0 for those that stay.
constexpr auto kEscapeLetters = [] {
  std::array<char, 256> letters{};
  for (const char c : {'\\', '\'', '"'}) letters[c] = c;
  letters['\0'] = '0';
  letters['\n'] = 'n';
  letters['\r'] = 'r';
  letters[0x1A] = 'Z';
  return letters;
}();

const Column& field_column() {
  static const Column column{.name = "field"};
  return column;
}

// A byte of a binary value is taken for the ISO-8859-1 character of that number.
template <bool kIsBinary>
Array quote_values(const Array& in, ColumnLosses /*losses*/) {
  const auto longest = [&](int64_t row) { return (2 * in.bytes(row).size()) + 2; };
  return map_bytes(field_column(), in, in.all_bytes().size() + (3 * in.size()), longest, [&](int64_t row, char* to) {
    *to++ = '\'';
    for (const unsigned char byte : in.bytes(row)) {
      if (const char letter = kEscapeLetters[byte]; letter != 0) [[unlikely]] {
        *to++ = '\\';
        *to++ = letter;
      } else if (kIsBinary && byte >= 0x80) {
        *to++ = static_cast<char>(0xC0 | (byte >> 6));
        *to++ = static_cast<char>(0x80 | (byte & 0x3F));
      } else {
        *to++ = static_cast<char>(byte);
      }
    }
    *to++ = '\'';
    return to;
  });
}

// Takes a date, time or timestamp as types/print.h gives it.
char* put_temporal(char* to, std::string_view text, std::optional<int64_t> offset_minutes = std::nullopt) {
  const std::string_view era = text.ends_with(" BC") ? " BC" : "";
  text.remove_suffix(era.size());
  *to = '\'';
  to = put_padded(to + 1, text);
  if (is_digit(text.back()) && text.contains(':')) {
    const size_t point = text.rfind('.');
    if (point == std::string_view::npos) *to++ = '.';
    const size_t digits = point == std::string_view::npos ? 0 : text.size() - point - 1;
    for (size_t i = digits; i < kLeastFractionDigits; ++i) *to++ = '0';
  }
  if (offset_minutes) {
    *to = *offset_minutes < 0 ? '-' : '+';
    to = print_two_digits(print_two_digits(to + 1, std::abs(*offset_minutes) / 60), std::abs(*offset_minutes) % 60);
  }
  return put(put(to, era), "'");
}

Array quote_temporals(const Array& in, ColumnLosses /*losses*/) {
  return map_short_bytes(field_column(), in, kLongestPrinted + 8,
                         [&](int64_t row, char* to) { return put_temporal(to, in.bytes(row)); });
}

Converter zoned_speller(bool counts_bc, Zone zone) {
  return [counts_bc, zone = std::move(zone)](const Array& in, ColumnLosses) mutable {
    constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
    std::array<char, kLongestPrinted + kPadding> text{};
    const auto printed = [&](int64_t micros) {
      return std::string_view(text.data(), print_timestamp(text.data(), micros, counts_bc));
    };
    return map_short_bytes(field_column(), in, kLongestPrinted + 16, [&](int64_t row, char* to) {
      const auto instant = in.get<int64_t>(row);
      if (is_infinite(instant)) return put_temporal(to, printed(instant));
      int64_t offset = zone.to_local(instant) - instant;
      // The layout has no place for the seconds of a town's mean time.
      if (offset % kMicrosPerMinute != 0) offset = 0;
      return put_temporal(to, printed(instant + offset), offset / kMicrosPerMinute);
    });
  };
}

Converter line_speller(std::string null_text) {
  return [null_text = std::move(null_text)](const Array& in, ColumnLosses) {
    if (null_text == kNullText) return in;
    ArrayBuilder out(field_column(), in.size(), in.all_bytes().size());
    for (int64_t row = 0; row < in.size(); ++row)
      out.set_bytes(row, with_null_text(in.bytes(row), kNullText, null_text));
    return out.finish();
  };
}

Converter null_watcher(std::string null_text) {
  return [null_text = std::move(null_text)](const Array& in, ColumnLosses losses) {
    for (int64_t row = 0; row < in.size(); ++row) {
      if (!in.is_null(row) && in.bytes(row) == null_text) losses.report(row, kLooksLikeNull);
    }
    return in;
  };
}

// Turns a column's values into its fields.
Converter speller_of(const Column& column, const Zone& zone, const std::string& null_text) {
  if (column.kind == Kind::kString) return quote_values<false>;
  if (column.kind == Kind::kBinary) return quote_values<true>;
  if (column.kind == Kind::kInstant) return zoned_speller(column.counts_bc, zone);
  // A timestamp that is finer than microseconds arrives as its digits.
  if (column.is_temporal() || (column.kind == Kind::kNumberText && column.jdbc == JdbcType::kTimestamp))
    return then(make_printer(column, zone), quote_temporals);
  const Converter print = column.kind == Kind::kNumberText ? spell_like_big_decimal : make_printer(column, zone);
  return null_text == kNullText ? print : then(print, null_watcher(null_text));
}

class CsvWriter final : public FileWriter {
 public:
  CsvWriter(const Schema& stored, const FormatOptions& options, OutputFile& file) {
    const std::string null_text = options.text.null_string.value_or(std::string(kNullText));
    check_null_text(null_text);
    const Zone zone(options.zone);
    for (const Column& column : stored)
      spellers_.push_back(is_whole_line(stored) ? line_speller(null_text) : speller_of(column, zone, null_text));
    lines_ = text::make_field_joiner(stored.size(), {.null_string = null_text}, file);
  }

  void write(const Batch& batch, LossLog& losses) override {
    Batch fields{.rows = batch.rows};
    for (size_t i = 0; i < spellers_.size(); ++i)
      fields.columns.push_back(spellers_[i](batch.columns[i], {.log = &losses, .column = i}));
    lines_->write(fields, losses);
  }

  void finish() override { lines_->finish(); }

 private:
  std::vector<Converter> spellers_;
  std::unique_ptr<FileWriter> lines_;
};

}  // namespace

Column whole_line() { return {.name = std::string(kWholeLineName)}; }

bool is_whole_line(const Schema& schema) { return schema.size() == 1 && schema.front().name == kWholeLineName; }

void check_null_text(std::string_view text) {
  if (text.find_first_of("'\",\r\n") != std::string_view::npos)
    fail(ErrorKind::kUsage, "The null value cannot hold a quote, a comma or a line break.");
}

Schema csv_columns(Schema schema) {
  for (Column& column : schema) {
    if (column.kind == Kind::kDecimal) column.kind = Kind::kNumberText;
    // Sqoop 2 has no side files.
    column.is_lob = false;
  }
  return schema;
}

std::unique_ptr<FileWriter> make_csv_writer(const Schema& stored, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<CsvWriter>(stored, options, file);
}

bool split_fields(std::string_view line, std::vector<std::string_view>& fields) {
  const char* const end = line.end();
  for (const char* at = line.begin();; ++at) {
    const char* const start = at;
    if (at < end && *at == '\'') {
      for (++at; at < end && *at != '\''; ++at) {
        if (*at == '\\' && at + 1 < end) ++at;
      }
      if (at == end) return false;
      ++at;
    } else {
      while (at < end && *at != ',' && *at != '\'' && *at != '"' && *at != '\r') ++at;
    }
    if (at < end && *at != ',') return false;
    fields.emplace_back(start, at);
    if (at == end) return true;
  }
}

std::string with_null_text(std::string_view line, std::string_view from, std::string_view to) {
  std::vector<std::string_view> fields;
  if (!split_fields(line, fields)) return std::string(line);
  std::string changed;
  for (const std::string_view field : fields) (changed += field == from ? to : field) += ',';
  changed.pop_back();
  return changed;
}

}  // namespace ladle::sqoop2_format
