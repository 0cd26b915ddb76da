#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/hive/metastore.h"
#include "catalog/hive/sql_catalog.h"

namespace ladle::hive {

/// The values of --hs2-url and its kin, and of --hive-home. Any may be empty.
struct AccessOptions {
  std::string url;
  std::string user;
  std::optional<Secret> password;
  std::string keytab;
  std::string hive_home;
};

enum class Way : uint8_t { kServer, kMetastore, kProgram };

/// The ways in to Hive that the options, hive-site.xml and PATH give. docs/hive.md has the order.
class Access {
 public:
  /// `given` wins over hive-site.xml. This connects to nothing.
  Access(const AccessOptions& options, const Properties& given);

  /// For names without one.
  const std::string& default_database() const { return database_; }
  std::optional<std::string> site_setting(const std::string& name) const;

  /// Those that there are, in the order to try them.
  std::vector<Way> ways(bool prefers_metastore) const;
  std::string shown(Way way) const;
  /// For kServer or kProgram.
  std::unique_ptr<SqlCatalog> open_sql(Way way, const std::stop_token& stop) const;
  std::unique_ptr<Metastore> open_metastore(const std::stop_token& stop) const;

 private:
  Properties site_;
  bool has_given_url_;
  std::string database_ = "default";
  std::optional<ServerUrl> server_;
  std::vector<Endpoint> metastores_;
  std::optional<Program> program_;
};

}  // namespace ladle::hive
