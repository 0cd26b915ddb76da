#include "format/text/writer.h"

#include <array>

#include "format/gathered_output.h"
#include "format/lob/reference.h"
#include "format/text/framing.h"
#include "types/convert.h"
#include "types/print.h"

namespace ladle::text {
namespace {

constexpr size_t kWriteBytes = GatheredOutput::kGatheredBytes;
// A batch with more text than this holds a huge value, which is written from where it is rather than copied.
constexpr size_t kLargeBytes = size_t{2} << 20;

/// One column of a batch, ready to be put into lines.
struct Field {
  const char* bytes;
  const int32_t* offsets;
  /// Null if the column has no NULL in this batch.
  const Array* nulls;
  std::string_view null_field;
  uint32_t delimiter;
  uint32_t delimiter_size;

  std::string_view value(int64_t row) const {
    const std::string_view stored(bytes + offsets[row], bytes + offsets[row + 1]);
    if (nulls == nullptr) return stored;
    // An index, because a branch would often be mispredicted.
    return std::array{stored, null_field}[static_cast<size_t>(nulls->is_null(row))];
  }
  char* put_delimiter(char* to) const {
    store_little(to, delimiter);
    return to + delimiter_size;
  }
};

// A reference holds commas, so it is framed as a string is, though its NULL is that of other columns.
Framer lob_framer(const Column& column, TextOptions options) {
  options.null_string = options.null_non_string;
  options.hive_replacement.reset();
  return Framer(column.as(Kind::kString), options);
}

/// Each column is printed and framed in its own loop, and then the rows are stitched together.
class TextWriter final : public FileWriter {
 public:
  /// If `is_framed`, the values already have whatever quotes and escapes they need.
  TextWriter(const Schema& schema, const FormatOptions& options, bool is_framed, OutputFile& file) : file_(file) {
    const Zone zone(options.zone);
    if (is_framed) plain_null_.append(options.text.null_string.value_or(""));
    framers_.reserve(schema.size());
    for (const Column& column : schema) {
      const bool is_lob = column.is_lob && column.kind == Kind::kBinary;
      printers_.push_back(is_lob ? make_lob_printer(column) : make_printer(column, zone));
      if (!is_framed) framers_.push_back(is_lob ? lob_framer(column, options.text) : Framer(column, options.text));
      const std::string& delimiter = &column == &schema.back() ? options.text.record : options.text.field;
      Field& field =
          fields_.emplace_back(Field{.null_field = is_framed ? plain_null_.view() : framers_.back().null_field(),
                                     .delimiter_size = static_cast<uint32_t>(delimiter.size())});
      std::memcpy(&field.delimiter, delimiter.data(), std::min(delimiter.size(), sizeof field.delimiter));
    }
  }

  void write(const Batch& batch, LossLog& log) override {
    std::vector<Array> columns(fields_.size());
    size_t bytes = 0;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const ColumnLosses losses{.log = &log, .column = i};
      Array& column = columns[i] = printers_[i](batch.columns[i], losses);
      if (!framers_.empty()) column = framers_[i].frame(std::move(column), losses, quoted_);
      Field& field = fields_[i];
      field.bytes = column.all_bytes().begin();
      field.offsets = column.offsets();
      field.nulls = column.null_count() > 0 ? &column : nullptr;
      bytes += column.all_bytes().size() + (column.null_count() * field.null_field.size()) +
               (batch.rows * field.delimiter_size);
    }
    if (bytes > kLargeBytes) {
      write_large(batch.rows);
      return;
    }
    char* to = lines_.reserve(bytes);
    for (int64_t row = 0; row < batch.rows; ++row) {
      for (const Field& field : fields_) to = field.put_delimiter(put_padded(to, field.value(row)));
    }
    lines_.commit(to);
    if (lines_.size() >= kWriteBytes) flush();
  }

  void finish() override { flush(); }

  int64_t quoted() const override { return quoted_; }

 private:
  void flush() {
    file_.write(lines_.view());
    lines_.clear();
  }

  void write_large(int64_t rows) {
    for (int64_t row = 0; row < rows; ++row) {
      for (const Field& field : fields_) {
        const std::string_view value = field.value(row);
        if (lines_.size() + value.size() >= kWriteBytes) flush();
        if (value.size() >= kWriteBytes) {
          file_.write(value);
        } else {
          lines_.append(value);
        }
        lines_.commit(field.put_delimiter(lines_.reserve(field.delimiter_size)));
      }
    }
  }

  OutputFile& file_;
  std::vector<Converter> printers_;
  std::vector<Framer> framers_;  // None for values that come framed, whose NULL is `plain_null_`.
  ByteBuffer plain_null_;
  std::vector<Field> fields_;
  ByteBuffer lines_;
  int64_t quoted_ = 0;
};

}  // namespace

Converter make_lob_printer(const Column& column) {
  return [text = column.as(Kind::kString)](const Array& in, ColumnLosses) {
    const auto longest = [&](int64_t row) { return 3 * in.bytes(row).size(); };
    return map_bytes(text, in, 3 * in.all_bytes().size(), longest, [&](int64_t row, char* to) {
      return lob::Reference::parse(in.bytes(row)) ? put(to, in.bytes(row)) : print_hex(to, in.bytes(row));
    });
  };
}

std::unique_ptr<FileWriter> make_writer(const Schema& schema, const FormatOptions& options, OutputFile& file) {
  return std::make_unique<TextWriter>(schema, options, options.types == TypeSystem::kHive, file);
}

std::unique_ptr<FileWriter> make_field_joiner(size_t columns, const TextOptions& options, OutputFile& file) {
  return std::make_unique<TextWriter>(Schema(columns), FormatOptions{.text = options}, true, file);
}

}  // namespace ladle::text
