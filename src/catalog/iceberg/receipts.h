#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "catalog/iceberg/catalog.h"
#include "catalog/iceberg/snapshot.h"

/// How a saved job learns whether a commit happened.
namespace ladle::iceberg {

inline constexpr std::string_view kReceiptScheme = "iceberg:";

std::string receipt_address(const CatalogAddress& catalog, const TableName& name);
/// Makes `change` commit the token.
void add_receipt(const Table& table, const std::string& token, Change& change);

/// If the table lacks the token, this commits an empty snapshot, after which no request of that run can be applied.
bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop);

}  // namespace ladle::iceberg
