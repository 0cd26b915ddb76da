#include <algorithm>
#include <array>
#include <mutex>

#include "connector/directory/file_rows.h"
#include "connector/directory/line_origin.h"
#include "connector/directory/text_layout.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/lines/format.h"
#include "format/lob/reference.h"
#include "format/text/framing.h"
#include "format/text/typing.h"
#include "types/utf8.h"

namespace ladle {
namespace {

using text::Record;

constexpr Misfit kMalformed{.loss = Loss::kInvalid, .problem = "is malformed"};
constexpr Misfit kExtraFields{.loss = Loss::kDelimiters};
constexpr Misfit kShortRecord{.loss = Loss::kMissingFields, .problem = "is missing"};
constexpr Misfit kLooksNull{.loss = Loss::kNullText, .problem = "may be meant as NULL"};
constexpr std::array<char, kPadding> kNoText{};
// A smaller file is done before a second reader would be of use.
constexpr int64_t kSharedFileBytes = int64_t{8} << 20;

std::string_view bytes_of(std::span<const Record> records) {
  return {records.front().raw.begin(), records.back().terminator().end()};
}

std::shared_ptr<const RowOrigin> origin_of(std::shared_ptr<const LineOrigin::File> file,
                                           std::span<const Record> records) {
  auto origin = std::make_shared<LineOrigin>(std::move(file), bytes_of(records), records.size());
  for (const Record& record : records)
    origin->add(record.line, {record.raw.begin(), record.terminator().end()}, !record.terminator().empty());
  return origin;
}

// Text that merely has our name for CSV, such as Sqoop's that was renamed, shows itself by having no header.
text::Syntax syntax_for(InputFile& file, const FileSourceSpec& spec) {
  const std::string name = name_of(file.path());
  const text::Syntax syntax = text::syntax_of(name, spec.format.text);
  const bool is_exact =
      spec.format.format == FileFormat::kCsv || (syntax.is_named_csv && file.label() == lines::kCsvLabel);
  return is_exact ? text::exact_csv(syntax) : syntax;
}

Array as_utf8(const Column& column, Array text, ColumnLosses losses) {
  LossLog invalid;
  text = checked_utf8(column, std::move(text), {.log = &invalid, .column = 0});
  for (const LossLog::Refusal& refusal : invalid.take_refusals()) {
    losses.log->report(losses.column, refusal.row, refusal.misfit, fmt::format("the value {}", kNotUtf8));
  }
  return text;
}

bool holds_reference(const Array& text) {
  for (int64_t row = 0; row < text.size(); ++row) {
    if (lob::Reference::parse(text.bytes(row))) return true;
  }
  return false;
}

// A cell that lost quotes or escapes lies outside its record.
bool is_as_in_file(const text::Cell& cell, const Record& record) {
  return !std::less()(cell.data, record.raw.begin()) && std::less()(cell.data, record.raw.end());
}

void drop_spaces(Record& record, std::string_view quote) {
  for (size_t i = 1; i < record.cells.size(); ++i) {
    text::Cell& cell = record.cells[i];
    if (!is_as_in_file(cell, record) || !cell.text().starts_with(' ')) continue;
    ++cell.data;
    --cell.size;
    if (!quote.empty() && cell.text().starts_with(quote) && record.problem.empty()) {
      record.problem = "has a space before its opening quote";
      record.problem_cell = i;
    }
  }
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

class TextRows final : public FileRows {
 public:
  TextRows(const FileToRead& what, std::unique_ptr<InputFile> file)
      : location_(what.location),
        spec_(what.spec),
        file_(std::move(file)),
        syntax_(syntax_for(*file_, spec_)),
        facts_(std::make_shared<LineOrigin::File>(location_.shown(), syntax_.options.record, spec_.encoding,
                                                  spec_.keep_records)),
        source_(open_text(*file_, spec_.encoding)),
        splitter_(*source_, syntax_, location_.shown()) {
    const std::vector<Partition> partitions = partitions_of(location_, spec_.dataset);
    splitter_.doubt_quotes([this] { return !file_->label().empty(); });
    if (what.expected) {
      find_separator(*what.expected);
      layout_.sources = sources_in_folders(*what.expected, partitions);
      layout_.width = assign_by_position(layout_.sources, false);
      choose_blank_lines(*what.expected);
    }
    if (!advance()) return;
    if (!what.expected) refuse_as_nameless(location_.shown());
    const Schema& expected = *what.expected;
    const std::optional<bool> has_header = syntax_.is_exact_csv ? spec_.has_header.value_or(true) : spec_.has_header;
    layout_ = find_layout(records_, syntax_, expected, partitions, has_header, location_.shown());
    if (layout_.header_line > 0 && lines::is_own_csv(name_of(location_.path))) syntax_ = text::exact_csv(syntax_);
    choose_blank_lines(expected);
    advice_ = text::advice_on_delimiters(records_, syntax_.options, layout_.width);
    null_cells_.assign(layout_.width, {.data = kNoText.data()});
    null_text_ = syntax_.options.null_string.value_or(std::string(text::kDefaultNull));
    null_text_.reserve(null_text_.size() + kPadding);
    drop_skipped_lines();
    if (!advance()) return;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (layout_.sources[i].is_missing()) {
        unnamed_.push_back(expected[i].name);
      } else {
        add_column(expected[i], layout_.sources[i]);
      }
    }
  }

  const Schema& schema() const override { return schema_; }
  bool can_be_shared() const override { return file_->size() >= kSharedFileBytes; }

  std::optional<double> expected_rows() const override {
    if (records_.empty() || codec_of_file(location_.path) != Codec::kNone) return std::nullopt;
    const auto sampled = bytes_of(records_).size();
    return static_cast<double>(file_->size()) * static_cast<double>(records_.size()) / static_cast<double>(sampled);
  }

  void read(LossLog& losses, const BatchHandler& handler) override {
    std::vector<Converter> respellers;
    respellers.reserve(targets_.size());
    for (const auto& [column, source, gatherer] : targets_) {
      const bool is_hex = column.kind == Kind::kBinary;
      Converter respeller = is_hex ? text::parser_of(column, Zone()) : respeller_of(column, spec_);
      respellers.push_back(source.field ? std::move(respeller) : nullptr);
    }
    Schema schema = schema_;
    LossLog found;
    while (auto batch = take_batch(found)) {
      for (size_t i = 0; i < schema.size(); ++i) {
        Array& values = batch->columns[i];
        const ColumnLosses misfits{.log = &found, .column = i};
        // Bytes that merely spell a reference, in hexadecimal, are none.
        schema[i].is_lob = targets_[i].column.is_lob && holds_reference(values);
        if (schema[i].kind == Kind::kString) values = as_utf8(schema[i], std::move(values), misfits);
        if (respellers[i]) values = respellers[i](values, misfits);
      }
      deliver_rows(location_, schema, *batch, found, losses, handler);
    }
  }

  std::string skipped() const override {
    // Jobs leave empty files, but seldom with an extension.
    if (file_->size() == 0 && schema_.empty() && name_of(location_.path).contains('.'))
      return "the whole file, which has no bytes";
    std::vector<std::string> parts;
    if (layout_.header_line > 0 && !syntax_.is_exact_csv)
      parts.push_back(fmt::format("the header on line {}", layout_.header_line));
    if (titles_ > 0) parts.push_back(counted(titles_, "line") + " above it");
    if (headers_ > 1) parts.push_back(counted(headers_ - 1, "repeat") + " of it");
    if (blanks_ > 0) parts.push_back(counted(blanks_, "blank line"));
    for (const std::string& name : layout_.unused) parts.push_back(fmt::format("the field {:?}", name));
    if (layout_.is_spaced) parts.emplace_back("a space after each separator");
    return join(parts, ", ") + (unnamed_.empty() ? "" : ". It has no field for " + join(unnamed_, ", "));
  }

  Hint hint(size_t /*column*/) const override { return {.empty_is_string = syntax_.options.null_string == ""}; }

 private:
  struct Target {
    Column column;
    ColumnSource source;
    text::Gatherer gatherer;
  };

  void add_column(Column column, const ColumnSource& source) {
    const bool is_binary = column.kind == Kind::kBinary;
    schema_.push_back({.name = column.name, .kind = is_binary ? Kind::kBinary : Kind::kString});
    column.is_lob = is_binary && source.field;
    // An empty field is NULL in any other column.
    if (source.field && column.kind == Kind::kString)
      null_cells_[*source.field] = {.data = null_text_.data(), .size = static_cast<uint32_t>(null_text_.size())};
    targets_.push_back({.column = column, .source = source, .gatherer = {column, syntax_.options, true}});
  }

  void find_separator(const Schema& expected) {
    if (syntax_.options.own_delimiters || (syntax_.from_hadoop && !syntax_.is_named_csv) || spec_.has_header == false)
      return;
    const std::optional<char> separator = separator_in_header(splitter_.start(), expected);
    if (!separator) return;
    syntax_.options.field = *separator;
    splitter_.set_separator(syntax_.options.field);
  }

  bool is_spreadsheet() const { return syntax_.quoting >= text::Quoting::kRfc4180 || layout_.header_line > 0; }

  // With one field a blank line is how import writes an empty value.
  void choose_blank_lines(const Schema& expected) {
    blank_is_value_ = layout_.width == 1 && (syntax_.is_exact_csv || !is_spreadsheet());
    if (!blank_is_value_) return;
    const auto only =
        std::ranges::find_if(layout_.sources, [](const ColumnSource& source) { return source.field == 0U; });
    const Kind kind = expected[only - layout_.sources.begin()].kind;
    blank_is_value_ = kind == Kind::kString || kind == Kind::kBinary || syntax_.options.null_non_string == "";
  }

  // A spreadsheet saves an empty row as separators alone, which is also a row of NULLs if those are written as nothing.
  bool is_blank(const Record& record) const {
    if (blank_is_value_ || !trim(record.cells.front().text()).empty() || filled_fields(record) > 0) return false;
    if (record.cells.size() == 1) return trim(record.raw).empty();
    if (std::ranges::any_of(record.cells, &text::Cell::is_literal)) return false;
    return is_spreadsheet() && syntax_.options.null_string != "" && syntax_.options.null_non_string != "";
  }

  void drop_skipped_lines() {
    if (syntax_.from_hadoop) {
      if (records_.front().line != layout_.header_line) return;
      records_ = records_.subspan(1);
      ++headers_;
      return;
    }
    const auto dropped = std::ranges::remove_if(records_, [&](const Record& record) {
      // With one column, a value may well be the column's name.
      const bool is_header = record.line == layout_.header_line || (!syntax_.is_exact_csv && layout_.header_line > 0 &&
                                                                    layout_.width > 1 && record.raw == layout_.header);
      const bool is_title = record.line < layout_.header_line;
      if (!is_header && !is_title && !is_blank(record)) return false;
      int64_t& others = is_title ? titles_ : blanks_;
      ++(is_header ? headers_ : others);
      return true;
    });
    records_ = {records_.begin(), dropped.begin()};
  }

  // Leaves some `records_`, unless the file has ended.
  bool advance() {
    while (records_.empty()) {
      records_ = splitter_.next();
      if (records_.empty()) return false;
      for (Record& record : records_) {
        if (record.cells.size() != layout_.width) text::join_references(record);
      }
      drop_skipped_lines();
    }
    return true;
  }

  // Only splitting needs the lock, but cells do not outlast the next split.
  std::optional<Batch> take_batch(LossLog& found) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      if (!advance()) return std::nullopt;
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    const std::span<Record> records = std::exchange(records_, {});
    padded_.clear();
    for (int64_t row = 0; row < std::ssize(records); ++row) {
      if (layout_.is_spaced) drop_spaces(records[row], syntax_.options.enclose);
      if (records[row].cells.size() != layout_.width || !records[row].problem.empty()) mend(records[row], row, found);
    }
    Batch batch{.rows = std::ssize(records), .origin = origin_of(facts_, records)};
    const bool may_hold_hive_null = bytes_of(records).contains(text::kBackslashNull);
    for (size_t i = 0; i < targets_.size(); ++i) {
      const auto& [field, folder] = targets_[i].source;
      batch.columns.push_back(field ? targets_[i].gatherer.gather(records, *field)
                                    : repeated(folder.value_or(Partition{}).value, batch.rows));
      if (field && may_hold_hive_null) report_hive_nulls(records, *field, {.log = &found, .column = i});
    }
    return batch;
  }

