#pragma once

#include <optional>
#include <span>
#include <string>

#include "catalog/hive/table.h"

namespace ladle::hive {

/// Hive's definitions of tables. For one thread at a time. A failure throws an Error with Hive's reason.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Nothing if there is no such table, or no such database.
  virtual std::optional<Table> describe(const Name& name) = 0;
  /// Nothing if there is no such partition.
  virtual std::optional<Storage> describe_partition(const Table& table, std::span<const std::string> values) = 0;
  /// As hive::Settings.
  virtual std::optional<std::string> setting(const std::string& name) = 0;
  /// A URI. Throws a usage Error if there is no such database.
  virtual std::string database_location(const std::string& database) = 0;

  /// Hive may make something else of it, so describe it afterwards.
  virtual void create(const Table& table) = 0;
  /// At the end of the table's columns, and of each partition's.
  virtual void add_columns(const Table& table, const std::vector<Field>& columns) = 0;
  /// Gives the columns of those names these wider types, in each partition too.
  virtual void widen_columns(const Table& table, const std::vector<Field>& columns) = 0;
  /// A table that owns its files takes them along, unless it was given their place.
  virtual void rename(const Name& from, const Name& to) = 0;
  /// The files go too if the table owns them, unless they are to be kept.
  virtual void drop(const Name& name, bool keep_files) = 0;
};

}  // namespace ladle::hive
