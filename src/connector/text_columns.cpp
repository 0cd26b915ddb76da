#include "connector/text_columns.h"

#include <algorithm>

#include "connector/formats.h"
#include "core/error.h"
#include "core/strings.h"
#include "engine/sink.h"
#include "format/text/format.h"

namespace ladle {
namespace {

Schema with_all_digits(Schema stored) {
  for (Column& column : stored) {
    if (is_finer_than_micros(column)) column.kind = Kind::kNumberText;
  }
  return stored;
}

}  // namespace

Schema stored_columns(const Schema& offered, const FormatOptions& options) {
  const Schema stored = make_format(options)->stored_as(offered);
  return options.format == FileFormat::kText ? with_all_digits(stored) : stored;
}

Schema text_columns(const Schema& offered, TypeSystem types) {
  return with_all_digits(text::make_format({.types = types})->stored_as(offered));
}

std::vector<size_t> named_columns(const Schema& schema, std::span<const std::string> names, std::string_view option) {
  const std::vector<std::string> known = names_of(schema);
  std::vector<size_t> places;
  for (const std::string& name : names) {
    const auto resembles = [&](const std::string& other) { return equal_ignoring_case(name, other); };
    auto found = std::ranges::find(known, name);
    if (found == known.end() && std::ranges::count_if(known, resembles) == 1)
      found = std::ranges::find_if(known, resembles);
    if (found == known.end()) {
      fail(ErrorKind::kUsage, "{} names '{}', which is not among the imported columns.{}", option, name,
           did_you_mean(name, known));
    }
    places.push_back(found - known.begin());
  }
  return places;
}

}  // namespace ladle
