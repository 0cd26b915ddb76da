#include "connector/kafka/messages.h"

#include <memory>
#include <ranges>

#include "core/error.h"
#include "format/json_values.h"
#include "format/sqoop2/format.h"
#include "format/text/framing.h"

namespace ladle::kafka {
namespace {

std::vector<size_t> all_columns(const Schema& schema) {
  return {std::from_range, std::views::iota(size_t{0}, schema.size())};
}

struct MessageField {
  size_t column;
  std::string before;
  std::string null_text;
  Converter print;
  std::shared_ptr<const text::Framer> framer;  // May be null.
};

RowPrinter joining_printer(std::vector<MessageField> fields, std::string after) {
  return [fields = std::move(fields), after = std::move(after)](const Batch& batch, LossLog& log, int64_t& quoted) {
    std::vector<Array> texts;
    texts.reserve(fields.size());
    size_t bytes = batch.rows * after.size();
    for (const MessageField& field : fields) {
      const ColumnLosses losses{.log = &log, .column = field.column};
      Array& text = texts.emplace_back(field.print(batch.columns[field.column], losses));
      if (field.framer) text = field.framer->frame(std::move(text), losses, quoted);
      bytes +=
          (batch.rows * field.before.size()) + text.all_bytes().size() + (text.null_count() * field.null_text.size());
    }
    ArrayBuilder rows(message_column(), batch.rows, bytes);
    for (int64_t row = 0; row < batch.rows; ++row) {
      char* const start = rows.begin_value(row, bytes);
      char* to = start;
      for (size_t i = 0; i < fields.size(); ++i) {
        to = put(to, fields[i].before);
        to = texts[i].is_null(row) ? put(to, fields[i].null_text) : put_padded(to, texts[i].bytes(row));
      }
      to = put(to, after);
      rows.end_value(row, to);
      bytes -= to - start;
    }
    return rows.finish();
  };
}

RowPrinter delimited_printer(const Schema& stored, const std::vector<size_t>& columns, const FormatOptions& options) {
  std::vector<MessageField> fields;
  for (const size_t i : columns) {
    const auto framer = std::make_shared<const text::Framer>(stored[i], options.text);
    fields.push_back({.column = i,
                      .before = fields.empty() ? "" : options.text.field,
                      .null_text = std::string(framer->null_field()),
                      .print = make_printer(stored[i], Zone(options.zone)),
                      .framer = framer});
  }
  return joining_printer(std::move(fields), "");
}

}  // namespace

const Column& message_column() {
  static const Column column{.name = "message", .kind = Kind::kBinary};
  return column;
}

RowPrinter text_printer(const Schema& stored, const FormatOptions& options) {
  return delimited_printer(stored, all_columns(stored), options);
}

RowPrinter json_printer(const Schema& offered, const Schema& stored) {
  return object_printer(stored, all_columns(stored),
                        [&](size_t i) { return make_json_speller(offered[i], stored[i]); });
}

RowPrinter object_printer(const Schema& stored, const std::vector<size_t>& columns,
                          const std::function<Converter(size_t column)>& speller_of) {
  std::vector<MessageField> fields;
  fields.reserve(columns.size());
  for (const size_t i : columns) {
    fields.push_back({.column = i,
                      .before = (fields.empty() ? "{" : ",") + json_string(stored[i].name) + ":",
                      .null_text = "null",
                      .print = speller_of(i)});
  }
  return joining_printer(std::move(fields), "}");
}

RowPrinter line_printer(const Schema& stored, const Format& format) {
  return [stored, &format](const Batch& batch, LossLog& losses, int64_t& /*quoted*/) {
    ArrayBuilder rows(message_column(), batch.rows, batch.memory());
    int64_t lines = 0;
    const std::unique_ptr<OutputFile> file = sqoop2_format::line_by_line([&](std::string_view line) {
      if (lines < batch.rows) rows.set_bytes(lines, line);
      ++lines;
    });
    const std::unique_ptr<FileWriter> writer = format.open_writer(stored, *file);
    writer->write(batch, losses);
    writer->finish();
    if (lines != batch.rows) fail(ErrorKind::kInternal, "A format did not write one line for each row.");
    return rows.finish();
  };
}

RowPrinter key_printer(const Schema& stored, const std::vector<size_t>& columns, const std::string& zone) {
  if (columns.size() > 1) return delimited_printer(stored, columns, {.zone = zone});
  const size_t i = columns.front();
  return [i, print = make_printer(stored[i], Zone(zone))](const Batch& batch, LossLog& log, int64_t& /*quoted*/) {
    return print(batch.columns[i], {.log = &log, .column = i});
  };
}

}  // namespace ladle::kafka