  // Leaves the record with a cell for each field, and reports what was wrong with it.
  void mend(Record& record, int64_t row, LossLog& found) {
    const size_t count = record.cells.size();
    const size_t width = layout_.width;
    if (!record.problem.empty()) {
      report_field(record.problem_cell, row, fmt::format("field {} {}.", record.problem_cell + 1, record.problem),
                   found);
    } else if (!layout_.ends_in_separator || count != width + 1 || record.cells.back().size > 0) {
      std::string detail =
          fmt::format("the record has {}, not {}. {}", counted(std::ssize(record.cells), "field"), width, advice_);
      if (count < width) {
        // Only a string has a text that is sure to be NULL, and an empty binary value is none.
        const auto is_lost = [&](const Target& one) {
          return one.source.field >= count && one.column.kind == Kind::kBinary;
        };
        report_field(count, row, std::move(detail), found,
                     std::ranges::any_of(targets_, is_lost) ? kMalformed : kShortRecord);
      } else {
        // Sqoop dropped the extra fields.
        found.report(targets_.size() - 1, row, kExtraFields, std::move(detail));
      }
    }
    if (count >= width) return;
    std::ranges::copy(record.cells, padded_.emplace_back(null_cells_).begin());
    record.cells = padded_.back();
  }

  void report_field(size_t field, int64_t row, std::string detail, LossLog& found,
                    const Misfit& misfit = kMalformed) const {
    const auto target = std::ranges::find(targets_, field, [](const Target& one) { return one.source.field; });
    const bool has_column = target != targets_.end();
    found.report(has_column ? target - targets_.begin() : 0, row, has_column ? misfit : Misfit{misfit.loss},
                 std::move(detail));
  }

