#pragma once

#include <memory>

#include "catalog/hive/catalog.h"
#include "catalog/hive/session.h"

namespace ladle::hive {

/// The catalog by way of HiveQL, which can also move and rewrite rows.
class SqlCatalog final : public Catalog {
 public:
  explicit SqlCatalog(std::unique_ptr<Session> session) : session_(std::move(session)) {}

  std::optional<Table> describe(const Name& name) override;
  std::optional<Storage> describe_partition(const Table& table, std::span<const std::string> values) override;
  std::optional<std::string> setting(const std::string& name) override;
  std::string database_location(const std::string& database) override;
  void create(const Table& table) override;
  void add_columns(const Table& table, const std::vector<Field>& columns) override;
  void widen_columns(const Table& table, const std::vector<Field>& columns) override;
  void rename(const Name& from, const Name& to) override;
  void drop(const Name& name, bool keep_files) override;

  Session& session() { return *session_; }

 private:
  std::vector<Row> query(const std::string& statement);
  void execute(const std::string& statement);
  /// The end of an ALTER TABLE that is to reach the partitions too.
  std::string_view cascade(const Table& table) const;
  std::optional<Table> describe_formatted(const std::string& what);

  std::unique_ptr<Session> session_;
  std::optional<Properties> settings_;
  bool is_spark_ = false;  // By the last description.
};

/// Reads the result of DESCRIBE FORMATTED, in Hive's layout or Spark's. The name is not set.
Table parse_description(std::span<const Row> rows);

}  // namespace ladle::hive
