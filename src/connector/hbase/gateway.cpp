#include "connector/hbase/gateway.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "core/base64.h"
#include "core/log.h"
#include "storage/hadoop_config.h"
#include "types/utf8.h"

namespace ladle::hbase {
namespace {

using nlohmann::json;

constexpr size_t kLongestReason = 300;
// Proxies such as Knox take 8 KB for a request's line and headers, of which a Kerberos ticket may need half.
constexpr size_t kLongestQuery = 3'500;
constexpr size_t kLargestLookup = size_t{8} << 20;
constexpr auto kAcceptJson = "Accept: application/json";

// The gateway gives these characters a meaning in a row's or column's name, even when they are percent-encoded, and
// does so differently from version to version. To delete "a*" would be to delete "a".
bool is_safe_in_url(std::string_view name) {
  constexpr std::array kRoutes = {".", "..", "exists", "multiget", "regions", "scanner", "schema"};
  const auto is_special = [](unsigned char c) {
    return c < 0x20 || c == 0x7F || std::string_view("%+/\\;,*{}").contains(c);
  };
  return std::ranges::none_of(name, is_special) && is_utf8(name) && !std::ranges::contains(kRoutes, name);
}

std::string row_path(const Row& row) {
  std::string path = http::percent_encode(row.key);
  for (const Cell& cell : row.cells)
    path += (&cell == row.cells.data() ? "/" : ",") + http::percent_encode(cell.column, ":");
  return path;
}

bool has_safe_names(const Row& row) {
  return is_safe_in_url(row.key) && std::ranges::all_of(row.cells, is_safe_in_url, &Cell::column);
}

// A reply is a word for its status and then a stack trace, or else a page of the web server's.
std::string reason_in(const http::Response& reply) {
  std::string reason = fmt::format("HTTP {}", reply.status);
  if (reply.body.starts_with('<')) return reason;
  const std::vector<std::string> lines = split(reply.body, '\n');
  if (lines.empty()) return reason;
  const auto cause = std::ranges::find_if(lines, [](const std::string& line) { return line.contains("Exception"); });
  std::string_view text = trim(cause == lines.end() ? lines.front() : *cause).substr(0, kLongestReason);
  if (text.ends_with('.')) text.remove_suffix(1);
  return fmt::format("{}, {}", reason, text);
}

}  // namespace

Gateway::Gateway(const Access& access, std::string table, const std::stop_token& stop)
    : table_(std::move(table)),
      forgery_header_(hadoop_value(access.properties, "hbase.rest-csrf.custom-header").value_or("X-XSRF-HEADER") +
                      ": true"),
      patience_(access.properties) {
  std::optional<Error> first_failure;
  for (const std::string& url : access.urls) {
    url_ = url;
    // With its namespace, no table's name is taken for one of the gateway's own pages.
    table_url_ = fmt::format("{}/{}{}", url, table_.contains(':') ? "" : "default:", http::percent_encode(table_, ":"));
    try {
      http::Options options = access.http;
      client_ = std::make_unique<http::Client>(options);
      http::Response reply = greet(stop);
      if (reply.status == http::kUnauthorized && options.login == http::Login::kNone) {
        options.login = http::Login::kNegotiate;
        client_ = std::make_unique<http::Client>(options);
        reply = greet(stop);
      }
      if (reply.status == http::kUnauthorized || reply.status == http::kForbidden) refuse(reply);
      if (!reply.ok() || !reply.body.starts_with("rest "))
        fail(ErrorKind::kTransient, "{} does not answer as HBase's gateway does (HTTP {}).", url, reply.status);
      log::debug(fmt::format("HBase's gateway is {}.", url));
      patience_.note_answer();
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kTransient) throw;
      if (!first_failure) first_failure = error;
    }
  }
  fail(ErrorKind::kTransient,
       "{}Ladle reaches HBase through its REST gateway ('hbase rest start'). Give that address with --hbase-url.",
       first_failure ? fmt::format("{} ", first_failure->what()) : "");
}

http::Response Gateway::greet(const std::stop_token& stop) {
  return client_->send({.url = url_ + "/version", .headers = {"Accept: text/plain"}, .stop = stop});
}

http::Response Gateway::send(http::Request request, int expected) {
  request.headers.push_back(forgery_header_);
  return patience_.retry([&] {
    throw_if_stopped(request.stop);
    http::Response reply = client_->send(request);
    if (!reply.ok() && reply.status != expected) refuse(reply);
    return reply;
  });
}

void Gateway::refuse(const http::Response& reply) const {
  if (reply.status == http::kUnauthorized) {
    fail(ErrorKind::kUsage,
         "HBase's gateway at {} did not accept the login. Run kinit for Kerberos, or give --hbase-user and "
         "--hbase-password-file.",
         url_);
  }
  if (reply.body.contains("KeyValue size too large") || reply.body.contains("exceeds limit of")) {
    fail(ErrorKind::kData,
         "A cell is larger than HBase allows. Raise its limit or, to have the row named, give that limit as -D "
         "hbase.client.keyvalue.maxsize.");
  }
  const bool passes = (reply.status >= 500 || reply.status == http::kTooManyRequests) &&
                      std::ranges::none_of(std::array{"DoNotRetry", "NamespaceNotFound", "AccessDenied"},
                                           [&](const char* name) { return reply.body.contains(name); });
  fail(passes ? ErrorKind::kTransient : ErrorKind::kUsage,
       "HBase's gateway at {} refused a request for the table '{}': {}.", url_, table_, reason_in(reply));
}

