#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/ledger.h"
#include "sqoop2/model.h"
#include "store/store.h"

namespace ladle::sqoop2 {

/// Every link and job at one moment, by id. A job's position input has the value that its last run left.
struct Contents {
  std::map<int64_t, std::shared_ptr<const Link>> links;
  std::map<int64_t, std::shared_ptr<const Job>> jobs;

  /// By name only; null if there is none.
  const Link* link_named(std::string_view name) const;
  const Job* job_named(std::string_view name) const;
  /// By name, and then by id. They refuse what does not exist.
  const Link& link(std::string_view name) const;
  const Job& job(std::string_view name) const;

  const Link& source_of(const Job& job) const { return *links.at(job.from_link); }
  const Link& target_of(const Job& job) const { return *links.at(job.to_link); }
};

/// Sqoop 2's tables in the store in $LADLE_HOME. Each change is one transaction. Thread-safe.
///
/// Only the process that owns the repository changes links and jobs, and adds runs. The process of a run holds its
/// job's lock, and saves that run and the job's checkpoint.
class Repository {
 public:
  /// Makes the store, or brings it to this release's format.
  Repository();

  /// Throws a usage Error if another process owns it.
  void own();
  /// Null if it is held. It must not outlive the repository.
  std::unique_ptr<FileLock> try_lock_job(int64_t job);
  /// Makes the changes of `work` one transaction.
  void atomically(const std::function<void()>& work);

  /// This never waits for the store.
  std::shared_ptr<const Contents> contents() const;
  /// Takes in the position that a run has left.
  void refresh(int64_t job);

  /// One with no id gets the next, and one with no name is named after that. The link is sealed.
  void save(Link& link);
  /// It keeps its checkpoint unless its source or its position input has changed.
  void save(Job& job);
  /// Refuses a link that a job uses.
  void remove(const Link& link);
  /// With its runs.
  void remove(const Job& job);

  Checkpoint checkpoint(int64_t job);
  void save(int64_t job, const Checkpoint& checkpoint);
  /// Takes it that a commit which kept no token did not happen.
  void dismiss_doubt(int64_t job);

  /// One with no id gets the next.
  void save(Run& run);
  std::optional<Run> run(int64_t id);
  /// Newest first: up to `limit` with ids below `before`, of one job or, for 0, of all.
  std::vector<Run> runs(int64_t job, int64_t before, int64_t limit);
  /// Forgets the job's runs but for the latest kRunsKept, and those that were created before that time.
  void forget_runs(int64_t job, int64_t created_before);
  static constexpr int64_t kRunsKept = 10'000;

 private:
  Contents load();
  void show_position(Job& job);
  void publish(const std::function<void(Contents&)>& change);
  void give_id(std::string_view kind, int64_t& id);
  void put(std::string_view table, std::string_view key, int64_t id, const std::string& other_values);
  std::vector<db::Row> query(const std::string& sql);

  std::recursive_mutex store_mutex_;
  store::Database database_;
  bool in_transaction_ = false;
  std::unique_ptr<FileLock> ownership_;

  mutable std::mutex contents_mutex_;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace ladle::sqoop2
