#include <ranges>

#include "connector/directory/merge_format.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/gathered_output.h"
#include "format/text/label.h"
#include "format/text/typing.h"

namespace ladle {
namespace {

constexpr size_t kCopyBytes = size_t{256} << 10;
constexpr size_t kLongestTerminator = 4;

class TextMerge final : public MergeFormat {
 public:
  explicit TextMerge(MergeLayout layout) : layout_(std::move(layout)) {
    for (const size_t i : layout_.key) {
      const Column& column = layout_.stored[i];
      // Text has only the calendar fields of an instant.
      key_columns_.push_back(column.kind == Kind::kInstant ? column.as(Kind::kTimestamp) : column);
    }
    const auto string = std::ranges::find(layout_.stored, Kind::kString, &Column::kind);
    const size_t first_string = string - layout_.stored.begin();
    key_precedes_strings_ =
        string != layout_.stored.end() && std::ranges::all_of(layout_.key, [&](size_t i) { return i < first_string; });
  }

  Schema key_columns() const override { return key_columns_; }
  bool conforms(const Location& file) const override {
    bool is_whole = true;
    if (layout_.adds_columns) {
      for_each_record(file, [&](const text::Record& record) {
        is_whole = record.cells.size() >= layout_.stored.size();
        return false;
      });
    }
    return is_whole;
  }

  void scan(const Location& file, bool with_digests,
            const std::function<void(const KeyedRows&)>& handler) const override {
    const std::string path = file.shown();
    const text::Syntax syntax = syntax_of(name_of(file.path));
    FormatOptions options = layout_.format;
    options.text = syntax.options;
    text::Typer typer(key_columns_, options, true);
    std::vector<text::Cell> key(layout_.key.size());
    KeyedRows rows;
    int64_t row = 0;
    for_each_batch(file, [&](std::span<text::Record> records) {
      if (!syntax.from_hadoop) {
        const auto blank = std::ranges::remove_if(records, [](const text::Record& r) { return r.raw.empty(); });
        records = {records.begin(), blank.begin()};
      }
      rows.places.clear();
      rows.digests.clear();
      for (text::Record& record : records) {
        check(record, path);
        // The typer takes a record's first cells.
        for (size_t i = 0; i < key.size(); ++i) key[i] = record.cells[layout_.key[i]];
        std::ranges::copy(key, record.cells.begin());
        rows.places.push_back(
            {.size = static_cast<uint32_t>(record.end - record.offset), .start = record.offset, .row = row++});
        if (with_digests) rows.digests.push_back(std::hash<std::string_view>()(record.raw));
      }
      LossLog losses;
      rows.keys = typer.type(records, losses);
      for (const LossLog::Refusal& refusal : losses.take_refusals()) check(refusal, records, path);
      handler(rows);
      return true;
    });
  }

  // Any extension but a codec's may stand for another syntax.
  bool can_join(const std::string& name) const override {
    return syntax_of(name).from_hadoop && extensions_of(name) == extension_of(codec_of_file(name));
  }

  std::string renamed(const std::string& name, const std::string& stem) const override {
    if (syntax_of(name).from_hadoop) return stem + extensions_of(name);
    return fmt::format("{}-{}", stem.substr(stem.rfind('-') + 1), name);
  }

  void write(std::span<MergePiece> pieces, const std::string& name, OutputFile& output,
             const std::stop_token& stop) const override {
    FormatOptions options = layout_.format;
    options.codec = codec_of_file(name);
    // Without names, a label still says that the quotes have been checked.
    std::string label = pieces.empty() ? "" : pieces.back().file.open()->label();
    if (layout_.columns_are_checked) label = text::label_for(options.record.table, layout_.stored);
    output.set_label(label.empty() ? "-" : label);
    const std::unique_ptr<OutputFile> stream = compressed_output(output, options);
    GatheredOutput gathered(*stream);
    for (MergePiece& piece : pieces) {
      const std::string tail = conforms(piece.file) ? copy(piece, gathered, stop) : widen(piece, gathered, stop);
      if (&piece != &pieces.back() && !tail.empty() && !tail.ends_with(options.text.record))
        gathered.write(options.text.record);
    }
    gathered.flush();
    stream->close();
  }

 private:
  text::Syntax syntax_of(const std::string& name) const { return text::syntax_of(name, layout_.format.text); }
  static std::string extensions_of(const std::string& name) {
    return name.substr(std::min(name.find('.'), name.size()));
  }

