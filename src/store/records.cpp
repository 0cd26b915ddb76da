#include "store/records.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "db/drivers/drivers.h"
#include "store/formats.h"

namespace ladle::store {
namespace {

constexpr size_t kLongestName = 255;

// A message may quote any bytes, and PostgreSQL takes only UTF-8.
std::string as_utf8(const std::string& text) {
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string nullable_number(std::optional<int64_t> number) { return number ? std::to_string(*number) : "NULL"; }

}  // namespace

void check_name(const std::string& name, std::string_view owner) {
  const bool plain = std::ranges::none_of(name, [](unsigned char c) { return c < ' '; });
  if (trim(name).empty() || name.size() > kLongestName || !plain || as_utf8(name) != name)
    fail(ErrorKind::kUsage, "{} name must be one line of UTF-8 text, of 1 to {} bytes.", owner, kLongestName);
}

std::array<std::string, 4> checkpoint_values(Database& database, const Checkpoint& checkpoint) {
  const std::optional<Promise>& promise = checkpoint.promise;
  return {database.literal(to_text(checkpoint.position)), promise ? database.literal(promise->token) : "NULL",
          promise ? database.literal(promise->target) : "NULL",
          promise && promise->next ? database.literal(to_text(*promise->next)) : "NULL"};
}

Checkpoint checkpoint_in(std::span<const std::optional<std::string>> values) {
  Checkpoint checkpoint{.position = position_from_text(values[0].value_or(""))};
  if (const auto& token = values[1])
    checkpoint.promise = {
        .token = *token, .target = values[2].value_or(""), .next = values[3].transform(position_from_text)};
  return checkpoint;
}

void save_run(Database& database, std::string_view table, const std::string& name, const Run& run) {
  const std::string job = database.literal(name);
  database.query(fmt::format("DELETE FROM {} WHERE job = {} AND (run = {} OR run <= {})", table, job, run.number,
                             run.number - Store::kRunsKept));
  database.query(
      fmt::format("INSERT INTO {} (job, run, started, ended, outcome, row_count, reached, message)"
                  " VALUES ({}, {}, {}, {}, {}, {}, {}, {})",
                  table, job, run.number, run.started, nullable_number(run.ended), database.literal(run.outcome),
                  nullable_number(run.rows), run.last_value ? database.literal(*run.last_value) : "NULL",
                  database.literal(as_utf8(run.message))));
}

std::vector<Run> read_runs(Database& database, std::string_view table, const std::string& name, int limit) {
  std::vector<Run> runs;
  for (const db::Row& row :
       database.query(fmt::format("SELECT run, started, ended, outcome, row_count, reached, message FROM {}"
                                  " WHERE job = {} ORDER BY run DESC LIMIT {}",
                                  table, database.literal(name), limit))) {
    const auto number = [&](size_t index) { return parse_integer<int64_t>(db::text_at(row, index)); };
    runs.push_back({.number = number(0).value_or(0),
                    .started = number(1).value_or(0),
                    .ended = number(2),
                    .outcome = db::text_at(row, 3),
                    .rows = number(4),
                    .last_value = row.at(5),
                    .message = db::text_at(row, 6)});
  }
  std::ranges::reverse(runs);
  return runs;
}

std::unique_ptr<Database> open_database(const db::Url& url, bool create) {
  if (const auto file = db::file_of(url); !create && file && !std::filesystem::exists(*file)) return nullptr;
  auto database = std::make_unique<Database>(url);
  if (!create && database->format() == 0) return nullptr;
  database->upgrade(migrations());
  return database;
}

}  // namespace ladle::store
