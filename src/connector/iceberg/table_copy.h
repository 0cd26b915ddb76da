#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "catalog/iceberg/table.h"

namespace ladle::iceberg {

/// A table as plain values, for a task's plan.
struct TableCopy {
  static TableCopy of(const Table& table) {
    return {
        .name = table.name, .metadata = table.document->dump(), .is_staged = table.is_staged, .storage = table.storage};
  }

  Table table() const {
    Table table(name, parse_json(metadata));
    table.is_staged = is_staged;
    table.storage = storage;
    return table;
  }

  TableName name;
  std::string metadata;
  bool is_staged = false;
  Properties storage;
};

}  // namespace ladle::iceberg
