#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "catalog/iceberg/table.h"
#include "storage/http/client.h"
#include "storage/patience.h"

namespace ladle::iceberg {

struct CatalogAddress {
  /// Up to, but without, /v1.
  std::string url;
  /// For a server that has several. May be empty.
  std::string warehouse;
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

/// A client of Iceberg's REST catalog. Reads are repeated while the server is away. For one thread.
class Catalog {
 public:
  /// Logs in with the iceberg.* `properties`, and fetches the server's configuration.
  Catalog(CatalogAddress address, const Properties& properties, std::stop_token stop);

  /// Nothing if the table or its namespace does not exist.
  std::optional<Table> load(const TableName& name);
  /// Reserves a table, which nobody sees before its first commit. A namespace that is missing is created at once.
  /// `location` may be empty.
  Table stage(const TableName& name, std::span<const Field> fields, const PartitionSpec& spec,
              const std::string& location, const Properties& properties);
  /// Sends one request. From here on no call is cancelled, so that the outcome can be learnt.
  Verdict commit(const TableName& name, const std::string& request);

  Patience& patience() { return patience_; }

 private:
  void log_in();
  http::Response send(const std::string& method, const std::string& path, const std::string& body);
  /// Gives a success, or the catalog's own error with the status `expected`.
  http::Response ask(const std::string& method, const std::string& path, const std::string& body,
                     std::string_view action, int expected = 0);
  std::string refusal(std::string_view action, const http::Response& response) const;
  std::string namespace_path(std::span<const std::string> levels) const;
  std::string table_path(const TableName& name) const;
  void make_namespace(std::span<const std::string> levels);
  Table table_in(const TableName& name, const std::string& reply);

  CatalogAddress address_;
  Properties properties_;
  std::stop_token stop_;
  http::Client client_;
  Patience patience_;
  std::optional<Secret> credential_;
  std::optional<Secret> token_;
  /// The server's defaults and overrides.
  Properties configuration_;
  std::string prefix_;
};

}  // namespace ladle::iceberg
