#include <algorithm>
#include <map>

#include "connector/dataset.h"
#include "connector/directory/file_rows.h"
#include "connector/file_columns.h"
#include "core/error.h"
#include "core/strings.h"
#include "format/library_values.h"
#include "format/row_count.h"
#include "types/epoch_millis.h"
#include "types/origin.h"

namespace ladle {
namespace {

// The kind that a column of a file should arrive in. `target` is null for a table that is yet to be created.
Kind arriving_kind(const Column& column, const Column* target, bool knows_zone) {
  // Hive stores calendar fields as the instants that they were for the writer.
  if (column.kind == Kind::kInstant && knows_zone && target != nullptr && target->kind == Kind::kTimestamp)
    return target->kind;
  if (column.kind != Kind::kEpochMillis && column.kind != Kind::kInt64) return column.kind;
  if (target != nullptr && target->is_temporal()) return target->kind;
  if (column.kind == Kind::kInt64 || (target != nullptr && target->kind != Kind::kString)) return Kind::kInt64;
  if (column.jdbc == JdbcType::kDate) return Kind::kDate;
  return column.jdbc == JdbcType::kTime ? Kind::kTime : Kind::kTimestamp;
}

Converter converter_of(const Column& from, const Column& to, const Zone& zone, const std::string& unit) {
  if (from.kind == to.kind || !to.is_temporal()) return make_converter(to, to, zone, false);
  if (from.kind == Kind::kInstant) return make_converter(from, to, zone, false);
  if (from.kind == Kind::kEpochMillis || unit.empty() || unit == "millis") return make_millis_reader(to, zone);
  const Column instant = to.as(Kind::kInstant);
  const Int128 nanos = std::map<std::string, int>{{"seconds", 1'000'000'000}, {"micros", 1000}, {"nanos", 1}}.at(unit);
  return [=, convert = make_converter(instant, to, zone, false)](const Array& counts, ColumnLosses losses) {
    const auto micros = [&](int64_t row) { return micros_of_nanos(counts.get<int64_t>(row) * nanos, row, losses); };
    return convert(map_values<int64_t>(instant, counts, micros), losses);
  };
}

// A target's column as a member of the class that Sqoop would generate for its table.
Column as_member(Column column) {
  if (column.kind != Kind::kInt64) return column;
  switch (column.jdbc) {
    // MySQL's TINYINT, which is a Boolean if it has one digit.
    case JdbcType::kBit: return column.as(column.precision == 1 ? Kind::kBoolean : Kind::kInt32);
    case JdbcType::kSmallInt:
    case JdbcType::kInteger: return column.as(Kind::kInt32);
    default: return column;
  }
}

// The columns of a SequenceFile that declares none.
std::optional<Schema> record_columns(const FileToRead& what) {
  std::optional<Schema> columns = what.spec.record_columns;
  if (!what.expected) return columns;
  const Schema& expected = *what.expected;
  const auto sources = sources_in_folders(expected, partitions_of(what.location, what.spec.dataset));
  if (!columns) {
    columns.emplace();
    for (size_t i = 0; i < expected.size(); ++i) {
      if (!sources[i].folder.value_or(Partition{}).is_inner) columns->push_back(as_member(expected[i]));
    }
  }
  // A class does not say which of its timestamps are instants, and calendar fields would confuse a repeated hour.
  for (size_t i = 0; i < expected.size() && columns->size() == expected.size(); ++i) {
    Column& member = (*columns)[i];
    if (member.kind == Kind::kTimestamp && expected[i].kind == Kind::kInstant) member.kind = Kind::kInstant;
  }
  return columns;
}

class TypedRows final : public FileRows {
 public:
  TypedRows(const FileToRead& what, std::unique_ptr<InputFile> file)
      : location_(what.location),
        epoch_unit_(what.spec.epoch_unit),
        file_(std::move(file), what.spec.format, record_columns(what)),
        zone_(file_.reader().zone().empty() ? what.spec.format.zone : file_.reader().zone()),
        stored_(file_.reader().schema()) {
    const std::vector<Partition> partitions = partitions_of(location_, what.spec.dataset);
    const Schema wanted = what.expected ? *what.expected : own_columns(partitions, what.spec.format.types);
    sources_ = sources_in_folders(wanted, partitions);
    if (file_.format() == FileFormat::kSequence || (what.expected && has_no_names(stored_) && !has_no_names(wanted))) {
      assign_members(wanted);
    } else {
      assign_fields(wanted);
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto field = sources_[i].field;
      Column& column = schema_.emplace_back(field ? stored_[*field] : Column{});
      column.name = wanted[i].name;
      column.kind = arriving_kind(column, what.expected ? &wanted[i] : nullptr, !file_.reader().zone().empty());
      if (field && stored_[*field].kind == Kind::kInt64 && column.is_temporal() && epoch_unit_.empty()) {
        fail(
            ErrorKind::kData,
            "The field '{}' of '{}' is an integer, and nothing says what it counts. If it is the time since 1970, give "
            "--input-epoch-unit with seconds, millis, micros or nanos.",
            stored_[*field].name, location_.shown());
      }
    }
    if (const auto* count = dynamic_cast<const RowCount*>(&file_.reader())) rows_ = count->declared_rows();
  }

  const Schema& schema() const override { return schema_; }
  std::optional<double> expected_rows() const override { return rows_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    std::vector<Converter> converters;
    std::vector<std::optional<size_t>> column_of(stored_.size());
    std::vector<size_t> needed;
    for (size_t i = 0; i < schema_.size(); ++i) {
      const auto field = sources_[i].field;
      if (field) column_of[needed.emplace_back(*field)] = i;
      converters.push_back(converter_of(field ? stored_[*field] : schema_[i], schema_[i], zone_, epoch_unit_));
    }
    std::ranges::sort(needed);
    file_.reader().need_only(needed);
    const auto shared_schema = std::make_shared<const Schema>(schema_);
    LossLog in_file;
    int64_t rows_before = 0;
    file_.reader().read(in_file, [&](const Batch& stored) {
      LossLog found;
      for (const LossLog::Refusal& refusal : in_file.take_refusals()) {
        if (const auto column = column_of[refusal.column]) found.report(*column, refusal.row, refusal.misfit);
      }
      Batch batch{.rows = stored.rows};
      for (size_t i = 0; i < schema_.size(); ++i) {
        const auto& [field, folder] = sources_[i];
        batch.columns.push_back(field ? converters[i](stored.columns[*field], {.log = &found, .column = i})
                                      : repeated(folder.value_or(Partition{}).value, batch.rows));
      }
      batch.origin =
          make_origin(shared_schema, batch, [path = location_.shown(), rows_before](const Batch&, int64_t row) {
            return fmt::format("row {} of '{}'", rows_before + row + 1, path);
          });
      rows_before += batch.rows;
      deliver_rows(location_, schema_, batch, found, losses, handler);
    });
  }

 private:
  Schema own_columns(std::span<const Partition> partitions, TypeSystem types) const {
    Schema columns = stored_;
    for (const Partition& partition : partitions) {
      // To Sqoop 2, the name of the input directory is only a name.
      if (types == TypeSystem::kSqoop2 && !partition.is_inner) continue;
      const auto is_key = [&](const Column& column) { return equal_ignoring_case(column.name, partition.key); };
      if (std::ranges::none_of(stored_, is_key)) columns.push_back({.name = partition.key});
    }
    return columns;
  }

  void assign_fields(const Schema& wanted) {
    const std::vector<std::string> names = names_of(stored_);
    assign_by_name(sources_, wanted, names);
    const auto missing = std::ranges::find_if(sources_, &ColumnSource::is_missing);
    if (missing == sources_.end()) return;
    const std::string& name = wanted[missing - sources_.begin()].name;
    fail(ErrorKind::kData,
         "'{}' has no field for column '{}'.{} To export only some columns, name them with --columns.",
         location_.shown(), name, did_you_mean(name, names));
  }

  void assign_members(const Schema& wanted) {
    const size_t count = assign_by_position(sources_, stored_.size() == wanted.size());
    if (count == stored_.size()) return;
    assign_by_name(sources_, wanted, names_of(stored_));
    if (std::ranges::none_of(sources_, &ColumnSource::is_missing)) return;
    fail(ErrorKind::kData,
         "The records of '{}' have {} fields, not {}. Name the column for each field, in order, with --columns.",
         location_.shown(), stored_.size(), count);
  }

  const Location& location_;
  const std::string& epoch_unit_;
  DataFile file_;
  Zone zone_;
  const Schema& stored_;
  std::vector<ColumnSource> sources_;
  Schema schema_;
  std::optional<double> rows_;
};

}  // namespace

std::unique_ptr<FileRows> open_typed_rows(const FileToRead& what, std::unique_ptr<InputFile> file) {
  return std::make_unique<TypedRows>(what, std::move(file));
}

}  // namespace ladle
