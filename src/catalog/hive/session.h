#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/hive/endpoint.h"
#include "core/properties.h"

namespace ladle::hive {

/// A result's row of strings, with nothing for NULL.
using Row = std::vector<std::optional<std::string>>;
using RowsHandler = std::function<void(std::vector<Row>)>;

/// Something that runs HiveQL. For one thread at a time.
class Session {
 public:
  virtual ~Session() = default;
  /// Runs the statements in order, and hands on the last one's rows in pieces, unless `handler` is empty. A statement
  /// that fails throws an Error with Hive's reason.
  virtual void run(std::span<const std::string> statements, const RowsHandler& handler) = 0;
};

/// What a jdbc:hive2:// URL says.
struct ServerUrl {
  /// To be tried in order.
  std::vector<Endpoint> endpoints;
  /// Empty if it names none.
  std::string database;
  /// For opening the session.
  Properties settings;
  /// It names ZooKeeper's servers rather than Hive's, or has a login that only Hive's own driver knows.
  bool needs_driver = false;
};

/// Throws a usage Error, which does not repeat the URL. This opens nothing but a trust store.
ServerUrl parse_server_url(std::string_view url);

/// A session on HiveServer2, or on Spark's server of the same protocol.
std::unique_ptr<Session> open_server(const ServerUrl& url, const std::stop_token& stop);

struct Program {
  /// Of beeline or hive.
  std::string path;
  /// These are for beeline, and may be empty.
  std::string url;
  std::string user;
  std::optional<Secret> password;
};

/// Starts the program for each `run`. Its rows are as it prints them: exact only for plain values, and among whatever
/// else it prints.
std::unique_ptr<Session> open_program(Program program);

}  // namespace ladle::hive
