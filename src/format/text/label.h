#pragma once

#include <optional>
#include <string>

#include "types/column.h"

/// Text does not name its columns, so our files carry digests of the names as their label (docs/text.md).
namespace ladle::text {

/// `table` is empty for a query.
std::string label_for(const std::string& table, const Schema& columns);

/// The first of the `columns` that stands where the same table had another when `label` was made.
std::optional<size_t> first_changed_column(const std::string& label, const std::string& table, const Schema& columns);

}  // namespace ladle::text
