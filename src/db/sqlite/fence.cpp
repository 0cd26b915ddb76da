#include "db/sqlite/fence.h"

#include <fmt/format.h>

#include <array>

#include "types/parse.h"
#include "types/print.h"

namespace ladle::db::sqlite {
namespace {

// There is one writer at a time, so what is still to be committed is never below what has been.
class SqliteFence final : public Fence {
 public:
  explicit SqliteFence(Session& session) : session_(session) {}

  Clock read_clock(bool /*for_instants*/) override {
    const std::string now = first_value(session_.query("SELECT strftime('%Y-%m-%d %H:%M:%f', 'now')"));
    return {.now = now, .utc = now};
  }

  // A key that has no index is the rowid. Without AUTOINCREMENT, it goes on from the greatest that is left.
  Counter read_counter(const FenceRequest& request) override {
    const auto name = request.tables.size() == 1 ? Dialect().unquoted(request.tables.front()) : std::nullopt;
    if (!name) return {};
    const std::string table = text_literal(replace_all(*name, "\"\"", "\""));
    const std::string in_key =
        fmt::format("SELECT 1 FROM pragma_table_info({}) WHERE pk AND name = {}", table, text_literal(request.column));
    if (session_.query(in_key).empty() || has_key_index(session_, table)) return {};
    std::string last = fmt::format("SELECT coalesce(max({}), 0) AS n FROM {}", request.value, request.tables.front());
    if (!session_.query("SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_sequence'").empty())
      last += fmt::format(" UNION ALL SELECT seq FROM sqlite_sequence WHERE name = {} COLLATE NOCASE", table);
    return {.exists = true,
            .last = parse_integer<Int128>(first_value(session_.query(fmt::format("SELECT max(n) FROM ({})", last))))};
  }

  Clearance wait(const FenceRequest& /*request*/) override { return {}; }

 private:
  Session& session_;
};

void time_in_utc(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) != SQLITE_TEXT) return;
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  const auto parsed = text != nullptr ? parse_timestamp(trim(text)) : std::nullopt;
  const auto local = parsed ? parsed->local_micros() : std::nullopt;
  if (!parsed || !local || is_infinite(*local)) return;
  std::array<char, kLongestPrinted + kPadding> printed{};
  std::string utc(
      printed.data(),
      print_timestamp(printed.data(), *local - (parsed->offset_seconds.value_or(0) * kMicrosPerSecond), false));
  utc.resize(kSortableTimeBytes, '0');
  sqlite3_result_text(call, utc.data(), static_cast<int>(utc.size()), SQLITE_TRANSIENT);
}

}  // namespace

std::unique_ptr<Fence> make_fence(Session& session) { return std::make_unique<SqliteFence>(session); }

void add_time_function(sqlite3* database) {
  sqlite3_create_function(database, "ladle_time", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, time_in_utc, nullptr,
                          nullptr);
}

}  // namespace ladle::db::sqlite
