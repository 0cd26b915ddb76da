#include "types/column.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace ladle {

Column decimal_column(std::string name, JdbcType jdbc, int precision, int scale) {
  const int digits = precision == 0 ? 0 : std::max(precision - std::min(scale, 0), scale);
  return {.name = std::move(name),
          .kind = digits == 0 || digits > kMaxPrecision ? Kind::kNumberText : Kind::kDecimal,
          .jdbc = jdbc,
          .precision = digits,
          .scale = std::max(scale, 0)};
}

std::vector<std::string> names_of(const Schema& schema) {
  std::vector<std::string> names;
  for (const Column& column : schema) names.push_back(column.name);
  return names;
}

bool same_values(const Column& a, const Column& b) {
  return a.kind == b.kind && (a.kind != Kind::kDecimal || (a.precision == b.precision && a.scale == b.scale));
}

bool is_widening(const Column& column, const Column& wider) {
  if (column.kind == Kind::kInt32) return wider.kind == Kind::kInt64;
  if (column.kind == Kind::kFloat) return wider.kind == Kind::kDouble;
  return column.kind == Kind::kDecimal && wider.kind == Kind::kDecimal && wider.precision > column.precision &&
         wider.scale >= column.scale && wider.precision - wider.scale >= column.precision - column.scale;
}

std::string type_name(const Column& column) {
  static constexpr std::array kNames = {
      "boolean", "int",       "bigint",  "unsigned bigint",    "float",  "double", "decimal", "number", "date",
      "time",    "timestamp", "instant", "epoch milliseconds", "string", "binary"};
  const char* name = kNames.at(std::to_underlying(column.kind));
  return column.kind == Kind::kDecimal ? fmt::format("{}({},{})", name, column.precision, column.scale) : name;
}

}  // namespace ladle
