#include "db/mysql/session.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/log.h"
#include "core/setback.h"
#include "db/mysql/decode.h"
#include "db/socket_wait.h"
#include "types/zone.h"

namespace ladle::db::mysql {
namespace {

constexpr char kEndOfRows = '\xFE';
constexpr unsigned kQueryTimeout = 3024;
constexpr unsigned kCheckViolated = 3819;
constexpr unsigned kSessionKilled = 3169;
constexpr unsigned kSessionIdle = 4031;
constexpr auto kLostConnection = std::to_array<unsigned>(
    {CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, CR_SERVER_GONE_ERROR, CR_SSL_CONNECTION_ERROR, CR_ERR_NET_READ,
     CR_ERR_NET_WRITE, ER_SERVER_SHUTDOWN, ER_CONNECTION_KILLED, ER_NET_READ_ERROR, ER_NET_READ_INTERRUPTED,
     ER_NET_ERROR_ON_WRITE, ER_NET_WRITE_INTERRUPTED, kSessionKilled, kSessionIdle});

// The server counts rows from the start of a statement, which means nothing to the user.
std::string_view without_row_number(std::string_view message) {
  message = message.substr(0, message.rfind(" at row "));
  return message.substr(0, message.find_last_not_of('.') + 1);
}

int wait_in_bulk(my_socket socket, my_bool is_read, int /*timeout*/) {
  if (is_read != 0) {
    wait_for_rows(socket);
  } else {
    wait_for_room(socket);
  }
  return 1;
}

Heading heading_of(const MYSQL_FIELD& field) {
  // The length of text is in bytes, at four for each character.
  const bool is_text = field.charsetnr != kBinaryCharset;
  return {.label = {field.name, field.name_length}, .width = static_cast<int64_t>(field.length / (is_text ? 4 : 1))};
}

// Java's names, and MySQL's.
constexpr auto kEncodings = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"ascii", "ascii"},        {"big5", "big5"},         {"cp1250", "cp1250"},
     {"cp1251", "cp1251"},      {"cp1252", "latin1"},     {"cp932", "cp932"},
     {"eucjp", "ujis"},         {"euckr", "euckr"},       {"gb18030", "gb18030"},
     {"gb2312", "gb2312"},      {"gbk", "gbk"},           {"iso88591", "latin1"},
     {"iso88592", "latin2"},    {"latin1", "latin1"},     {"ms932", "cp932"},
     {"shiftjis", "sjis"},      {"sjis", "sjis"},         {"usascii", "ascii"},
     {"windows1251", "cp1251"}, {"windows1252", "latin1"}});

// What Connector/J's forceConnectionTimeZoneToSession sets. Empty for nothing.
std::string forced_zone(const ConnectOptions& options) {
  std::string zone = named_zone(options.url);
  if (!options.url.parameters.flag("forceconnectiontimezonetosession") || equal_ignoring_case(zone, "server"))
    return "";
  if (zone.empty() || equal_ignoring_case(zone, "local")) zone = options.client_zone;
  const auto offset = Zone::parse_offset(zone);
  return offset ? fmt::format("{}{:02}:{:02}", *offset < 0 ? '-' : '+', std::abs(*offset) / 3600,
                              std::abs(*offset) / 60 % 60)
                : zone;
}

}  // namespace

Session::Session(ConnectOptions options)
    : options_(std::move(options)),
      client_(log_in(options_.url, options_.purpose)),
      thread_id_(mysql_thread_id(client_.get())),
      on_stop_(options_.stop, [this] { interrupt(); }) {
  // Whatever file the server asks for, it gets only the rows that we are loading.
  mysql_set_local_infile_handler(
      client_.get(), [](void** state, const char* /*name*/, void* unsent) { return *state = unsent, 0; },
      [](void* state, char* to, unsigned room) {
        auto& unsent = *static_cast<std::string_view*>(state);
        const size_t size = unsent.copy(to, room);
        unsent.remove_prefix(size);
        return static_cast<int>(size);
      },
      [](void* /*state*/) {}, [](void* /*state*/, char* /*message*/, unsigned /*room*/) { return CR_UNKNOWN_ERROR; },
      &unsent_);
  pin_settings();
}

// Values always travel in UTF-8, which holds them all. The URL's encoding is for the strings in the user's SQL.
void Session::follow_encoding() {
  const Properties& parameters = options_.url.parameters;
  const std::string encoding =
      replace_all(replace_all(lower(parameters.get("characterencoding").value_or("")), "-", ""), "_", "");
  const auto* known = std::ranges::find(kEncodings, encoding, [](const auto& row) { return row.first; });
  if (const auto collation = parameters.get("connectioncollation")) {
    query("SET collation_connection = " + literal(*collation));
  } else if (known != kEncodings.end()) {
    query(fmt::format("SET character_set_connection = {}", known->second));
  } else {
    return;
  }
  converts_literals_ = true;
}

