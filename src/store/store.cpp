#include "store/store.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/error.h"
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

class DatabaseStore final : public Store {
 public:
  explicit DatabaseStore(const db::Url& url) : database_(url) {}

  Database& database() { return database_; }

  std::vector<std::string> job_names() override;
  std::optional<Job> find(const std::string& name) override;
  bool add(const Job& job) override;
  std::unique_ptr<FileLock> try_lock(const std::string& name) override;
  void remove(const std::string& name) override;
  void save(const Job& job, const Run* run) override;
  std::vector<Run> runs(const std::string& name, int limit) override;

 private:
  std::string nullable(const std::optional<std::string>& text) { return text ? database_.literal(*text) : "NULL"; }

  Database database_;
};

std::vector<std::string> DatabaseStore::job_names() {
  std::vector<std::string> names = db::first_column(database_.query("SELECT name FROM ladle_jobs"));
  std::ranges::sort(names);
  return names;
}

std::optional<Job> DatabaseStore::find(const std::string& name) {
  const std::vector<db::Row> rows = database_.query(
      "SELECT command, progress, promise_token, promise_target, promise_progress FROM ladle_jobs WHERE name = " +
      database_.literal(name));
  if (rows.empty()) return std::nullopt;
  const db::Row& row = rows.front();
  Job job{.name = name,
          .command = command_from_text(db::text_at(row, 0)),
          .position = position_from_text(db::text_at(row, 1))};
  if (row.at(2)) {
    job.promise = Promise{
        .token = db::text_at(row, 2), .target = db::text_at(row, 3), .next = row.at(4).transform(position_from_text)};
  }
  return job;
}

bool DatabaseStore::add(const Job& job) {
  const bool plain = std::ranges::none_of(job.name, [](unsigned char c) { return c < ' '; });
  if (trim(job.name).empty() || job.name.size() > kLongestName || !plain || as_utf8(job.name) != job.name)
    fail(ErrorKind::kUsage, "A job's name must be one line of UTF-8 text, of 1 to {} bytes.", kLongestName);
  const std::string name = database_.literal(job.name);
  const std::string insert =
      fmt::format("INSERT INTO ladle_jobs (name, command, progress) VALUES ({}, {}, {})", name,
                  database_.literal(to_text(job.command)), database_.literal(to_text(job.position)));
  try {
    database_.query(insert);
  } catch (const Error&) {
    if (database_.query("SELECT 1 FROM ladle_jobs WHERE name = " + name).empty()) throw;
    return false;
  }
  return true;
}

std::unique_ptr<FileLock> DatabaseStore::try_lock(const std::string& name) { return database_.try_lock("job " + name); }

void DatabaseStore::remove(const std::string& name) {
  database_.transaction([&] {
    database_.query("DELETE FROM ladle_runs WHERE job = " + database_.literal(name));
    database_.query("DELETE FROM ladle_jobs WHERE name = " + database_.literal(name));
  });
}

void DatabaseStore::save(const Job& job, const Run* run) {
  const std::string name = database_.literal(job.name);
  const auto position = [this](const Position& value) { return database_.literal(to_text(value)); };
  const std::optional<Promise>& promise = job.promise;
  database_.transaction([&] {
    database_.query(fmt::format(
        "UPDATE ladle_jobs SET progress = {}, promise_token = {}, promise_target = {}, promise_progress = {}"
        " WHERE name = {}",
        position(job.position), promise ? database_.literal(promise->token) : "NULL",
        promise ? database_.literal(promise->target) : "NULL",
        promise && promise->next ? position(*promise->next) : "NULL", name));
    if (run == nullptr) return;
    database_.query(fmt::format("DELETE FROM ladle_runs WHERE job = {} AND (run = {} OR run <= {})", name, run->number,
                                run->number - kRunsKept));
    database_.query(
        fmt::format("INSERT INTO ladle_runs (job, run, started, ended, outcome, row_count, reached, message)"
                    " VALUES ({}, {}, {}, {}, {}, {}, {}, {})",
                    name, run->number, run->started, nullable_number(run->ended), database_.literal(run->outcome),
                    nullable_number(run->rows), nullable(run->last_value), database_.literal(as_utf8(run->message))));
  });
}

std::vector<Run> DatabaseStore::runs(const std::string& name, int limit) {
  std::vector<Run> runs;
  for (const db::Row& row :
       database_.query(fmt::format("SELECT run, started, ended, outcome, row_count, reached, message FROM ladle_runs"
                                   " WHERE job = {} ORDER BY run DESC LIMIT {}",
                                   database_.literal(name), limit))) {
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

}  // namespace

std::unique_ptr<Store> Store::open(const db::Url& url, bool create) {
  if (const auto file = db::file_of(url); !create && file && !std::filesystem::exists(*file)) return nullptr;
  auto store = std::make_unique<DatabaseStore>(url);
  if (!create && store->database().format() == 0) return nullptr;
  store->database().upgrade(migrations());
  return store;
}

}  // namespace ladle::store
