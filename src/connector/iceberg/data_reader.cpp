#include "connector/iceberg/data_reader.h"

#include <algorithm>

#include "connector/iceberg/layout.h"
#include "core/error.h"
#include "format/parquet/reader.h"

namespace ladle::iceberg {
namespace {

bool is_stamp(Kind kind) { return kind == Kind::kTimestamp || kind == Kind::kInstant; }

/// Iceberg's promotions keep a value's bits where an import's conversions keep its text.
Converter stored_converter(Column stored, const Field& field) {
  const Column wanted = field.primitive().column(field.name);
  if (stored.kind == Kind::kFloat && wanted.kind == Kind::kDouble) {
    return [wanted](const Array& values, ColumnLosses) {
      return map_values<double>(wanted, values, [&](int64_t row) { return double{values.get<float>(row)}; });
    };
  }
  if (is_stamp(stored.kind) && is_stamp(wanted.kind)) stored.kind = wanted.kind;
  return field_converter(stored, field, Zone());
}

class ReaderById final : public FileReader {
 public:
  ReaderById(InputFile& file, std::span<const Field> fields, const std::map<std::string, int>& name_mapping,
             const std::map<int, Value>& constants)
      : reader_(parquet_format::make_reader(file)), schema_(columns_of(fields)) {
    std::vector<int> ids = dynamic_cast<const parquet_format::FieldIds&>(*reader_).field_ids();
    if (std::ranges::max(ids) < 0) ids = mapped_ids(file, name_mapping);
    std::vector<size_t> needed;
    for (const Field& field : fields) {
      const size_t index = std::ranges::find(ids, field.id) - ids.begin();
      if (index < ids.size()) {
        needed.push_back(index);
        sources_.push_back({.index = index, .convert = stored_converter(reader_->schema()[index], field)});
      } else {
        sources_.push_back({.constant = constants.contains(field.id) ? constants.at(field.id) : Value()});
        if (field.required && sources_.back().constant == Value())
          fail(ErrorKind::kData, "{} lacks the required column '{}'.", file.path(), field.name);
      }
    }
    reader_->need_only(needed);
  }

  const Schema& schema() const override { return schema_; }

  void read(LossLog& losses, const BatchHandler& handler) override {
    reader_->read(losses, [&](const Batch& stored) {
      Batch batch{.rows = stored.rows};
      for (size_t i = 0; i < sources_.size(); ++i) {
        const auto& [index, convert, constant] = sources_[i];
        batch.columns.push_back(convert ? convert(stored.columns[index], {.log = &losses, .column = index})
                                        : repeated(schema_[i], constant, stored.rows));
      }
      handler(std::move(batch));
    });
  }

 private:
  struct ColumnSource {
    size_t index = 0;
    Converter convert;
    Value constant;
  };

  std::vector<int> mapped_ids(const InputFile& file, const std::map<std::string, int>& name_mapping) const {
    std::vector<int> ids;
    for (const Column& column : reader_->schema())
      ids.push_back(name_mapping.contains(column.name) ? name_mapping.at(column.name) : -1);
    if (std::ranges::max(ids) < 0) {
      fail(ErrorKind::kData, "{} has no field ids, and the table's schema.name-mapping.default gives it none.",
           file.path());
    }
    return ids;
  }

  std::unique_ptr<FileReader> reader_;
  Schema schema_;
  std::vector<ColumnSource> sources_;
};

// The files of a table that came from Hive have their partition's columns only in their paths.
std::map<int, Value> identities_of(const Table& table, const DataFile& file) {
  std::map<int, Value> values;
  const PartitionSpec& spec = table.spec(file.spec);
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].transform == Transform{}) values[spec.fields[i].source] = file.partition[i];
  }
  return values;
}

}  // namespace

std::unique_ptr<FileReader> open_by_id(InputFile& file, std::span<const Field> fields,
                                       const std::map<std::string, int>& name_mapping,
                                       const std::map<int, Value>& constants) {
  return std::make_unique<ReaderById>(file, fields, name_mapping, constants);
}

void read_rows(const Table& table, const Warehouse& warehouse, const DataFile& file, std::span<const Field> fields,
               const std::stop_token& stop, const BatchHandler& handler) {
  if (!equal_ignoring_case(file.format, "parquet")) {
    fail(ErrorKind::kUsage, "Ladle reads only Parquet here, and {} is {:?}. Rewrite the files of {} as Parquet first.",
         file.uri, file.format, table.name.shown());
  }
  const std::unique_ptr<InputFile> input = warehouse.open(file.uri);
  LossLog losses;
  int64_t rows = 0;
  open_by_id(*input, fields, table.name_mapping, identities_of(table, file))->read(losses, [&](Batch batch) {
    throw_if_stopped(stop);
    if (const auto refusal = losses.refused()) {
      fail(ErrorKind::kData, "{} cannot be read: the value in row {} of its column {} {}.", file.uri,
           rows + refusal->row + 1, refusal->column + 1, refusal->misfit.problem);
    }
    rows += batch.rows;
    handler(std::move(batch));
  });
  if (rows != file.rows) fail(ErrorKind::kData, "{} has {} rows, and its manifest says {}.", file.uri, rows, file.rows);
}

}  // namespace ladle::iceberg
