#include "format/text/reader.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "format/text/typing.h"

namespace ladle::text {
namespace {

bool is_blank(const Record& record) { return record.cells.size() == 1 && trim(record.raw).empty(); }

class TextReader final : public FileReader {
 public:
  TextReader(InputFile& file, const std::optional<Schema>& columns, const FormatOptions& options)
      : path_(file.path()),
        options_(options),
        declared_(columns.has_value()),
        syntax_(options.format == FileFormat::kCsv ? exact_csv(syntax_of(name_of(path_), options.text))
                                                   : syntax_of(name_of(path_), options.text)),
        source_(decompressed_input(file, codec_of_file(path_))),
        splitter_(*source_, syntax_, path_),
        records_(first_records(file)),
        advice_(advice_on_delimiters(records_, syntax_.options, columns ? columns->size() : 0)) {
    schema_ = find_columns(columns);
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    options_.text = syntax_.options;
    Typer typer(schema_, options_, declared_);
    for (; !records_.empty(); records_ = splitter_.next()) {
      drop_blank_lines(schema_.size());
      for (Record& record : records_) {
        if (record.cells.size() > schema_.size()) join_references(record);
      }
      const auto bad = std::ranges::find_if(records_, [&](const Record& record) {
        return !record.problem.empty() || record.cells.size() != schema_.size();
      });
      if (bad != records_.begin()) {
        Batch batch = typer.type({records_.begin(), bad}, losses);
        if (const auto& refusal = losses.refused()) refuse_value(*refusal);
        handler(std::move(batch));
      }
      if (bad != records_.end()) refuse_record(*bad);
    }
  }

 private:
  std::span<Record> first_records(InputFile& file) {
    splitter_.doubt_quotes([&file] { return !file.label().empty(); });
    return splitter_.next();
  }

  // With one column a blank line is an empty value, except in RFC 4180's files, which quote that.
  void drop_blank_lines(size_t columns) {
    if (syntax_.from_hadoop || (columns == 1 && (syntax_.is_exact_csv || syntax_.quoting < Quoting::kRfc4180))) return;
    const auto blank =
        std::ranges::remove_if(records_, [&](const Record& r) { return columns == 1 ? r.raw.empty() : is_blank(r); });
    records_ = {records_.begin(), blank.begin()};
  }

  Schema take_header(const std::optional<Schema>& columns) {
    std::vector<std::string> names;
    for (const Cell& cell : records_.front().cells) names.emplace_back(cell.text());
    if (!records_.front().problem.empty()) refuse_record(records_.front());
    records_ = records_.size() > 1 ? records_.subspan(1) : splitter_.next();
    return typed_by_name(names, columns);
  }

  Schema find_columns(const std::optional<Schema>& columns) {
    if (syntax_.is_exact_csv && !records_.empty()) return take_header(columns);
    if (columns || records_.empty()) return columns.value_or(Schema());
    auto first = std::ranges::find_if(records_, [&](const Record& r) { return syntax_.from_hadoop || !is_blank(r); });
    if (first == records_.end()) first = records_.begin();
    join_references(*first);
    Schema schema;
    for (size_t i = 1; i <= first->cells.size(); ++i) schema.push_back({.name = fmt::format("c{}", i)});
    return schema;
  }

  std::string place(const Record& record, size_t cell) const {
    const bool named = declared_ && cell < schema_.size();
    return fmt::format("{}, line {}, column {}{}", path_, record.line, cell + 1,
                       named ? fmt::format(" ('{}')", schema_[cell].name) : "");
  }

  [[noreturn]] void refuse_record(const Record& record) const {
    if (!record.problem.empty())
      fail(ErrorKind::kData, "{}: the field {}.", place(record, record.problem_cell), record.problem);
    const size_t count = record.cells.size();
    fail(ErrorKind::kData, "{}: the record has {} field{}, not {}{}. {}",
         place(record, std::min(count, schema_.size())), count, count == 1 ? "" : "s", schema_.size(),
         declared_ ? "" : " like the first", advice_);
  }

  [[noreturn]] void refuse_value(const LossLog::Refusal& refusal) const {
    const Column& column = schema_[refusal.column];
    fail(ErrorKind::kData, "{}: the value {}{}.{}", place(records_[refusal.row], refusal.column),
         refusal.misfit.problem, column.holds_bytes() ? "" : ", " + type_name(column), consent_to(refusal.misfit.loss));
  }

  std::string path_;
  FormatOptions options_;
  bool declared_;
  Syntax syntax_;
  std::unique_ptr<ByteSource> source_;
  Splitter splitter_;
  std::span<Record> records_;
  std::string advice_;
  Schema schema_;
};

}  // namespace

std::unique_ptr<FileReader> make_reader(InputFile& file, const std::optional<Schema>& columns,
                                        const FormatOptions& options) {
  return std::make_unique<TextReader>(file, columns, options);
}

}  // namespace ladle::text
