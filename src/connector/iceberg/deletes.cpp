#include "connector/iceberg/deletes.h"

#include <algorithm>

#include "connector/iceberg/data_reader.h"
#include "core/error.h"

namespace ladle::iceberg {
namespace {

constexpr int kDeletedPathId = 2147483546;
constexpr int kDeletedPositionId = 2147483545;
constexpr size_t kBytesPerDeletedRow = 80;

bool may_name(const DataFile& deletes, const std::string& uri) {
  const auto lower = deletes.metrics.lower.find(kDeletedPathId);
  const auto upper = deletes.metrics.upper.find(kDeletedPathId);
  return deletes.referenced.value_or(uri) == uri && (lower == deletes.metrics.lower.end() || lower->second <= uri) &&
         (upper == deletes.metrics.upper.end() || uri <= upper->second);
}

bool applies(const Table& table, const Entry& deletes, const Entry& data) {
  // Floating-point partitions are equal if their bits are.
  const auto is_same = [](const Value& a, const Value& b) {
    const Type wide{.kind = Kind::kDouble};
    const bool are_real = std::holds_alternative<double>(a) && std::holds_alternative<double>(b);
    return are_real ? to_bytes(wide, a) == to_bytes(wide, b) : a == b;
  };
  const bool same_partition =
      deletes.file.spec == data.file.spec && std::ranges::equal(deletes.file.partition, data.file.partition, is_same);
  if (deletes.file.content == Content::kPositionDeletes)
    return deletes.sequence >= data.sequence && same_partition && may_name(deletes.file, data.file.uri);
  const bool is_global = std::ranges::all_of(table.spec(deletes.file.spec).fields, [](const PartitionField& field) {
    return field.transform == Transform{.function = Transform::Function::kVoid};
  });
  return deletes.sequence > data.sequence && (same_partition || is_global);
}

}  // namespace

const std::vector<Field>& position_fields() {
  static const std::vector<Field> fields{{kDeletedPathId, "file_path", true, Type{.kind = Kind::kString}},
                                         {kDeletedPositionId, "pos", true, Type{.kind = Kind::kInt64}}};
  return fields;
}

std::optional<std::string> only_file_of(const DataFile& deletes) {
  if (deletes.content != Content::kPositionDeletes) return std::nullopt;
  const auto lower = deletes.metrics.lower.find(kDeletedPathId);
  const auto upper = deletes.metrics.upper.find(kDeletedPathId);
  const bool are_equal =
      lower != deletes.metrics.lower.end() && upper != deletes.metrics.upper.end() && lower->second == upper->second;
  return are_equal ? lower->second : deletes.referenced;
}

DeletedRows::DeletedRows(const Table& table, const Warehouse& warehouse, const Entry& data,
                         std::span<const Entry> deletes, std::vector<Field>& fields, size_t memory,
                         const std::stop_token& stop) {
  size_t used = 0;
  const auto use = [&](size_t bytes) {
    used += bytes;
    if (used <= memory) return;
    fail(ErrorKind::kUsage,
         "The deleted rows of {} need more memory than the job has. Compact the table first, or raise "
         "ladle.merge.memory.",
         data.file.uri);
  };
  const auto note_positions = [&](const Batch& batch) {
    if (positions_.empty()) use(data.file.rows / 8);
    positions_.resize(data.file.rows);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const auto position = batch.columns[1].get<uint64_t>(row);
      if (position < positions_.size() && batch.columns[0].bytes(row) == data.file.uri) positions_[position] = true;
    }
  };
  for (const Entry& entry : deletes) {
    if (!applies(table, entry, data)) continue;
    if (entry.file.content == Content::kPositionDeletes) {
      read_rows(table, warehouse, entry.file, position_fields(), stop, note_positions);
      continue;
    }
    if (entry.file.equality_ids.empty()) fail(ErrorKind::kData, "{} names no column to compare.", entry.file.uri);
    Equality& equality = equality_on(table, entry.file.equality_ids, fields);
    std::vector<Field> compared;
    compared.reserve(equality.columns.size());
    for (const size_t column : equality.columns) compared.push_back(fields[column]);
    read_rows(table, warehouse, entry.file, compared, stop, [&](const Batch& batch) {
      for (int64_t row = 0; row < batch.rows; ++row) {
        const auto [kept, is_new] = equality.rows.emplace(equality.bytes.of(batch, row));
        if (is_new) use(kBytesPerDeletedRow + kept->size());
      }
    });
  }
}

DeletedRows::Equality& DeletedRows::equality_on(const Table& table, const std::vector<int>& ids,
                                                std::vector<Field>& fields) {
  if (const auto known = std::ranges::find(equalities_, ids, &Equality::ids); known != equalities_.end()) return *known;
  std::vector<size_t> columns;
  Schema compared;
  for (const int id : ids) {
    columns.push_back(std::ranges::find(fields, id, &Field::id) - fields.begin());
    // A column that was dropped still counts for the deletes that were written with it.
    if (columns.back() == fields.size()) fields.push_back({.id = id, .type = table.type_of(id)});
    compared.push_back(fields[columns.back()].primitive().column(""));
    // RowBytes takes the two zeros for equal, and Iceberg does not.
    if (compared.back().kind == Kind::kFloat) compared.back().kind = Kind::kInt32;
    if (compared.back().kind == Kind::kDouble) compared.back().kind = Kind::kInt64;
  }
  return equalities_.emplace_back(ids, std::move(columns), RowBytes(compared));
}

void DeletedRows::look_at(const Batch& batch, int64_t first) {
  first_ = first;
  for (Equality& equality : equalities_) {
    equality.batch = {.rows = batch.rows};
    for (const size_t column : equality.columns) equality.batch.columns.push_back(batch.columns[column]);
  }
}

bool DeletedRows::contains(int64_t row) {
  if (first_ + row < std::ssize(positions_) && positions_[first_ + row]) return true;
  return std::ranges::any_of(equalities_, [&](Equality& equality) {
    return equality.rows.contains(std::string(equality.bytes.of(equality.batch, row)));
  });
}

}  // namespace ladle::iceberg
