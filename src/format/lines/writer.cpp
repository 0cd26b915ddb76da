#include "format/lines/writer.h"

#include "core/byte_set.h"
#include "format/gathered_output.h"
#include "format/json_values.h"
#include "format/text/framing.h"

namespace ladle::lines {
namespace {

ByteBuffer padded(std::string_view text) {
  ByteBuffer buffer;
  buffer.append(text);
  return buffer;
}

struct Layout {
  std::string header;
  /// What stands before each value, and how the value is written.
  std::vector<std::string> before;
  std::vector<Converter> spellers;
  std::string_view null;
  std::string_view end;
};

class LineWriter final : public FileWriter {
 public:
  LineWriter(Layout layout, std::unique_ptr<OutputFile> stream)
      : spellers_(std::move(layout.spellers)),
        null_(padded(layout.null)),
        end_(padded(layout.end)),
        row_overhead_(layout.end.size()),
        stream_(std::move(stream)),
        lines_(padded(layout.header)) {
    for (const std::string& before : layout.before) {
      before_.push_back(padded(before));
      row_overhead_ += before.size() + null_.size();
    }
  }

  void write(const Batch& batch, LossLog& losses) override {
    std::vector<Array> columns(spellers_.size());
    size_t bytes = batch.rows * row_overhead_;
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] = spellers_[i](batch.columns[i], {.log = &losses, .column = i});
      bytes += columns[i].all_bytes().size();
    }
    char* to = lines_.reserve(bytes);
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (size_t i = 0; i < columns.size(); ++i)
        to = put_padded(put_padded(to, before_[i].view()),
                        columns[i].is_null(row) ? null_.view() : columns[i].bytes(row));
      to = put_padded(to, end_.view());
    }
    lines_.commit(to);
    if (lines_.size() >= GatheredOutput::kGatheredBytes) flush();
  }

  void finish() override {
    flush();
    stream_->close();
  }

 private:
  void flush() {
    stream_->write(lines_.view());
    lines_.clear();
  }

  std::vector<Converter> spellers_;
  std::vector<ByteBuffer> before_;
  ByteBuffer null_;
  ByteBuffer end_;
  size_t row_overhead_;
  std::unique_ptr<OutputFile> stream_;
  ByteBuffer lines_;
};

// Besides what RFC 4180 asks for, quotes keep what other readers would trim, or take for NULL or the end of the data.
bool needs_csv_quotes(std::string_view value) {
  static const ByteSet specials(",\"\r\n");
  if (value.empty() || value.front() == ' ' || value.back() == ' ') return true;
  if (value.size() <= 4 && (value == "null" || value == "NULL" || value == "\\N" || value == "\\.")) return true;
  return specials.find(value.begin(), value.end()) != value.end();
}

char* put_csv_field(char* to, std::string_view value) {
  return needs_csv_quotes(value) ? text::put_quoted(to, value) : put_padded(to, value);
}

// Infinities stay as they are, and an era comes last.
char* put_csv_timestamp(char* to, std::string_view text, std::string_view zone) {
  const std::string_view era = text.ends_with(" BC") ? " BC" : "";
  text.remove_suffix(era.size());
  if (!is_digit(text.back())) return put_padded(to, text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  return put(put(put_padded(to, text), zone), era);
}

Converter csv_speller(const Column& column) {
  Converter print = make_printer(column, Zone());
  const bool is_timestamp = column.kind == Kind::kTimestamp || column.kind == Kind::kInstant;
  if (!is_timestamp && column.kind != Kind::kString && column.kind != Kind::kBinary) return print;
  const std::string_view zone = column.kind == Kind::kInstant ? "+00:00" : "";
  return [=, text = column.as(Kind::kString)](const Array& values, ColumnLosses losses) {
    const Array in = print(values, losses);
    const auto longest = [&](int64_t row) { return (2 * in.bytes(row).size()) + 8; };
    return map_bytes(text, in, in.all_bytes().size() + (8 * in.size()), longest, [&](int64_t row, char* to) {
      return is_timestamp ? put_csv_timestamp(to, in.bytes(row), zone) : put_csv_field(to, in.bytes(row));
    });
  };
}

}  // namespace

std::unique_ptr<FileWriter> make_csv_writer(const Schema& stored, std::unique_ptr<OutputFile> stream) {
  Layout layout{.end = "\n"};
  ByteBuffer header;
  for (const Column& column : stored) {
    header.append(layout.before.emplace_back(layout.before.empty() ? "" : ","));
    header.commit(put_csv_field(header.reserve((2 * column.name.size()) + 2), padded(column.name).view()));
    layout.spellers.push_back(csv_speller(column));
  }
  layout.header = std::string(header.view()) + "\n";
  return std::make_unique<LineWriter>(std::move(layout), std::move(stream));
}

std::unique_ptr<FileWriter> make_json_writer(const Schema& stored, std::unique_ptr<OutputFile> stream) {
  Layout layout{.null = "null", .end = "}\n"};
  for (const Column& column : stored) {
    layout.before.push_back((layout.before.empty() ? "{" : ",") + json_string(column.name) + ":");
    layout.spellers.push_back(make_json_speller(column, column));
  }
  return std::make_unique<LineWriter>(std::move(layout), std::move(stream));
}

}  // namespace ladle::lines
