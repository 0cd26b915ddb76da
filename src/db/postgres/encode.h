#pragma once

#include <span>

#include "db/loading.h"
#include "db/row_encoder.h"

/// Rows for COPY FROM and for statements.
namespace ladle::db::postgres {

/// Without its dashes and braces.
std::string uuid_digits(std::string_view text);

/// COPY takes one form for all columns, and only the server can parse the text of a type that we have no encoder for.
bool all_have_binary_forms(std::span<const TargetColumn> columns);

RowEncoder binary_encoder(std::span<const TargetColumn> columns);
RowEncoder text_encoder(std::span<const TargetColumn> columns);
/// Rows for a VALUES list, in which each value is text. Each ends in a comma.
RowEncoder values_encoder(std::span<const TargetColumn> columns);

}  // namespace ladle::db::postgres
