#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "connector/hbase/access.h"
#include "connector/hbase/cell_set.h"
#include "storage/patience.h"

namespace ladle::hbase {

/// One table, through the REST gateway. Every request can be repeated safely, and is while the gateway or the cluster
/// is away. Thread-safe.
class Gateway {
 public:
  /// Throws unless one of the addresses answers as a gateway does.
  Gateway(const Access& access, std::string table, const std::stop_token& stop);

  /// Nothing if the table does not exist.
  std::optional<std::vector<std::string>> families(const std::stop_token& stop);
  /// Creates the table if need be. An existing one keeps its other families, and is offline for a moment.
  void add_family(const std::string& family, const std::stop_token& stop);

  void put(std::string_view cell_set, const std::stop_token& stop);
  /// Deletes every version of the cells that are named. Their values must be empty.
  void clear(std::string_view cell_set, const std::stop_token& stop);

 private:
  http::Response greet(const std::stop_token& stop);
  /// Throws unless the status is 2xx or `expected`.
  http::Response send(http::Request request, int expected = 0);
  [[noreturn]] void refuse(const http::Response& reply) const;
  http::Request cell_request(std::string_view query, std::string_view cell_set, const std::stop_token& stop) const;

  void clear_by_path(std::span<const Row> rows, const std::stop_token& stop);
  std::vector<bool> find_present(std::span<const Row> rows, const std::stop_token& stop);
  void clear_by_body(const Row& row, const std::stop_token& stop);

  std::string table_;
  std::string url_;
  std::string table_url_;
  std::string forgery_header_;
  std::unique_ptr<http::Client> client_;
  Patience patience_;
};

}  // namespace ladle::hbase
