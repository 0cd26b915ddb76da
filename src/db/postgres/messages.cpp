#include "db/postgres/messages.h"

#include <array>

#include "core/scoped.h"
#include "db/postgres/decode.h"
#include "db/sql_state.h"

namespace ladle::db::postgres {
namespace {

using namespace std::string_literals;

[[noreturn]] void fail_malformed() { fail(ErrorKind::kTransient, "PostgreSQL sent a malformed message."); }

template <class T>
void append_big(std::string& bytes, T value) {
  std::array<char, sizeof value> big{};
  store_big(big.data(), value);
  bytes.append(big.data(), big.size());
}

std::string_view take_string(std::string_view& body) {
  const size_t end = body.find('\0');
  if (end == std::string_view::npos) fail_malformed();
  const std::string_view text = body.substr(0, end);
  body.remove_prefix(end + 1);
  return text;
}

}  // namespace

std::string message(char type, std::string_view body) {
  std::string bytes(1, type);
  append_big(bytes, static_cast<uint32_t>(body.size() + 4));
  return bytes.append(body);
}

ServerError parse_error(std::string_view body) {
  ServerError error;
  for (std::string_view field = take_string(body); !field.empty(); field = take_string(body)) {
    if (field.front() == 'C') error.sqlstate = field.substr(1);
    if (field.front() == 'M') error.message = field.substr(1);
    if (field.front() == 'H') error.hint = field.substr(1);
  }
  return error;
}

void ServerError::raise() const {
  const std::string advice =
      sqlstate == "42501" && message.contains("row-level security")
          ? "To import only the rows that this role may see, add options=-c%20row_security=on to the URL."
          : hint;
  const std::string text = fmt::format("PostgreSQL: {}.{}{}", message, advice.empty() ? "" : " ", advice);
  if (const auto cause = sqlstate.empty() ? Setback::kLost : setback_of(sqlstate)) throw Setback(*cause, text);
  const std::string family = sqlstate.substr(0, 2);
  ErrorKind kind = ErrorKind::kUsage;
  if (family == "22" || family == "23" || family == "44" || family == "54" || family == "P0") kind = ErrorKind::kData;
  if (family == "40" || family == "53" || family == "55" || family == "57") kind = ErrorKind::kTransient;
  throw Error(kind, text);
}

std::string query_messages(std::string_view sql, std::span<const Fetch> fetches,
                           std::span<const Parameters> executions) {
  // The statement and the portal have no names, and no types or formats are given for the parameters.
  std::string messages = message('P', "\0"s.append(sql) + "\0\0\0"s);
  for (const Parameters& parameters : executions) {
    std::string bind = "\0\0\0\0"s;
    append_big(bind, static_cast<uint16_t>(parameters.size()));
    for (const std::string& value : parameters) {
      append_big(bind, static_cast<uint32_t>(value.size()));
      bind += value;
    }
    append_big(bind, static_cast<uint16_t>(fetches.size()));
    for (const Fetch& fetch : fetches) append_big<uint16_t>(bind, is_binary(fetch.wire) ? 1 : 0);
    messages += message('B', bind) + message('D', "P\0"s) + message('E', "\0\0\0\0\0"s);
  }
  return messages + message('S', "");
}

void ResultParser::consume(ByteBuffer& received) {
  const std::string_view bytes = received.view();
  size_t at = 0;
  const ScopeExit drop([&] { received.drop_front(at); });
  // Stays set if anything below throws.
  const bool skip_rows = std::exchange(skipping_, true);
  needed_ = kMessageHeaderBytes;
  while (!finished_ && bytes.size() - at >= kMessageHeaderBytes) {
    const char type = bytes[at];
    const auto length = load_big<int32_t>(&bytes[at + 1]);
    if (length < 4) fail_malformed();
    if (bytes.size() - at - 1 < static_cast<size_t>(length)) {
      needed_ = static_cast<size_t>(length) + 1;
      break;
    }
    const std::string_view body(bytes.begin() + at + kMessageHeaderBytes, length - 4);
    at += static_cast<size_t>(length) + 1;
    if (type != 'D') [[unlikely]] {
      take(type, body);
      if (type == 'C' && after_execution_ && !skip_rows) {
        grid_.flush(bytes.begin());
        after_execution_();
      }
    } else if (!skip_rows) {
      add_row(bytes.begin(), body);
      if (grid_.full()) grid_.flush(bytes.begin());
    }
  }
  if (!skip_rows) grid_.flush(bytes.begin());
  skipping_ = skip_rows;
}

void ResultParser::add_row(const char* base, std::string_view body) {
  const size_t width = grid_.width();
  const size_t stride = grid_.stride();
  size_t at = body.begin() + 2 - base;
  const size_t end = body.end() - base;
  Cell* cell = grid_.add_row();
  for (size_t column = 0; column < width; ++column, cell += stride) {
    if (at + 4 > end) [[unlikely]]
      fail_malformed();
    const auto size = load_big<int32_t>(base + at);
    *cell = {.offset = static_cast<uint32_t>(at + 4), .size = size};
    at += 4 + static_cast<size_t>(std::max(size, 0));
  }
  if (at != end) [[unlikely]]
    fail_malformed();
}

void ResultParser::take(char type, std::string_view body) {
  if (type == 'T') check_columns(body);
  if (type == 'C') completed_ = true;
  if (type == 'E') error_ = parse_error(body);
  if (type == 'Z') {
    finished_ = true;
    if (!completed_ && !error_) fail_malformed();
  }
}

void ResultParser::check_columns(std::string_view body) const {
  if (body.size() < 2 || load_big<uint16_t>(body.begin()) != fetches_.size()) fail_columns_changed();
  body.remove_prefix(2);
  for (const Fetch& fetch : fetches_) {
    take_string(body);
    // After the name: table (4 bytes), column (2), type (4), size (2), modifier (4) and format (2).
    if (body.size() < 18) fail_malformed();
    const uint64_t wire = wire_form(load_big<uint32_t>(&body[6]), load_big<int32_t>(&body[12]), body[17] != 0);
    if (wire != fetch.wire) fail_columns_changed();
    body.remove_prefix(18);
  }
}

}  // namespace ladle::db::postgres
