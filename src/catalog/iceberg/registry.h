#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "catalog/hive/table.h"
#include "catalog/iceberg/table.h"

namespace ladle::iceberg {

/// A catalog that keeps no more of a table than the URI of its metadata file. For one thread.
class Registry {
 public:
  virtual ~Registry() = default;

  /// Nothing if there is no such table. Throws a usage Error for one that is not Iceberg's.
  virtual std::optional<std::string> find(const TableName& name) = 0;
  /// Creates the table's namespace if it is missing. Returns the namespace's own folder, which may be empty.
  virtual std::string make_namespace(const TableName& name) = 0;
  /// Points the table at `file` if it is still at `old`, which is unset to create it, and returns whether it did. After
  /// a transient Error, that is unknown.
  virtual bool repoint(const Table& table, const std::optional<std::string>& old, const std::string& file) = 0;
};

/// In the tables of PyIceberg's SqlCatalog and Java's JdbcCatalog. The file is made when it is first written.
std::unique_ptr<Registry> open_sqlite_registry(const std::string& path, const Properties& properties);
/// `uris` is empty for the metastore of the site.
std::unique_ptr<Registry> open_hive_registry(const std::string& uris, const Properties& properties,
                                             const std::stop_token& stop);
std::unique_ptr<Registry> open_glue_registry(const Properties& properties, const std::stop_token& stop);

// The rest is for Hive and Glue, which have one level of names in lower case, and keep the URI among the parameters.

inline constexpr std::string_view kMetadataLocation = "metadata_location";

/// Throws a usage Error for a namespace of several levels.
hive::Name flat_name(const TableName& name);
/// The URI of the metadata file. Throws a usage Error if these are not the parameters of an Iceberg table.
std::string file_in(const Properties& parameters, const TableName& name);
void point_at(Properties& parameters, const std::optional<std::string>& old, const std::string& file);
/// The columns to show to those who browse the catalog. Iceberg's readers take them from the metadata file.
std::vector<hive::Field> hive_columns(const Table& table);

}  // namespace ladle::iceberg