void Session::pin_settings() {
  if (const auto variables = options_.url.parameters.get("sessionvariables"))
    query("SET " + replace_all(*variables, ";", ","));
  const bool has_time_limit =
      options_.purpose != Purpose::kStatement && version_number() >= (is_mariadb() ? 100'101 : 50'708);
  const std::string_view time_limit = is_mariadb() ? ", max_statement_time = 0" : ", max_execution_time = 0";
  // Where autocommit is off by default, the locks of a first look at the catalog would last for the whole job.
  query(
      fmt::format("SET NAMES utf8mb4, autocommit = 1, sql_select_limit = 18446744073709551615, sql_big_selects = 1, "
                  "net_write_timeout = {0}, net_read_timeout = {0}, wait_timeout = {0},"
                  " sql_mode = REPLACE(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', ''){1}",
                  kLongestTimeout, has_time_limit ? time_limit : ""));
  if (const std::string zone = forced_zone(options_); !zone.empty()) query("SET time_zone = " + literal(zone));
  if (options_.purpose != Purpose::kLoad) {
    follow_encoding();
    return;
  }
  // Rounding a decimal is only a note.
  query(
      fmt::format("SET sql_notes = 1, sql_mode = CONCAT(REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), "
                  "'EMPTY_STRING_IS_NULL', ''), ',STRICT_ALL_TABLES{}')",
                  options_.as_sqoop ? "" : ",NO_AUTO_VALUE_ON_ZERO"));
}

ConnectOptions Session::same_server() const {
  ConnectOptions options = options_;
  options.url.hosts.resize(1);
  return options;
}

bool Session::has_backslash_escapes() const {
  return (client_->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES) == 0;
}

void Session::fail_with(unsigned code, std::string_view message) const {
  throw_if_stopped(options_.stop);
  if (std::ranges::contains(kLostConnection, code))
    fail(Setback::kLost, "The connection to MySQL was lost: {}.", without_row_number(message));
  if (code == ER_LOCK_WAIT_TIMEOUT || code == ER_LOCK_DEADLOCK || code == ER_TABLE_DEF_CHANGED)
    fail(Setback::kConflict, "MySQL: {}.", without_row_number(message));
  const bool transient = code == ER_QUERY_INTERRUPTED || code == kQueryTimeout;
  // Bad values, broken constraints and triggers' signals.
  const std::string_view family = std::string_view(mysql_sqlstate(client_.get())).substr(0, 2);
  const bool data = family == "01" || family == "22" || family == "23" || family == "45" ||
                    code == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD || code == ER_NO_PARTITION_FOR_GIVEN_VALUE ||
                    code == kCheckViolated;
  if (code == ER_NO_DEFAULT_FOR_FIELD || code == ER_NO_DEFAULT_FOR_VIEW_FIELD)
    fail(ErrorKind::kUsage, "MySQL: {}, and the rows have no value for it.", without_row_number(message));
  const ErrorKind kind = data ? ErrorKind::kData : ErrorKind::kUsage;
  fail(transient ? ErrorKind::kTransient : kind, "MySQL: {}.", without_row_number(message));
}

unsigned Session::attempt(const std::string& sql) {
  // Statements that load hold the rows themselves.
  if (options_.purpose != Purpose::kLoad) log::debug(sql);
  const auto busy = mark_busy();
  throw_if_stopped(options_.stop);
  return mysql_real_query(client_.get(), sql.data(), sql.size()) == 0 ? 0 : mysql_errno(client_.get());
}

void Session::start(const std::string& sql) {
  if (attempt(sql) != 0) fail_with_last_error();
}

bool Session::take_result(const ResultHandler& handler) {
  // The columns arrive before the server has looked for any row.
  const auto busy = mark_busy();
  const Handle<MYSQL_RES, mysql_free_result> result(mysql_use_result(client_.get()));
  if (result) {
    const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
    if (handler.start) handler.start(fields | std::views::transform(heading_of) | std::ranges::to<std::vector>());
    while (MYSQL_ROW values = mysql_fetch_row(result.get())) {
      const auto* lengths = mysql_fetch_lengths(result.get());
      Row row(fields.size());
      for (size_t i = 0; i < row.size(); ++i) {
        if (values[i] == nullptr) continue;
        const bool one_bit = fields[i].type == MYSQL_TYPE_BIT && fields[i].length == 1;
        row[i] = one_bit ? std::to_string(*values[i] & 1) : std::string(values[i], lengths[i]);
      }
      if (handler.row) handler.row(row);
    }
  }
  if (mysql_errno(client_.get()) != 0) fail_with_last_error();
  return result != nullptr;
}

