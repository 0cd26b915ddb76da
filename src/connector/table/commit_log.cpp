#include "connector/table/commit_log.h"

#include "core/digest.h"
#include "core/log.h"
#include "core/random_name.h"
#include "db/drivers/drivers.h"
#include "db/drivers/names.h"
#include "storage/local.h"

namespace ladle {
namespace {

constexpr std::string_view kTokensTable = "ladle_commits";

// A digest, since a JDBC URL may hold a password. Hosts are left out, as the database may move between them.
std::string token_place_of(const db::Url& url) {
  const auto file = db::file_of(url);
  const std::string name =
      file ? local_location(*file).path : url.database + url.jdbc.url.substr(0, url.jdbc.url.find_first_of("/@;?"));
  return fmt::format("{}{:016x}:", kDatabaseScheme, stable_digest(name));
}

// Without quotes, so that it has the case that the server gives names.
std::string tokens_table(const db::Connection& connection, const std::string& schema) {
  return (schema.empty() ? "" : connection.dialect().quote(schema) + ".") + std::string(kTokensTable);
}

std::string insertion(const std::string& table, const std::string& token) {
  return fmt::format("INSERT INTO {} (token) VALUES ('{}')", table, token);
}

std::string deletion(const std::string& table, const std::string& token) {
  return fmt::format("DELETE FROM {} WHERE token = '{}'", table, token);
}

struct TokensTable {
  std::unique_ptr<db::Connection> connection;
  std::string name;
};

TokensTable reach_tokens(db::ConnectOptions database, const Promise& promise, const std::stop_token& stop) {
  const std::string address = token_place_of(database.url);
  if (!promise.target.starts_with(address)) {
    fail(
        ErrorKind::kUsage,
        "The job's last run committed to another database, which has to be asked how that ended. Run the job once with "
        "the same target.");
  }
  database.purpose = db::Purpose::kLoad;
  std::unique_ptr<db::Connection> connection = db::connect_database(database, stop);
  std::string name = tokens_table(*connection, promise.target.substr(address.size()));
  return {.connection = std::move(connection), .name = std::move(name)};
}

}  // namespace

std::string open_commit_log(LoadSession& session) {
  db::Connection& connection = *session.connection;
  const std::string table = tokens_table(connection, session.spec.schema);
  const std::string create = fmt::format("CREATE TABLE {} (token VARCHAR(64) NOT NULL PRIMARY KEY){}", table,
                                         connection.dialect().transactional_table);
  const auto exists = [&] {
    return find_table(connection, session.spec.schema, std::string(kTokensTable), true).has_value();
  };
  bool has_begun = false;
  try {
    try {
      if (!exists()) connection.query(create);
    } catch (const Error&) {
      // Another job may have been quicker.
      if (!exists()) throw;
    }
    session.loading->begin();
    has_begun = true;
    const std::string trial = random_token();
    session.loading->change(insertion(table, trial));
    session.loading->change(deletion(table, trial));
    connection.transact(db::Step::kRollBack);
    return token_place_of(session.database.url) + session.spec.schema;
  } catch (const Error& error) {
    if (!db::is_refusal(error)) throw;
    if (has_begun) connection.transact(db::Step::kRollBack);
    log::warning(
        fmt::format("{} So if a run is killed as it commits, the next will ask whether its rows are in. To spare that, "
                    "grant SELECT, INSERT and DELETE on this table: {}",
                    error.what(), create));
    return std::string(kKeepsNoToken);
  }
}

void add_token(LoadSession& session, const std::string& token) {
  session.loading->change(insertion(tokens_table(*session.connection, session.spec.schema), token));
}

// The server may still be at the commit of a run that was killed. Inserting the same key waits for the end of that.
bool has_token(const db::ConnectOptions& database, const Promise& promise, const std::stop_token& stop) {
  throw_if_stopped(stop);
  const auto [connection, table] = reach_tokens(database, promise, stop);
  const std::unique_ptr<db::Loading> loading = connection->loading();
  loading->begin();
  try {
    loading->change(insertion(table, promise.token));
    connection->transact(db::Step::kRollBack);
    return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    connection->transact(db::Step::kRollBack);
    if (connection->query(fmt::format("SELECT 1 FROM {} WHERE token = '{}'", table, promise.token)).empty()) throw;
    return true;
  }
}

void discard_token(const db::ConnectOptions& database, const Promise& promise) {
  if (!promise.target.starts_with(token_place_of(database.url))) return;
  const auto [connection, table] = reach_tokens(database, promise, {});
  const std::unique_ptr<db::Loading> loading = connection->loading();
  loading->begin();
  loading->change(deletion(table, promise.token));
  connection->transact(db::Step::kCommit);
}

}  // namespace ladle
