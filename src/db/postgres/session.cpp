#include "db/postgres/session.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <ranges>

#include "core/error.h"
#include "core/log.h"
#include "core/setback.h"
#include "db/postgres/decode.h"
#include "db/postgres/messages.h"
#include "db/socket_wait.h"
#include "types/zone.h"

namespace ladle::db::postgres {
namespace {

constexpr int kOldestVersion = 90'400;
constexpr int kFirstWithMissingSettings = 90'600;

using Settings = std::map<std::string, std::string>;

// pgjdbc's parameters under libpq's names.
void translate_jdbc_parameters(const Properties& parameters, Settings& settings) {
  for (const auto& [jdbc, libpq] : {std::pair{"applicationname", "application_name"},
                                    {"logintimeout", "connect_timeout"},
                                    {"connecttimeout", "connect_timeout"},
                                    {"channelbinding", "channel_binding"},
                                    {"kerberosservername", "krbsrvname"}}) {
    if (const auto value = parameters.get(jdbc)) settings[libpq] = *value;
  }
  const std::string factory = parameters.get("sslfactory").value_or("");
  if (parameters.flag("ssl") || parameters.get("ssl") == "") {
    settings["sslmode"] = factory.ends_with("NonValidatingFactory") ? "require" : "verify-full";
  }
  if (factory.ends_with("DefaultJavaSSLFactory")) settings["sslrootcert"] = "system";
  if (const auto type = parameters.get("targetservertype")) {
    const Settings attributes = {{"primary", "primary"},
                                 {"master", "primary"},
                                 {"secondary", "standby"},
                                 {"slave", "standby"},
                                 {"prefersecondary", "prefer-standby"},
                                 {"preferslave", "prefer-standby"}};
    const auto found = attributes.find(lower(*type));
    if (found != attributes.end()) settings["target_session_attrs"] = found->second;
  }
}

Settings login_settings(const Url& url) {
  std::vector<std::string> names;
  std::vector<std::string> ports;
  for (const Host& host : url.hosts) {
    names.push_back(host.name);
    ports.push_back(std::to_string(host.port));
  }
  Settings settings = {{"host", join(names, ",")}, {"port", join(ports, ",")}, {"dbname", url.database},
                       {"user", url.user},         {"connect_timeout", "10"},  {"fallback_application_name", "ladle"}};
  if (url.password) settings["password"] = url.password->reveal();
  translate_jdbc_parameters(url.parameters, settings);
  const Handle<PQconninfoOption, PQconninfoFree> known(PQconninfoParse("", nullptr));
  for (const PQconninfoOption* option = known.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (const auto value = url.parameters.get(option->keyword)) settings[option->keyword] = *value;
  }
  // Rows are read from the socket or the TLS stream, and libpq offers no way into its GSSAPI stream.
  if (settings["gssencmode"] == "require") {
    fail(ErrorKind::kUsage, "gssEncMode=require is not supported. Kerberos logins work; encrypt with sslmode instead.");
  }
  settings["gssencmode"] = "disable";
  settings["client_encoding"] = "UTF8";
  return settings;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

// A value that the server cannot read is blamed on its column only in the context: `COPY t, line 1, column c: "x"`.
std::string column_in_copy(std::string_view context) {
  constexpr std::string_view kMark = ", column ";
  const size_t at = context.find(kMark, context.find("COPY "));
  if (at == std::string_view::npos) return "";
  context = first_line(context.substr(at + kMark.size()));
  return fmt::format(" for column '{}'", context.substr(0, context.find(": ")));
}

PGconn* log_in(const Url& url, Purpose purpose) {
  Settings settings = login_settings(url);
  if (purpose == Purpose::kRead) settings["fallback_application_name"] = kReaderName;
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  Handle<PGconn, PQfinish> connection(PQconnectdbParams(keywords.data(), values.data(), 0));
  if (PQstatus(connection.get()) != CONNECTION_OK) {
    // There is a line for each address tried, and the last one got furthest.
    const std::string_view attempts = PQerrorMessage(connection.get());
    const size_t last = attempts.rfind("\nconnection to ");
    const std::string reason(first_line(attempts.substr(last == std::string_view::npos ? 0 : last + 1)));
    const std::string text = fmt::format("Cannot connect to PostgreSQL: {}.", replace_all(reason, "FATAL:  ", ""));
    // libpq gives no SQLSTATE for a login. These are a server that is starting, stopping or full.
    const bool may_pass = std::ranges::any_of(
        std::array{"the database system is", "terminating connection", "too many c", "connection slots"},
        [&](const char* words) { return reason.contains(words); });
    if (reason.contains("FATAL") && !may_pass) throw Error(ErrorKind::kUsage, text);
    throw Setback(Setback::kUnreachable, text);
  }
  return connection.release();
}

// As UnreadableText::test; empty for any other error.
std::string test_for_unreadable_text(const ServerError& error) {
  constexpr std::string_view kStored = "convert_to({}::text, getdatabaseencoding())";
  // A database in SQL_ASCII holds any bytes. In another encoding, the message shows those that have no meaning.
  if (error.sqlstate == "22021")
    return fmt::format("encode({}, 'hex') !~ '^([0-7].|(c[2-9a-f]|d.|(e.|f[0-4][89ab].)[89ab].)[89ab].)*$'", kStored);
  if (error.sqlstate != "22P05") return "";
  std::string digits;
  for (const std::string& word : split(error.message, ' ')) {
    if (word.starts_with("0x") && parse_integer<uint8_t>(word.substr(2), 16)) digits += word.substr(2);
  }
  return fmt::format("position(decode('{}', 'hex') IN {}) > 0", digits, kStored);
}

Row row_of(const PGresult* result, int index) {
  Row row(PQnfields(result));
  for (int c = 0; c < PQnfields(result); ++c) {
    if (PQgetisnull(result, index, c) == 0) row[c] = PQgetvalue(result, index, c);
  }
  return row;
}

int64_t changed_rows(PGresult* result) { return parse_integer<int64_t>(PQcmdTuples(result)).value_or(0); }

std::vector<Heading> headings_of(const PGresult* result) {
  std::vector<Heading> headings;
  headings.reserve(PQnfields(result));
  for (int c = 0; c < PQnfields(result); ++c) {
    headings.push_back({.label = PQfname(result, c), .width = display_width(PQftype(result, c), PQfmod(result, c))});
  }
  return headings;
}

}  // namespace

Session::Session(const ConnectOptions& options)
    : options_(options),
      connection_(log_in(options.url, options.purpose)),
      canceller_(PQcancelCreate(connection_.get())),
      on_stop_(options.stop, [this] { interrupt(); }) {
  keep_alive(PQsocket(connection_.get()));
  PQsetNoticeProcessor(connection_.get(), [](void*, const char* notice) { log::debug(notice); }, nullptr);
  const char* standby = PQparameterStatus(connection_.get(), "in_hot_standby");
  began_on_standby_ = standby != nullptr && std::string_view(standby) == "on";
  pin_settings();
}

void Session::pin_settings() {
  if (server_version() < kOldestVersion) {
    fail(ErrorKind::kUsage,
         "This server has the SQL of PostgreSQL {}, as Redshift and Greenplum 5 do, and the built-in driver needs that "
         "of 9.4. Add --connection-manager org.apache.sqoop.manager.GenericJdbcManager, with PostgreSQL's JDBC driver "
         "in ~/.ladle/drivers.",
         PQparameterStatus(connection_.get(), "server_version"));
  }
  std::vector<std::string> settings = {"extra_float_digits = 3", "DateStyle = ISO", "IntervalStyle = postgres",
                                       "bytea_output = hex"};
  // Compiling a plan (jit) pays for no scan that only sends rows, and would be repeated for every range. Listing all
  // settings takes longer than asking for a few.
  const Row server =
      row(fmt::format("SELECT pg_backend_pid(), string_agg(name, ' ') FROM unnest('{{statement_timeout,"
                      "idle_in_transaction_session_timeout,transaction_timeout,idle_session_timeout,tcp_user_timeout,"
                      "jit,synchronize_seqscans,row_security,gp_role}}'::text[]) name WHERE {}",
                      server_version() >= kFirstWithMissingSettings ? "current_setting(name, true) IS NOT NULL"
                                                                    : "name IN (SELECT name FROM pg_settings)"));
  std::vector<std::string> known = split(text_at(server, 1), ' ');
  is_distributed_ = std::erase(known, "gp_role") > 0;
  const bool has_row_security = std::erase(known, "row_security") > 0;
  if (options_.purpose != Purpose::kStatement) {
    for (const std::string& name : known) settings.push_back(name + " = 0");
  }
  // Left on, row security would hide rows without a word.
  if (has_row_security && options_.purpose == Purpose::kRead &&
      !options_.url.parameters.get("options").value_or("").contains("row_security"))
    settings.emplace_back("row_security = off");
  const auto offset = Zone::parse_offset(options_.client_zone);
  settings.push_back("TIME ZONE " + (offset.value_or(0) != 0 ? fmt::to_string(offset.value_or(0) / 3600.0)
                                                             : literal(offset ? "UTC" : options_.client_zone)));
  std::vector<std::string> path = split(options_.url.parameters.get("currentschema").value_or(""), ',');
  for (std::string& schema : path) schema = literal(Dialect().unquoted(trim(schema)).value_or(lower(trim(schema))));
  if (!path.empty()) settings.push_back("search_path = " + join(path, ", "));

  if (options_.url.parameters.get("replication")) {
    // Releases from before 2022 take only one statement at a time there.
    for (const std::string& setting : settings) execute("SET " + setting);
  } else if (text_at(server, 0) == std::to_string(PQbackendPID(connection_.get()))) {
    execute("SET " + join(settings, "; SET "));
  } else {
    // A pooler greets us with a process id of its own. It may give each transaction another session, and ours to
    // others.
    local_settings_ = fmt::format("SET LOCAL {};", join(settings, "; SET LOCAL "));
  }
}

bool Session::lacks_settings() const {
  return !local_settings_.empty() && PQtransactionStatus(connection_.get()) == PQTRANS_IDLE;
}

ConnectOptions Session::same_server() const {
  ConnectOptions options = options_;
  options.url.parameters.set("host", PQhost(connection_.get()));
  options.url.parameters.set("hostaddr", PQhostaddr(connection_.get()));
  options.url.parameters.set("port", PQport(connection_.get()));
  return options;
}

ConnectOptions Session::for_other_machines() const {
  ConnectOptions options = options_;
  options.url.parameters.set("host", PQhost(connection_.get()));
  options.url.parameters.set("port", PQport(connection_.get()));
  options.url.database = PQdb(connection_.get());
  options.url.user = PQuser(connection_.get());
  if (const std::string password = PQpass(connection_.get()); !password.empty())
    options.url.password = Secret(password);
  return options;
}

void Session::set_savepoint() {
  process_ = first_value(query("SAVEPOINT ladle; SELECT pg_backend_pid()"));
  has_savepoint_ = true;
}

void Session::begin_statement() {
  if (failed_ && has_savepoint_) PQclear(PQexec(connection_.get(), "ROLLBACK TO ladle"));
  failed_ = true;  // Until it is seen to succeed.
  busy_ = true;
  throw_if_stopped(options_.stop);
}

Session::Result Session::checked(const std::function<PGresult*()>& call) {
  const ScopeExit idle([this] { busy_ = false; });
  begin_statement();
  Result result(call());
  const ExecStatusType status = PQresultStatus(result.get());
  failed_ = result && status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE &&
            status != PGRES_EMPTY_QUERY;
  failed_ = failed_ || PQstatus(connection_.get()) != CONNECTION_OK;
  if (!failed_) return result;
  throw_if_stopped(options_.stop);
  if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
    fail(ErrorKind::kUsage, "COPY to or from the client is what import and export are for.");
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result.get(), code);
    return std::string(text == nullptr ? "" : text);
  };
  const std::string message = field(PG_DIAG_MESSAGE_PRIMARY) + column_in_copy(field(PG_DIAG_CONTEXT));
  const std::string detail = field(PG_DIAG_MESSAGE_DETAIL);
  ServerError{.sqlstate = field(PG_DIAG_SQLSTATE),
              .message = message.empty() ? std::string(first_line(PQerrorMessage(connection_.get()))) : message,
              .hint = detail.starts_with("Key ") ? detail : field(PG_DIAG_MESSAGE_HINT)}
      .raise();
}

