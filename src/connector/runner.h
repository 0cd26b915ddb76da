#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "db/sharing.h"
#include "engine/transfer.h"

namespace ladle {

/// One job's tasks on other machines. For one thread. Destroying it ends them.
class Crew {
 public:
  virtual ~Crew() = default;
  /// As ladle::transfer. Throws a usage Error, before any task starts, for an end that they could not reach.
  virtual TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, Progress* progress) = 0;
};

struct CrewSpec {
  /// For a job that reads tables. The host made the invitation, and must outlive the crew.
  db::Sharing* host = nullptr;
  std::optional<db::Invitation> invitation;
  /// The tasks stay for one transfer after another. Otherwise there is only one.
  bool standing = false;
};

/// A cluster that a job's tasks can run on, in place of threads. Thread-safe.
class Runner {
 public:
  virtual ~Runner() = default;
  /// The tasks start with the crew's first transfer.
  virtual std::unique_ptr<Crew> hire(CrewSpec spec, const std::stop_token& stop) const = 0;
};

}  // namespace ladle
