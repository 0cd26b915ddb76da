#include "catalog/hive/sql_catalog.h"

#include <algorithm>
#include <array>

#include "catalog/hive/hiveql.h"

namespace ladle::hive {
namespace {

constexpr std::array kNotFound = {"Table not found",         "Table or view not found", "TABLE_OR_VIEW_NOT_FOUND",
                                  "Database does not exist", "Partition not found",     "PARTITIONS_NOT_FOUND"};

std::string cell(const Row& row, size_t index) {
  return index < row.size() ? std::string(trim(row[index].value_or(""))) : "";
}

// Spark prints [a=b, c=d] and escapes nothing, so a value ends where something like a name follows.
void add_listed(std::string_view list, Properties& properties) {
  if (list.size() < 2) return;
  list = list.substr(1, list.size() - 2);
  const auto name_at = [&](size_t at) {
    const size_t end = list.find_first_of("=, ", at);
    return end != std::string_view::npos && end > at && list[end] == '=';
  };
  while (list.contains('=')) {
    const size_t equals = list.find('=');
    size_t end = list.find(", ", equals);
    while (end != std::string_view::npos && !name_at(end + 2)) end = list.find(", ", end + 1);
    properties.set(list.substr(0, equals), list.substr(0, end).substr(equals + 1));
    list.remove_prefix(end == std::string_view::npos ? list.size() : end + 2);
  }
}

class DescriptionReader {
 public:
  void read(const Row& row) {
    const std::string first = cell(row, 0);
    if (first == "# col_name" || (first == "col_name" && cell(row, 1) == "data_type")) return;
    if (first.starts_with("# ") && cell(row, 1).empty()) {
      // After a partition's own storage, Spark gives the table's.
      const bool is_of_table = first == "# Storage Information" && !table_.storage.serde.empty();
      section_ = first == "# Partition Information" ? kPartitionKeys : kDetails;
      ended_ = ended_ || is_of_table;
      parameters_ = nullptr;
    } else if (section_ != kDetails) {
      if (!first.empty() && !cell(row, 1).empty()) read_field({.name = lower(first), .type = cell(row, 1)});
    } else if (!first.empty() && !ended_) {
      read_detail(lower(first.substr(0, first.find(':'))), cell(row, 1));
    } else if (parameters_ != nullptr && !cell(row, 1).empty()) {
      // Hive pads each value with spaces, and no delimiter is empty.
      const std::string value = unescape_text(cell(row, 2));
      parameters_->set(cell(row, 1), value.empty() && cell(row, 1) == "field.delim" ? " " : value);
    }
  }

  Table& table() { return table_; }

 private:
  void read_field(const Field& field) {
    // Spark lists the partition keys among the columns too.
    std::erase_if(table_.columns, [&](const Field& column) { return column.name == field.name; });
    (section_ == kColumns ? table_.columns : table_.partition_keys).push_back(field);
  }

  void read_detail(const std::string& name, const std::string& value) {
    Storage& storage = table_.storage;
    parameters_ = nullptr;
    if (name == "table parameters") parameters_ = &table_.parameters;
    if (name == "storage desc params") parameters_ = &storage.parameters;
    if (name == "table properties") add_listed(value, table_.parameters);
    if (name == "storage properties") add_listed(value, storage.parameters);
    if (name == "location") storage.location = value;
    if (name == "serde library") storage.serde = value;
    if (name == "inputformat") storage.input_format = value;
    if (name == "outputformat") storage.output_format = value;
    if (name == "num buckets") storage.bucketed = parse_integer<int>(value).value_or(0) > 0;
    if (name == "provider" && value != "hive") table_.parameters.set("spark.sql.sources.provider", value);
    if (name == "type" || name == "table type") {
      table_.external = value.starts_with("EXTERNAL");
      table_.is_view = value.ends_with("VIEW");
    }
  }

