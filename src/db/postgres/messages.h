#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "db/cells.h"

/// The messages of one query in PostgreSQL's extended protocol, apart from any socket.
namespace ladle::db::postgres {

struct ServerError {
  /// Empty if the connection itself failed.
  std::string sqlstate;
  std::string message;
  std::string hint;

  /// Throws the kind of Error that the state calls for.
  [[noreturn]] void raise() const;
};

/// A type byte, then a length that counts itself.
inline constexpr size_t kMessageHeaderBytes = 5;

std::string message(char type, std::string_view body);
ServerError parse_error(std::string_view body);

/// The values of $1, $2 and so on, as text.
using Parameters = std::vector<std::string>;

/// Parse; then Bind, Describe and Execute for each of `executions`; then Sync. Each column is asked for in the form
/// that its Fetch expects.
std::string query_messages(std::string_view sql, std::span<const Fetch> fetches,
                           std::span<const Parameters> executions);

/// Follows the server's answer to `query_messages`.
class ResultParser {
 public:
  /// `after_execution` is called whenever all the rows of one have been handed on.
  ResultParser(std::span<const Fetch> fetches, CellGrid& grid, std::function<void()> after_execution = {})
      : fetches_(fetches), grid_(grid), after_execution_(std::move(after_execution)) {}

  /// Takes the whole messages at the front of `received` out of it, and sends their rows through the grid. If this
  /// throws, it can be called again to skip the rest of the answer.
  void consume(ByteBuffer& received);

  /// The size of the message that `received` now holds a part of.
  size_t needed() const { return needed_; }
  /// The server has said that it is ready for the next query.
  bool finished() const { return finished_; }
  /// What the server reported instead of completing the query.
  const std::optional<ServerError>& error() const { return error_; }

 private:
  void add_row(const char* base, std::string_view body);
  void take(char type, std::string_view body);
  void check_columns(std::string_view body) const;

  std::span<const Fetch> fetches_;
  CellGrid& grid_;
  std::function<void()> after_execution_;
  size_t needed_ = 0;
  bool skipping_ = false;
  bool completed_ = false;
  bool finished_ = false;
  std::optional<ServerError> error_;
};

}  // namespace ladle::db::postgres
