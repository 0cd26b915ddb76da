#include "connector/iceberg/layout.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/error.h"
#include "format/stored_types.h"

namespace ladle::iceberg {
namespace {

constexpr int kFirstPartitionId = 1000;

constexpr Misfit kNoUuid{.loss = Loss::kRange, .problem = "is no UUID", .remedy = "a string column in the table"};
constexpr Misfit kOtherLength{.loss = Loss::kRange,
                              .problem = "does not have the length of the table's fixed type",
                              .remedy = "a binary column in the table"};
constexpr Misfit kNullInRequired{.loss = Loss::kInvalid,
                                 .problem = "is NULL, and the table's column is required",
                                 .remedy = "ALTER COLUMN {} DROP NOT NULL on the table"};

/// Gives each column the field with its name, then with its name in another case, then with that name formerly.
std::vector<const Field*> match_fields(const Table& table, const Schema& offered) {
  std::vector<const Field*> matches(offered.size());
  const auto match_by = [&](auto is_match) {
    for (size_t i = 0; i < offered.size(); ++i) {
      for (const Field& field : table.fields) {
        if (matches[i] == nullptr && is_match(field, offered[i].name) && !std::ranges::contains(matches, &field))
          matches[i] = &field;
      }
    }
  };
  match_by([](const Field& field, const std::string& name) { return field.name == name; });
  match_by([](const Field& field, const std::string& name) { return equal_ignoring_case(field.name, name); });
  match_by([&](const Field& field, const std::string& name) {
    return std::ranges::any_of(table.former_ids, [&](const auto& former) {
      return former.second == field.id && equal_ignoring_case(former.first, name);
    });
  });
  return matches;
}

void refuse_if_dropped(const Table& table, const std::string& name) {
  for (const auto& [former, id] : table.former_ids) {
    if (!equal_ignoring_case(former, name) || std::ranges::contains(table.fields, id, &Field::id)) continue;
    fail(ErrorKind::kUsage,
         "The column '{}' was dropped from the Iceberg table {}. Leave it out with --columns, or add it to the table "
         "again.",
         name, table.name.shown());
  }
}

void check_unfilled(const Table& table, const Layout& layout, const Field& field, const WriteRequest& request) {
  if (field.required) {
    fail(ErrorKind::kUsage, "The import has no column '{}', which the Iceberg table {} requires.", field.name,
         table.name.shown());
  }
  if (!request.key.empty()) {
    fail(ErrorKind::kUsage,
         "The import has no column '{}', so a merge would erase it in the rows that it replaces in {}. Import it too, "
         "or drop it from the table.",
         field.name, table.name.shown());
  }
  const auto twin = std::ranges::find(layout.changed, field.type, &Field::type);
  if (twin != layout.changed.end() && !request.upkeep && request.mode != TargetMode::kReplace) {
    fail(ErrorKind::kUsage,
         "The import has a new column '{0}' and lacks '{1}', which has the same type in the Iceberg table {2}. If it "
         "was renamed, rename it in the table too; if not, add '{0}' to the table.",
         twin->name, field.name, table.name.shown());
  }
}

void check_partitions(const Table& table, const Layout& layout) {
  const PartitionSpec& spec = table.spec(table.default_spec);
  table.partition_types(spec);  // Throws for a transform that we do not know.
  for (const PartitionField& part : spec.fields) {
    const Transform transform = part.transform.value_or(Transform{});
    if (transform.function == Transform::Function::kVoid) continue;
    if (!std::ranges::contains(layout.fields, part.source, &Field::id) ||
        !transform.applies_to(table.type_of(part.source))) {
      fail(ErrorKind::kUsage,
           "Ladle cannot write the partition field '{}' of the Iceberg table {}: its column is nested, dropped or of "
           "a floating-point type.",
           part.name, table.name.shown());
    }
  }
}

std::string partition_name(const std::string& column, Transform transform) {
  const std::string text = transform.text();
  switch (transform.function) {
    case Transform::Function::kIdentity: return column;
    case Transform::Function::kTruncate: return column + "_trunc";
    default: return column + "_" + text.substr(0, text.find('['));
  }
}

// Iceberg can widen a column that has rows in these three ways only.
std::string_view remedy_for(const Column& from, const Column& field) {
  if (field.kind == Kind::kInt32 && from.is_integer()) return "ALTER COLUMN {} TYPE bigint on the table";
  if (field.kind == Kind::kFloat && from.kind == Kind::kDouble) return "ALTER COLUMN {} TYPE double on the table";
  if (field.kind == Kind::kDecimal && from.precision > field.precision && from.scale == field.scale)
    return "ALTER COLUMN {} TYPE with a greater precision on the table";
  return "a table in which that column is a string (to make one, --map-column-java {}=String)";
}

// What a sync makes of the table's `field`, for a column that would be `wanted` in a new table. Where Iceberg cannot
// promote the type, the result `is_dropped`, and the caller adds it again under a new id.
Field followed(const Table& table, Field field, const Field& wanted, const WriteRequest& request) {
  if (!request.upkeep) return field;
  const Upkeep& upkeep = *request.upkeep;
  if (!field.type || !wanted.type || field.type == wanted.type) return field;
  const Column old = field.type->column("");
  const Column now = wanted.type->column("");
  const bool is_wider = std::ranges::contains(upkeep.widened, wanted.name) && is_widening(old, now);
  if (!is_wider && !std::ranges::contains(upkeep.retyped, wanted.name)) return field;
  const bool is_promotion = is_wider && old.scale == now.scale;
  const bool partitions =
      std::ranges::contains(table.spec(table.default_spec).fields, field.id, &PartitionField::source);
  if (partitions || (!is_promotion && request.mode != TargetMode::kReplace)) {
    fail(ErrorKind::kUsage, "The column '{}' of {} cannot go from {} to {}{}", field.name, table.name.shown(),
         name_of(*field.type), name_of(*wanted.type),
         partitions ? ", as the table is partitioned by it." : " while it has rows. Copy it afresh with --reload.");
  }
  field.type = wanted.type;
  field.is_dropped = !is_promotion;
  return field;
}

char* put_uuid(char* to, std::string_view text) {
  const std::string digits = replace_all(text, "-", "");
  const auto number = digits.size() == 2 * sizeof(UInt128) ? parse_integer<UInt128>(digits, 16) : std::nullopt;
  return number ? store_big(to, *number) : nullptr;
}

Converter fixed_converter(const Column& from, const Type& type, const Zone& zone) {
  const bool parses = type.is_uuid && from.kind != Kind::kBinary;
  const Column column = type.column(from.name);
  return [=, to_bytes = make_converter(from, column, zone, false)](const Array& offered, ColumnLosses losses) {
    const Array values = to_bytes(offered, losses);
    return map_short_bytes(column, values, type.length, [&](int64_t row, char* to) {
      const std::string_view bytes = values.bytes(row);
      char* end = parses ? put_uuid(to, bytes) : nullptr;
      if (!parses && std::ssize(bytes) == type.length) end = put(to, bytes);
      if (end == nullptr) losses.report(row, type.is_uuid ? kNoUuid : kOtherLength);
      return end;
    });
  };
}

}  // namespace

bool Layout::takes_files_of(const Layout& other) const {
  const auto is_same = [](const Field& a, const Field& b) {
    return a.id == b.id && a.type == b.type && (b.required || !a.required);
  };
  return std::ranges::equal(fields | std::views::take(imported), other.fields | std::views::take(imported), is_same);
}

Schema columns_of(std::span<const Field> fields) {
  Schema columns;
  for (const Field& field : fields) columns.push_back(field.primitive().column(field.name));
  return columns;
}

std::vector<Field> fields_for(const Schema& offered) {
  std::vector<Field> fields;
  std::set<std::string> names;
  for (const Column& column : offered) {
    // Most engines match Iceberg's columns in any case.
    if (column.name.empty() || !names.insert(lower(column.name)).second) {
      fail(ErrorKind::kUsage,
           "Each column of an Iceberg table needs a name of its own, in any case, and '{}' is none. Rename it with AS "
           "in a --query.",
           column.name);
    }
    fields.push_back({.id = static_cast<int>(fields.size()) + 1, .name = column.name, .type = type_for(column)});
  }
  return fields;
}

PartitionSpec spec_for(std::span<const Field> fields, std::span<const Partitioning> partitioning) {
  PartitionSpec spec;
  for (const auto& [column, transform] : partitioning) {
    const auto field =
        std::ranges::find_if(fields, [&](const Field& each) { return equal_ignoring_case(each.name, column); });
    if (field == fields.end()) {
      fail(ErrorKind::kUsage, "--iceberg-partition-by names '{}', which is not one of the columns.{}", column,
           did_you_mean(column, names_of(columns_of(fields))));
    }
    const Type type = field->primitive();
    if (!transform.applies_to(type)) {
      fail(ErrorKind::kUsage, "--iceberg-partition-by cannot take the {} of '{}', whose type is {}.", transform.text(),
           column, name_of(type));
    }
    std::string name = partition_name(field->name, transform);
    while (name != field->name && std::ranges::contains(fields, name, &Field::name)) name += '_';
    spec.fields.push_back({.source = field->id,
                           .id = kFirstPartitionId + static_cast<int>(spec.fields.size()),
                           .name = name,
                           .transform = transform});
  }
  return spec;
}

Layout lay_out(const Table& table, const Schema& offered, const WriteRequest& request) {
  Layout layout{.fields = fields_for(offered), .imported = offered.size()};
  const std::vector<const Field*> matches = match_fields(table, offered);
  int last_id = table.last_column_id;
  for (size_t i = 0; i < offered.size(); ++i) {
    Field& field = layout.fields[i];
    if (matches[i] == nullptr) {
      if (!request.upkeep) refuse_if_dropped(table, field.name);
      if (std::ranges::contains(table.fields, lower(field.name), [](const Field& each) { return lower(each.name); }))
        fail(ErrorKind::kUsage, "Two imported columns would go to '{}' of {}.", field.name, table.name.shown());
      field.id = ++last_id;
      layout.changed.push_back(field);
      continue;
    }
    field = followed(table, *matches[i], field, request);
    if (field.type != matches[i]->type) layout.changed.push_back(field);
    if (std::exchange(field.is_dropped, false)) {
      field.id = ++last_id;
      layout.changed.push_back(field);
    }
    if (!field.type) {
      fail(ErrorKind::kUsage,
           "The column '{}' of the Iceberg table {} is a struct, list or map, which Ladle cannot write.", field.name,
           table.name.shown());
    }
  }
  for (const Field& field : table.fields) {
    if (std::ranges::contains(matches, &field)) continue;
    if (request.upkeep && std::ranges::contains(request.upkeep->dropped, field.name)) {
      layout.changed.emplace_back(field).is_dropped = true;
      continue;
    }
    check_unfilled(table, layout, field, request);
    (field.type ? layout.fields : layout.omitted).push_back(field);
  }
  check_partitions(table, layout);
  return layout;
}

Converter field_converter(const Column& from, const Field& field, const Zone& zone) {
  const Type type = field.primitive();
  const Column column = type.column(field.name);
  const Converter convert =
      type.length > 0 ? fixed_converter(from, type, zone) : make_converter(from, column, zone, false);
  const Converter checked = [convert, column](const Array& offered, ColumnLosses losses) {
    return within_calendar(column, convert(offered, losses), losses);
  };
  return with_remedy(field.required ? refusing_nulls(checked, kNullInRequired) : checked, remedy_for(from, column));
}

Converter refusing_nulls(Converter convert, const Misfit& misfit) {
  return [convert = std::move(convert), misfit](const Array& offered, ColumnLosses losses) {
    Array values = convert(offered, losses);
    for (int64_t row = 0; values.null_count() > 0 && row < values.size(); ++row) {
      if (values.is_null(row)) losses.report(row, misfit);
    }
    return values;
  };
}

}  // namespace ladle::iceberg
