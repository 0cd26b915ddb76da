#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/properties.h"
#include "server/http.h"
#include "server/settings.h"

namespace ladle::cli {

/// What a server is started as.
struct ServerRole {
  /// It names the pid file. A server of any other name opens Sqoop 2's repository only once a request needs it, so that
  /// both can run in one $LADLE_HOME.
  std::string name = "server";
  std::optional<int> port;
  /// They replace those of sqoop.properties.
  Properties properties;
  /// Beside Sqoop 2's.
  std::vector<server::Route> routes;
  bool as_sqoop = false;
};

/// Reads sqoop.properties, if there is one. Call it before starting any thread.
server::Settings server_settings(const ServerRole& role);

/// Serves until SIGTERM or SIGINT. Throws a usage Error if such a server is running.
int run_server(const ServerRole& role);
/// Waits until it has ended. Returns false if none was running.
bool stop_server(const ServerRole& role);

/// `ladle server`, with the words that follow.
int run_server_command(std::span<const std::string> words, bool as_sqoop);

}  // namespace ladle::cli
