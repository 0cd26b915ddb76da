#pragma once

#include "job/incremental.h"
#include "sqoop2/repository.h"

namespace ladle::sqoop2 {

/// The position of an incremental job, for the run that holds its lock. It takes the steps of store::HeldJob.
///
/// A table keeps no receipt, so after a run that died while committing to one, the job does not run until it is saved.
class JobLedger final : public Ledger {
 public:
  /// Both must outlive it.
  JobLedger(Repository& repository, const Job& job);

  /// Finds out what became of the last promise. `properties` say how to reach its target.
  void settle(const Properties& properties, const std::stop_token& stop);
  /// The commit that was promised is known to have failed.
  void withdraw();

  Position position() override;
  std::string promise(const Position& next, const std::string& address) override;
  void confirm(const Position& next) override;

 private:
  void keep(Standing standing);

  Repository& repository_;
  const Job& job_;
  Standing standing_;
};

}  // namespace ladle::sqoop2
