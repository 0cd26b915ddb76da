#include "job/run.h"

#include <map>
#include <mutex>

#include "core/log.h"
#include "core/setback.h"
#include "core/stopwatch.h"
#include "job/check.h"
#include "job/registry.h"
#include "job/resume.h"
#include "option/settings.h"
#include "option/values.h"
#include "runner/yarn/runner.h"
#include "runner/yarn/task.h"

namespace ladle {
namespace {

TargetMode mode_of(const Arguments& options) {
  if (options.has("delete-target-dir") || options.has("replace")) return TargetMode::kReplace;
  return options.has("append") || options.text("incremental") == "append" ? TargetMode::kAppend : TargetMode::kCreate;
}

std::vector<std::string> merge_key_of(const JobSpec& spec) {
  const Arguments& options = spec.options;
  const Merging merging = spec.sink().merging;
  if (!options.has("merge-key") || merging == Merging::kNever) return {};
  // As in Sqoop, only lastmodified merges files, and only where it is not told to append or replace.
  if (merging == Merging::kAlways ||
      (options.text("incremental") == "lastmodified" && mode_of(options) == TargetMode::kCreate))
    return parse_list(options.text("merge-key"));
  log::warning("--merge-key has no effect except with --incremental lastmodified, and without --append.");
  return {};
}

// If `stays`, its tasks take one table after another.
std::unique_ptr<Runner> open_cluster(const JobSpec& spec, bool stays, const std::stop_token& stop) {
  const Arguments& options = spec.options;
  const std::string_view action = spec.to.connector != kTableConnector ? "import" : "export";
  const bool copies = spec.from.connector == spec.to.connector;
  return yarn::make_runner(
      {.job = to_bytes(spec),
       .properties = options.properties(),
       .own_properties = options.own_properties(),
       .given_name = options.text("mapreduce-job-name"),
       .job_name = std::string(trim(fmt::format("ladle {} {}", copies ? "copy" : action, options.text("table")))),
       .hadoop_home = options.text("hadoop-home"),
       .mapred_home = options.text("hadoop-mapred-home"),
       .verbose = options.has("verbose")},
      stays, stop);
}

// What cannot be learnt or recorded now is left to the next run. Should another run have taken the target meanwhile,
// this one does not wait for it.
void tidy(const JobSpec& spec, Ledger& ledger) {
  log::or_warn("The job's next run will finish this one's record.", [&] {
    const std::stop_source at_once;
    at_once.request_stop();
    settle(spec, ledger, at_once.get_token());
  });
}

}  // namespace

/// One attempt at moving one source's rows.
struct PreparedJob::Move {
  Source& source;
  const Destination& destination;
  const RunContext& context;
  Attempt& attempt;
  /// Null for threads.
  Runner* cluster = nullptr;
  /// Null except in a sync.
  const Keeping* keeping = nullptr;
};

PreparedJob::PreparedJob(JobSpec spec) : spec_(std::move(spec)) {
  check_job(spec_);
  for (const IdleOptions& idle : idle_options(spec_))
    log::warning(fmt::format("{}, these have no effect: {}.", idle.circumstance, join(idle.options, ", ")));
  warn_of_odd_mappers(spec_.options);
  transfer_ = transfer_options(spec_.options);
  transfer_.mappings_may_miss |= spec_.takes_all_tables;
  key_ = merge_key_of(spec_);
  origin_ = spec_.source().make(spec_.from.options, spec_.situation());
  if (!spec_.takes_all_tables || !spec_.table.empty()) destination_ = destination_for(spec_.table);
}

std::unique_ptr<Destination> PreparedJob::destination_for(const std::string& table) const {
  Situation situation = spec_.situation();
  situation.table = table;
  return spec_.sink().make(spec_.to.options, situation);
}

ReadRequest PreparedJob::read_request(bool is_remote) const {
  return {.readers = mappers(spec_.options),
          .is_remote = is_remote,
          .keeps_instants = spec_.keeps_instants(),
          .allowed_losses = transfer_.allowed_losses};
}

WriteRequest PreparedJob::write_request(Source& source, bool is_rehearsal) const {
  WriteRequest request{.mode = mode_of(spec_.options),
                       .key = key_,
                       .writers = mappers(spec_.options),
                       .validate = spec_.options.has("validate"),
                       .is_rehearsal = is_rehearsal,
                       .allowed_losses = transfer_.allowed_losses,
                       .source = source.facts(),
                       .expected_rows = [&source] { return source.expected_rows(); }};
  if (const auto identity = spec_.options.value("identity")) request.source.identity = *identity;
  if (source.advance()) request.advance = [&source] { return source.advance().value_or(Advance()); };
  return request;
}

TransferResult PreparedJob::stage_rows(const Move& move, Sink& sink, const Demand& demand, bool is_database) const {
  const RunContext& context = move.context;
  TransferOptions options = transfer_;
  options.survey = context.is_survey;
  if (context.throttle) options.throttle = context.throttle;
  // They then describe the target's columns, and no column of the source is converted for them.
  if (demand.columns && !is_database) options.mappings.clear();
  Runner& runner = move.cluster != nullptr && !move.source.is_idle() ? *move.cluster : thread_runner();
  if (!spec_.options.has("resume") || context.is_survey)
    return transfer(move.source, sink, options, context.stop, context.progress, runner);

  const auto resuming = ResumingSource::over(move.source, move.source.facts().identity + "\n" + demand.target);
  try {
    TransferResult result = transfer(*resuming, sink, options, context.stop, context.progress, runner);
    result.resumed = resuming->remark();
    // Before the commit, or a run that is killed just after it would leave these rows to the next night's.
    resuming->forget();
    return result;
  } catch (const Error& error) {
    // The row that is at fault may be among those that were kept, and is going to be mended at the source.
    if (error.kind() == ErrorKind::kData) resuming->forget();
    throw;
  }
}

JobResult PreparedJob::move_rows(const Move& move) const {
  Source& source = move.source;
  const RunContext& context = move.context;
  WriteRequest request = write_request(source, context.is_survey);
  if (request.source.has_nothing_new) return {};
  const Keeping* const keeping = move.keeping;
  if (keeping != nullptr) {
    request.mode = keeping->mode;
    request.key = keeping->key;
    request.upkeep = keeping->upkeep;
  }
  const bool merges = !request.key.empty();
  if (!request.source.can_be_read_again) move.attempt.forbid_repeat();
  Ledger* const ledger = request.advance && !context.is_survey ? context.ledger : nullptr;
  if (ledger != nullptr) {
    request.issue_token = [ledger, advance = request.advance](const std::string& address) {
      return ledger->promise(advance().next, address);
    };
  }
  const bool is_database = request.source.is_database;
  const std::unique_ptr<Sink> sink = move.destination.open(std::move(request), context.stop);
  const auto watch = move.attempt.watch(*sink);

  Demand demand = sink->demand();
  demand.merges |= merges;
  demand.target = move.destination.shown();
  if (keeping != nullptr && keeping->needs_empty_target && demand.starts_empty && !demand.starts_empty()) {
    fail(ErrorKind::kUsage,
         "The target, {}, already has rows, which a first copy could repeat. To replace them, use --reload. To go on "
         "after them, give the table a last-value.",
         demand.target);
  }
  if (keeping != nullptr && keeping->needs_rows && demand.starts_empty && demand.starts_empty())
    throw NeedsCopy("its target has been emptied or removed");
  source.begin(demand);

  JobResult result;
  try {
    result.transfer = stage_rows(move, *sink, demand, is_database);
  } catch (const Setback& error) {
    if (sink->can_start_over()) throw;
    fail(error.kind(), "{} Some of the rows may be in: look before running it again.", error.what());
  }
  result.advance = source.advance();
  if (result.transfer.written.rows > 0 || !result.advance || result.advance->commits_without_rows) {
    const Stopwatch stopwatch;
    try {
      result.commit = sink->commit();
    } catch (const Error&) {
      if (ledger != nullptr && sink->can_start_over()) ledger->withdraw();
      throw;
    }
    result.commit_seconds = stopwatch.seconds();
  }
  if (ledger != nullptr && result.advance) ledger->confirm(result.advance->next);
  return result;
}

JobResult PreparedJob::run(const RunContext& context) const {
  ReadRequest request = read_request(spec_.situation().is_remote && !context.is_survey);
  if (context.ledger != nullptr) {
    settle(spec_, *context.ledger, context.stop);
    request.position = context.ledger->position();
  }
  const ScopeExit tidy_ledger([&] {
    if (context.ledger != nullptr) tidy(spec_, *context.ledger);
  });
  RetryPolicy retry = transfer_.retry;
  retry.on_retry = context.on_retry;
  return with_retries(retry, context.stop, context.progress, [&](Attempt& attempt) {
    const std::unique_ptr<Source> source = origin_->open(request, context.stop);
    const std::unique_ptr<Runner> cluster = request.is_remote ? open_cluster(spec_, false, context.stop) : nullptr;
    return move_rows({.source = *source,
                      .destination = *destination_,
                      .context = context,
                      .attempt = attempt,
                      .cluster = cluster.get()});
  });
}

JobResult PreparedJob::keep(Source& source, const Keeping& keeping, const RunContext& context, Attempt& attempt) const {
  return move_rows(
      {.source = source, .destination = *destination_, .context = context, .attempt = attempt, .keeping = &keeping});
}

void PreparedJob::run_all(const RunContext& context, const std::function<void(TableResult)>& on_done) const {
  const ReadRequest request = read_request(spec_.situation().is_remote && !context.is_survey);
  std::unique_ptr<Runner> cluster;
  std::mutex mutex;
  std::map<std::string, TableResult> moved;

  const auto refuse_shared_targets = [&](std::span<const std::string> tables) {
    std::map<std::string, std::string> by_target;
    for (const std::string& table : context.is_survey ? std::span<const std::string>() : tables) {
      std::unique_ptr<Destination> destination;
      try {
        destination = destination_for(table);
      } catch (const Error&) {
        continue;  // It fails by itself when its turn comes.
      }
      if (destination->can_be_shared()) return;
      if (const auto [other, is_first] = by_target.emplace(destination->address(), table); !is_first) {
        fail(ErrorKind::kUsage,
             "The tables '{}' and '{}' would both go to {}. Leave one out with --exclude-tables, and import it by "
             "itself under another name.",
             other->second, table, other->first);
      }
    }
  };
  const auto move_table = [&](const std::string& table, std::span<Source* const> shards, Attempt& attempt) {
    if (request.is_remote && !cluster) cluster = open_cluster(spec_, true, context.stop);
    const std::unique_ptr<Destination> destination = destination_for(table);
    JobResult result = move_rows({.source = *shards.front(),
                                  .destination = *destination,
                                  .context = context,
                                  .attempt = attempt,
                                  .cluster = cluster.get()});
    const std::scoped_lock lock(mutex);
    moved[table] = {.target = destination->shown(), .result = std::move(result)};
  };
  const auto report = [&](const TableOutcome& outcome) {
    std::unique_lock lock(mutex);
    TableResult done = std::move(moved[outcome.table]);
    lock.unlock();
    done.outcome = outcome;
    on_done(std::move(done));
  };
  RetryPolicy retry = transfer_.retry;
  retry.on_retry = context.on_retry;
  origin_->read_all(request,
                    {.approve = refuse_shared_targets,
                     .move = move_table,
                     .on_snapshot_end = [&] { cluster.reset(); },
                     .on_done = report},
                    retry, context.stop, context.progress);
}

std::vector<Trial> PreparedJob::trials(const std::stop_token& stop) const {
  const auto prepare = [this, stop](bool is_rehearsal) {
    ReadRequest request = read_request(false);
    request.readers = 1;
    const std::unique_ptr<Source> source = origin_->open(request, stop);
    destination_->open(write_request(*source, is_rehearsal), stop)->prepare(transfer_.mapped(source->schema()), false);
  };
  std::vector<Trial> trials{origin_->trial(read_request(false), stop)};
  trials.append_range(destination_->trials(prepare, stop));
  return trials;
}

JobSpec job_for_table(JobSpec all, const std::string& table) {
  all.table = table;
  all.from.options.set("table", table);
  return all;
}

Schema offered_columns(const Endpoint& from, const std::stop_token& stop) {
  const JobSpec spec{.from = from, .to = from, .options = from.options};
  const std::unique_ptr<Origin> origin = spec.source().make(from.options, {});
  return transfer_options(from.options).mapped(origin->open({.rereads = true}, stop)->schema());
}

bool settle(const JobSpec& spec, Ledger& ledger, const std::stop_token& stop) {
  // The job may have been given another sink since it made the promise.
  const auto keeper_of = [](const Promise& promise) {
    for (const Connector* connector : all_connectors()) {
      const TokenKeeping tokens = connector->sink ? connector->sink->tokens : TokenKeeping();
      if (!tokens.scheme.empty() && promise.target.starts_with(tokens.scheme)) return tokens;
    }
    return connector_named(kDirectoryConnector).sink.value_or(SinkRole()).tokens;
  };
  const Arguments& options = spec.to.options;
  return ledger.settle(
      {.was_committed =
           [&](const Promise& promise) { return keeper_of(promise).was_committed(options, promise, stop); },
       .discard =
           [&](const Promise& promise) {
             if (const auto discard = keeper_of(promise).discard) discard(options, promise);
           }});
}

void run_remote_task(const std::stop_token& stop) {
  const auto ends_of = [](const std::string& job) {
    const JobSpec spec = job_from_bytes(job);
    return TaskEnds{.reader = spec.source().open_reader, .writer = spec.sink().open_writer};
  };
  yarn::run_task(ends_of, stop);
}

}  // namespace ladle
