#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "catalog/iceberg/table.h"
#include "storage/patience.h"

namespace ladle::iceberg {

struct CatalogAddress {
  /// A REST service's up to, but without, /v1. Else thrift://HOST:PORT, hive, glue, or sqlite: and an absolute path.
  std::string url;
  /// The name of one of a service's warehouses, or else the URI of the folder for new tables. May be empty.
  std::string warehouse;

  bool is_rest() const { return url.starts_with("http"); }
};

/// What became of a request to commit.
struct Verdict {
  enum class Outcome : uint8_t {
    kCommitted,
    kConflict,  // It was not applied, and may be worth trying again.
    kRefused,
    kUnknown,  // It may have been applied, or may yet be.
  };
  Outcome outcome;
  /// A sentence.
  std::string reason;
};

/// For one thread.
class Catalog {
 public:
  explicit Catalog(const Properties& properties) : patience_(properties) {}
  virtual ~Catalog() = default;

  /// Nothing if the table or its namespace does not exist.
  virtual std::optional<Table> load(const TableName& name) = 0;
  /// Reserves a table, which nobody sees before its first commit. A namespace that is missing is created at once.
  /// `location` may be empty.
  virtual Table stage(const TableName& name, std::span<const Field> fields, const PartitionSpec& spec,
                      const std::string& location, const Properties& properties) = 0;
  /// Tries once to apply a request in the form of the REST API. From here on no call is cancelled, so that the outcome
  /// can be learnt.
  virtual Verdict commit(const TableName& name, const std::string& request) = 0;

  Patience& patience() { return patience_; }

 private:
  Patience patience_;
};

std::unique_ptr<Catalog> open_catalog(const CatalogAddress& address, const Properties& properties,
                                      const std::stop_token& stop);
/// For an address that `is_rest`.
std::unique_ptr<Catalog> open_rest_catalog(const CatalogAddress& address, const Properties& properties,
                                           const std::stop_token& stop);

}  // namespace ladle::iceberg
