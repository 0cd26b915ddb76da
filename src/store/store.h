#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger.h"
#include "store/command.h"
#include "store/database.h"
#include "store/run.h"

namespace ladle::store {

struct Job {
  std::string name;
  Command command;
  Position position;
  std::optional<Promise> promise;
};

/// Saved jobs and their runs. Each change is one transaction. For one thread. docs/architecture.md gives the tables.
class Store : public History {
 public:
  /// The store in a database. Brings it to this release's format. Without `create`, returns null if there is no store
  /// there.
  static std::unique_ptr<Store> open(const db::Url& url, bool create);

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

  /// Replaces a saved run with its later state. It needs no lock, so a run that has lost its own can still say how it
  /// ended. Unless `run` has ended, this changes only one that is saved as running.
  virtual void amend(const std::string& name, const Run& run) = 0;
};

/// For watching a store's saved jobs. Null if there is no store there. Throws a usage Error if it is in another format.
std::unique_ptr<History> open_job_history(const db::Url& url);

}  // namespace ladle::store
