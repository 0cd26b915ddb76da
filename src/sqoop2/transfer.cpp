#include "sqoop2/transfer.h"

#include <algorithm>
#include <regex>

#include "connector/dataset.h"
#include "connector/drivers.h"
#include "core/log.h"
#include "core/strings.h"
#include "format/sqoop2/csv.h"
#include "format/sqoop2/format.h"
#include "job/export.h"
#include "job/import.h"
#include "sqoop2/checks.h"
#include "sqoop2/endpoints.h"
#include "sqoop2/job_ledger.h"
#include "sqoop2/new_files.h"
#include "sqoop2/secrets.h"
#include "storage/locator/locate.h"

namespace ladle::sqoop2 {
namespace {

constexpr int64_t kDefaultExtractors = 10;

Link usable_link(Link link, const store::Vault& vault) {
  link.values = require_unsealed(link, vault);
  Problems problems;
  check_link(link, problems);
  if (problems.has_error()) fail(ErrorKind::kUsage, "Link '{}' cannot be used. {}", link.name, problems.first_error());
  return link;
}

// Whether the first of the files that has any bytes holds lines of CSV.
bool starts_with_lines(const FileSourceSpec& files) {
  for (const Location& location : files.files()) {
    const std::unique_ptr<InputFile> file = location.open();
    if (file->size() > 0) return sqoop2_format::holds_lines(*file, format_of(*file));
  }
  return true;
}

class JobRun {
 public:
  JobRun(Repository& repository, const Contents& contents, const Job& job, const Site& site, std::stop_token stop,
         Progress& progress)
      : job_(job),
        site_(site),
        stop_(std::move(stop)),
        progress_(progress),
        from_(usable_link(contents.source_of(job), open_vault())),
        to_(usable_link(contents.target_of(job), open_vault())),
        source_properties_(site.properties(link_properties(from_))),
        target_properties_(site.properties(link_properties(to_))),
        properties_(site.properties(own_properties())),
        ledger_(repository, job) {}

  Transferred run() {
    JobProblems problems;
    check_job(job_, from_.connector, to_.connector, problems);
    if (const std::string error = first_error_of(problems); !error.empty()) throw Error(ErrorKind::kUsage, error);
    ledger_.settle(target_properties_, stop_);
    TransferResult result;
    try {
      result = from_.connector == ConnectorId::kJdbc ? from_table() : from_files();
    } catch (const Error& error) {
      // A server that rejects the rows at their commit has not taken them.
      if (is_incremental()) tidy_ledger(loads_table() && error.kind() == ErrorKind::kData);
      throw;
    }
    for (const CountedLoss& loss : result.losses) {
      log::warning(fmt::format("Job '{}' accepted the loss {} in {} values of column '{}'.", job_.name,
                               name_of(loss.loss), with_commas(loss.values), loss.column));
    }
    if (!is_incremental()) return {.written = result.written};
    tidy_ledger(false);
    return {.written = result.written, .last_value = ledger_.position().last_value.value_or("")};
  }

 private:
  bool is_incremental() const { return !job_.position_input().empty(); }
  bool loads_table() const { return to_.connector == ConnectorId::kJdbc; }

  // For the transfer as a whole. Each link's files are reached with its own alone, so that its keys go nowhere else.
  Properties own_properties() const {
    Properties own = link_properties(from_);
    const Properties of_target = link_properties(to_);
    for (const auto& [name, value] : of_target.entries()) own.set(name, value);
    if (const auto jars = job_.driver.list("jarConfig.extraJars"); !jars.empty()) own.set("tmpjars", join(jars, ","));
    return own;
  }

  // Each task both extracts and loads.
  int tasks() const {
    const int64_t extractors = job_.driver.integer("throttlingConfig.numExtractors").value_or(kDefaultExtractors);
    return static_cast<int>(
        std::min(extractors, job_.driver.integer("throttlingConfig.numLoaders").value_or(extractors)));
  }

  // What cannot be recorded now is left to the next run.
  void tidy_ledger(bool commit_failed) {
    try {
      const std::stop_source at_once;
      at_once.request_stop();
      commit_failed ? ledger_.withdraw() : ledger_.settle(target_properties_, at_once.get_token());
    } catch (const Error& error) {
      log::warning(error.what());
    }
  }

  LoadSpec load_spec() const {
    LoadSpec spec{.database = database_of(to_, site_, properties_),
                  .target = table_target(job_.to),
                  .transfer = site_.transfer(properties_),
                  .mappers = tasks()};
    spec.runner = site_.runner(properties_, job_.name);
    spec.target.may_skip = allows(spec.transfer.allowed_losses, Loss::kSkippedRows);
    if (from_.connector == ConnectorId::kJdbc) spec.database.session_timestamps = false;
    return spec;
  }

