#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/iceberg/catalog.h"
#include "connector/destination.h"

namespace ladle::iceberg {

struct Partitioning {
  std::string column;
  Transform transform;
};

/// docs/iceberg.md describes each.
struct Target {
  CatalogAddress catalog;
  TableName name;
  /// Replace the table's rows, whatever the delivery's mode.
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

std::shared_ptr<const Destination> make_destination(Target target);

}  // namespace ladle::iceberg
