#include "db/jdbc/session.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "core/log.h"
#include "db/sql_state.h"

namespace ladle::db::jdbc {
namespace {

using Timer = std::chrono::steady_clock;

// Not every driver can cancel a statement.
constexpr auto kTimeToCancel = std::chrono::seconds(3);
constexpr auto kTimeToClose = std::chrono::seconds(30);
constexpr int kPollMillis = 200;
// Nothing is known of the size of rows until some have come.
constexpr int kFirstFetch = 16;
constexpr size_t kLongestMessage = 1000;

std::vector<Described> take_columns(Fields& fields, int count) {
  std::vector<Described> columns;
  columns.reserve(count);
  for (int i = 0; i < count; ++i) {
    columns.push_back({.label = fields.text(),
                       .type_name = fields.text(),
                       .code = fields.number(),
                       .precision = fields.number(),
                       .scale = fields.number(),
                       .display_size = fields.number()});
  }
  return columns;
}

/// One column of a kRows reply.
class ColumnBuffers {
 public:
  ColumnBuffers(Fields& fields, Form form, size_t rows, const char* base)
      : width_(width_of(form)),
        validity_(fields.take((rows + 7) / 8).begin()),
        offsets_(fields.take(width_ == 0 ? 4 * (rows + 1) : 0).begin()),
        values_(fields.take(start_of(rows)).begin() - base) {}

  Cell cell(size_t row) const {
    if (((validity_[row / 8] >> (row % 8)) & 1) == 0) return {.offset = 0, .size = Cell::kNull};
    const size_t start = start_of(row);
    return {.offset = static_cast<uint32_t>(values_ + start), .size = static_cast<int32_t>(start_of(row + 1) - start)};
  }

 private:
  size_t start_of(size_t row) const { return width_ > 0 ? row * width_ : load_little<uint32_t>(offsets_ + (4 * row)); }