std::vector<Row> Session::query(const std::string& sql) {
  start(sql);
  std::vector<Row> rows;
  take_result({.row = [&](const Row& row) { rows.push_back(row); }});
  return rows;
}

std::optional<int64_t> Session::evaluate(const std::string& sql, const ResultHandler& handler) {
  if (options_.url.parameters.flag("allowmultiqueries")) allow_several_statements();
  query("SET autocommit = 0");
  start(sql);
  const auto changed = take_result(handler) ? std::nullopt : std::optional<int64_t>(mysql_affected_rows(client_.get()));
  while (mysql_more_results(client_.get()) != 0) {
    if (mysql_next_result(client_.get()) > 0) fail_with_last_error();
    take_result({});
  }
  query("COMMIT");
  return changed;
}

std::vector<Session::Change> Session::change(const std::string& sql) {
  MYSQL* client = client_.get();
  start(sql);
  std::vector<Change> changes;
  unsigned warnings = 0;
  while (true) {
    take_result({});
    Change& change = changes.emplace_back(Change{.affected = static_cast<int64_t>(mysql_affected_rows(client))});
    const char* remark = mysql_info(client);
    for (std::optional<int64_t>& figure : change.figures) {
      remark = remark == nullptr ? nullptr : std::strchr(remark, ':');
      if (remark != nullptr) figure = std::strtoll(++remark, nullptr, 10);
    }
    warnings += mysql_warning_count(client);
    if (mysql_more_results(client) == 0) break;
    const auto busy = mark_busy();
    if (mysql_next_result(client) > 0) fail_with_last_error();
  }
  if (warnings > 0) refuse_warnings(warnings);
  return changes;
}

void Session::refuse_warnings(unsigned count) {
  const std::vector<Row> warnings = query("SHOW WARNINGS");
  for (const Row& warning : warnings) {
    // These two are about the statement, and not about any value.
    const auto code = parse_integer<unsigned>(text_at(warning, 1));
    if (code != ER_BINLOG_UNSAFE_STATEMENT && code != ER_WARN_DEPRECATED_SYNTAX)
      fail(ErrorKind::kData, "MySQL: {}.", without_row_number(text_at(warning, 2)));
  }
  // Only the last statement's can be shown.
  if (warnings.empty()) fail(ErrorKind::kData, "MySQL gave {} warnings, so it may have altered a value.", count);
}

std::string Session::variable(std::string_view name) {
  const unsigned code = attempt(fmt::format("SELECT @@global.{}", name));
  if (code == ER_UNKNOWN_SYSTEM_VARIABLE) return "";
  if (code != 0) fail_with(code, last_error());
  std::string text;
  take_result({.row = [&](const Row& row) { text = text_at(row, 0); }});
  return text;
}

// A proxy may refuse what the server behind it allows, so it is tried with no rows.
bool Session::can_load_data(const std::string& table) {
  return options_.url.parameters.flag("allowloadlocalinfile", true) && variable("local_infile") == "1" &&
         attempt(fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {}", table)) == 0;
}

int64_t Session::load_data(const std::string& sql, std::string_view rows) {
  unsent_ = rows;
  const ScopeExit forget([this] { unsent_ = {}; });
  return change(sql).at(0).affected;
}

std::string Session::literal(std::string_view text) {
  std::string escaped((2 * text.size()) + 1, '\0');
  escaped.resize(mysql_real_escape_string(client_.get(), escaped.data(), text.begin(), text.size()));
  // MariaDB has a mode in which '' is NULL.
  return text.empty() ? "SPACE(0)" : fmt::format("{}'{}'", converts_literals_ ? "_utf8mb4" : "", escaped);
}

Session::Statement Session::prepare(const std::string& sql) {
  throw_if_stopped(options_.stop);
  Statement statement(mysql_stmt_init(client_.get()));
  if (!statement) throw std::bad_alloc();
  if (mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) {
    fail_with(mysql_stmt_errno(statement.get()), mysql_stmt_error(statement.get()));
  }
  return statement;
}

bool Session::accepts(const std::string& sql) {
  const Statement statement(mysql_stmt_init(client_.get()));
  return statement && mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) == 0;
}

void Session::describe(const std::string& sql, const std::function<void(std::span<const MYSQL_FIELD>)>& use) {
  query("SET character_set_results = NULL");
  const ScopeExit restore([this] { mysql_query(client_.get(), "SET character_set_results = utf8mb4"); });
  const auto busy = mark_busy();
  const Statement statement = prepare(sql);
  use({mariadb_stmt_fetch_fields(statement.get()), mysql_stmt_field_count(statement.get())});
}

