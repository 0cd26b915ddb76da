#include "format/avro/fields.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "core/strings.h"
#include "format/avro/long_decimal.h"
#include "format/avro_schema.h"
#include "format/cursor.h"
#include "format/library_values.h"
#include "format/limits.h"
#include "format/stored_types.h"

namespace ladle::avro_format {
namespace {

using Json = nlohmann::json;

constexpr int16_t kJdbcBlob = 2004;
constexpr int64_t kUuidBytes = 16;

struct PlainType {
  std::string_view name;
  Encoding encoding;
  Kind kind;
  JdbcType jdbc;
};

constexpr auto kPlainTypes = std::to_array<PlainType>({
    {"null", Encoding::kNull, Kind::kString, JdbcType::kVarChar},
    {"boolean", Encoding::kBoolean, Kind::kBoolean, JdbcType::kBoolean},
    {"int", Encoding::kInt, Kind::kInt32, JdbcType::kInteger},
    {"long", Encoding::kLong, Kind::kInt64, JdbcType::kBigInt},
    {"float", Encoding::kFloat, Kind::kFloat, JdbcType::kReal},
    {"double", Encoding::kDouble, Kind::kDouble, JdbcType::kDouble},
    {"bytes", Encoding::kBytes, Kind::kBinary, JdbcType::kVarBinary},
    {"string", Encoding::kBytes, Kind::kString, JdbcType::kVarChar},
    {"fixed", Encoding::kFixed, Kind::kBinary, JdbcType::kBinary},
    {"enum", Encoding::kEnum, Kind::kString, JdbcType::kVarChar},
});

struct TemporalType {
  PlainType type;
  int64_t nanos_per_unit;
};

constexpr auto kTemporalTypes = std::to_array<TemporalType>({
    {{"date", Encoding::kInt, Kind::kDate, JdbcType::kDate}, 1000},
    {{"time-millis", Encoding::kInt, Kind::kTime, JdbcType::kTime}, 1'000'000},
    {{"time-micros", Encoding::kLong, Kind::kTime, JdbcType::kTime}, 1000},
    {{"timestamp-millis", Encoding::kLong, Kind::kInstant, JdbcType::kTimestamp}, 1'000'000},
    {{"timestamp-micros", Encoding::kLong, Kind::kInstant, JdbcType::kTimestamp}, 1000},
    {{"timestamp-nanos", Encoding::kLong, Kind::kInstant, JdbcType::kTimestamp}, 1},
    {{"local-timestamp-millis", Encoding::kLong, Kind::kTimestamp, JdbcType::kTimestamp}, 1'000'000},
    {{"local-timestamp-micros", Encoding::kLong, Kind::kTimestamp, JdbcType::kTimestamp}, 1000},
    {{"local-timestamp-nanos", Encoding::kLong, Kind::kTimestamp, JdbcType::kTimestamp}, 1},
});

// Empty unless `json` is an object with such a string.
std::string text_at(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found != json.end() && found->is_string() ? found->get<std::string>() : "";
}

// Some writers quote their numbers.
std::optional<int64_t> number_at(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found != json.end() && found->is_number_integer()) return found->get<int64_t>();
  return parse_integer<int64_t>(text_at(json, key));
}

std::string type_name_of(const Json& type) {
  return type.is_string() ? type.get<std::string>() : text_at(type, "type");
}

std::string full_name(const std::string& name, const std::string& space) {
  return name.contains('.') || space.empty() ? name : space + "." + name;
}

std::string full_name_of(const Json& named, const std::string& enclosing_space) {
  return full_name(text_at(named, "name"), named.contains("namespace") ? text_at(named, "namespace") : enclosing_space);
}

void apply_sqoop_properties(const Json& json, Column& column) {
  const auto code = number_at(json, "sqlType");
  if (!code || !std::in_range<int16_t>(*code)) return;
  column.jdbc = *code == kJdbcBlob ? JdbcType::kLongVarBinary : static_cast<JdbcType>(*code);
  if (column.kind == Kind::kInt64 && is_temporal(column.jdbc)) column.kind = Kind::kEpochMillis;
  if (column.kind == Kind::kDecimal && column.jdbc == JdbcType::kBigInt && column.precision == kUnsignedDigits &&
      column.scale == 0) {
    column = {.name = column.name, .kind = Kind::kUInt64, .jdbc = column.jdbc};
  }
  column.is_lob = column.kind == Kind::kBinary && column.jdbc == JdbcType::kLongVarBinary && !json.contains("inline");
}

class Parser {
 public:
  Parser(const Json& record, const std::string& path)
      : path_(path), record_(record), record_name_(full_name_of(record, "")), space_(space_of(record_name_)) {}

  Field parse(const Json& json) {
    name_ = json.at("name").get<std::string>();
    const Json& type = json.at("type");
    if (!is_flat(type)) return {.column = nested_column(name_), .shapes = shapes_, .shape = parse_shape(type)};
    Field field = type.is_array() ? parse_union(type) : parse_type(type);
    field.column.name = name_;
    apply_sqoop_properties(json, field.column);
    return field;
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    fail(ErrorKind::kData, "Field '{}' of {} is {}, which no column can hold.", name_, path_, what);
  }

  static std::string space_of(const std::string& name) {
    return name.contains('.') ? name.substr(0, name.rfind('.')) : "";
  }

  std::optional<size_t> earlier_record(const std::string& name) const {
    auto found = records_.find(full_name(name, space_));
    if (found == records_.end()) found = records_.find(name);
    return found == records_.end() ? std::nullopt : std::optional(found->second);
  }

