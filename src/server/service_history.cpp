#include "server/service_history.h"

#include <algorithm>

#include "sqoop2/wire.h"

namespace ladle::server {
namespace {

class ServiceHistory final : public store::History {
 public:
  explicit ServiceHistory(Service& service) : service_(service) {}

  std::vector<store::Standing> standings() override {
    const auto contents = service_.repository.contents();
    const auto latest = service_.scheduler.latest_runs();
    std::vector<store::Standing> jobs;
    for (const auto& [id, job] : contents->jobs) {
      jobs.push_back({.name = job->name,
                      .run = latest.contains(id) ? std::optional(as_stored(latest.at(id))) : std::nullopt,
                      .source = fmt::format("{}: {}", contents->source_of(*job).name, place_of(job->from)),
                      .target = fmt::format("{}: {}", contents->target_of(*job).name, place_of(job->to)),
                      .is_disabled = !job->enabled});
    }
    return jobs;
  }

  std::vector<store::Run> runs(const std::string& name, int limit) override {
    const auto contents = service_.repository.contents();
    std::vector<store::Run> found;
    if (const sqoop2::Job* job = contents->job_named(name)) {
      for (const sqoop2::Run& run : service_.repository.runs(job->id, INT64_MAX, limit) | std::views::reverse)
        found.push_back(as_stored(run));
    }
    return found;
  }

  std::optional<store::Run> find_run(const std::string& name, int64_t number) override {
    const auto contents = service_.repository.contents();
    const sqoop2::Job* job = contents->job_named(name);
    const std::optional<sqoop2::Run> run = service_.repository.run(number);
    return run && job != nullptr && run->job == job->id ? std::optional(as_stored(*run)) : std::nullopt;
  }

 private:
  store::Run as_stored(const sqoop2::Run& run) const {
    const bool is_starting = run.state == sqoop2::State::kQueued && !service_.scheduler.must_wait(run.job);
    store::Run stored{.number = run.id,
                      .started = run.started == 0 ? run.created : run.started,
                      .ended = run.is_over() ? std::optional(run.ended) : std::nullopt,
                      .outcome = std::string(is_starting ? "starting" : name_of(run.state)),
                      .rows = run.state == sqoop2::State::kSucceeded ? std::optional(run.rows) : std::nullopt,
                      .last_value = run.last_value.empty() ? std::nullopt : std::optional(run.last_value),
                      .message = run.error,
                      .details = run.details};
    stored.details.began = run.started != 0;
    stored.details.user = run.user;
    stored.details.external_id = external_id_of(run);
    if (run.bytes > 0) stored.details.counts["bytes"] = run.bytes;
    if (run.files > 0) stored.details.counts["files"] = run.files;
    return stored;
  }

  Service& service_;
};

}  // namespace

JobSource service_jobs(Service& service) {
  return {.kind = "sqoop2", .open = [&service] { return std::make_unique<ServiceHistory>(service); }};
}

}  // namespace ladle::server