Session::Result Session::execute(const std::string& sql) {
  log::debug(sql);
  return checked([&] { return PQexec(connection_.get(), (lacks_settings() ? local_settings_ + sql : sql).c_str()); });
}

std::vector<Row> Session::query(const std::string& sql) {
  const Result result = execute(sql);
  std::vector<Row> rows;
  rows.reserve(PQntuples(result.get()));
  for (int r = 0; r < PQntuples(result.get()); ++r) rows.push_back(row_of(result.get(), r));
  return rows;
}

std::optional<int64_t> Session::evaluate(const std::string& sql, const ResultHandler& handler) {
  PGconn* connection = connection_.get();
  // The statements that refuse to be in a transaction go without the settings.
  const std::set<std::string> words = scan_query(lower(sql), {.postgres_syntax = true}).names;
  if (lacks_settings() && std::ranges::none_of(std::array{"vacuum", "concurrently", "database", "tablespace", "call"},
                                               [&](const char* word) { return words.contains(word); }))
    execute("BEGIN");
  if (PQsendQuery(connection, sql.c_str()) == 0)
    ServerError{.message = std::string(first_line(PQerrorMessage(connection)))}.raise();
  PQsetSingleRowMode(connection);
  std::optional<int64_t> changed;
  bool started = false;
  bool first = true;
  while (const Result result = checked([&] { return PQgetResult(connection); })) {
    const ExecStatusType status = PQresultStatus(result.get());
    const bool has_rows = status == PGRES_SINGLE_TUPLE || status == PGRES_TUPLES_OK;
    if (first && !has_rows) changed = changed_rows(result.get());
    if (first && has_rows && !std::exchange(started, true)) handler.start(headings_of(result.get()));
    if (first && status == PGRES_SINGLE_TUPLE) handler.row(row_of(result.get(), 0));
    first = first && status == PGRES_SINGLE_TUPLE;
  }
  if (PQtransactionStatus(connection) == PQTRANS_INTRANS) execute("COMMIT");
  return changed;
}