  bool is_flat(const Json& type) const {
    if (type.is_array()) {
      const auto is_null = [](const Json& branch) { return type_name_of(branch) == "null"; };
      return type.size() <= (std::ranges::any_of(type, is_null) ? 2 : 1) &&
             std::ranges::all_of(type, [&](const Json& branch) { return !branch.is_array() && is_flat(branch); });
    }
    const std::string name = type_name_of(type);
    if (std::ranges::contains(kPlainTypes, name, &PlainType::name)) return true;
    return name != "record" && name != "error" && name != "array" && name != "map" && !earlier_record(name) &&
           full_name(name, space_) != record_name_;
  }

  // Returns the type's place in `shapes_`.
  size_t parse_shape(const Json& type) {
    const std::string name = type_name_of(type);
    const bool is_leaf = !type.is_array() && is_flat(type);
    if (const auto known = is_leaf ? std::nullopt : earlier_record(name)) return *known;
    if (!is_leaf && full_name(name, space_) == record_name_) return parse_shape(record_);
    const size_t place = shapes_->size();
    shapes_->emplace_back();
    Shape shape;
    if (is_leaf) {
      shape.flat = parse_type(type);
    } else if (type.is_array()) {
      shape.form = Shape::kUnion;
      for (const Json& branch : type) shape.parts.emplace_back("", parse_shape(branch));
    } else if (name == "array" || name == "map") {
      shape.form = name == "map" ? Shape::kMap : Shape::kArray;
      shape.parts.emplace_back("", parse_shape(type.at(name == "map" ? "values" : "items")));
    } else {
      shape.form = Shape::kRecord;
      const std::string own = full_name_of(type, space_);
      records_[own] = place;
      const std::string outer = std::exchange(space_, space_of(own));
      for (const Json& field : type.at("fields"))
        shape.parts.emplace_back(field.at("name"), parse_shape(field.at("type")));
      space_ = outer;
    }
    (*shapes_)[place] = std::move(shape);
    return place;
  }

  Field parse_union(const Json& branches) {
    if (branches.empty()) malformed("field '{}' is a union of nothing", name_);
    const auto null = std::ranges::find_if(branches, [](const Json& type) { return type_name_of(type) == "null"; });
    const int null_branch = null == branches.end() ? -1 : static_cast<int>(null - branches.begin());
    Field field = parse_type(null_branch == 0 ? branches.back() : branches.front());
    field.branches = static_cast<int>(branches.size());
    field.null_branch = null_branch;
    return field;
  }

  Field parse_type(const Json& type) {
    const std::string name = type_name_of(type);
    const auto plain = std::ranges::find(kPlainTypes, name, &PlainType::name);
    if (plain == kPlainTypes.end() || (type.is_string() && plain->encoding >= Encoding::kFixed)) return earlier(name);
    Field field{.column = {.kind = plain->kind, .jdbc = plain->jdbc}, .encoding = plain->encoding};
    if (field.encoding == Encoding::kEnum)
      field.symbols = std::make_shared<std::vector<std::string>>(type.at("symbols").get<std::vector<std::string>>());
    if (field.encoding == Encoding::kFixed) {
      field.fixed_size = number_at(type, "size").value_or(-1);
      if (field.fixed_size < 0) malformed("field '{}' has no size", name_);
    }
    apply_logical_type(type, field);
    if (field.encoding >= Encoding::kFixed) named_[full_name_of(type, space_)] = field;
    return field;
  }

  Field earlier(const std::string& name) const {
    auto found = named_.find(full_name(name, space_));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) malformed("field '{}' has the unknown type '{}'", name_, name);
    return found->second;
  }

  // Avro's specification has readers ignore a logical type that is unknown or invalid.
  void apply_logical_type(const Json& type, Field& field) const {
    const std::string logical = text_at(type, "logicalType");
    for (const auto& [known, nanos_per_unit] : kTemporalTypes) {
      if (known.name != logical || known.encoding != field.encoding) continue;
      field.column = {.kind = known.kind, .jdbc = known.jdbc};
      field.nanos_per_unit = nanos_per_unit;
    }
    if (logical == "uuid" && field.fixed_size == kUuidBytes) field.column = {.kind = Kind::kString};
    const int64_t precision = number_at(type, "precision").value_or(0);
    const int64_t scale = number_at(type, "scale").value_or(0);
    if (logical == "decimal" && field.column.kind == Kind::kBinary && precision > 0 && scale >= 0 &&
        scale <= precision) {
      if (precision > kMostDigits) refuse(fmt::format("a decimal of more than {} digits", kMostDigits));
      field.column = decimal_column("", JdbcType::kDecimal, static_cast<int>(precision), static_cast<int>(scale));
    }
  }

  const std::string& path_;
  const Json& record_;
  std::string record_name_;
  std::string space_;
  std::string name_;
  std::map<std::string, Field> named_;
  std::map<std::string, size_t> records_;
  std::shared_ptr<std::vector<Shape>> shapes_ = std::make_shared<std::vector<Shape>>();
};

}  // namespace

std::vector<Field> parse_fields(std::string_view schema_json, const std::string& path) {
  check_schema_text(schema_json);
  try {
    const Json record = Json::parse(schema_json);
    if (type_name_of(record) != "record") fail(ErrorKind::kData, "{} holds Avro values that are not records.", path);
    check_column_count(record.at("fields").size());
    Parser parser(record, path);
    std::vector<Field> fields;
    for (const Json& field : record.at("fields")) fields.push_back(parser.parse(field));
    return fields;
  } catch (const Json::exception&) {
    malformed("its schema is not valid");
  }
}

void recall_record_names(std::string_view schema_json, SqoopRecordOptions& options) {
  const Json record = Json::parse(schema_json);
  options.class_name = full_name_of(record, "");
  options.table = text_at(record, "tableName");
}

}  // namespace ladle::avro_format
