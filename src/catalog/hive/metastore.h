#pragma once

#include <vector>

#include "catalog/hive/catalog.h"
#include "catalog/hive/thrift.h"

namespace ladle::hive {

struct Partition {
  std::vector<std::string> values;
  Storage storage;
};

/// The metastore of Hive 1.1 or later. It keeps definitions only, so whoever uses it puts the files in place.
class Metastore final : public Catalog {
 public:
  Metastore(const Endpoint& endpoint, const std::stop_token& stop);

  std::optional<Table> describe(const Name& name) override;
  std::optional<Storage> describe_partition(const Table& table, std::span<const std::string> values) override;
  std::optional<std::string> setting(const std::string& name) override;
  std::string database_location(const std::string& database) override;
  void create(const Table& table) override;
  void add_columns(const Table& table, const std::vector<Field>& columns) override;
  /// `add_columns` changes the type of a column that is there already.
  void widen_columns(const Table& table, const std::vector<Field>& columns) override { add_columns(table, columns); }
  void rename(const Name& from, const Name& to) override;
  void drop(const Name& name, bool keep_files) override;

  /// Each as partition_name gives it.
  std::vector<std::string> partition_names(const Name& table);
  /// Those of them that exist.
  std::vector<Partition> partitions(const Name& table, std::span<const std::string> names);
  /// In the table's folder and format. Those that exist stay as they are.
  void add_partitions(const Name& table, std::span<const std::string> names);
  /// Their files stay.
  void drop_partition(const Name& table, const std::string& name);
  /// Keeps Hive from answering count(*) with what it knew of these partitions or, without any, of the table.
  void forget_statistics(const Name& table, std::span<const std::string> names);

  /// As `database_location`, but creates one that is missing.
  std::string make_database(const std::string& database);
  /// Waits up to three minutes for a table's exclusive lock, and returns its id.
  int64_t lock(const Name& table);
  void unlock(int64_t id);
  /// Stores the table's columns and parameters. `context` is what Hive calls the environment context.
  void alter(const Table& table, const Properties& context);

 private:
  using Value = thrift::Value;

  /// Returns an absent value if the exception with the number `not_found` is thrown.
  Value call(const std::string& method, Value::Fields arguments, int16_t not_found = 0);
  Value get_table(const Name& name, bool may_lack = false);
  /// In one call, so pass only a few hundred names.
  std::vector<Value> get_partitions(const Name& table, std::span<const std::string> names);

  thrift::Client client_;
  std::string user_;
};

}  // namespace ladle::hive
