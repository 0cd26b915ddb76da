#include "sqoop2/transfer.h"

#include <regex>

#include "core/log.h"
#include "db/drivers/drivers.h"
#include "job/run.h"
#include "option/database.h"
#include "sqoop2/checks.h"
#include "sqoop2/secrets.h"

namespace ladle::sqoop2 {
namespace {

Link usable_link(Link link, const store::Vault& vault) {
  link.values = require_unsealed(link, vault);
  Problems problems;
  check_link(link, problems);
  if (problems.has_error()) fail(ErrorKind::kUsage, "Link '{}' cannot be used. {}", link.name, problems.first_error());
  return link;
}

JobSpec checked_spec(const Contents& contents, const Job& job, const Site& site) {
  const Link from = usable_link(contents.source_of(job), open_vault());
  const Link to = usable_link(contents.target_of(job), open_vault());
  JobProblems problems;
  check_job(job, from.connector, to.connector, problems);
  if (const std::string error = first_error_of(problems); !error.empty()) throw Error(ErrorKind::kUsage, error);
  return job_spec(job, from, to, site);
}

Transferred run_spec(Repository& repository, const Job& job, const JobSpec& spec, const std::stop_token& stop,
                     Progress& progress) {
  Checkpoint saved = repository.checkpoint(job.id);
  if (!saved.position.last_value && job.from.has(job.position_input()))
    saved.position = {.last_value = job.from.text(job.position_input())};
  bool holds_promise = saved.promise.has_value();
  Ledger ledger(saved, [&](const Checkpoint& checkpoint) {
    repository.save(job.id, checkpoint);
    holds_promise = checkpoint.promise.has_value();
  });
  const ScopeExit forget_promise([&] {
    try {
      if (holds_promise && !ledger.checkpoint().promise) repository.save(job.id, ledger.checkpoint());
    } catch (const std::exception& error) {
      log::warning(error.what());
    }
  });
  const JobResult result = PreparedJob(spec).run({.stop = stop, .progress = &progress, .ledger = &ledger});
  for (const CountedLoss& loss : result.transfer.losses) {
    log::warning(fmt::format("Job '{}' accepted the loss {} in {} values of column '{}'.", job.name, name_of(loss.loss),
                             with_commas(loss.values), loss.column));
  }
  return {.moved = result.commit ? result.transfer : TransferResult(),
          .commit = result.commit,
          .last_value = job.position_input().empty() ? "" : ledger.position().last_value.value_or("")};
}

}  // namespace

Transferred run_job(Repository& repository, int64_t id, const Site& site, const std::stop_token& stop,
                    Progress& progress) {
  const std::shared_ptr<const Contents> contents = repository.contents();
  const Job& job = *contents->jobs.at(id);
  try {
    return run_spec(repository, job, checked_spec(*contents, job, site), stop, progress);
  } catch (const CommitInDoubt& doubt) {
    fail(ErrorKind::kUsage,
         "An earlier run ended while it was committing, so its rows may or may not be in the table. If they are, set "
         "{} to {}. If they are not, update the job without a change.",
         job.position_input(), doubt.last_value());
  } catch (const Error& error) {
    // A server's job has no command line, and takes these options as properties.
    static const std::regex option("--(allow-loss|map-column-java|types|time-zone|lock-policy|snapshot|retries) ");
    const std::string message = std::regex_replace(error.what(), option, "ladle.$1=");
    if (message == error.what()) throw;
    fail(error.kind(), "{} Such a setting goes into the HDFS link's additional configs, or into sqoop.properties.",
         message);
  }
}

void test_connection(const Link& link, const Site& site, const std::stop_token& stop) {
  db::connect_database(connect_options(database_options(link, site.arguments())), stop);
}

}  // namespace ladle::sqoop2