  size_t width_;
  const char* validity_;
  const char* offsets_;
  size_t values_;
};

void decode_rows(Fields fields, const char* base, std::span<const Fetch> fetches, CellGrid& grid) {
  const size_t rows = fields.number();
  std::vector<ColumnBuffers> columns;
  columns.reserve(fetches.size());
  for (const Fetch& fetch : fetches) columns.emplace_back(fields, static_cast<Form>(fetch.wire), rows, base);
  for (size_t row = 0; row < rows; ++row) {
    Cell* cells = grid.add_row();
    for (size_t i = 0; i < columns.size(); ++i) cells[i * grid.stride()] = columns[i].cell(row);
    if (grid.full()) grid.flush(base);
  }
  grid.flush(base);
}

// By the class of an SQLSTATE.
ErrorKind kind_of(std::string_view state, ErrorKind otherwise) {
  const auto among = [&](std::string_view classes) {
    return state.size() >= 2 && classes.contains(state.substr(0, 2));
  };
  if (among("40 53 57")) return ErrorKind::kTransient;
  if (among("22 23")) return ErrorKind::kData;
  return among("28 42") ? ErrorKind::kUsage : otherwise;
}

std::string on_one_line(const std::string& message) {
  std::vector<std::string> lines = split(redact(message), '\n');
  for (std::string& line : lines) line = trim(line);
  const std::string line = join(lines, " ").substr(0, kLongestMessage);
  return line.substr(0, line.find_last_not_of(". ") + 1);
}

}  // namespace

Session::Session(const ConnectOptions& options)
    : options_(options),
      vendor_(vendor_of(options.url.jdbc)),
      jvm_(Jvm::get(options)),
      pipes_(jvm_->open_pipes()),
      dialect_(vendor_.dialect),
      on_stop_(options.stop, [this] { interrupt(); }) {
  connect();
  if (dialect_.name_quote != '[') dialect_.name_quote = trim(facts_.quote).empty() ? '\0' : facts_.quote.front();
  dialect_.has_savepoints = dialect_.has_savepoints && facts_.has_savepoints;
  for (const std::string& sql : options.url.jdbc.first_statements) {
    if (!attempt(sql)) log::warning(fmt::format("As under Sqoop, the job goes on although this failed: {}", sql));
  }
  if (options.purpose != Purpose::kRead) return;
  // An older server lacks some of these settings, and what they turn off.
  for (const std::string_view sql : vendor_.reading_setup) attempt(std::string(sql));
}

Session::~Session() {
  if (busy_) return;
  try {
    Message request(Request::kClose);
    send(request);
    deadline_ = Timer::now() + (options_.stop.stop_requested() ? kTimeToCancel : kTimeToClose);
    receive();
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
}

void Session::connect() {
  const Url& url = options_.url;
  Properties properties;
  for (const auto& [name, value] : vendor_.properties) {
    if (!lower(url.jdbc.url).contains(lower(name) + "=")) properties.set(name, value);
  }
  for (const auto& [name, value] : url.parameters.entries()) properties.set(name, value);
  if (!url.user.empty()) properties.set("user", url.user);
  if (url.password) properties.set("password", url.password->reveal());

  Message request(Request::kConnect);
  request.add(vendor_.times_by_calendar);
  request.add(url.jdbc.url).add(url.jdbc.driver).add(usual_driver(url.jdbc)).add(properties.entries().size());
  for (const auto& [name, value] : properties.entries()) request.add(name).add(value);
  try {
    Fields reply = call(request);
    facts_ = {.product = reply.text(),
              .version = reply.text(),
              .quote = reply.text(),
              .escape = reply.text(),
              .catalog = reply.text(),
              // DB2 pads it to eight letters.
              .schema = std::string(trim(reply.text())),
              .folds_to_lower = reply.flag(),
              .has_schemas = reply.flag(),
              .has_transactions = reply.flag(),
              .has_savepoints = reply.flag()};
  } catch (const Error& error) {
    if (!std::string_view(error.what()).contains("java.lang.ClassNotFoundException")) throw;
    const std::string wanted = url.jdbc.driver.empty()
                                   ? "for " + url.jdbc.url.substr(0, url.jdbc.url.find_first_of(":/@;?", 5))
                                   : url.jdbc.driver;
    fail(ErrorKind::kUsage, "Could not load the JDBC driver {}. {}", wanted, driver_advice(vendor_));
  }
}

void Session::wait(int16_t for_requests) {
  std::array<pollfd, 2> watched{
      {{.fd = pipes_.replies.get(), .events = POLLIN}, {.fd = pipes_.requests.get(), .events = for_requests}}};
  while (poll(watched.data(), watched.size(), kPollMillis) <= 0) {
    if (Timer::now() < deadline_.load()) continue;
    fail(ErrorKind::kCancelled, "Cancelled.");
  }
  if (for_requests != 0 && watched[0].revents != 0) jvm_->fail_as_ended();
}

void Session::send(Message& request) {
  if (std::exchange(busy_, true)) fail(ErrorKind::kTransient, "The JDBC connection was lost.");
  deadline_ = options_.stop.stop_requested() ? Timer::now() + kTimeToCancel : Timer::time_point::max();
  request.set_serial(++serial_);
  for (std::string_view rest = request.framed(); !rest.empty();) {
    const ssize_t written = write(pipes_.requests.get(), rest.data(), rest.size());
    if (written < 0) wait(POLLOUT);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void Session::receive_bytes(char* to, size_t size) {
  while (size > 0) {
    const ssize_t got = ::read(pipes_.replies.get(), to, size);
    if (got == 0) jvm_->fail_as_ended();
    if (got < 0) {
      wait(0);
      continue;
    }
    to += got;
    size -= got;
  }
}

std::pair<Reply, Fields> Session::receive() {
  std::array<char, 4> length{};
  receive_bytes(length.data(), length.size());
  const auto size = load_little<uint32_t>(length.data());
  reply_.clear();
  char* to = reply_.reserve(size);
  receive_bytes(to, size);
  reply_.commit(to + size);
  Fields fields(reply_.view());
  const auto type = static_cast<Reply>(fields.number());
  busy_ = type == Reply::kRows;
  gave_rows_ = gave_rows_ || busy_;
  return {type, fields};
}

void Session::fail_with(Fields failure, ErrorKind blame) const {
  throw_if_stopped(options_.stop);
  const std::string state = failure.text();
  const std::string message = on_one_line(failure.text());
  const int code = failure.number();
  if (message.contains("java.lang.OutOfMemoryError") || message.contains("Ran out of memory")) {
    fail(ErrorKind::kUsage,
         "The JDBC driver ran out of memory. Lower -m or --fetch-size, or give it more with "
         "LADLE_JAVA_OPTIONS=-Xmx4g.");
  }
  const bool connected = !facts_.product.empty();
  const std::string text = fmt::format("{}: {}.", connected ? facts_.product : "Cannot connect", message);
  if (const auto cause = setback_of(state)) throw Setback(connected ? *cause : Setback::kUnreachable, text);
  if (std::ranges::contains(vendor_.conflicts, code)) throw Setback(Setback::kConflict, text);
  const bool is_of_row = code == 0 || vendor_.is_fault_of_row == nullptr || vendor_.is_fault_of_row(code);
  throw Refusal(kind_of(state, is_of_row ? blame : ErrorKind::kUsage), text, code);
}

Fields Session::call(Message& request, ErrorKind blame) {
  throw_if_stopped(options_.stop);
  send(request);
  const auto [type, fields] = receive();
  if (type == Reply::kFailed) fail_with(fields, blame);
  return fields;
}

void Session::interrupt() noexcept {
  deadline_ = Timer::now() + kTimeToCancel;
  jvm_->cancel(pipes_.id, serial_);
}

std::vector<Described> Session::describe(const std::string& sql) {
  log::debug("Describing " + sql);
  Fields reply = call(Message(Request::kDescribe).add(sql));
  return take_columns(reply, reply.number());
}

int Session::first_fetch_size() const {
  if (vendor_.streaming_fetch_size != 0) return vendor_.streaming_fetch_size;
  return options_.url.jdbc.fetch_size > 0 ? options_.url.jdbc.fetch_size : kFirstFetch;
}

Session::Outcome Session::execute(const std::string& sql, int64_t most_rows) {
  log::debug(sql);
  gave_rows_ = false;
  Fields reply = call(Message(Request::kExecute).add(sql).add(first_fetch_size()).add(most_rows));
  const int count = reply.number();
  if (count < 0) return {.changed = std::max(reply.number(), 0)};
  return {.columns = take_columns(reply, count)};
}

void Session::abandon_rows() noexcept {
  interrupt();
  try {
    while (busy_) receive();
  } catch (const std::exception& error) {
    log::debug(error.what());
  }
}

void Session::fetch(std::span<const Fetch> fetches, LossLog& losses, const BatchHandler& handler) {
  const bool fixed = vendor_.streaming_fetch_size != 0 || options_.url.jdbc.fetch_size > 0;
  Message request(Request::kFetch);
  request.add(fixed ? 0 : kFirstFetch).add(fixed ? 0 : vendor_.largest_fetch).add(fetches.size());
  for (const Fetch& fetch : fetches) request.add(fetch.wire);
  CellGrid grid(fetches, losses, handler);
  send(request);
  while (true) {
    const auto [type, fields] = receive();
    if (type == Reply::kDone) return;
    if (type == Reply::kFailed) fail_with(fields, ErrorKind::kUsage);
    try {
      throw_if_stopped(options_.stop);
      decode_rows(fields, reply_.data(), fetches, grid);
    } catch (...) {
      abandon_rows();
      throw;
    }
  }
}

void Session::fetch_texts(std::span<const Fetch> fetches, const std::function<void(const Row&)>& take) {
  LossLog none({}, 0);
  Row row(fetches.size());
  fetch(fetches, none, [&](const Batch& batch) {
    for (int64_t at = 0; at < batch.rows; ++at) {
      for (size_t i = 0; i < row.size(); ++i) {
        const Array& column = batch.columns[i];
        row[i] = column.is_null(at) ? std::nullopt : std::optional(std::string(column.bytes(at)));
      }
      take(row);
    }
  });
}

std::vector<Row> Session::fetch_all(std::span<const Described> columns) {
  std::vector<Fetch> fetches;
  for (const Described& column : columns) fetches.push_back(text_fetch(rule_for(vendor_, column).form));
  std::vector<Row> rows;
  fetch_texts(fetches, [&](const Row& row) { rows.push_back(row); });
  return rows;
}

std::vector<Row> Session::query(const std::string& sql, int64_t most_rows) {
  const Outcome outcome = execute(sql, most_rows);
  return outcome.columns ? fetch_all(*outcome.columns) : std::vector<Row>();
}

std::optional<std::vector<Row>> Session::attempt(const std::string& sql) {
  try {
    return query(sql);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

std::vector<Row> Session::list(Listing listing, const Place& place) {
  const bool takes_patterns =
      listing == Listing::kTables || listing == Listing::kColumns || listing == Listing::kParameters;
  const auto pattern = [&](std::string name) {
    if (!takes_patterns || facts_.escape.empty()) return name;
    for (const std::string& special : {facts_.escape, std::string("_"), std::string("%")})
      name = replace_all(name, special, fmt::format("{}{}", facts_.escape, special));
    return name;
  };
  Fields reply = call(Message(Request::kList)
                          .add(listing)
                          .add(place.catalog)
                          .add(pattern(place.schema))
                          .add(place.name.empty() ? "%" : pattern(place.name)));
  std::vector<Described> columns = take_columns(reply, reply.number());
  // Every column of a listing has a text, whatever type a driver gives it.
  std::ranges::fill(columns, Described{});
  return fetch_all(columns);
}

std::optional<int64_t> Session::evaluate(const std::string& sql, const ResultHandler& handler) {
  const Outcome outcome = execute(sql, 0);
  if (!outcome.columns) return outcome.changed;
  std::vector<Heading> headings;
  std::vector<Fetch> fetches;
  for (const Described& column : *outcome.columns) {
    headings.push_back({.label = column.label, .width = column.display_size < 0 ? INT32_MAX : column.display_size});
    const Form form = rule_for(vendor_, column).form;
    fetches.push_back(text_fetch(form == Form::kClob || form == Form::kBlob ? form : Form::kText));
  }
  handler.start(headings);
  fetch_texts(fetches, handler.row);
  return std::nullopt;
}

void Session::read(const std::string& sql, std::span<const Fetch> fetches, LossLog& losses,
                   const BatchHandler& handler) {
  const Outcome outcome = execute(sql, 0);
  if (!outcome.columns || outcome.columns->size() != fetches.size()) fail_columns_changed();
  for (size_t i = 0; i < fetches.size(); ++i) {
    // Drivers would cut the fraction off without a word.
    if (fetches[i].expression.empty() && fetches[i].wire == std::to_underlying(Form::kLong) &&
        rule_for(vendor_, (*outcome.columns)[i]).form != Form::kLong) {
      fail_columns_changed();
    }
  }
  fetch(fetches, losses, handler);
}

void Session::begin(Isolation isolation) {
  if (facts_.has_transactions) call(Message(Request::kBegin).add(isolation));
}

void Session::transact(Step step) {
  if (facts_.has_transactions) call(Message(Request::kStep).add(step));
}

}  // namespace ladle::db::jdbc
