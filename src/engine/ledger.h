#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/error.h"
#include "engine/commit_token.h"
#include "engine/position.h"

namespace ladle {

/// A commit whose token may still lie at its target.
struct Promise {
  std::string token;
  /// The sink's address.
  std::string target;
  /// The position that holds if the commit happened; unset once that is settled.
  std::optional<Position> next;
};

/// What a store keeps of how far a job has come.
struct Checkpoint {
  Position position;
  std::optional<Promise> promise;
};

/// How to ask a sink about the token of a promise.
struct CommitLog {
  /// Once this has returned false, it always will. Throws if it cannot tell.
  std::function<bool(const Promise&)> was_committed;
  /// Nobody will ask about it again.
  std::function<void(const Promise&)> discard;
};

/// From Ledger::settle, for a promise at kKeepsNoToken.
class CommitInDoubt : public Error {
 public:
  CommitInDoubt(const Position& before, const Position& after);
  /// The last value if the rows are in.
  const std::string& last_value() const { return last_value_; }

 private:
  std::string last_value_;
};

/// The position of a saved job, which moves if and only if the rows are published.
///
/// A run saves its next position as a promise, commits the rows with the promise's token, saves that position for good,
/// and discards the token. Whoever holds the job next settles a promise that was left open by looking for the token.
class Ledger {
 public:
  /// `save` stores a checkpoint in one transaction, or throws.
  Ledger(Checkpoint saved, std::function<void(const Checkpoint&)> save)
      : checkpoint_(std::move(saved)), save_(std::move(save)) {}

  /// As it should be stored. That differs from what has been only by a promise that no longer matters.
  const Checkpoint& checkpoint() const { return checkpoint_; }

  /// The user says where the next run starts, which also ends any doubt.
  void start_from(std::string last_value) { given_ = std::move(last_value); }
  /// Where the run starts. Comes after `settle`.
  Position position() const;

  /// Returns whether the promise that was left open turned out to have been kept.
  bool settle(const CommitLog& log);

  /// Records that `next` holds once `address` has the token that this returns.
  std::string promise(const Position& next, const std::string& address);
  /// The commit is known not to have happened.
  void withdraw();
  /// All rows up to `next` have been published.
  void confirm(const Position& next);

 private:
  void keep(Checkpoint checkpoint);

  Checkpoint checkpoint_;
  std::function<void(const Checkpoint&)> save_;
  std::optional<std::string> given_;
};

}  // namespace ladle