int64_t Session::change(const std::string& sql) { return changed_rows(execute(sql).get()); }

int64_t Session::copy_in(const std::string& sql, std::initializer_list<std::string_view> pieces) {
  constexpr size_t kMessageBytes = size_t{128} << 10;
  PGconn* connection = connection_.get();
  const Result result = checked([&] {
    Result started(PQexec(connection, sql.c_str()));
    if (PQresultStatus(started.get()) != PGRES_COPY_IN) return started.release();
    // A failure to send shows in the result.
    for (const std::string_view piece : pieces) {
      for (size_t at = 0; at < piece.size(); at += kMessageBytes)
        PQputCopyData(connection, &piece[at], static_cast<int>(std::min(kMessageBytes, piece.size() - at)));
    }
    PQputCopyEnd(connection, nullptr);
    PGresult* ended = PQgetResult(connection);
    PQclear(PQgetResult(connection));
    return ended;
  });
  return result ? changed_rows(result.get()) : 0;
}

std::vector<Session::Field> Session::describe(const std::string& sql) {
  const bool needs_transaction = lacks_settings();
  if (needs_transaction) execute("BEGIN");
  const ScopeExit end([&] {
    if (needs_transaction) PQclear(PQexec(connection_.get(), "ROLLBACK"));
  });
  checked([&] { return PQprepare(connection_.get(), "", sql.c_str(), 0, nullptr); });
  const Result result = checked([&] { return PQdescribePrepared(connection_.get(), ""); });
  std::vector<Field> fields;
  for (int i = 0; i < PQnfields(result.get()); ++i) {
    const Oid oid = PQftype(result.get(), i);
    const int money_scale =
        oid == kMoneyOid ? std::stoi(first_value(query("SELECT length(split_part(1::money::numeric::text, '.', 2))")))
                         : 0;
    fields.push_back({.name = PQfname(result.get(), i),
                      .oid = oid,
                      .modifier = PQfmod(result.get(), i),
                      .money_scale = money_scale});
  }
  return fields;
}

