#include "db/sqlite/session.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/setback.h"
#include "core/strings.h"
#include "db/sqlite/fence.h"
#include "db/sqlite/lookout.h"

namespace ladle::db::sqlite {
namespace {

constexpr int kBusyMillis = 30'000;

sqlite3* open(const std::string& path, bool create) {
  // Keeping statistics would take a lock, shared by all connections, for each allocation.
  static std::once_flag configured;
  std::call_once(configured, [] { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); });
  if (!create && !std::filesystem::exists(path))
    fail(ErrorKind::kUsage, "The SQLite database '{}' does not exist.", path);
  sqlite3* opened = nullptr;
  // Writable where the file is, or the write-ahead log's side files would be left behind.
  const int status = sqlite3_open_v2(
      path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  if (status != SQLITE_OK) {
    sqlite3_close(opened);
    fail(ErrorKind::kUsage, "Cannot open the SQLite database '{}': {}.", path, sqlite3_errstr(status));
  }
  return opened;
}

// A database without a name is a temporary file, which only its connection can reach.
sqlite3* open_copy(const std::string& path) {
  const Handle<sqlite3, sqlite3_close> original(open(path, false));
  sqlite3_busy_timeout(original.get(), kBusyMillis);
  Handle<sqlite3, sqlite3_close> copy(open("", true));
  sqlite3_backup* backup = sqlite3_backup_init(copy.get(), "main", original.get(), "main");
  const int status = backup != nullptr ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy.get());
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE)
    fail(ErrorKind::kTransient, "Cannot copy the SQLite database '{}': {}.", path, sqlite3_errstr(status));
  return copy.release();
}

// The same statement with its double-quoted names in backticks, in which SQLite never takes one for a string. A name
// that holds a quote stays as it is: it may be the text of a subquery's expression, which this would have changed.
std::string with_backticks(std::string sql) {
  using Marks = std::pair<std::string_view, std::string_view>;
  constexpr auto kMarks =
      std::to_array<Marks>({{"\"", "\""}, {"'", "'"}, {"`", "`"}, {"[", "]"}, {"--", "\n"}, {"/*", "*/"}});
  const auto is_quote = [&](size_t at) { return at < sql.size() && (sql[at] == '"' || sql[at] == '`'); };
  for (size_t at = 0; at < sql.size(); ++at) {
    const std::string_view rest = std::string_view(sql).substr(at);
    const auto* marks = std::ranges::find_if(kMarks, [&](const Marks& each) { return rest.starts_with(each.first); });
    if (marks == kMarks.end()) continue;
    const size_t end = sql.find(marks->second, at + marks->first.size());
    if (end == std::string::npos) break;
    if (sql[at] == '"' && !is_quote(at - 1) && !is_quote(end + 1) && !rest.substr(0, end - at).contains('`'))
      sql[at] = sql[end] = '`';
    at = end + marks->second.size() - 1;
  }
  return sql;
}

}  // namespace

std::string text_literal(std::string_view text) { return "'" + replace_all(text, "'", "''") + "'"; }

Session::Session(const ConnectOptions& options)
    : options_(options),
      is_copy_(options.purpose == Purpose::kRead && has_held_up_writers(options.url.database)),
      database_(is_copy_ ? open_copy(options.url.database) : open(options.url.database, options.create_file)),
      on_stop_(options.stop, [this] { sqlite3_interrupt(handle()); }) {
  sqlite3_busy_handler(handle(), wait_if_busy, this);
  add_time_function(handle());
  // Otherwise a misspelt "column" would be taken for a string and imported as a constant.
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  if (options.url.parameters.flag("foreign_keys")) query("PRAGMA foreign_keys = ON");
  if (!options.url.parameters.flag("cache_spill", true)) query("PRAGMA cache_spill = OFF");
}

int Session::wait_if_busy(void* self, int tries) {
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return tries < kBusyMillis && !static_cast<Session*>(self)->options_.stop.stop_requested() ? 1 : 0;
}

void Session::fail_with_last_error() const {
  throw_if_stopped(options_.stop);
  const int code = sqlite3_errcode(handle());
  if (code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG)
    fail(ErrorKind::kData, "SQLite: {}.", sqlite3_errmsg(handle()));
  const std::string text = fmt::format("SQLite database '{}': {}.", options_.url.database, sqlite3_errmsg(handle()));
  if (code == SQLITE_BUSY) throw Setback(Setback::kConflict, text);
  throw Error(code == SQLITE_INTERRUPT ? ErrorKind::kTransient : ErrorKind::kUsage, text);
}

Statement Session::prepare(std::string_view sql, std::string_view* rest) {
  if (rest == nullptr) log::debug(sql);
  throw_if_stopped(options_.stop);
  sqlite3_stmt* statement = nullptr;
  const char* end = sql.end();
  const auto compile = [&] {
    const int status = sqlite3_prepare_v2(handle(), sql.begin(), static_cast<int>(sql.size()), &statement, &end);
    if (rest != nullptr) *rest = {end, sql.end()};
    return status == SQLITE_OK;
  };
  if (!compile()) {
    allow_quoted_strings(sql);
    if (!compile()) fail_with_last_error();
  }
  Statement prepared(statement);
  if (allows_quoted_strings_) check_quoted_names({sql.begin(), end});
  return prepared;
}

// Old views do write strings in double quotes, and the user cannot be asked to mend those. The setting has to stay on,
// since changing it makes SQLite compile every open statement again.
void Session::allow_quoted_strings(std::string_view sql) {
  const std::string message = sqlite3_errmsg(handle());
  const size_t quote = message.find('"');
  if (!message.contains("string literal") || quote == std::string::npos) fail_with_last_error();
  if (sql.contains(message.substr(quote, message.rfind('"') - quote + 1))) fail_with_last_error();
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_DQS_DML, 1, nullptr);
  allows_quoted_strings_ = true;
}

void Session::check_quoted_names(std::string_view sql) const {
  if (!sql.contains('"')) return;
  const std::string strict = with_backticks(std::string(sql));
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle(), strict.c_str(), -1, &statement, nullptr) != SQLITE_OK) fail_with_last_error();
  sqlite3_finalize(statement);
}

bool Session::step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) fail_with_last_error();
  return status == SQLITE_ROW;
}

std::vector<Row> Session::query(const std::string& sql) {
  const Statement statement = prepare(sql);
  std::vector<Row> rows;
  int status = sqlite3_step(statement.get());
  // pragma_table_xinfo compiles a view only as it runs.
  if (status == SQLITE_ERROR) {
    allow_quoted_strings(sql);
    sqlite3_reset(statement.get());
    status = sqlite3_step(statement.get());
  }
  for (; status == SQLITE_ROW; status = sqlite3_step(statement.get())) rows.push_back(row_of(statement.get()));
  if (status != SQLITE_DONE) fail_with_last_error();
  return rows;
}

bool has_key_index(Session& session, const std::string& table) {
  return !session.query(fmt::format("SELECT 1 FROM pragma_index_list({}) WHERE origin = 'pk'", table)).empty();
}

Row row_of(sqlite3_stmt* statement) {
  Row row(sqlite3_column_count(statement));
  for (int i = 0; i < std::ssize(row); ++i) {
    if (sqlite3_column_type(statement, i) == SQLITE_NULL) continue;
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
    row[i] = text == nullptr ? "" : std::string(text, sqlite3_column_bytes(statement, i));
  }
  return row;
}

}  // namespace ladle::db::sqlite
