#include "db/connection.h"

#include <array>
#include <future>
#include <utility>

#include "core/error.h"
#include "core/setback.h"

namespace ladle::db {

std::vector<Row> Connection::first_rows(const std::string& sql, int64_t count) {
  return query(fmt::format("{} LIMIT {}", sql, count));
}

void Connection::transact(Step step) {
  static constexpr std::array kStatements = {"COMMIT", "ROLLBACK", "SAVEPOINT ladle_chunk",
                                             "ROLLBACK TO SAVEPOINT ladle_chunk", "RELEASE SAVEPOINT ladle_chunk"};
  query(kStatements.at(std::to_underlying(step)));
}

std::vector<std::string> Connection::list_databases() {
  return first_column(query(std::string(dialect().list_databases)));
}

std::vector<Descent> Connection::list_descents(const std::string& schema) {
  if (!dialect().postgres_syntax) return {};
  std::vector<Descent> descents;
  for (const Row& row : query(fmt::format(
           "WITH RECURSIVE descent (low, high) AS (SELECT inhrelid, inhparent FROM pg_inherits UNION"
           " SELECT low, inhparent FROM descent JOIN pg_inherits ON inhrelid = high)"
           " SELECT l.relname, h.relname, low, EXISTS (SELECT FROM pg_attribute WHERE attrelid = low AND attnum > 0"
           " AND NOT attisdropped AND attname NOT IN (SELECT attname FROM pg_attribute WHERE attrelid = high))::int"
           " FROM descent JOIN pg_class l ON l.oid = low JOIN pg_class h ON h.oid = high"
           " JOIN pg_namespace n ON n.oid = l.relnamespace AND n.oid = h.relnamespace WHERE nspname = {}",
           schema.empty() ? "current_schema()" : literal(schema, Column{})))) {
    descents.push_back({.table = text_at(row, 0),
                        .ancestor = text_at(row, 1),
                        .has_more_columns = text_at(row, 3) == "1",
                        .without = "tableoid <> " + text_at(row, 2)});
  }
  return descents;
}

Companions open_companions(int count, const std::function<std::unique_ptr<Connection>()>& open) {
  std::vector<std::future<std::unique_ptr<Connection>>> opening;
  opening.reserve(count);
  for (int i = 0; i < count; ++i) opening.push_back(std::async(std::launch::async, open));
  Companions companions;
  for (auto& connection : opening) {
    try {
      companions.connections.push_back(connection.get());
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      companions.shortfall = fmt::format("no more could join the snapshot ({})", error.what());
    }
  }
  return companions;
}

std::string view_obstacle(std::string_view name) {
  return fmt::format("'{}' is a view, whose rows may differ from one reading to the next", name);
}

void fail_columns_changed() { fail(Setback::kConflict, "The source's columns were altered as the import began."); }

std::vector<std::string> first_column(const std::vector<Row>& rows) {
  std::vector<std::string> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(text_at(row, 0));
  return values;
}

std::vector<std::vector<std::string>> grouped(const std::vector<Row>& rows) {
  std::vector<std::vector<std::string>> groups;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i].at(0) != rows[i - 1].at(0)) groups.emplace_back();
    groups.back().push_back(text_at(rows[i], 1));
  }
  return groups;
}

}  // namespace ladle::db