  // All but the source.
  JobSpec delivery_spec(const std::string& table) const {
    JobSpec spec{.transfer = site_.transfer(properties_), .mappers = tasks()};
    const FormatOptions format = output_options(job_.to, site_.format(properties_, table));
    if (loads_table()) {
      LoadSpec load = load_spec();
      // The source may be the same file, whose reader keeps it from being written until it is done.
      if (load.database.url.engine == db::Engine::kSqlite) load.database.url.parameters.set("cache_spill", "false");
      spec.destination = table_destination(load.database, load.target);
    } else if (to_.connector == ConnectorId::kKafka) {
      spec.sink.format = format;
      spec.destination = topic_destination(to_, job_, target_properties_, format);
    } else {
      spec.sink = output_directory(job_.to, target_properties_, format, stop_);
    }
    return spec;
  }

  TransferResult from_table() {
    db::ConnectOptions database = database_of(from_, site_, properties_);
    TableSpec source = table_source(job_.from);
    if (loads_table()) {
      database.session_timestamps = false;
      // In one file, our own writer would pass for another's.
      if (database.url.engine == db::Engine::kSqlite && database.url.database == load_spec().database.url.database)
        database.holds_locks = true;
      if (source.columns.empty() && source.query.empty()) source.columns = table_target(job_.to).columns;
      if (!is_incremental()) return run_copy(database, source, load_spec(), stop_, &progress_).transfer;
    }
    JobSpec spec = delivery_spec(source.table);
    spec.source = std::move(source);
    spec.runner = site_.runner(properties_, job_.name);
    spec.database = std::move(database);
    if (spec.sink.format.types == TypeSystem::kLogical) spec.database.session_timestamps = false;
    if (!is_incremental()) return run_import(spec, stop_, &progress_);
    const IncrementalSpec incremental{.check_column = job_.from.text("incrementalRead.checkColumn"),
                                      .from = ledger_.position()};
    return run_incremental(spec, incremental, &ledger_, stop_, &progress_).transfer.value_or(TransferResult{});
  }

  TransferResult from_files() {
    FileSourceSpec files{.dataset = locate(job_.from.text("fromJobConfig.inputDirectory"), source_properties_),
                         .format = site_.format(properties_, ""),
                         .keep_records = false};
    files.format.types = TypeSystem::kSqoop2;
    files.format.text = {.null_string = null_text(job_.from, "fromJobConfig")};
    if (!is_incremental())
      return loads_table() ? run_export(files, load_spec(), stop_, &progress_).transfer : deliver(files, nullptr);

    const NewFiles fresh = find_new_files(files.dataset, ledger_.position());
    if (fresh.files.empty()) return {};
    files.only = fresh.files;
    TransferResult result = deliver(files, &fresh.next);
    ledger_.confirm(fresh.next);
    return result;
  }

  // `next` is null unless the job is incremental.
  TransferResult deliver(const FileSourceSpec& files, const Position* next) {
    return with_retries(site_.transfer(properties_).retry, stop_, &progress_,
                        [&](Attempt& attempt) { return deliver_once(files, next, attempt); });
  }

  TransferResult deliver_once(const FileSourceSpec& files, const Position* next, Attempt& attempt) {
    JobSpec spec = delivery_spec("");
    Delivery delivery{.files = spec.sink, .tasks = spec.mappers};
    if (next != nullptr) {
      spec.sink.witness = [&](const Location& target) { return ledger_.promise(*next, target.uri()); };
      delivery.receipt = [&](const std::string& address) {
        return Receipt{.token = address.empty() ? "" : ledger_.promise(*next, address)};
      };
    }
    const std::unique_ptr<Sink> sink =
        spec.destination ? spec.destination->open(delivery, stop_) : make_directory_sink(spec.sink, stop_);
    const auto watch = attempt.watch(*sink);
    if (!can_be_read_again(files.files())) attempt.forbid_repeat();
    std::optional<Schema> expected;
    if (const auto* table = dynamic_cast<const TableSink*>(sink.get())) {
      expected = table->expected();
    } else if (spec.sink.format.types == TypeSystem::kSqoop2 && starts_with_lines(files)) {
      expected = Schema{sqoop2_format::whole_line()};
    }
    TransferResult result =
        transfer(*make_file_source(files, expected, spec.mappers), *sink, spec.transfer, stop_, &progress_);
    commit(*sink, result);
    return result;
  }

  const Job& job_;
  const Site& site_;
  std::stop_token stop_;
  Progress& progress_;
  Link from_;
  Link to_;
  Properties source_properties_;
  Properties target_properties_;
  Properties properties_;
  JobLedger ledger_;
};

}  // namespace

Transferred run_job(Repository& repository, int64_t job, const Site& site, const std::stop_token& stop,
                    Progress& progress) {
  const std::shared_ptr<const Contents> contents = repository.contents();
  try {
    return JobRun(repository, *contents, *contents->jobs.at(job), site, stop, progress).run();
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
  connect_database(database_of(link, site, site.properties({})), stop);
}

}  // namespace ladle::sqoop2