  void check(text::Record& record, const std::string& path) const {
    const size_t columns = layout_.stored.size();
    if (record.cells.size() > columns) text::join_references(record);
    if (!record.problem.empty()) {
      fail(ErrorKind::kData, "{}, line {}, column {}: the field {}.", path, record.line, record.problem_cell + 1,
           record.problem);
    }
    if (record.cells.size() > columns && layout_.columns_are_checked && key_precedes_strings_) return;
    const auto has = [&](size_t key) { return key < record.cells.size(); };
    if (record.cells.size() < columns && layout_.adds_columns && std::ranges::all_of(layout_.key, has)) return;
    if (record.cells.size() != columns) {
      fail(ErrorKind::kData,
           "{}, line {}: the record has {} field{}, not {}. Text can be merged only while its columns and delimiters "
           "stay the same.",
           path, record.line, record.cells.size(), record.cells.size() == 1 ? "" : "s", columns);
    }
  }

  void check(const LossLog::Refusal& refusal, std::span<const text::Record> records, const std::string& path) const {
    const Column& column = key_columns_[refusal.column];
    // Java printed some numbers with a digit more than it takes to identify them.
    if (refusal.misfit.loss == Loss::kPrecision && (column.kind == Kind::kFloat || column.kind == Kind::kDouble))
      return;
    fail(ErrorKind::kData, "{}, line {}, key column '{}': the value {}, {}.", path, records[refusal.row].line,
         column.name, refusal.misfit.problem, type_name(column));
  }

  void for_each_batch(const Location& file, const std::function<bool(std::span<text::Record>)>& goes_on) const {
    const std::unique_ptr<InputFile> input = file.open();
    const std::unique_ptr<ByteSource> bytes = decompressed_input(*input, codec_of_file(file.path));
    text::Splitter splitter(*bytes, syntax_of(name_of(file.path)), file.shown());
    splitter.doubt_quotes([&] { return !input->label().empty(); });
    for (std::span<text::Record> records = splitter.next(); !records.empty(); records = splitter.next()) {
      if (!goes_on(records)) return;
    }
  }

  void for_each_record(const Location& file, const std::function<bool(const text::Record&)>& goes_on) const {
    for_each_batch(file, [&](std::span<text::Record> records) {
      std::ranges::for_each(records, text::join_references);
      return std::ranges::all_of(records, goes_on);
    });
  }

  // As `copy`, for a file that lacks the last columns.
  std::string widen(MergePiece& piece, GatheredOutput& output, const std::stop_token& stop) const {
    const TextOptions options = syntax_of(name_of(piece.file.path)).options;
    const std::string quote = options.enclose_all ? options.enclose : "";
    size_t width = 0;
    std::string nulls;
    for_each_record(piece.file, [&](const text::Record& record) {
      throw_if_stopped(stop);
      if (width == 0) {
        width = record.cells.size();
        for (const Column& column : layout_.stored | std::views::drop(width)) {
          const auto& null = column.kind == Kind::kString ? options.null_string : options.null_non_string;
          nulls += fmt::format("{0}{1}{2}{1}", options.field, quote, null.value_or("null"));
        }
      }
      if (record.cells.size() != width || !record.problem.empty()) {
        fail(ErrorKind::kData,
             "Cannot add a column to '{}': line {} is not a record of {} fields. Import into a new folder.",
             piece.file.shown(), record.line, width);
      }
      if (const RowPlace* loser = piece.losers.peek(); loser != nullptr && loser->start == record.offset) {
        piece.losers.pop();
      } else {
        for (const std::string_view part : {record.raw, std::string_view(nulls), std::string_view(options.record)})
          output.write(part);
      }
      return true;
    });
    return options.record;
  }

  // Returns the last few bytes that it wrote.
  static std::string copy(MergePiece& piece, GatheredOutput& output, const std::stop_token& stop) {
    const std::unique_ptr<InputFile> input = piece.file.open();
    const std::unique_ptr<ByteSource> bytes = decompressed_input(*input, codec_of_file(piece.file.path));
    std::string buffer(kCopyBytes, '\0');
    std::string tail;
    int64_t offset = 0;
    while (const size_t got = bytes->read(buffer)) {
      throw_if_stopped(stop);
      for (std::string_view rest(buffer.data(), got); !rest.empty();) {
        const RowPlace* loser = piece.losers.peek();
        const bool skips = loser != nullptr && offset >= loser->start;
        const int64_t until = loser == nullptr ? INT64_MAX : loser->start + (skips ? loser->size : 0);
        const std::string_view run = rest.substr(0, until - offset);
        rest.remove_prefix(run.size());
        offset += std::ssize(run);
        if (skips) {
          if (offset == until) piece.losers.pop();
          continue;
        }
        output.write(run);
        tail += last_bytes(run);
        tail = last_bytes(tail);
      }
    }
    return tail;
  }

  static std::string last_bytes(std::string_view bytes) {
    return std::string(bytes.substr(bytes.size() - std::min(bytes.size(), kLongestTerminator)));
  }

  MergeLayout layout_;
  Schema key_columns_;
  bool key_precedes_strings_ = false;
};

}  // namespace

std::unique_ptr<MergeFormat> make_text_merge(MergeLayout layout) {
  return std::make_unique<TextMerge>(std::move(layout));
}

}  // namespace ladle
