#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger.h"
#include "store/command.h"
#include "store/database.h"

namespace ladle::store {

struct Job {
  std::string name;
  Command command;
  Position position;
  std::optional<Promise> promise;
};

struct Run {
  /// From 1, for each job.
  int64_t number = 0;
  /// Milliseconds since 1970.
  int64_t started = 0;
  std::optional<int64_t> ended;
  /// running, succeeded, failed or killed.
  std::string outcome;
  std::optional<int64_t> rows;
  /// The position that it left, if it moved it.
  std::optional<std::string> last_value;
  std::string message;
};

/// Saved jobs and their runs. Each change is one transaction. For one thread. docs/jobs.md gives the tables.
class Store {
 public:
  /// The store in a database. Brings it to this release's format. Without `create`, returns null if there is no store
  /// there.
  static std::unique_ptr<Store> open(const db::Url& url, bool create);
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// Sorted.
  virtual std::vector<std::string> job_names() = 0;
  virtual std::optional<Job> find(const std::string& name) = 0;
  /// Returns false if the name is taken. Throws a usage Error for a name that cannot be listed on a line.
  virtual bool add(const Job& job) = 0;

  /// Whoever changes a job or its runs holds this. Null if another process does.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& name) = 0;
  virtual void remove(const std::string& name) = 0;
  /// Saves the job's position and promise, and with them `run`, unless that is null. Only the latest runs are kept.
  virtual void save(const Job& job, const Run* run) = 0;

  /// The last `limit`, oldest first.
  virtual std::vector<Run> runs(const std::string& name, int limit) = 0;
  static constexpr int kRunsKept = 1000;
};

}  // namespace ladle::store
