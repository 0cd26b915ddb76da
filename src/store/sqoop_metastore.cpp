#include "store/sqoop_metastore.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/error.h"
#include "db/drivers/names.h"
#include "storage/local.h"

namespace ladle::store {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRootTable = "SQOOP_ROOT";
constexpr std::array<std::string_view, 3> kRootColumns = {"VERSION", "PROPNAME", "PROPVAL"};
constexpr std::array<std::string_view, 4> kJobColumns = {"JOB_NAME", "PROPNAME", "PROPVAL", "PROPCLASS"};
constexpr uintmax_t kLargestFile = uintmax_t{512} << 20;

std::string jobs_table(const std::vector<db::Row>& root) {
  std::string table = "SQOOP_SESSIONS";
  for (const db::Row& row : root) {
    const std::string key = db::text_at(row, 1);
    if (key.ends_with("job.info.table")) table = db::text_at(row, 2);
    if (key.ends_with("job.storage.version") && db::text_at(row, 2) != "0")
      fail(ErrorKind::kData, "The metastore has version {}, and Sqoop 1 wrote only 0.", db::text_at(row, 2));
  }
  return table;
}

SqoopJobs jobs_in(const std::vector<db::Row>& rows) {
  SqoopJobs jobs;
  for (const db::Row& row : rows) {
    const std::optional<std::string>& value = row.at(2);
    if (!value) continue;
    SqoopJob& job = jobs[db::text_at(row, 0)];
    const std::string key = db::text_at(row, 1);
    const std::string kind = db::text_at(row, 3);
    if (kind == "schema" && key == "sqoop.tool") job.tool = *value;
    if (kind == "SqoopOptions") job.options[key] = *value;
    if (kind == "config") job.configuration[key] = *value;
  }
  return jobs;
}

// HSQLDB writes whatever is not printable ASCII as UTF-16 escapes, and escapes a backslash only before a u.
std::string without_escapes(std::string_view text) {
  const auto take_unit = [&]() -> std::optional<char32_t> {
    const auto unit =
        text.starts_with("\\u") && text.size() >= 6 ? parse_integer<uint16_t>(text.substr(2, 4), 16) : std::nullopt;
    if (unit) text.remove_prefix(6);
    return unit;
  };
  std::string plain;
  while (!text.empty()) {
    if (auto unit = take_unit()) {
      if (*unit >= 0xD800 && *unit < 0xDC00)
        unit = 0x10000 + ((*unit - 0xD800) << 10) + (take_unit().value_or(0) & 0x3FF);
      append_utf8(plain, *unit);
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

/// One line of a script or log.
class Statement {
 public:
  Statement(std::string_view text, std::string place) : rest_(trim(text)), place_(std::move(place)) {}

  bool take(std::string_view words) {
    if (!rest_.starts_with(words)) return false;
    rest_ = trim(rest_.substr(words.size()));
    return true;
  }
  std::string_view take_until(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    take(taken);
    return taken;
  }
  std::string take_name() { return replace_all(take_until(" (="), "\"", ""); }

  /// VALUES(1,'a',NULL)
  db::Row take_values() {
    require(take("VALUES") && take("("));
    db::Row row{take_value()};
    while (take(",")) row.push_back(take_value());
    require(take(")") && rest_.empty());
    return row;
  }

  /// WHERE A=1 AND B IS NULL, which names every column of a table that has no primary key.
  db::Row take_conditions() {
    db::Row row;
    while (take(row.empty() ? "WHERE" : "AND")) {
      take_name();
      require(take("=") || take("IS"));
      row.push_back(take_value());
    }
    require(rest_.empty());
    return row;
  }

  void require(bool holds) const {
    if (!holds) fail(ErrorKind::kData, "{} is not a whole statement of Sqoop's metastore.", place_);
  }
  bool is_done() const { return rest_.empty(); }

 private:
  std::optional<std::string> take_value() {
    if (take("NULL")) return std::nullopt;
    if (!rest_.starts_with('\'')) {
      const std::string_view number = take_until(" ,)");
      require(parse_integer<int64_t>(number).has_value());
      return std::string(number);
    }
    size_t end = 0;
    for (size_t from = 1; end == 0; from += 2) {
      from = rest_.find('\'', from);
      require(from != std::string_view::npos);
      if (!rest_.substr(from).starts_with("''")) end = from;
    }
    std::string value = without_escapes(replace_all(rest_.substr(1, end - 1), "''", "'"));
    rest_ = trim(rest_.substr(end + 1));
    return value;
  }

  std::string_view rest_;
  std::string place_;
};

class Replay {
 public:
  void read(const fs::path& path) {
    if (fs::file_size(path) > kLargestFile)
      fail(ErrorKind::kData, "'{}' is too large to be a metastore.", path.string());
    size_t number = 0;
    for (const std::string& line : split(read_local_file(path), '\n')) {
      const std::string_view text =
          std::string_view(line).substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
      run(Statement(text, fmt::format("Line {} of '{}'", ++number, path.string())));
    }
  }

  SqoopJobs jobs(const fs::path& path) {
    const std::vector<db::Row>& root = tables_[std::string(kRootTable)];
    if (root.empty()) fail(ErrorKind::kData, "'{}' is not Sqoop's metastore: it has no {}.", path.string(), kRootTable);
    return jobs_in(tables_[jobs_table(root)]);
  }

 private:
  struct Change {
    std::string table;
    db::Row row;
    bool inserts;
  };
  struct Session {
    bool commits_each = true;
    std::vector<Change> changes;
  };

  void run(Statement statement) {
    if (statement.take("/*C")) {
      current_ = statement.take_until("*");
      statement.require(statement.take("*/"));
    }
    Session& session = sessions_[current_];
    bool commits = session.commits_each;
    if (const bool inserts = statement.take("INSERT INTO"); inserts || statement.take("DELETE FROM")) {
      Change change{.table = statement.take_name(), .inserts = inserts};
      change.row = inserts ? statement.take_values() : statement.take_conditions();
      statement.require(change.row.size() == (change.table == kRootTable ? kRootColumns.size() : kJobColumns.size()));
      session.changes.push_back(std::move(change));
    } else if (statement.take("SET AUTOCOMMIT")) {
      commits = session.commits_each = statement.take("TRUE");
    } else if (statement.take("COMMIT")) {
      commits = true;
    } else if (statement.take("ROLLBACK") || statement.take("DISCONNECT")) {
      session.changes.clear();
    } else {
      constexpr std::array kWithoutRows = {"CREATE ", "SET ", "GRANT ", "ALTER ", "CONNECT ", "DROP "};
      statement.require(statement.is_done() ||
                        std::ranges::any_of(kWithoutRows, [&](const char* word) { return statement.take(word); }));
    }
    if (!commits) return;
    for (Change& change : std::exchange(session.changes, {})) {
      std::vector<db::Row>& rows = tables_[change.table];
      if (change.inserts) {
        rows.push_back(std::move(change.row));
      } else {
        std::erase(rows, change.row);
      }
    }
  }

  std::map<std::string, std::vector<db::Row>> tables_;
  std::map<std::string, Session> sessions_;
  std::string current_;
};

std::vector<db::Row> read_table(db::Connection& connection, const std::string& name,
                                std::span<const std::string_view> columns) {
  const db::Table table = require_table(connection, "", name, true);
  std::vector<std::string> list;
  for (const std::string_view column : columns) {
    const size_t index =
        require_column_index(connection.dialect(), table.columns, std::string(column), true, name, "Sqoop's metastore");
    list.push_back(connection.dialect().quote(table.columns[index]));
  }
  return connection.query(fmt::format("SELECT {} FROM {}", join(list, ", "), table.sql_name));
}

}  // namespace

SqoopJobs read_sqoop_files(const std::string& path) {
  for (const std::string& candidate : {path, path + ".script", path + "/metastore.db.script"}) {
    if (!fs::is_regular_file(candidate)) continue;
    Replay replay;
    replay.read(candidate);
    if (const fs::path log = fs::path(candidate).replace_extension(".log"); log != candidate && fs::exists(log))
      replay.read(log);
    return replay.jobs(candidate);
  }
  fail(ErrorKind::kUsage, "There is no metastore at '{}'. Name its file, such as ~/.sqoop/metastore.db.script.", path);
}

SqoopJobs read_sqoop_tables(db::Connection& connection) {
  const std::string table = jobs_table(read_table(connection, std::string(kRootTable), kRootColumns));
  return jobs_in(read_table(connection, table, kJobColumns));
}

}  // namespace ladle::store
