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
