#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "format/format.h"
#include "types/convert.h"

/// Files in memory, and rows as the text of their values.
namespace ladle::format_test {

using Row = std::vector<std::optional<std::string>>;
using Rows = std::vector<Row>;

class StringOutput final : public OutputFile {
 public:
  void write(std::string_view more) override { bytes += more; }
  void close() override { closed = true; }
  int64_t size() const override { return std::ssize(bytes); }
  void set_label(const std::string& given) override { label = given; }

  std::string bytes;
  std::string label;
  bool closed = false;
};

class StringInput final : public InputFile {
 public:
  StringInput(std::string path, std::string bytes, std::string label = "")
      : path_(std::move(path)), bytes_(std::move(bytes)), label_(std::move(label)) {}

  const std::string& path() const override { return path_; }
  int64_t size() const override { return std::ssize(bytes_); }
  std::string label() override { return label_; }
  size_t read_at(int64_t offset, std::span<char> to) override {
    return offset < 0 || offset > size() ? 0 : bytes_.copy(to.data(), to.size(), offset);
  }

 private:
  std::string path_;
  std::string bytes_;
  std::string label_;
};

/// Bytes stay as they are, and everything else gets Sqoop's text, which tells any two values apart.
inline void append_rows(Rows& rows, const Schema& schema, const Batch& batch) {
  const size_t first = rows.size();
  rows.resize(first + batch.rows);
  LossLog log;
  for (size_t i = 0; i < schema.size(); ++i) {
    const Array& values = batch.columns[i];
    const Array text = schema[i].holds_bytes() ? values : make_printer(schema[i], Zone())(values, {&log, i});
    for (int64_t row = 0; row < batch.rows; ++row)
      rows[first + row].push_back(text.is_null(row) ? std::nullopt : std::optional(std::string(text.bytes(row))));
  }
}

inline Array texts_of(const Rows& rows, size_t column) {
  const Column text;
  ArrayBuilder texts(text, std::ssize(rows));
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    if (const auto& value = rows[row][column]) {
      texts.set_bytes(row, *value);
    } else {
      texts.set_null(row);
    }
  }
  return texts.finish();
}

inline std::string write_rows(const Format& format, const Schema& schema, const Rows& rows, LossLog& losses) {
  const Schema stored = format.stored_as(schema);
  const Column text;
  Batch batch{.rows = std::ssize(rows)};
  for (size_t i = 0; i < schema.size(); ++i) {
    const ColumnLosses column_losses{.log = &losses, .column = i};
    const Array values = make_converter(text, schema[i], Zone(), false)(texts_of(rows, i), column_losses);
    batch.columns.push_back(make_converter(schema[i], stored[i], Zone(), false)(values, column_losses));
  }
  StringOutput file;
  const auto writer = format.open_writer(stored, file);
  writer->write(batch, losses);
  writer->finish();
  return file.bytes;
}

inline Rows read_rows(FileReader& reader, LossLog& losses) {
  Rows rows;
  reader.read(losses, [&](const Batch& batch) { append_rows(rows, reader.schema(), batch); });
  return rows;
}

/// The message of the data Error that `action` throws, or "" if it throws nothing.
template <class Action>
std::string data_error(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    return error.what();
  }
  return "";
}

}  // namespace ladle::format_test
