#include "store/store.h"

#include <algorithm>

#include "store/records.h"
#include "store/run_table.h"

namespace ladle::store {
namespace {

class DatabaseStore final : public Store {
 public:
  explicit DatabaseStore(std::unique_ptr<Database> database) : owned_(std::move(database)), database_(*owned_) {}

  std::vector<std::string> job_names() override {
    std::vector<std::string> names = db::first_column(database_.query("SELECT name FROM ladle_jobs"));
    std::ranges::sort(names);
    return names;
  }

  std::optional<Job> find(const std::string& name) override {
    const std::vector<db::Row> rows = database_.query(
        "SELECT command, progress, promise_token, promise_target, promise_progress FROM ladle_jobs WHERE name = " +
        database_.literal(name));
    if (rows.empty()) return std::nullopt;
    Command command = command_from_text(db::text_at(rows.front(), 0));
    auto [position, promise] = checkpoint_in(std::span(rows.front()).subspan(1));
    return Job{
        .name = name, .command = std::move(command), .position = std::move(position), .promise = std::move(promise)};
  }

  bool add(const Job& job) override {
    check_name(job.name, "A job's");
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

  std::unique_ptr<FileLock> try_lock(const std::string& name) override { return runs_.try_lock(name); }

  void remove(const std::string& name) override {
    database_.transaction([&] {
      runs_.remove(name);
      database_.query("DELETE FROM ladle_jobs WHERE name = " + database_.literal(name));
    });
  }

  void save(const Job& job, const Run* run) override {
    const auto values = checkpoint_values(database_, {.position = job.position, .promise = job.promise});
    database_.transaction([&] {
      database_.query(fmt::format(
          "UPDATE ladle_jobs SET progress = {}, promise_token = {}, promise_target = {}, promise_progress = {}"
          " WHERE name = {}",
          values[0], values[1], values[2], values[3], database_.literal(job.name)));
      if (run != nullptr) runs_.save(job.name, *run);
    });
  }

  void amend(const std::string& name, const Run& run) override {
    // A job that was deleted and created again may have another run of that number.
    const std::string saved = fmt::format("SELECT outcome FROM ladle_runs WHERE job = {} AND run = {} AND started = {}",
                                          database_.literal(name), run.number, run.started);
    database_.transaction([&] {
      const std::vector<std::string> outcome = db::first_column(database_.query(saved));
      if (!outcome.empty() && (run.ended || outcome.front() == kRunning)) runs_.save(name, run);
    });
  }

  std::vector<Standing> standings() override { return runs_.standings(); }
  std::vector<Run> runs(const std::string& name, int limit) override { return runs_.runs(name, limit); }

 private:
  std::unique_ptr<Database> owned_;
  Database& database_;
  RunTable runs_ = RunTable::of_jobs(database_);
};

}  // namespace

std::unique_ptr<Store> Store::open(const db::Url& url, bool create) {
  std::unique_ptr<Database> database = open_database(url, create);
  return database ? std::make_unique<DatabaseStore>(std::move(database)) : nullptr;
}

std::unique_ptr<History> open_job_history(const db::Url& url) {
  std::unique_ptr<Database> database = open_unchanged(url);
  return database ? std::make_unique<DatabaseStore>(std::move(database)) : nullptr;
}

}  // namespace ladle::store
