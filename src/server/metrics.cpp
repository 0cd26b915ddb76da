#include "server/metrics.h"

#include <algorithm>

#include "core/prometheus.h"
#include "core/version.h"

namespace ladle::server {

std::string metrics_text(const Service& service) {
  using enum sqoop2::State;
  const auto contents = service.repository.contents();
  const auto latest = service.scheduler.latest_runs();
  auto totals = service.scheduler.totals();
  // Prometheus has a label `job` of its own, so ours is `name`.
  PrometheusText page;
  const auto single = [&](std::string_view name, std::string_view help, auto value) {
    page.begin(name, help);
    page.add({}, value);
  };
  const auto runs_that_are = [&](sqoop2::State state) {
    return std::ranges::count_if(latest, [&](const auto& entry) { return entry.second.state == state; });
  };
  const auto of_totals = [&](std::string_view name, std::string_view help, auto Totals::* member) {
    page.begin(name, help);
    for (const auto& [id, job] : contents->jobs) page.add({{"name", job->name}}, totals[id].*member);
  };
  const auto of_latest = [&](std::string_view name, std::string_view help, bool is_over, auto value_of) {
    page.begin(name, help);
    for (const auto& [id, run] : latest) {
      if (run.is_over() == is_over && contents->jobs.contains(id))
        page.add({{"name", contents->jobs.at(id)->name}}, value_of(run));
    }
  };

  page.begin("ladle_build_info", "The version of the server.");
  page.add({{"version", version()}}, 1);
  single("ladle_links", "The number of links.", contents->links.size());
  single("ladle_jobs", "The number of jobs.", contents->jobs.size());
  single("ladle_runs_queued", "The runs that wait for their turn.", runs_that_are(kQueued));
  single("ladle_runs_running", "The runs under way.", runs_that_are(kRunning));
  single("ladle_runs_limit", "The most runs that may be under way.", service.settings.concurrency);

  page.begin("ladle_runs_total", "The runs that have ended.");
  for (const auto& [id, job] : contents->jobs) {
    for (const sqoop2::State state : {kSucceeded, kFailed, kStopped})
      page.add({{"name", job->name}, {"outcome", name_of(state)}}, totals[id].runs[state]);
  }
  of_totals("ladle_rows_total", "The rows that runs have committed.", &Totals::rows);
  of_totals("ladle_bytes_total", "The bytes that runs have committed.", &Totals::bytes);
  of_totals("ladle_run_seconds_total", "The time that ended runs took.", &Totals::seconds);

  of_latest("ladle_run_rows", "The rows that a run under way has moved.", false,
            [](const auto& run) { return run.rows; });
  of_latest("ladle_last_run_succeeded", "1 if the job's latest run succeeded, and 0 if it did not.", true,
            [](const auto& run) { return run.state == kSucceeded ? 1 : 0; });
  of_latest("ladle_last_run_end_timestamp_seconds", "When the job's latest run ended.", true,
            [](const auto& run) { return run.ended / 1000; });
  return page.take();
}

}  // namespace ladle::server
