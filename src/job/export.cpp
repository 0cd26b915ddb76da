#include "job/export.h"

#include <algorithm>

#include "connector/dataset.h"
#include "connector/drivers.h"
#include "connector/hive_source.h"
#include "connector/names.h"
#include "connector/snapshot.h"
#include "connector/table_sink.h"
#include "connector/table_source.h"
#include "core/setback.h"
#include "core/stopwatch.h"
#include "storage/local.h"

namespace ladle {
namespace {

class LoadJob {
 public:
  /// The rejects are as private as the file `origin`.
  LoadJob(const LoadSpec& spec, const std::stop_token& stop, const std::optional<Location>& origin = std::nullopt)
      : spec_(spec),
        stop_(stop),
        rejects_(spec.rejects_file ? std::make_unique<Rejects>(*spec.rejects_file, spec.max_rejects, origin) : nullptr),
        sink_(make_table_sink(spec.database, spec.target, spec.mappers, rejects_.get(), stop)) {}

  TableSink& sink() const { return *sink_; }
  /// Of records with one key the last must win, which it does if they arrive in order.
  int readers() const { return spec_.target.update_key.empty() ? spec_.mappers : 1; }

  /// `snapshot` is that of a source that reads a table.
  TransferResult stage(Source& source, Progress* progress, const Snapshot* snapshot = nullptr) const {
    TransferOptions options = spec_.transfer;
    options.rejects = rejects_.get();
    if (snapshot != nullptr) return snapshot->transfer(source, *sink_, options, progress);
    if (spec_.runner) return spec_.runner->hire({}, stop_)->transfer(source, *sink_, options, progress);
    return transfer(source, *sink_, options, stop_, progress);
  }

  /// Commits what `stage_all` has staged.
  LoadResult run(Attempt& attempt, const std::function<TransferResult()>& stage_all) const {
    const auto watch = attempt.watch(*sink_);
    const Stopwatch stopwatch;
    TransferResult staged;
    try {
      staged = stage_all();
      sink_->flush();
    } catch (const Setback& error) {
      if (sink_->can_start_over()) throw;
      fail(error.kind(), "{} Some of the rows may be in: look before running it again.", error.what());
    }
    staged.seconds = stopwatch.seconds();
    if (rejects_) rejects_->keep();
    commit(*sink_, staged);
    return {.transfer = std::move(staged),
            .counts = sink_->counts(),
            .rejected = rejects_ ? rejects_->count() : 0,
            .rejects_file = rejects_ ? rejects_->path() : "",
            .remarks = sink_->remarks()};
  }

