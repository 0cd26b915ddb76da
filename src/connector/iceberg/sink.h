#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/iceberg/catalog.h"
#include "connector/connector.h"
#include "format/options.h"

namespace ladle::iceberg {

struct Partitioning {
  std::string column;
  Transform transform;
};

/// docs/iceberg.md describes each.
struct Target {
  CatalogAddress catalog;
  TableName name;
  /// Replace the table's rows, whatever the request's mode.
  bool overwrite = false;
  /// If unset, the table's own.
  std::optional<Codec> codec;

  /// These three are for a table that does not exist yet. `location` may be empty.
  std::vector<Partitioning> partitioning;
  std::string location;
  Properties table_properties;

  /// The job's, which say how to reach the catalog and the files.
  Properties properties;
};

std::unique_ptr<Sink> open_sink(Target target, WriteRequest request, const std::stop_token& stop);

}  // namespace ladle::iceberg
