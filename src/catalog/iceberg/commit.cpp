#include "catalog/iceberg/commit.h"

#include <chrono>
#include <random>
#include <thread>

#include "core/error.h"
#include "core/log.h"

namespace ladle::iceberg {
namespace {

constexpr int kMostConflicts = 40;

class Commit {
 public:
  Commit(Catalog& catalog, int64_t id, NewFiles& staged, const std::stop_token& stop)
      : catalog_(catalog), id_(id), staged_(staged), stop_(stop) {}

  void run(Table table, const Planner& plan) {
    for (int conflicts = 1;; ++conflicts) {
      NewFiles files(staged_.warehouse());
      const std::string request = prepare_snapshot(table, id_, plan(table, files), files);
      staged_.sync();
      files.sync();
      throw_if_stopped(stop_);

      for (NewFiles* each : {&staged_, &files}) each->keep(true);
      const Verdict verdict = settled_verdict(table, request);
      if (verdict.outcome == Verdict::Outcome::kCommitted) return;
      for (NewFiles* each : {&staged_, &files}) each->keep(false);

      // Some catalogs call it a bad request when another branch has taken the sequence number.
      const bool was_overtaken = !meets_requirements(table, latest_) ||
                                 (latest_ && latest_->last_sequence_number != table.last_sequence_number);
      if (verdict.outcome == Verdict::Outcome::kRefused && !was_overtaken)
        throw Error(ErrorKind::kUsage, verdict.reason);
      if (conflicts == kMostConflicts)
        fail(ErrorKind::kTransient, "{} That was the last of {} attempts.", verdict.reason, conflicts);
      log::debug(verdict.reason);
      pause(conflicts);
      if (conflicts > 1) latest_ = catalog_.load(table.name);
      if (!table.is_staged && !is_same_table(table))
        fail(ErrorKind::kTransient, "The Iceberg table {} was dropped during the import.", table.name.shown());
      if (latest_) table = std::move(*latest_);
    }
  }

 private:
  bool is_same_table(const Table& table) const { return latest_ && latest_->uuid == table.uuid; }

  // Writers that collided must not come back together.
  static void pause(int conflicts) {
    std::random_device random;
    const int longest = 10 << std::min(conflicts - 1, 7);
    std::this_thread::sleep_for(std::chrono::milliseconds(std::uniform_int_distribution(0, longest)(random)));
  }

  /// Never kUnknown. Unless it is kCommitted, `latest_` is the table as it is now.
  ///
  /// A request that got no answer may still be on its way, so the table not showing it proves nothing until it no
  /// longer meets the request's requirements. Till then the very same request is repeated: only one can be applied.
  Verdict settled_verdict(const Table& base, const std::string& request) try {
    bool in_doubt = false;
    return catalog_.patience().retry([&]() -> Verdict {
      Verdict verdict = catalog_.commit(base.name, request);
      if (verdict.outcome == Verdict::Outcome::kCommitted) return verdict;
      in_doubt = in_doubt || verdict.outcome == Verdict::Outcome::kUnknown;
      // Even a refusal may be that of a copy which a proxy sent after the original.
      latest_ = catalog_.load(base.name);
      if (latest_ && latest_->find_snapshot(id_) != nullptr) return {.outcome = Verdict::Outcome::kCommitted};
      if (!in_doubt) return verdict;
      // It may have been renamed, with the snapshot in it.
      if (!base.is_staged && !is_same_table(base)) throw Hopeless(verdict.reason + " Now the table is gone.");
      if (!meets_requirements(base, latest_)) return {.outcome = Verdict::Outcome::kConflict, .reason = verdict.reason};
      if (stop_.stop_requested() || verdict.outcome == Verdict::Outcome::kRefused) throw Hopeless(verdict.reason);
      throw Error(ErrorKind::kTransient, verdict.reason);
    });
  } catch (const Error& error) {
    fail(ErrorKind::kTransient,
         "{} So it is not known whether the rows were committed, and their files are kept. They were if {} has the "
         "snapshot {}.",
         error.what(), base.name.shown(), id_);
  }

  Catalog& catalog_;
  int64_t id_;
  NewFiles& staged_;
  const std::stop_token& stop_;
  std::optional<Table> latest_;
};

}  // namespace

void commit_snapshot(Catalog& catalog, Table table, int64_t id, const Planner& plan, NewFiles& staged,
                     const std::stop_token& stop) {
  Commit(catalog, id, staged, stop).run(std::move(table), plan);
}

}  // namespace ladle::iceberg
