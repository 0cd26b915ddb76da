#include <algorithm>

#include "connector/directory/file_rows.h"
#include "connector/directory/line_origin.h"
#include "connector/file_columns.h"
#include "core/error.h"
#include "format/lines/json_lines.h"

namespace ladle {
namespace {

class JsonRows final : public FileRows {
 public:
  JsonRows(const FileToRead& what, std::unique_ptr<InputFile> file)
      : location_(what.location),
        spec_(what.spec),
        file_(std::move(file)),
        source_(open_text(*file_, spec_.encoding)),
        lines_(*source_, location_.shown()) {
    if (lines_.is_empty()) return;
    if (!what.expected) fail(ErrorKind::kUsage, "'{}' is JSON, which declares no columns.", location_.shown());
    expected_ = *what.expected;
    sources_ = sources_in_folders(expected_, partitions_of(location_, spec_.dataset));
    for (const Column& column : expected_)
      schema_.push_back({.name = column.name, .kind = column.kind == Kind::kBinary ? Kind::kBinary : Kind::kString});
    lines_.expect(schema_, [this, names = names_of(schema_)](const std::string& name) {
      const auto exact = std::ranges::find(names, name);
      const std::optional<size_t> column =
          exact != names.end() ? exact - names.begin() : match_names(std::span(&name, 1), names).front();
      if (column) sources_[*column].field = 0;
      if (!column) unused_.push_back(name);
      return column;
    });
  }

  const Schema& schema() const override { return schema_; }
  std::optional<double> expected_rows() const override { return std::nullopt; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    std::vector<Converter> respellers;
    // Only a date is in a string, where it could be written in other ways.
    for (const Column& column : expected_)
      respellers.push_back(column.is_temporal() ? respeller_of(column, spec_) : nullptr);
    const auto file = std::make_shared<LineOrigin::File>(location_.shown(), "\n", spec_.encoding, spec_.keep_records);
    LossLog found;
    while (std::optional<Batch> batch = lines_.next(found)) {
      const auto lines = lines_.lines();
      auto origin = std::make_shared<LineOrigin>(
          file, std::string_view(lines.front().text.begin(), lines.back().text.end()), lines.size());
      for (const auto& line : lines) origin->add(line.number, line.text, false);
      batch->origin = std::move(origin);
      for (size_t i = 0; i < schema_.size(); ++i) {
        Array& values = batch->columns[i];
        if (const auto& [field, folder] = sources_[i]; folder && !field) values = repeated(folder->value, batch->rows);
        if (respellers[i]) values = respellers[i](values, {.log = &found, .column = i});
      }
      deliver_rows(location_, schema_, *batch, found, losses, handler);
    }
    const auto missing = std::ranges::find_if(sources_, &ColumnSource::is_missing);
    if (unused_.empty() || missing == sources_.end()) return;
    fail(
        ErrorKind::kData,
        "'{}' has the member '{}', which matches no column, and none for column '{}'. Rename the member, or choose the "
        "columns with --columns.",
        location_.shown(), unused_.front(), schema_[missing - sources_.begin()].name);
  }

  std::string skipped() const override {
    return unused_.empty() ? "" : fmt::format("the members {:.500}", join(unused_, ", "));
  }

  Hint hint(size_t column) const override {
    const auto [strings, others] = lines_.forms_of(column);
    return {.empty_is_string = true, .has_strings = strings, .has_others = others};
  }

 private:
  const Location& location_;
  const FileSourceSpec& spec_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<ByteSource> source_;
  lines::JsonLines lines_;
  Schema expected_;
  Schema schema_;
  /// A column has a field once a member has been found for it.
  std::vector<ColumnSource> sources_;
  std::vector<std::string> unused_;
};

}  // namespace

std::unique_ptr<FileRows> open_json_rows(const FileToRead& what, std::unique_ptr<InputFile> file) {
  return std::make_unique<JsonRows>(what, std::move(file));
}

std::vector<std::string> names_in_json(const Location& file, const FileSourceSpec& spec) {
  const std::unique_ptr<InputFile> input = file.open();
  const std::unique_ptr<ByteSource> source = open_text(*input, spec.encoding);
  lines::JsonLines lines(*source, file.shown());
  std::vector<std::string> names;
  lines.expect({}, [&](const std::string& name) {
    names.push_back(name);
    return std::nullopt;
  });
  // Malformed lines are for the load to report, or to set aside.
  for (LossLog malformed; lines.next(malformed);) malformed.take_refusals();
  return names;
}

}  // namespace ladle
