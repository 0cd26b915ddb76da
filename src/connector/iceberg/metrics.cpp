#include "connector/iceberg/metrics.h"

#include <algorithm>

namespace ladle::iceberg {
namespace {

// Iceberg's own defaults.
constexpr std::string_view kUsualMode = "truncate(16)";
constexpr int64_t kUsualColumns = 100;

size_t longest_bound(const std::string& mode) {
  if (mode == "full") return SIZE_MAX;
  const std::vector<int> sizes = mode.starts_with("truncate(") ? declared_sizes(mode) : std::vector<int>();
  return sizes.size() == 1 ? std::max(sizes[0], 0) : 0;
}

// Parquet's plain values are Iceberg's single values, except for decimals that it stores as integers.
Value plain_value(const Type& type, std::string_view bytes) {
  return from_bytes(type.column("").is_narrow_decimal() ? Type{.kind = Kind::kInt64} : type, bytes);
}

}  // namespace

MetricsRules::MetricsRules(const Table& table, std::span<const Field> fields) {
  const Properties& properties = table.properties;
  const int64_t inferred =
      properties.integer("write.metadata.metrics.max-inferred-column-defaults").value_or(kUsualColumns);
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string mode = lower(properties.get("write.metadata.metrics.column." + fields[i].name)
                                       .or_else([&] { return properties.get("write.metadata.metrics.default"); })
                                       .value_or(std::string(std::cmp_less(i, inferred) ? kUsualMode : "none")));
    const Type type = fields[i].primitive();
    // Readers disagree on the order of uuids.
    if (mode != "none") rules_.push_back({i, fields[i].id, type, type.is_uuid ? 0 : longest_bound(mode)});
  }
}

Metrics MetricsRules::of(std::span<const parquet_format::GroupSummary> groups) const {
  Metrics metrics;
  for (const auto& [column, id, type, longest] : rules_) {
    Range range;
    bool is_bounded = true;
    for (const parquet_format::GroupSummary& group : groups) {
      const parquet_format::ChunkSummary& chunk = group.chunks[column];
      metrics.sizes[id] += chunk.bytes;
      metrics.values[id] += group.rows;
      metrics.nulls[id] += chunk.nulls;
      if (chunk.min && chunk.max) {
        range.add(plain_value(type, *chunk.min));
        range.add(plain_value(type, *chunk.max));
      } else if (chunk.nulls < group.rows) {
        is_bounded = false;
      }
    }
    // A chunk with a NaN has no bounds, so how many there are is known only if there are none.
    if (is_bounded && type.is_real()) metrics.nans[id] = 0;
    if (!is_bounded || longest == 0 || range.least == Value()) continue;
    const bool is_cut = type.column("").holds_bytes() && type.length == 0;
    metrics.lower[id] = prefix_of(type, to_bytes(type, range.least), is_cut ? longest : SIZE_MAX);
    if (auto upper = short_upper_bound(type, to_bytes(type, range.greatest), is_cut ? longest : SIZE_MAX))
      metrics.upper[id] = std::move(*upper);
  }
  return metrics;
}

}  // namespace ladle::iceberg
