#include "sqoop2/job_ledger.h"

#include "core/random_name.h"
#include "job/receipts.h"

namespace ladle::sqoop2 {

JobLedger::JobLedger(Repository& repository, const Job& job)
    : repository_(repository), job_(job), standing_(repository.standing(job.id)) {}

void JobLedger::settle(const Properties& properties, const std::stop_token& stop) {
  if (!standing_.promise) return;
  const store::Promise promise = *standing_.promise;
  if (promise.target != kWithoutReceipt) {
    if (promise.next && was_published(promise.target, promise.token, properties, stop)) confirm(*promise.next);
    discard_receipt(promise.target, promise.token, properties);
  } else if (promise.next) {
    fail(
        ErrorKind::kUsage,
        "An earlier run ended while it was committing, so its rows may or may not be in the table. If they are, set {} "
        "to {}. If they are not, update the job without a change.",
        job_.position_input(), promise.next->last_value.value_or(""));
  }
  withdraw();
}

void JobLedger::withdraw() { keep({.position = standing_.position}); }

Position JobLedger::position() {
  if (standing_.position.last_value || !job_.from.has(job_.position_input())) return standing_.position;
  return {.last_value = job_.from.text(job_.position_input())};
}

std::string JobLedger::promise(const Position& next, const std::string& address) {
  std::string token = random_token();
  keep({.position = standing_.position, .promise = store::Promise{.token = token, .target = address, .next = next}});
  return token;
}

void JobLedger::confirm(const Position& next) {
  Standing moved{.position = next, .promise = standing_.promise};
  if (moved.promise) moved.promise->next.reset();
  keep(std::move(moved));
}

// Until the store has it, this process must not believe it either.
void JobLedger::keep(Standing standing) {
  repository_.save(job_.id, standing);
  standing_ = std::move(standing);
}

}  // namespace ladle::sqoop2
