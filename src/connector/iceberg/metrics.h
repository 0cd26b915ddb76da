#pragma once

#include <span>

#include "catalog/iceberg/manifest.h"
#include "format/parquet/writer.h"

namespace ladle::iceberg {

/// Makes a manifest's statistics of those in a Parquet footer, as far as the table's write.metadata.metrics allow.
class MetricsRules {
 public:
  /// For files with these `fields`.
  MetricsRules(const Table& table, std::span<const Field> fields);

  Metrics of(std::span<const parquet_format::GroupSummary> groups) const;

 private:
  struct Rule {
    size_t column;
    int id;
    Type type;
    /// The most characters or bytes in a bound; 0 for no bounds.
    size_t longest;
  };

  std::vector<Rule> rules_;
};

}  // namespace ladle::iceberg