// The library's own fetch converts each value through a function table, which costs more than all our decoding. This
// takes the packets from it instead, so it still does TLS, compression and the joining of long rows.
unsigned Session::stream_rows(std::span<const uint8_t> widths, CellGrid& grid) {
  MYSQL* client = client_.get();
  mysql_optionsv(client, MARIADB_OPT_IO_WAIT, reinterpret_cast<void*>(wait_in_bulk));
  bool ended = false;
  const auto next_packet = [&] {
    const auto size = mysql_net_read_packet(client);
    const std::string_view packet(reinterpret_cast<const char*>(client->net.read_pos), size == packet_error ? 0 : size);
    ended = packet.empty() || packet.front() == kEndOfRows;
    return packet;
  };
  const ScopeExit give_back([&] {
    if (!ended) interrupt();
    while (!ended) next_packet();
    mysql_optionsv(client, MARIADB_OPT_IO_WAIT, nullptr);
    client->status = MYSQL_STATUS_READY;
  });

  received_.clear();
  std::string_view packet = next_packet();
  while (!ended) {
    const size_t offset = received_.size();
    received_.append(packet);
    add_row(received_.data(), offset, packet.size(), widths, grid);
    if (grid.full() || received_.size() >= grid.batch_bytes()) {
      grid.flush(received_.data());
      received_.clear();
    }
    packet = next_packet();
  }
  if (packet.size() < 3) fail_with_last_error();
  const auto warnings = load_little<uint16_t>(&packet[1]);
  grid.flush(received_.data());
  return warnings;
}

void Session::read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
                   const BatchHandler& handler) {
  log::debug(sql);
  const auto busy = mark_busy();
  const Statement statement = prepare(sql);
  if (mysql_stmt_execute(statement.get()) != 0) {
    fail_with(mysql_stmt_errno(statement.get()), mysql_stmt_error(statement.get()));
  }
  const std::span fields(mariadb_stmt_fetch_fields(statement.get()), mysql_stmt_field_count(statement.get()));
  CellGrid grid(fetches, losses, handler);
  if (fields.size() != grid.width() ||
      !std::ranges::equal(fields.first(fetches.size()), fetches, {}, wire_form, &Fetch::wire)) {
    interrupt();
    fail_columns_changed();
  }
  std::vector<uint8_t> widths(fields.size());
  std::ranges::transform(fields, widths.begin(), fixed_width);
  statement->state = MYSQL_STMT_FETCH_DONE;
  if (stream_rows(widths, grid) > 0) check_warnings();
}

// Most warnings only remark on the user's SQL. These two mean that a value was cut or replaced by NULL.
void Session::check_warnings() {
  for (const Row& warning : query("SHOW WARNINGS")) {
    const auto code = parse_integer<unsigned>(text_at(warning, 1));
    if (code == ER_WARN_ALLOWED_PACKET_OVERFLOWED) {
      fail(ErrorKind::kData, "MySQL: {}. Raise the server's max_allowed_packet.", text_at(warning, 2));
    }
    if (code == ER_CUT_VALUE_GROUP_CONCAT) {
      fail(ErrorKind::kData, "MySQL: {}. Add sessionVariables=group_concat_max_len=BYTES to the URL.",
           text_at(warning, 2));
    }
  }
}

void Session::send_command(uint8_t command, std::string_view arguments) {
  MYSQL* client = client_.get();
  if (client->methods->db_command(client, static_cast<enum_server_command>(command), arguments.begin(),
                                  arguments.size(), 1, nullptr) != 0)
    fail_with_last_error();
  mysql_optionsv(client, MARIADB_OPT_IO_WAIT, reinterpret_cast<void*>(wait_in_bulk));
}

std::string_view Session::next_packet() {
  throw_if_stopped(options_.stop);
  const auto size = mysql_net_read_packet(client_.get());
  if (size == packet_error) fail_with_last_error();
  const std::string_view packet(reinterpret_cast<const char*>(client_->net.read_pos), size);
  if (packet.empty() || packet.front() != '\0') fail(Setback::kLost, "MySQL has stopped sending its log.");
  return packet.substr(1);
}

void Session::interrupt() noexcept {
  const std::scoped_lock lock(cancelling_);
  if (!busy_) return;
  try {
    Url url = same_server().url;
    mysql_query(log_in(url, Purpose::kStatement).get(), fmt::format("KILL QUERY {}", thread_id_).c_str());
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
}

}  // namespace ladle::db::mysql