std::optional<std::vector<std::string>> Gateway::families(const std::stop_token& stop) try {
  const http::Response reply =
      send({.url = table_url_ + "/schema", .headers = {kAcceptJson}, .stop = stop}, http::kNotFound);
  if (!reply.ok()) return std::nullopt;
  const json schema = json::parse(reply.body);
  std::vector<std::string> names;
  for (const json& family : schema.at("ColumnSchema")) names.push_back(family.at("name"));
  return names;
} catch (const json::exception&) {
  fail(ErrorKind::kData, "HBase's gateway at {} gave no schema for the table '{}'.", url_, table_);
}

void Gateway::add_family(const std::string& family, const std::stop_token& stop) {
  const std::string body = json{{"name", table_}, {"ColumnSchema", json::array({{{"name", family}}})}}.dump();
  // PUT would drop the other families.
  send({.method = "POST",
        .url = table_url_ + "/schema",
        .headers = {"Content-Type: application/json"},
        .body = body,
        .stop = stop},
       http::kNotModified);
}

// The row in the path counts for nothing, since the body has keys.
http::Request Gateway::cell_request(std::string_view query, std::string_view cell_set,
                                    const std::stop_token& stop) const {
  return {.method = "PUT",
          .url = fmt::format("{}/rows{}", table_url_, query),
          .headers = {"Content-Type: application/x-protobuf"},
          .body = cell_set,
          .stop = stop};
}

void Gateway::put(std::string_view cell_set, const std::stop_token& stop) { send(cell_request("", cell_set, stop)); }

void Gateway::clear(std::string_view cell_set, const std::stop_token& stop) {
  std::vector<Row> rows;
  size_t query_size = 0;
  const auto add = [&](Row row) {
    const size_t size = row_path(row).size() + sizeof "&row";
    if (size > kLongestQuery) {
      clear_by_body(row, stop);
      return;
    }
    if (query_size + size > kLongestQuery) {
      clear_by_path(std::exchange(rows, {}), stop);
      query_size = 0;
    }
    query_size += size;
    rows.push_back(std::move(row));
  };
  while (!cell_set.empty()) {
    const Row row = take_row(cell_set);
    if (!has_safe_names(row)) {
      clear_by_body(row, stop);
      continue;
    }
    // A wide row is cut into several, each of which fits in a URL.
    constexpr size_t kCellsAtOnce = 40;
    for (const auto cells : row.cells | std::views::chunk(kCellsAtOnce))
      add({.key = row.key, .cells = {std::from_range, cells}});
  }
  clear_by_path(rows, stop);
}

// A delete takes a request for each row, while one look finds out that most rows need none.
void Gateway::clear_by_path(std::span<const Row> rows, const std::stop_token& stop) {
  if (rows.empty()) return;
  const std::vector<bool> present = find_present(rows, stop);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (present[i]) send({.method = "DELETE", .url = table_url_ + "/" + row_path(rows[i]), .stop = stop});
  }
}

std::vector<bool> Gateway::find_present(std::span<const Row> rows, const std::stop_token& stop) {
  std::string url = table_url_ + "/multiget";
  for (const Row& row : rows) url += (&row == rows.data() ? "?row=" : "&row=") + row_path(row);
  ByteBuffer body;
  const std::span room(body.reserve(kLargestLookup), kLargestLookup);
  std::vector<bool> present(rows.size(), true);
  try {
    const http::Response reply =
        send({.url = url, .headers = {kAcceptJson}, .into = room, .stop = stop}, http::kNotFound);
    const json found = reply.ok() ? json::parse(room.first(reply.received)).at("Row") : json::array();
    std::set<std::string> keys;
    for (const json& row : found) keys.insert(row.at("key").get<std::string>());
    for (size_t i = 0; i < rows.size(); ++i) present[i] = keys.contains(to_base64(rows[i].key));
  } catch (const Error& error) {
    // The old values are too large to look at, or the login may only write. Deleting all is slower, and as right.
    if (error.kind() != ErrorKind::kData && error.kind() != ErrorKind::kUsage) throw;
  } catch (const json::exception&) {
    fail(ErrorKind::kData, "HBase's gateway at {} gave malformed rows for the table '{}'.", url_, table_);
  }
  return present;
}

// The only delete that takes its names from the body is a conditional one, which removes every version of one cell if
// that is absent or empty. So a cell that has a value is emptied first.
void Gateway::clear_by_body(const Row& row, const std::stop_token& stop) {
  for (const Cell& cell : row.cells) {
    ByteBuffer empty;
    append_row(empty, row.key, {&cell, 1});
    const http::Request removal = cell_request("?check=delete", empty.view(), stop);
    if (send(removal, http::kNotModified).ok()) continue;
    put(empty.view(), stop);
    send(removal);
  }
}

}  // namespace ladle::hbase