  void report_hive_nulls(std::span<const Record> records, size_t field, ColumnLosses losses) const {
    const TextOptions& options = syntax_.options;
    const bool is_string = targets_[losses.column].column.kind == Kind::kString;
    if (is_string ? options.null_string : options.null_non_string) return;
    for (int64_t row = 0; row < std::ssize(records); ++row) {
      const text::Cell& cell = records[row].cells[field];
      if (cell.is_literal || cell.text() != text::kBackslashNull) continue;
      if (!options.escape.empty() && !is_as_in_file(cell, records[row])) continue;
      losses.log->report(losses.column, row, is_string ? kLooksNull : kMalformed,
                         R"(the value is \N, as Hive and MySQL write NULL. To read it so, add --input-null-string )"
                         R"('\\N' --input-null-non-string '\\N'.)");
    }
  }

  const Location& location_;
  const FileSourceSpec& spec_;
  std::unique_ptr<InputFile> file_;
  text::Syntax syntax_;
  std::shared_ptr<const LineOrigin::File> facts_;
  std::unique_ptr<ByteSource> source_;
  TextLayout layout_;
  std::string advice_;
  std::string null_text_;
  std::vector<text::Cell> null_cells_;
  std::vector<Target> targets_;
  Schema schema_;
  /// The columns that a header leaves out.
  std::vector<std::string> unnamed_;
  bool blank_is_value_ = false;

