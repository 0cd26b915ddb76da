#include <array>
#include <filesystem>

#include "catalog/iceberg/registry.h"
#include "db/drivers/drivers.h"

namespace ladle::iceberg {
namespace {

constexpr std::array kCreateTables = {
    "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (catalog_name VARCHAR(255) NOT NULL,"
    " namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000) NOT NULL,"
    " PRIMARY KEY (catalog_name, namespace, property_key))",
    "CREATE TABLE IF NOT EXISTS iceberg_tables (catalog_name VARCHAR(255) NOT NULL,"
    " table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000),"
    " previous_metadata_location VARCHAR(1000), PRIMARY KEY (catalog_name, table_namespace, table_name))"};

class SqliteRegistry final : public Registry {
 public:
  SqliteRegistry(std::string path, const Properties& properties)
      : path_(std::move(path)), catalog_(properties.get("iceberg.catalog-name")) {}

  std::optional<std::string> find(const TableName& name) override {
    if (!std::filesystem::exists(path_) || !connection().find_table("", "iceberg_tables")) return std::nullopt;
    const std::vector<db::Row> found =
        connection().query("SELECT metadata_location FROM iceberg_tables WHERE " + row_of(name));
    return found.empty() ? std::nullopt : found.front().at(0);
  }

  std::string make_namespace(const TableName& name) override {
    std::error_code ignored;
    std::filesystem::create_directories(parent_of(path_), ignored);
    for (const char* statement : kCreateTables) connection().query(statement);
    const std::string space = text(join(name.levels, "."));
    connection().query(fmt::format(
        "INSERT OR IGNORE INTO iceberg_namespace_properties VALUES ({}, {}, 'exists', 'true')", catalog(), space));
    const std::vector<db::Row> own =
        connection().query(fmt::format("SELECT property_value FROM iceberg_namespace_properties WHERE catalog_name = "
                                       "{} AND namespace = {} AND property_key = 'location'",
                                       catalog(), space));
    return own.empty() ? "" : db::text_at(own.front(), 0);
  }

  bool repoint(const Table& table, const std::optional<std::string>& old, const std::string& file) override {
    const TableName& name = table.name;
    constexpr std::string_view kUpdate =
        "UPDATE iceberg_tables SET metadata_location = {0}, previous_metadata_location = {1}"
        " WHERE {2} AND metadata_location = {1}";
    constexpr std::string_view kInsert =
        "INSERT OR IGNORE INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)"
        " VALUES ({}, {}, {}, {})";
    const std::string sql =
        old ? fmt::format(kUpdate, text(file), text(*old), row_of(name))
            : fmt::format(kInsert, catalog(), text(join(name.levels, ".")), text(name.table), text(file));
    return connection().evaluate(sql, {}) == 1;
  }

 private:
  db::Connection& connection() {
    if (!connection_) {
      connection_ = db::connect_database({.url = {.engine = db::Engine::kSqlite, .database = path_},
                                          .purpose = db::Purpose::kStatement,
                                          .create_file = true},
                                         {});
    }
    return *connection_;
  }

  static std::string text(const std::string& value) { return "'" + replace_all(value, "'", "''") + "'"; }

  // Every row has the name that its writer gave the catalog. One that another program made is used under its own.
  std::string catalog() {
    if (!catalog_) {
      const std::vector<std::string> names = db::first_column(connection().query(
          "SELECT catalog_name FROM iceberg_tables UNION SELECT catalog_name FROM iceberg_namespace_properties"));
      if (names.size() > 1)
        fail(ErrorKind::kUsage, "'{}' holds the catalogs {}. Choose one with -D iceberg.catalog-name.", path_,
             join(names, ", "));
      catalog_ = names.empty() ? "default" : names.front();
    }
    return text(*catalog_);
  }

  std::string row_of(const TableName& name) {
    return fmt::format("catalog_name = {} AND table_namespace = {} AND table_name = {}", catalog(),
                       text(join(name.levels, ".")), text(name.table));
  }

  std::string path_;
  std::optional<std::string> catalog_;
  std::unique_ptr<db::Connection> connection_;
};

}  // namespace

std::unique_ptr<Registry> open_sqlite_registry(const std::string& path, const Properties& properties) {
  return std::make_unique<SqliteRegistry>(path, properties);
}

}  // namespace ladle::iceberg
