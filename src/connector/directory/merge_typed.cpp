#include <ranges>

#include "connector/dataset.h"
#include "connector/directory/column_match.h"
#include "connector/directory/merge_format.h"
#include "connector/formats.h"
#include "core/error.h"
#include "core/log.h"
#include "core/strings.h"
#include "engine/merge/row_bytes.h"
#include "format/lob/side_files.h"
#include "format/stored_types.h"
#include "types/calendar.h"
#include "types/epoch_millis.h"

namespace ladle {
namespace {

// A zone has several names, such as UTC and Etc/UTC.
bool same_clocks(const std::string& first, const std::string& second) {
  Zone a(first);
  Zone b(second);
  for (int64_t day = 0; first != second && day < 25'000; day += 7) {
    if (a.to_local(day * kMicrosPerDay) != b.to_local(day * kMicrosPerDay)) return false;
  }
  return true;
}

/// One file, read in the layout's columns.
class FittedFile {
 public:
  FittedFile(const Location& location, const MergeLayout& layout)
      : location_(location),
        layout_(layout),
        file_(location, layout.format, layout.stored),
        match_(match_columns(file_.reader().schema(), layout.stored, layout.format, layout.may_widen)),
        losses_(layout.allowed_losses) {
    if (!match_.difference.empty())
      fail(ErrorKind::kUsage, "'{}' has other columns: {}.", location.shown(), match_.difference);
    const std::string zone = file_.reader().zone();
    if (!zone.empty() && states_zone(layout.stored, layout.format) && !same_clocks(zone, layout.format.zone)) {
      fail(ErrorKind::kUsage,
           "The times in '{}' are in {}, and those to merge with them in {}. Import with --time-zone {}.",
           location.shown(), zone, layout.format.zone, zone);
    }
    for (const size_t i : layout.key) {
      if (!match_.sources[i])
        fail(ErrorKind::kUsage, "'{}' lacks the key column '{}'.", location.shown(), layout.stored[i].name);
    }
  }

  bool conforms() {
    return match_.change.empty() && !match_.adds_columns() && std::ranges::none_of(objects_to_fetch(), &Column::is_lob);
  }

  /// `handler` gets the layout's `columns` of some rows, and the number of the first. It reports to `losses()`.
  void read(std::span<const size_t> columns, const std::function<void(const Batch&, int64_t first_row)>& handler) {
    FileReader& reader = file_.reader();
    std::vector<size_t> needed;
    std::vector<Converter> converters;
    for (const size_t i : columns) {
      if (const auto source = match_.sources[i]) needed.push_back(*source);
      converters.push_back(converter_of(i));
    }
    const bool whole = needed.size() == reader.schema().size();
    if (!whole) reader.need_only(needed);
    lob::Resolver resolver(whole ? objects_to_fetch() : Schema(), location_.parent());
    LossLog reading(layout_.allowed_losses);
    int64_t rows_before = 0;
    reader.read(reading, [&](const Batch& stored) {
      check(reading, reader.schema(), rows_before);
      resolver.resolve(stored, [&](const Batch& batch, int64_t first) {
        Batch fitted{.rows = batch.rows};
        for (size_t at = 0; at < columns.size(); ++at) {
          const auto source = match_.sources[columns[at]];
          fitted.columns.push_back(
              source ? converters[at](batch.columns[*source], {.log = &losses_, .column = columns[at]})
                     : all_null(layout_.stored[columns[at]], batch.rows));
        }
        check(losses_, layout_.stored, rows_before + first);
        handler(fitted, rows_before + first);
      });
      rows_before += stored.rows;
    });
    for (const auto& [where, count] : reading.counts()) changed_[reader.schema()[where.first].name] += count;
  }

  LossLog& losses() { return losses_; }

  void report_losses() {
    for (const auto& [where, count] : losses_.counts()) changed_[layout_.stored[where.first].name] += count;
    for (const auto& [column, count] : changed_) {
      log::warning(
          fmt::format("Changed as allowed: {} in column '{}' of {}.", with_commas(count), column, location_.shown()));
    }
  }

