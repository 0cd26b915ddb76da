#include "connector/directory/column_match.h"

#include <fmt/format.h>

#include <algorithm>

#include "format/avro_schema.h"
#include "format/stored_types.h"

namespace ladle {
namespace {

std::string stored_type(const Column& column, FileFormat format) {
  // A file does not say what its strings and numbers once were.
  Kind kind = column.kind;
  if (kind == Kind::kNumberText && format != FileFormat::kSequence) kind = Kind::kString;
  if (kind == Kind::kEpochMillis) kind = Kind::kInt64;
  if (column.kind == Kind::kNumberText && format == FileFormat::kAvro && column.precision > 0)
    return type_name(column.as(Kind::kDecimal));
  return type_name(column.as(kind));
}

bool is_in_sqoop_types(const Column& column, Column logical, FileFormat format) {
  logical.name = "any";
  Column counterpart = typed_schema({logical}, {.types = TypeSystem::kSqoop}).front();
  counterpart.precision = 0;
  return same_type(column, counterpart, format);
}

bool same_column(const std::string& a, const std::string& b) {
  return a == b || sqoop_field_name(a) == b || a == sqoop_field_name(b);
}

}  // namespace

bool ColumnMatch::adds_columns() const { return widens || std::ranges::contains(sources, std::optional<size_t>()); }

bool same_type(const Column& a, const Column& b, FileFormat format) {
  return stored_type(a, format) == stored_type(b, format);
}

ColumnMatch match_columns(const Schema& existing, const Schema& stored, const FormatOptions& options, bool may_widen) {
  const FileFormat format = options.format;
  const bool declares_types = format != FileFormat::kSequence && format != FileFormat::kText;
  const std::vector<std::string> names = stored_names(stored, options);
  ColumnMatch match;
  if (const auto nested = std::ranges::find_if(existing, &Column::is_nested); nested != existing.end()) {
    match.difference = match.change = fmt::format("'{}' is nested, and such a column cannot be written", nested->name);
    return match;
  }
  size_t next = 0;
  const auto describe = [&](size_t i) {
    const auto words = [&](const std::string& name, const Column& column) {
      return fmt::format("'{}' {}", name, stored_type(column, format));
    };
    return fmt::format("column {} is {} there, and {} in the new rows", next + 1,
                       next < existing.size() ? words(existing[next].name, existing[next]) : "missing",
                       i < stored.size() ? words(names[i], stored[i]) : "missing");
  };
  for (size_t i = 0; i < stored.size() || next < existing.size(); ++i) {
    // The place of the file's next column among the new ones that are left.
    size_t place = stored.size();
    if (next < existing.size() && i < stored.size()) {
      const auto rest = std::span(names).subspan(i);
      auto found = std::ranges::find(rest, existing[next].name);
      if (found == rest.end())
        found = std::ranges::find_if(rest, [&](const auto& name) { return same_column(name, existing[next].name); });
      place = i + (found - rest.begin());
    }
    if (declares_types && (next == existing.size() || (place > i && place < stored.size()))) {
      match.sources.emplace_back();
      continue;
    }
    const bool named = place == i && i < stored.size();
    const bool widens = named && may_widen && is_widening(existing[next], stored[i]);
    match.widens = match.widens || widens;
    const bool alike = widens || (named && same_type(existing[next], stored[i], format));
    if (match.change.empty() && (!alike || names[i] != existing[next].name)) match.change = describe(i);
    if (!alike && (!named || !declares_types ||
                   (!is_in_sqoop_types(existing[next], stored[i], format) &&
                    !is_in_sqoop_types(stored[i], existing[next], format)))) {
      match.difference = describe(i);
      break;
    }
    match.sources.emplace_back(next++);
  }
  return match;
}

FormatOptions as_written(const FileReader& file, FormatOptions options) {
  file.recall(options);
  const auto any = [&](auto test) { return std::ranges::any_of(file.schema(), test); };
  const bool long_decimals = options.format == FileFormat::kAvro &&
                             any([](const Column& c) { return c.kind == Kind::kNumberText && c.precision > 0; });
  if (long_decimals || any([](const Column& c) { return c.kind == Kind::kEpochMillis || c.is_lob; }))
    options.types = TypeSystem::kSqoop;
  if (any([](const Column& c) { return c.is_temporal() || c.kind == Kind::kUInt64; }))
    options.types = TypeSystem::kLogical;
  if (long_decimals || any([](const Column& c) { return c.kind == Kind::kDecimal; }))
    options.record.real_decimals = true;
  return options;
}

}  // namespace ladle
