#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "shell/syntax.h"
#include "store/server_client.h"

namespace ladle::shell {

using Json = nlohmann::json;

/// A connector, link or job, and whether the user gave its id rather than its name.
struct Found {
  Json entity;
  bool by_id = false;

  std::string name() const { return entity.at("name"); }
};

/// Sqoop 2's REST API in the shapes of 1.99.7. What the server refuses is thrown as an Error.
class Api {
 public:
  /// The server that SQOOP2_HOST, SQOOP2_PORT, SQOOP2_WEBAPP and SQOOP2_PROTOCOL name, or else the local one.
  Api();

  const store::ServerAddress& address() const { return address_; }
  const std::string& webapp() const { return webapp_; }
  /// It ends in a slash.
  std::string url() const;
  void move_to(store::ServerAddress address, std::string webapp);
  /// Takes the authorities as PEM.
  void trust(std::string authorities);

  /// `path` starts after the web application's name, and may have a query.
  Json call(const std::string& method, const std::string& path, const Json& body = nullptr);

  /// In the order of their ids.
  std::vector<Json> list(Entity kind, const std::string& query = "");
  /// Takes `reference` as a name, and then as an id.
  Found find(Entity kind, const std::string& reference);

 private:
  store::ServerAddress address_;
  std::string webapp_;
  std::string authorities_;
  std::unique_ptr<store::ServerClient> client_;
};

std::string_view noun_of(Entity kind);
/// A name as it is written in a path.
std::string path_element(const std::string& name);
/// Such as "v1/job/NAME".
std::string path_of(Entity kind, const std::string& name);
/// A string or number of an object as text, and "" for a key that is absent or null.
std::string text_at(const Json& object, const std::string& key);

}  // namespace ladle::shell