  std::mutex mutex_;
  text::Splitter splitter_;
  /// Split, and not yet taken.
  std::span<Record> records_;
  /// The cells of its short records.
  std::vector<std::vector<text::Cell>> padded_;
  std::exception_ptr failure_;
  int64_t titles_ = 0;
  int64_t headers_ = 0;
  int64_t blanks_ = 0;
};

}  // namespace

std::vector<std::string> names_in_header(const Location& file, const FileSourceSpec& spec) {
  const std::unique_ptr<InputFile> input = file.open();
  const text::Syntax syntax = syntax_for(*input, spec);
  const std::unique_ptr<ByteSource> source = open_text(*input, spec.encoding);
  text::Splitter splitter(*source, syntax, file.shown());
  if (!syntax.options.own_delimiters && syntax.options.field == ",")
    splitter.set_separator({commonest_separator(splitter.start())});
  const std::span<const Record> records = splitter.next();
  if (records.empty()) return {};
  const bool is_known = spec.has_header.value_or(syntax.is_exact_csv);
  if (!is_known && (spec.has_header || !syntax.is_named_csv)) refuse_as_nameless(file.shown());
  return header_names(records, is_known, file.shown());
}

std::unique_ptr<FileRows> open_text_rows(const FileToRead& what, std::unique_ptr<InputFile> file) {
  return std::make_unique<TextRows>(what, std::move(file));
}

}  // namespace ladle