std::string Session::literal(const std::string& text) {
  const Handle<char, PQfreemem> escaped(PQescapeLiteral(connection_.get(), text.data(), text.size()));
  if (!escaped) fail(ErrorKind::kUsage, "'{}' is not valid UTF-8.", text);
  return escaped.get();
}

void Session::read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler,
                   const Executions& executions) {
  // All is sent before anything is read, so it must fit the sockets' buffers while the server waits to answer.
  constexpr size_t kMostSentAhead = 16 << 10;
  const size_t at_once = std::max<size_t>(kMostSentAhead / (80 + (2 * fetches.size())), 1);
  log::debug(sql);
  CellGrid grid(fetches, losses, handler);
  size_t done = 0;
  for (const auto& some : executions.parameters | std::views::chunk(at_once)) {
    ResultParser parser(fetches, grid, [&] {
      if (executions.after_each) executions.after_each(done++);
    });
    exchange(query_messages(sql, fetches, {some.begin(), some.end()}), parser, grid.batch_bytes());
  }
}

void Session::exchange(const std::string& messages, ResultParser& parser, size_t batch_bytes) {
  const ScopeExit idle([this] { busy_ = false; });
  begin_statement();

  Stream stream(connection_.get());
  const auto follow = [&](std::chrono::steady_clock::time_point deadline) {
    while (!parser.finished() && std::chrono::steady_clock::now() < deadline) {
      if (!stream.receive(received_, std::max({batch_bytes, parser.needed(), received_.size() + 1}))) break;
      parser.consume(received_);
    }
    if (!parser.finished()) stream.close();
  };
  received_.clear();
  try {
    if (stream.send(messages)) follow(std::chrono::steady_clock::time_point::max());
  } catch (...) {
    // libpq can have the connection back only at the end of the answer.
    parser.consume(received_);
    if (!parser.finished()) interrupt();
    follow(std::chrono::steady_clock::now() + std::chrono::seconds(5));
    throw;
  }
  throw_if_stopped(options_.stop);
  if (const auto& error = parser.error()) {
    if (std::string test = test_for_unreadable_text(*error); !test.empty())
      throw UnreadableText(fmt::format("PostgreSQL: {}.", error->message), std::move(test));
    error->raise();
  }
  if (!parser.finished()) fail(Setback::kLost, "The connection to PostgreSQL was lost before the last row.");
  failed_ = false;
}

void Session::interrupt() noexcept {
  const std::scoped_lock lock(cancelling_);
  if (!busy_) return;
  PQcancelBlocking(canceller_.get());
  PQcancelReset(canceller_.get());
}

}  // namespace ladle::db::postgres