  void check(const LossLog& losses, const Schema& schema, int64_t first_row) const {
    const auto refusal = losses.refused();
    if (!refusal) return;
    fail(ErrorKind::kData, "{}, row {}, column '{}': the value {}.{}", location_.shown(), first_row + refusal->row + 1,
         schema[refusal->column].name, refusal->misfit.problem, consent_to(refusal->misfit.loss, "merge --allow-loss"));
  }

 private:
  Converter converter_of(size_t column) {
    const Column& to = layout_.stored[column];
    const auto source = match_.sources[column];
    const Column& from = source ? file_.reader().schema()[*source] : to;
    if (same_type(from, to, layout_.format.format)) return [](const Array& values, ColumnLosses) { return values; };
    const Zone zone(layout_.format.zone);
    // A file may not say that its plain numbers are epoch milliseconds, but their counterpart does.
    if (to.is_temporal()) return make_millis_reader(to, zone);
    return make_converter(from, from.is_temporal() ? to.as(Kind::kEpochMillis) : to, zone, false);
  }

  // The file's columns, with `is_lob` only where the layout has no place for references.
  Schema objects_to_fetch() {
    Schema columns = file_.reader().schema();
    for (size_t i = 0; i < layout_.stored.size(); ++i) {
      if (const auto source = match_.sources[i]; source && layout_.stored[i].is_lob) columns[*source].is_lob = false;
    }
    return columns;
  }

  const Location& location_;
  const MergeLayout& layout_;
  DataFile file_;
  ColumnMatch match_;
  LossLog losses_;
  std::map<std::string, int64_t> changed_;
};

class TypedMerge final : public MergeFormat {
 public:
  explicit TypedMerge(MergeLayout layout)
      : layout_(std::move(layout)),
        format_(make_format(layout_.format)),
        all_columns_(std::views::iota(size_t{0}, layout_.stored.size()) | std::ranges::to<std::vector>()) {}

  Schema key_columns() const override {
    Schema columns;
    for (const size_t i : layout_.key) columns.push_back(layout_.stored[i]);
    return columns;
  }

  bool conforms(const Location& file) const override { return FittedFile(file, layout_).conforms(); }

  void scan(const Location& file, bool with_digests,
            const std::function<void(const KeyedRows&)>& handler) const override {
    RowBytes whole(layout_.stored);
    KeyedRows rows;
    FittedFile(file, layout_).read(with_digests ? all_columns_ : layout_.key, [&](const Batch& batch, int64_t) {
      rows.keys = batch;
      if (with_digests) {
        rows.keys.columns.clear();
        for (const size_t i : layout_.key) rows.keys.columns.push_back(batch.columns[i]);
        rows.digests.clear();
        for (int64_t row = 0; row < batch.rows; ++row)
          rows.digests.push_back(std::hash<std::string_view>()(whole.of(batch, row)));
      }
      handler(rows);
    });
  }

  bool can_join(const std::string& /*name*/) const override { return true; }
  std::string renamed(const std::string& /*name*/, const std::string& stem) const override {
    return stem + format_->extension();
  }

  void write(std::span<MergePiece> pieces, const std::string& /*name*/, OutputFile& output,
             const std::stop_token& stop) const override {
    const std::unique_ptr<FileWriter> writer = format_->open_writer(layout_.stored, output);
    for (MergePiece& piece : pieces) {
      FittedFile file(piece.file, layout_);
      file.read(all_columns_, [&](const Batch& batch, int64_t first) {
        throw_if_stopped(stop);
        const std::vector<int64_t> kept = surviving_rows(piece.losers, first, batch.rows);
        if (kept.empty()) return;
        writer->write(std::ssize(kept) == batch.rows ? batch : take_rows(layout_.stored, batch, kept), file.losses());
        if (const auto refusal = file.losses().refused())
          file.check(file.losses(), layout_.stored, first + kept[refusal->row] - refusal->row);
      });
      file.report_losses();
    }
    writer->finish();
  }

 private:
  MergeLayout layout_;
  std::unique_ptr<Format> format_;
  std::vector<size_t> all_columns_;
};

}  // namespace

std::unique_ptr<MergeFormat> make_typed_merge(MergeLayout layout) {
  return std::make_unique<TypedMerge>(std::move(layout));
}

}  // namespace ladle