 private:
  const LoadSpec& spec_;
  const std::stop_token& stop_;
  std::unique_ptr<Rejects> rejects_;
  std::unique_ptr<TableSink> sink_;
};

TableModel model_of(db::Connection& connection, const TableSpec& source, const Selection& selection,
                    const LoadSpec& spec, TableSink* same_engine) {
  TableModel model;
  if (std::ranges::all_of(selection.key, [&](size_t column) { return column < selection.width; })) {
    for (const size_t column : selection.key) model.primary_key.push_back(selection.columns[column].column.name);
  }
  if (same_engine == nullptr || selection.query) return model;
  const db::Target table = connection.loading()->describe_table(
      require_table(connection, source.schema, source.table, source.names_ignore_case));
  for (size_t i = 0; i < selection.width; ++i) {
    const auto column = std::ranges::find(table.columns, selection.columns[i].column.name,
                                          [](const db::TargetColumn& c) { return c.column.name; });
    if (column == table.columns.end()) db::fail_columns_changed();
    const auto mapping = std::ranges::find(spec.transfer.mappings, column->column.name, &JavaMapping::column);
    const bool becomes_bytes = mapping != spec.transfer.mappings.end() && mapping->kind == Kind::kBinary;
    model.sql_types.push_back(!becomes_bytes && same_engine->has_type(*column) ? column->sql_type + column->collation
                                                                               : "");
  }
  return model;
}

void refuse_as_input(const Location& rejects, std::span<const Location> inputs) {
  for (const Location& input : inputs) {
    if (input.uri() != rejects.uri() && input.uri() != rejects.uri() + ".reasons") continue;
    fail(ErrorKind::kUsage, "--rejects would replace '{}', which is being exported. Give it a place outside the input.",
         input.shown());
  }
}

bool is_same_file(const db::Url& a, const db::Url& b) {
  return a.engine == db::Engine::kSqlite && b.engine == a.engine &&
         local_location(a.database).path == local_location(b.database).path;
}

}  // namespace

LoadResult run_export(const FileSourceSpec& files, const LoadSpec& spec, const std::stop_token& stop,
                      Progress* progress) {
  return with_retries(spec.transfer.retry, stop, progress, [&](Attempt& attempt) {
    FileSourceSpec listed = files;
    listed.only = files.files();
    if (spec.rejects_file) refuse_as_input(*spec.rejects_file, listed.only);
    const LoadJob job(spec, stop, listed.only.empty() ? std::nullopt : std::optional(listed.only.front()));
    if (!can_be_read_again(listed.only)) attempt.forbid_repeat();
    return job.run(
        attempt, [&] { return job.stage(*make_file_source(listed, job.sink().expected(), job.readers()), progress); });
  });
}

LoadResult run_hive_export(const HiveSpec& hive, const LoadSpec& spec, const std::stop_token& stop,
                           Progress* progress) {
  return with_retries(spec.transfer.retry, stop, progress, [&](Attempt& attempt) {
    const LoadJob job(spec, stop);
    return job.run(attempt, [&] {
      return job.stage(*make_hive_source(hive, job.sink().expected(), job.readers(), spec.transfer.zone, stop),
                       progress);
    });
  });
}

TransferResult survey_export(const FileSourceSpec& files, const std::optional<HiveSpec>& hive, const LoadSpec& spec,
                             const std::stop_token& stop, Progress* progress) {
  const std::unique_ptr<TableSink> sink = make_table_rehearsal(spec.database, spec.target, stop);
  TransferOptions options = spec.transfer;
  options.survey = true;
  const std::unique_ptr<Source> source =
      hive ? make_hive_source(*hive, sink->expected(), spec.mappers, options.zone, stop)
           : make_file_source(files, sink->expected(), spec.mappers);
  return transfer(*source, *sink, options, stop, progress);
}

LoadResult run_copy(db::ConnectOptions database, const TableSpec& source, const LoadSpec& spec,
                    const std::stop_token& stop, Progress* progress) {
  LoadSpec to = spec;
  to.target.moves_counters = true;
  // Our own reader keeps the file from being written until it is done.
  if (is_same_file(database.url, spec.database.url)) {
    to.database.url.parameters.set("cache_spill", "false");
    database.holds_locks = true;
  }
  return with_retries(spec.transfer.retry, stop, progress, [&](Attempt& attempt) {
    std::unique_ptr<db::Connection> reading = connect_database(database, stop);
    const LoadJob job(to, stop);
    return job.run(attempt, [&] {
      // It is closed before the commit.
      const std::unique_ptr<db::Connection> first = std::move(reading);
      Selection selection = select_rows(*first, source, job.readers() > 1);
      const bool same_engine =
          database.url.engine == spec.database.url.engine && database.url.engine != db::Engine::kJdbc;
      if (!job.sink().expected())
        job.sink().set_model(model_of(*first, source, selection, spec, same_engine ? &job.sink() : nullptr));
      if (job.readers() > 1 && !selection.obstacle.empty()) note_fewer_readers(1, selection.obstacle);
      const Snapshot snapshot(*first, selection.scope, selection.useful_readers(job.readers()), database, stop,
                              spec.runner.get());
      return job.stage(*make_table_source(std::move(selection), snapshot.readers()), progress, &snapshot);
    });
  });
}

}  // namespace ladle