  Table table_;
  enum : uint8_t { kColumns, kPartitionKeys, kDetails } section_ = kColumns;
  Properties* parameters_ = nullptr;  // Takes the rows that follow.
  bool ended_ = false;
};

}  // namespace

Table parse_description(std::span<const Row> rows) {
  DescriptionReader reader;
  for (const Row& row : rows) reader.read(row);
  return std::move(reader.table());
}

std::vector<Row> SqlCatalog::query(const std::string& statement) {
  std::vector<Row> rows;
  session_->run({{statement}}, [&](const std::vector<Row>& more) { rows.append_range(more); });
  return rows;
}

void SqlCatalog::execute(const std::string& statement) { session_->run({{statement}}, {}); }

// Spark has no CASCADE, and reads every partition by the table's columns.
std::string_view SqlCatalog::cascade(const Table& table) const {
  return table.partition_keys.empty() || is_spark_ ? "" : " CASCADE";
}

std::optional<Table> SqlCatalog::describe_formatted(const std::string& what) {
  try {
    const std::vector<Row> rows = query("DESCRIBE FORMATTED " + what);
    is_spark_ = std::ranges::any_of(rows, [](const Row& row) { return cell(row, 0) == "Created By"; });
    Table table = parse_description(rows);
    if (table.columns.empty() || (table.storage.location.empty() && !table.is_view))
      fail(ErrorKind::kData, "Hive's description of {} lacks its columns or its location.", what);
    return table;
  } catch (const Error& error) {
    const std::string_view reason = error.what();
    if (std::ranges::none_of(kNotFound, [&](const char* words) { return reason.contains(words); })) throw;
    return std::nullopt;
  }
}

std::optional<Table> SqlCatalog::describe(const Name& name) {
  std::optional<Table> table = describe_formatted(quote_name(name));
  if (!table) return table;
  table->name = name;
  // Spark's description leaves out some of the table's parameters, the text for NULL among them.
  if (is_spark_ && !table->is_view) {
    for (const Row& row : query("SHOW TBLPROPERTIES " + quote_name(name)))
      table->parameters.set(cell(row, 0), row.size() > 1 ? row[1].value_or("") : "");
  }
  return table;
}

std::optional<Storage> SqlCatalog::describe_partition(const Table& table, std::span<const std::string> values) {
  return describe_formatted(quote_name(table.name) + partition_clause(table, {values.begin(), values.end()}))
      .transform([](const Table& partition) { return partition.storage; });
}

std::optional<std::string> SqlCatalog::setting(const std::string& name) {
  if (settings_) return settings_->get(name);
  Properties all;
  // Hive gives NAME=VALUE, and Spark a cell for each.
  for (const Row& row : query("SET -v")) {
    const std::string first = cell(row, 0);
    const size_t equals = first.find('=');
    all.set(first.substr(0, equals), equals == std::string::npos ? cell(row, 1) : first.substr(equals + 1));
  }
  return settings_.emplace(all).get(name);
}

std::string SqlCatalog::database_location(const std::string& database) {
  // Hive gives one row whose third cell it is, and Spark a row for each fact.
  for (const Row& row : query("DESCRIBE DATABASE " + quote_name(database))) {
    if (cell(row, 0) == database && row.size() > 2) return cell(row, 2);
    if (cell(row, 0) == "Location") return cell(row, 1);
  }
  fail(ErrorKind::kData, "Hive's description of the database '{}' lacks its location.", database);
}

void SqlCatalog::create(const Table& table) { execute(create_statement(table)); }

void SqlCatalog::add_columns(const Table& table, const std::vector<Field>& columns) {
  execute(fmt::format("ALTER TABLE {} ADD COLUMNS {}{}", quote_name(table.name), field_list(columns), cascade(table)));
}

void SqlCatalog::widen_columns(const Table& table, const std::vector<Field>& columns) {
  for (const Field& column : columns) {
    execute(fmt::format("ALTER TABLE {0} CHANGE COLUMN {1} {1} {2}{3}", quote_name(table.name), quote_name(column.name),
                        column.type, cascade(table)));
  }
}

void SqlCatalog::rename(const Name& from, const Name& to) {
  execute(fmt::format("ALTER TABLE {} RENAME TO {}", quote_name(from), quote_name(to)));
}

void SqlCatalog::drop(const Name& name, bool keep_files) {
  std::vector<std::string> statements;
  if (const std::optional<Table> table = keep_files ? describe(name) : std::nullopt; table && owns_files(*table)) {
    statements.push_back(fmt::format(
        "ALTER TABLE {} SET TBLPROPERTIES ('EXTERNAL'='TRUE', 'external.table.purge'='false')", quote_name(name)));
  }
  statements.push_back("DROP TABLE IF EXISTS " + quote_name(name));
  session_->run(statements, {});
}

}  // namespace ladle::hive
