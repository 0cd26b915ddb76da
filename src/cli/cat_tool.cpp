#include "cli/cat_tool.h"

#include <algorithm>
#include <array>
#include <set>

#include "cli/row_table.h"
#include "codegen/record_class.h"
#include "connector/dataset.h"
#include "core/console.h"
#include "core/error.h"
#include "core/log.h"
#include "format/text/writer.h"
#include "option/settings.h"
#include "storage/locator/locate.h"
#include "types/epoch_millis.h"

namespace ladle::cli {
namespace {

/// Ends a file's reading.
struct LimitReached {};

// What the epoch milliseconds of a column stand for, if its file says.
std::optional<Kind> calendar_kind(const Column& column) {
  if (column.kind != Kind::kEpochMillis) return std::nullopt;
  if (column.jdbc == JdbcType::kDate) return Kind::kDate;
  if (column.jdbc == JdbcType::kTime) return Kind::kTime;
  return column.jdbc == JdbcType::kTimestamp ? std::optional(Kind::kTimestamp) : std::nullopt;
}

// A date with a time of day, or a time on another day than the first of 1970, was written in another zone than ours,
// and is shown whole.
Converter millis_printer(const Column& column, Kind kind, const Zone& zone) {
  const auto printing_as = [&](Kind other) -> Converter {
    return [read = make_millis_reader(column.as(other), zone), print = make_printer(column.as(other), zone)](
               const Array& in, ColumnLosses losses) { return print(read(in, losses), losses); };
  };
  const std::array printers = {printing_as(kind), printing_as(Kind::kTimestamp), make_printer(column, zone)};
  return [printers](const Array& in, ColumnLosses) {
    Array text;
    for (const Converter& print : printers) {
      LossLog misfits;
      text = print(in, {.log = &misfits});
      if (!misfits.refused()) break;
    }
    return text;
  };
}

Converter printer_of(const Column& column, const Zone& zone) {
  if (column.is_lob && column.kind == Kind::kBinary) return text::make_lob_printer(column);
  const auto kind = calendar_kind(column);
  return kind ? millis_printer(column, *kind, zone) : make_printer(column, zone);
}

std::string described(const Column& column) {
  if (const auto kind = calendar_kind(column)) return type_name(column.as(*kind)) + " as " + type_name(column);
  return type_name(column) + (column.is_lob ? " large object" : "");
}

std::vector<RowTable::Heading> headings_of(const Schema& schema) {
  std::vector<RowTable::Heading> headings;
  for (const Column& column : schema) {
    const bool is_number = column.kind >= Kind::kInt32 && column.kind <= Kind::kNumberText;
    headings.push_back({.name = column.name, .align_right = is_number});
  }
  return headings;
}

class Cat {
 public:
  explicit Cat(const Invocation& invocation)
      : options_(format_options(invocation.arguments, "")),
        allowed_(parse_allowed_losses(invocation.arguments.text("allow-loss"))),
        schema_only_(invocation.arguments.has("schema")),
        rows_left_(invocation.arguments.integer("limit").value_or(INT64_MAX)) {
    if (rows_left_ < 0) fail(ErrorKind::kUsage, "--limit takes a number of rows, not {}.", rows_left_);
    const auto record = jar_record_class(invocation.arguments);
    options_.text = reading_text_options(invocation.arguments, record);
    if (record) columns_ = record->schema;
    // Nanoseconds are no reason to show nothing.
    allowed_.set(std::to_underlying(Loss::kPrecision));
  }

  void show(const std::vector<Location>& files) {
    try {
      for (const Location& file : files) show_file(file);
    } catch (const LimitReached&) {
      finish();
      return;
    } catch (const Error&) {
      finish();
      throw;
    }
    finish();
  }

 private:
  void show_file(const Location& location) {
    DataFile file(location, options_, columns_);
    const Schema& schema = file.reader().schema();
    if (schema.empty()) return;
    if (schema_only_) {
      show_schema(schema);
      return;
    }
    if (auto headings = headings_of(schema); !table_ || table_->headings() != headings) start(std::move(headings));
    if (rows_left_ == 0) throw LimitReached();
    show_rows(file.reader(), location.shown());
  }

  void start(std::vector<RowTable::Heading> headings) {
    if (table_) {
      table_->flush();
      print("\n");
    }
    table_ = std::make_unique<RowTable>(std::move(headings));
  }

  void show_schema(const Schema& schema) {
    std::vector<std::string> cells;
    for (const Column& column : schema) cells.insert(cells.end(), {column.name, described(column)});
    if (cells == shown_schema_) return;
    start({{.name = "column"}, {.name = "type"}});
    for (const std::string& cell : cells) table_->add(cell);
    shown_schema_ = std::move(cells);
  }

  void show_rows(FileReader& reader, const std::string& path) {
    const Schema& schema = reader.schema();
    const Zone zone(options_.zone);
    std::vector<Converter> printers;
    for (const Column& column : schema) printers.push_back(printer_of(column, zone));
    LossLog losses(allowed_);
    LossLog unused;  // Text that is only shown need not read back.
    int64_t rows_before = 0;
    reader.read(losses, [&](Batch batch) {
      for (const auto& [place, count] : losses.counts()) inexact_.insert(schema[place.first].name);
      const auto refusal = losses.refused();
      const int64_t rows = std::min(refusal ? refusal->row : batch.rows, rows_left_);
      for (size_t i = 0; i < schema.size(); ++i) batch.columns[i] = printers[i](batch.columns[i], {&unused, i});
      for (int64_t row = 0; row < rows; ++row) {
        for (const Array& column : batch.columns)
          table_->add(column.is_null(row) ? std::nullopt : std::optional(column.bytes(row)));
      }
      rows_before += rows;
      rows_left_ -= rows;
      if (rows_left_ == 0) throw LimitReached();
      if (!refusal) return;
      fail(ErrorKind::kData, "{}, row {}, column '{}': the value {}.{}", path, rows_before + 1,
           schema[refusal->column].name, refusal->misfit.problem, consent_to(refusal->misfit.loss));
    });
  }

  void finish() {
    if (table_) table_->flush();
    for (const std::string& name : inexact_)
      log::warning(fmt::format("Column '{}' has values that cannot be shown exactly.", name));
  }

  FormatOptions options_;
  AllowedLosses allowed_;
  bool schema_only_;
  int64_t rows_left_;
  std::optional<Schema> columns_;
  std::unique_ptr<RowTable> table_;
  std::vector<std::string> shown_schema_;
  std::set<std::string> inexact_;
};

}  // namespace

int run_cat_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.paths().empty()) fail(ErrorKind::kUsage, "cat needs a file, a directory or a glob to show.");
  Cat cat(invocation);
  std::vector<Location> files;
  for (const std::string& path : arguments.paths()) {
    const std::vector<Location> found = data_files(locate(path, arguments.properties()));
    if (found.empty()) log::warning(fmt::format("'{}' holds no data files.", path));
    files.insert(files.end(), found.begin(), found.end());
  }
  try {
    cat.show(files);
  } catch (const Error& error) {
    // A reader such as `head` has seen enough.
    if (error.kind() != ErrorKind::kCancelled) throw;
  }
  return 0;
}

}  // namespace ladle::cli
