#include "engine/ledger.h"

#include "core/random_name.h"

namespace ladle {

CommitInDoubt::CommitInDoubt(const Position& before, const Position& after)
    : Error(ErrorKind::kUsage,
            fmt::format("An earlier run ended while it was committing, so its rows may or may not be in the table. If "
                        "they are, run the job once with -- --last-value '{}', and if not, with -- --last-value '{}'.",
                        after.last_value.value_or(std::string(kNoValue)),
                        before.last_value.value_or(std::string(kNoValue)))),
      last_value_(after.last_value.value_or("")) {}

Position Ledger::position() const {
  // Scripts hand back the value that --show gave them, which is no reason to forget the rest.
  return !given_ || given_ == checkpoint_.position.last_value ? checkpoint_.position : Position{.last_value = given_};
}

bool Ledger::settle(const CommitLog& log) {
  if (!checkpoint_.promise) return false;
  const Promise promise = *checkpoint_.promise;
  bool was_kept = false;
  if (promise.target != kKeepsNoToken) {
    was_kept = promise.next && log.was_committed(promise);
    if (was_kept) confirm(*promise.next);
    log.discard(promise);
  } else if (promise.next) {
    if (!given_) throw CommitInDoubt(checkpoint_.position, *promise.next);
    if (given_ == promise.next->last_value) confirm(*promise.next);
  }
  checkpoint_.promise.reset();
  return was_kept;
}

std::string Ledger::promise(const Position& next, const std::string& address) {
  std::string token = random_token();
  keep({.position = checkpoint_.position, .promise = Promise{.token = token, .target = address, .next = next}});
  return token;
}

void Ledger::withdraw() {
  if (checkpoint_.promise && checkpoint_.promise->next) keep({.position = checkpoint_.position});
}

void Ledger::confirm(const Position& next) {
  Checkpoint moved{.position = next, .promise = checkpoint_.promise};
  if (moved.promise) moved.promise->next.reset();
  keep(std::move(moved));
}

// Until the store has it, this process must not believe it either, or it would discard the token.
void Ledger::keep(Checkpoint checkpoint) {
  save_(checkpoint);
  checkpoint_ = std::move(checkpoint);
}

}  // namespace ladle
