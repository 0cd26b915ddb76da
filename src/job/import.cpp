#include "job/import.h"

#include "connector/drivers.h"
#include "connector/hive_sink.h"
#include "connector/merging_sink.h"
#include "connector/snapshot.h"
#include "connector/table_source.h"
#include "core/error.h"
#include "engine/route.h"
#include "storage/local.h"

namespace ladle {

std::unique_ptr<Sink> open_sink(const JobSpec& spec, const Selection& rows, const std::stop_token& stop,
                                decltype(Delivery::receipt) receipt) {
  if (spec.destination) {
    Delivery delivery{.files = spec.sink,
                      .merge_key = spec.merge_key,
                      .tasks = spec.mappers,
                      .rehearsal = spec.transfer.survey,
                      .receipt = std::move(receipt)};
    delivery.files.witness = {};
    for (const size_t part : rows.key) delivery.primary_key.push_back(rows.columns[part].column.name);
    return spec.destination->open(std::move(delivery), stop);
  }
  if (spec.hive) {
    return spec.transfer.survey ? make_hive_rehearsal(*spec.hive, spec.sink, stop)
                                : make_hive_sink(*spec.hive, spec.sink, spec.merge_key, stop);
  }
  if (spec.transfer.survey) return make_discarding_sink(spec.sink.format, spec.sink.inline_lob_limit);
  if (spec.database.url.engine == db::Engine::kSqlite && spec.sink.mode == TargetMode::kReplace &&
      spec.sink.target.files->is_local() &&
      (local_location(spec.database.url.database).path + "/").starts_with(spec.sink.target.path + "/")) {
    fail(ErrorKind::kUsage, "--delete-target-dir would delete the database itself, which is in '{}'.",
         spec.sink.target.path);
  }
  if (!spec.merge_key.empty()) return make_merging_sink(spec.sink, spec.merge_key, stop);
  return make_directory_sink(spec.sink, stop);
}

Schema imported_columns(const JobSpec& spec, const std::stop_token& stop) {
  const Selection selection = select_rows(*connect_database(spec.database, stop), spec.source, false);
  Schema schema;
  for (size_t i = 0; i < selection.width; ++i) schema.push_back(selection.columns[i].column);
  return apply_mappings(schema, mappings_for(schema, spec.transfer));
}

TransferResult run_import(const JobSpec& spec, const std::stop_token& stop, Progress* progress) {
  return with_retries(spec.transfer.retry, stop, progress, [&](Attempt& attempt) {
    std::unique_ptr<db::Connection> first = connect_database(spec.database, stop);
    Selection selection = select_rows(*first, spec.source, spec.mappers > 1);
    const std::unique_ptr<Sink> sink = open_sink(spec, selection, stop);
    const auto watch = attempt.watch(*sink);
    if (spec.mappers > 1 && !selection.obstacle.empty()) note_fewer_readers(1, selection.obstacle);
    TransferResult result;
    {
      // The source's locks are not kept for the commit.
      const std::unique_ptr<db::Connection> reader = std::move(first);
      const Snapshot snapshot(*reader, selection.scope, selection.useful_readers(spec.mappers), spec.database, stop,
                              spec.runner.get());
      result = snapshot.transfer(*make_table_source(std::move(selection), snapshot.readers()), *sink, spec.transfer,
                                 progress);
    }
    commit(*sink, result);
    return result;
  });
}

}  // namespace ladle
