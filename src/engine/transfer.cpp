#include "engine/transfer.h"

#include <algorithm>

#include "core/error.h"
#include "core/stopwatch.h"
#include "db/lock_watch.h"

namespace ladle {
namespace {

// All but what the source will deliver.
Route route_to(const Schema& offered, const Schema& stored, const TransferOptions& options) {
  Route route{.mapped = offered, .stored = stored, .zone = options.zone};
  const std::vector<JavaMapping> named = options.mappings_for(offered);
  const std::vector<const JavaMapping*> mappings = match_mappings(offered, named);
  for (size_t i = 0; i < offered.size(); ++i) {
    Column& mapped = route.mapped[i];
    // Digits go straight from the source to a sink that wants digits, which spares work and lets NaN through.
    const bool has_digits = mapped.kind == Kind::kDecimal || (mappings[i] == nullptr && is_finer_than_micros(mapped));
    if (stored[i].kind == Kind::kNumberText && has_digits) mapped.kind = Kind::kNumberText;
    route.wishes.push_back({.kind = mapped.kind, .named = mappings[i] != nullptr});
  }
  return route;
}

WorkDone run_unless_in_the_way(Work& work, const std::stop_token& stop, Runner& runner) {
  std::stop_source halt;
  const std::stop_callback on_stop(stop, [&] { halt.request_stop(); });
  const std::stop_callback on_giving_way(work.reading.given_way, [&] { halt.request_stop(); });
  work.stop = halt.get_token();
  try {
    return runner.run(work);
  } catch (const Error&) {
    if (!work.reading.given_way.stop_requested() || stop.stop_requested()) throw;
    db::fail_as_in_the_way();
  }
}

}  // namespace

std::vector<JavaMapping> TransferOptions::mappings_for(const Schema& schema) const {
  std::vector<JavaMapping> meant = mappings;
  std::erase_if(meant, [&](const JavaMapping& mapping) {
    return mappings_may_miss && !std::ranges::contains(schema, mapping.column, &Column::name);
  });
  return meant;
}

TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, const std::stop_token& stop,
                        Progress* progress, Runner& runner) {
  const Stopwatch stopwatch;
  TransferResult result{.schema = options.mapped(source.schema())};
  Work work{.source = source,
            .sink = sink,
            .writing = sink.prepare(result.schema, runner.is_remote()),
            .throttle = options.throttle.get(),
            .progress = progress};
  Route route = route_to(result.schema, work.writing.stored, options);
  work.reading = source.plan(route.wishes);
  route.delivered = work.reading.delivered;
  route.key = work.reading.key;
  route.source_zone = work.reading.zone;
  work.task.route = std::move(route);
  work.task.writing = work.writing.details;
  work.task.allowed_losses = options.allowed_losses;
  work.task.survey = options.survey;
  work.task.reconnections = options.retry.retries;
  if (progress != nullptr && progress->expected_rows == 0) progress->expected_rows = source.expected_rows().value_or(0);

  WorkDone done = run_unless_in_the_way(work, stop, runner);
  LossCounts losses;
  for (const TaskReport& report : done.reports) {
    result.written += report.written;
    result.obstacles.append_range(report.obstacles);
    for (const auto& [where, values] : report.losses) losses[where] += values;
  }
  for (const auto& [where, values] : losses)
    result.losses.push_back(
        {.column = work.reading.delivered[where.first].name, .loss = where.second, .values = values});
  result.job = std::move(done.job);
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace ladle
