#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "format/options.h"
#include "types/column.h"

namespace ladle::avro_format {

enum class Encoding : uint8_t { kNull, kBoolean, kInt, kLong, kFloat, kDouble, kBytes, kFixed, kEnum };

struct Shape;

/// A field of a file's record: the column that it becomes, and how its values are written.
struct Field {
  Column column;
  Encoding encoding = Encoding::kNull;
  /// Of a union; otherwise 0.
  int branches = 0;
  /// -1 if no branch is null.
  int null_branch = -1;
  int64_t fixed_size = 0;
  /// Shared by all fields of one enum.
  std::shared_ptr<const std::vector<std::string>> symbols;
  /// The unit of a time or timestamp.
  int64_t nanos_per_unit = 1000;
  /// Set for a nested field: all the file's types that lie within others, and the place of its own among them.
  std::shared_ptr<const std::vector<Shape>> shapes;
  size_t shape = 0;
};

/// A nested type, or one within such a type. A record may hold itself.
struct Shape {
  enum Form : uint8_t { kFlat, kUnion, kArray, kMap, kRecord };
  Form form = kFlat;
  Field flat;
  /// Each with its name, if it is a record's, and its place in Field::shapes.
  std::vector<std::pair<std::string, size_t>> parts;
};

/// Reads a writer's schema. Throws Malformed, or a data Error that names `path` and a field that no column can hold.
std::vector<Field> parse_fields(std::string_view schema_json, const std::string& path);

/// Sets the names of the record and its table from a schema that `parse_fields` has accepted.
void recall_record_names(std::string_view schema_json, SqoopRecordOptions& options);

}  // namespace ladle::avro_format
