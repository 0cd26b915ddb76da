#include "catalog/iceberg/receipts.h"

#include <algorithm>

#include "catalog/iceberg/commit.h"
#include "core/error.h"
#include "storage/http/client.h"

namespace ladle::iceberg {
namespace {

constexpr std::string_view kReceiptKey = "ladle.receipt";
// Snapshots expire, so the table's properties hold the latest tokens too.
constexpr std::string_view kReceiptsProperty = "ladle.receipts";
constexpr size_t kReceiptsKept = 32;

std::vector<std::string> latest_receipts(const Table& table) {
  return split(table.properties.get(kReceiptsProperty).value_or(""), ',');
}

bool has_receipt(const Table& table, const std::string& token) {
  return std::ranges::contains(latest_receipts(table), token) ||
         std::ranges::any_of(table.snapshots,
                             [&](const Snapshot& snapshot) { return snapshot.summary.get(kReceiptKey) == token; });
}

}  // namespace

std::string receipt_address(const CatalogAddress& catalog, const TableName& name) {
  std::vector<std::string> parts{catalog.url, catalog.warehouse, name.table};
  parts.append_range(name.levels);
  for (std::string& part : parts) part = http::percent_encode(part, ":/");
  return std::string(kReceiptScheme) + join(parts, ",");
}

void add_receipt(const Table& table, const std::string& token, Change& change) {
  std::vector<std::string> tokens = latest_receipts(table);
  tokens.insert(tokens.begin(), token);
  tokens.resize(std::min(tokens.size(), kReceiptsKept));
  change.summary.set(kReceiptKey, token);
  change.properties.set(kReceiptsProperty, join(tokens, ","));
}

bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop) {
  std::vector<std::string> parts = split(address.substr(kReceiptScheme.size()), ',');
  if (parts.size() < 4) fail(ErrorKind::kData, "The job's saved target, '{}', is damaged.", address);
  for (std::string& part : parts) part = percent_decode(part);
  const TableName name{.levels = {parts.begin() + 3, parts.end()}, .table = parts[2]};

  if (stop.stop_requested())
    fail(ErrorKind::kCancelled, "{} has not been searched for this run's commit.", name.shown());
  const std::unique_ptr<Catalog> catalog = open_catalog({.url = parts[0], .warehouse = parts[1]}, properties, stop);
  const std::optional<Table> table = catalog->load(name);
  if (!table) return false;
  bool found = has_receipt(*table, token);
  if (found) return true;

  const Warehouse warehouse(*table, properties);
  NewFiles none(warehouse);
  const Planner nothing = [&](const Table& latest, NewFiles& /*files*/) {
    found = has_receipt(latest, token);
    Change change;
    change.summary.set("ladle.settles", token);
    return change;
  };
  commit_snapshot(*catalog, *table, new_snapshot_id(), nothing, none, stop);
  return found;
}

}  // namespace ladle::iceberg
