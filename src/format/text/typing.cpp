#include "format/text/typing.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "core/strings.h"
#include "format/lob/reference.h"
#include "format/text/framing.h"
#include "types/utf8.h"

namespace ladle::text {
namespace {

constexpr Misfit kNotHex{.loss = Loss::kInvalid, .problem = "is not bytes in hexadecimal, such as 00 ff 0a"};
constexpr size_t kReferenceCells = 4;

// Returns the end of the bytes, or null.
char* parse_hex(char* to, std::string_view text) {
  for (const char* at = text.begin(); at != text.end(); ++to) {
    if (at != text.begin()) {
      if (*at != ' ') return nullptr;
      ++at;
    }
    uint8_t byte = 0;
    const auto [end, error] = std::from_chars(at, std::min(at + 2, text.end()), byte, 16);
    if (error != std::errc()) return nullptr;
    *to = static_cast<char>(byte);
    at = end;
  }
  return to;
}

Converter hex_parser(const Column& column) {
  return [column](const Array& in, ColumnLosses losses) {
    const auto longest = [&](int64_t row) { return in.bytes(row).size(); };
    return map_bytes(column, in, in.all_bytes().size() / 3, longest, [&](int64_t row, char* to) {
      if (column.is_lob && lob::Reference::parse(in.bytes(row))) return put(to, in.bytes(row));
      char* end = parse_hex(to, trim(in.bytes(row)));
      if (end == nullptr) losses.report(row, kNotHex);
      return end;
    });
  };
}

// Empty unless the cells stand side by side in the file.
std::string_view joined(std::span<const Cell> cells) {
  for (size_t i = 1; i < cells.size(); ++i) {
    if (cells[i].data != cells[i - 1].text().end() + 1) return {};
  }
  return {cells.front().data, cells.back().text().end()};
}

}  // namespace

void join_references(Record& record) {
  const std::span<Cell> cells = record.cells;
  size_t kept = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    Cell cell = cells[i];
    if (i + kReferenceCells <= cells.size()) {
      if (const std::string_view text = joined(cells.subspan(i, kReferenceCells)); lob::Reference::parse(text)) {
        cell.size = text.size();
        i += kReferenceCells - 1;
      }
    }
    cells[kept++] = cell;
  }
  record.cells = cells.first(kept);
}

Converter parser_of(const Column& column, const Zone& zone) {
  if (column.kind == Kind::kBinary) return hex_parser(column);
  const bool has_nanoseconds = column.kind == Kind::kNumberText && column.jdbc == JdbcType::kTimestamp;
  if (column.kind != Kind::kString && !has_nanoseconds)
    return make_converter(column.as(Kind::kString), column, zone, false);
  return [column](const Array& in, ColumnLosses losses) { return checked_utf8(column, in, losses); };
}

Gatherer::Gatherer(const Column& column, const TextOptions& options, bool declared)
    : text_(column.as(Kind::kString)),
      null_text_((column.kind == Kind::kString ? options.null_string : options.null_non_string)
                     .value_or(std::string(kDefaultNull))),
      other_null_text_(declared ? null_text_ : options.null_non_string.value_or(null_text_)),
      has_nulls_(options.has_nulls),
      empty_is_null_(column.kind != Kind::kString && column.kind != Kind::kBinary) {
  for (const char first : {null_text_[0], other_null_text_[0], ' '})
    may_start_null_[static_cast<uint8_t>(first)] = true;
}

// Quotes or an escape set a string apart from NULL, but could not make a number of that text.
bool Gatherer::is_null(const Cell& cell) const {
  if (!has_nulls_) return false;
  const bool is_null_text = cell.text() == null_text_ || cell.text() == other_null_text_;
  return empty_is_null_ ? is_null_text || trim(cell.text()).empty() : is_null_text && !cell.is_literal;
}

Array Gatherer::gather(std::span<const Record> records, size_t cell) const {
  size_t bytes = 0;
  for (const Record& record : records) bytes += record.cells[cell].size;
  ArrayBuilder builder(text_, std::ssize(records), bytes);
  char* to = builder.begin_value(0, bytes);
  for (int64_t row = 0; row < std::ssize(records); ++row) {
    const Cell field = records[row].cells[cell];
    if ((field.size == 0 || may_start_null_[static_cast<uint8_t>(*field.data)]) && is_null(field)) {
      builder.set_null(row);
    } else {
      to = put_padded(to, field.text());
      builder.end_value(row, to);
    }
  }
  return builder.finish();
}

Schema typed_by_name(std::span<const std::string> names, const std::optional<Schema>& known) {
  std::map<std::string_view, const Column*> types;
  if (known) {
    for (const Column& column : *known) types[column.name] = &column;
  }
  Schema schema;
  for (const std::string& name : names) schema.push_back(types.contains(name) ? *types[name] : Column{.name = name});
  return schema;
}

Typer::Typer(const Schema& schema, const FormatOptions& options, bool declared) {
  const Zone zone(options.zone);
  for (const Column& column : schema)
    steps_.emplace_back(Gatherer(column, options.text, declared), parser_of(column, zone));
}

Batch Typer::type(std::span<const Record> records, LossLog& losses) {
  Batch batch{.rows = std::ssize(records)};
  for (size_t i = 0; i < steps_.size(); ++i) {
    batch.columns.push_back(steps_[i].second(steps_[i].first.gather(records, i), {.log = &losses, .column = i}));
  }
  return batch;
}

std::string advice_on_delimiters(std::span<const Record> records, const TextOptions& options, size_t wanted) {
  constexpr std::array<std::pair<char, std::string_view>, 5> kUsual = {
      {{'\1', "\\001"}, {'\t', "\\t"}, {';', ";"}, {'|', "|"}, {',', ","}}};
  constexpr size_t kLinesWeighed = 100;
  records = records.first(std::min(records.size(), kLinesWeighed));
  for (const auto& usual : kUsual) {
    const char separator = usual.first;
    const auto fits = [&](const Record& record) {
      const size_t fields = std::ranges::count(record.raw, separator) + 1;
      return fields > 1 && (record.cells.size() == 1 || fields == wanted);
    };
    const auto fitting = std::ranges::count_if(records, fits);
    if (!options.field.starts_with(separator) && fitting > std::ssize(records) / 3)
      return fmt::format("The first lines suggest --input-fields-terminated-by '{}'.", usual.second);
  }
  return "If the file has other delimiters, give --input-fields-terminated-by, --input-optionally-enclosed-by or "
         "--input-escaped-by.";
}

}  // namespace ladle::text
