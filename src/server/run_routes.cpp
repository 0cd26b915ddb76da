#include <algorithm>
#include <array>

#include "core/log.h"
#include "server/metrics.h"
#include "server/service.h"
#include "sqoop2/wire.h"

namespace ladle::server {
namespace {

constexpr int64_t kRunsOnAPage = 100;
constexpr int64_t kMostRunsOnAPage = 1000;

Json one_submission(const sqoop2::Job& job, const sqoop2::Run* run) {
  return {{"submissions", Json::array({submission_json(job, run)})}};
}

// A run's id, or 0 for none.
std::optional<int64_t> run_in_query(const Request& request, std::string_view parameter) {
  const std::optional<std::string> given = request.query.get(parameter);
  const std::optional<int64_t> id = parse_integer<int64_t>(given.value_or(""));
  if (given && !id) refuse(sqoop2::kInvalidArgument, "{} must be the id of a run.", parameter);
  return id;
}

Json start_job(Service& service, const Request& request) {
  const std::scoped_lock lock(service.changes);
  const auto contents = service.repository.contents();
  const sqoop2::Job& job = job_in_path(*contents, request);
  // The run that the client asks for has been started already.
  const std::optional<sqoop2::Run> latest = service.scheduler.latest(job.id);
  if (const auto after = run_in_query(request, "after"); after && latest && latest->id != *after)
    return one_submission(job, &*latest);
  if (!job.enabled) refuse(sqoop2::kJobDisabled, "Job '{}' is disabled.", job.name);
  for (const sqoop2::Link* link : {&contents->source_of(job), &contents->target_of(job)}) {
    if (!link->enabled) refuse(sqoop2::kLinkDisabled, "Link '{}' is disabled.", link->name);
    require_allowed(service.settings, link->connector);
  }
  const sqoop2::Run run = service.scheduler.start(job, request.user);
  log::note(fmt::format("{} started run {} of job '{}'.", request.user, run.id, job.name));
  return one_submission(job, &run);
}

Json stop_job(Service& service, const Request& request) {
  const sqoop2::Job job = job_in_path(*service.repository.contents(), request);
  const sqoop2::Run run = service.scheduler.stop(job, request.user, run_in_query(request, "run"));
  return one_submission(job, &run);
}

Json job_status(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  const sqoop2::Job& job = job_in_path(*contents, request);
  const std::optional<sqoop2::Run> run = service.scheduler.latest(job.id);
  return one_submission(job, run ? &*run : nullptr);
}

// The store has a run as it was queued, until it ends.
sqoop2::Run as_it_stands(const Service& service, const sqoop2::Run& saved) {
  const auto live = service.scheduler.latest(saved.job);
  return live && live->id == saved.id ? *live : saved;
}

// 0 for all.
int64_t job_in_query(const sqoop2::Contents& contents, const Request& request, std::string_view parameter) {
  const std::string name = request.query.get(parameter).value_or("");
  return name.empty() ? 0 : contents.job(name).id;
}

int64_t number_in_query(const Request& request, std::string_view parameter, int64_t absent, int64_t most) {
  const std::optional<std::string> given = request.query.get(parameter);
  const int64_t number = given ? parse_integer<int64_t>(*given).value_or(0) : absent;
  if (number < 1 || number > most) refuse(sqoop2::kInvalidArgument, "{} must be from 1 to {}.", parameter, most);
  return number;
}

// Page by page and as text, because ten thousand runs as a tree would take several times the server's own memory.
Response list_submissions(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  const int64_t job = job_in_query(*contents, request, "jname");
  Response response = json_response({});
  response.body = R"({"submissions":[)";
  int64_t before = INT64_MAX;
  for (int64_t pages = sqoop2::Repository::kRunsKept / kRunsOnAPage; pages > 0; --pages) {
    const std::vector<sqoop2::Run> page = service.repository.runs(job, before, kRunsOnAPage);
    if (page.empty()) break;
    before = page.back().id;
    for (const sqoop2::Run& saved : page) {
      if (!contents->jobs.contains(saved.job)) continue;
      const sqoop2::Run run = as_it_stands(service, saved);
      if (response.body.ends_with('}')) response.body += ',';
      response.body += sqoop2::json_text(submission_json(*contents->jobs.at(run.job), &run));
    }
  }
  response.body += "]}";
  return response;
}

template <class T>
Json null_unless_set(const T& value) {
  return value == T() ? Json() : Json(value);
}

Json run_json(const sqoop2::Run& run, const sqoop2::Contents& contents) {
  const auto job = contents.jobs.find(run.job);
  const double seconds = run.seconds();
  const auto progress = run.progress();
  return {{"id", run.id},
          {"job-id", run.job},
          {"job-name", job == contents.jobs.end() ? "" : job->second->name},
          {"state", name_of(run.state)},
          {"user", run.user},
          {"created", run.created},
          {"started", null_unless_set(run.started)},
          {"ended", null_unless_set(run.ended)},
          {"seconds", run.started == 0 ? Json() : Json(seconds)},
          {"rows", run.rows},
          {"rows-read", std::max(run.rows, run.details.rows_read)},
          {"changed-values", run.details.count("changed")},
          {"expected-rows", null_unless_set(run.details.expected_rows)},
          {"progress", progress ? Json(*progress) : Json()},
          {"bytes", null_unless_set(run.bytes)},
          {"files", null_unless_set(run.files)},
          {"rows-per-second", seconds > 0 ? Json(static_cast<double>(run.rows) / seconds) : Json()},
          {"error", null_unless_set(run.error)},
          {"external-id", external_id_of(run)},
          {"external-link", null_unless_set(run.details.external_link)},
          {"last-value", null_unless_set(run.last_value)}};
}

Json list_runs(Service& service, const Request& request) {
  const auto contents = service.repository.contents();
  const int64_t limit = number_in_query(request, "limit", kRunsOnAPage, kMostRunsOnAPage);
  std::vector<sqoop2::Run> page = service.repository.runs(
      job_in_query(*contents, request, "job"), number_in_query(request, "before", INT64_MAX, INT64_MAX), limit + 1);
  const bool has_more = std::ssize(page) > limit;
  if (has_more) page.pop_back();
  Json runs = Json::array();
  for (const sqoop2::Run& run : page) runs.push_back(run_json(as_it_stands(service, run), *contents));
  return {{"runs", std::move(runs)}, {"next", has_more ? Json(page.back().id) : Json()}};
}

Json show_run(Service& service, const Request& request) {
  const auto run = service.repository.run(parse_integer<int64_t>(request.arguments.front()).value_or(0));
  if (!run) refuse(sqoop2::kNoSuchEntity, "There is no run {:.255}.", request.arguments.front());
  return run_json(as_it_stands(service, *run), *service.repository.contents());
}

Json overview(Service& service, const Request& /*request*/) {
  const auto contents = service.repository.contents();
  const auto latest = service.scheduler.latest_runs();
  Json jobs = Json::array();
  for (const auto& [id, job] : contents->jobs) {
    const sqoop2::Link& from = contents->source_of(*job);
    const sqoop2::Link& to = contents->target_of(*job);
    jobs.push_back({{"id", id},
                    {"name", job->name},
                    {"enabled", job->enabled},
                    {"from-link", from.name},
                    {"to-link", to.name},
                    {"from-connector", connector_of(from.connector).name},
                    {"to-connector", connector_of(to.connector).name},
                    {"from", place_of(job->from)},
                    {"to", place_of(job->to)},
                    {"run", latest.contains(id) ? run_json(latest.at(id), *contents) : Json()}});
  }
  return {{"concurrency", service.settings.concurrency}, {"jobs", std::move(jobs)}};
}

constexpr auto kRunOperations = std::to_array<Operation>({
    {"GET", "job/{job}/status", job_status, "Show a job's latest run", "Submissions"},
    {"PUT", "job/{job}/start", start_job, "Queue a run of a job, unless it has had one since the run `after`",
     "Submissions", "", "after"},
    {"PUT", "job/{job}/stop", stop_job, "Stop a job's run, or only the given one, and wait until it has ended",
     "Submissions", "", "run"},
    {"GET", "overview", overview, "List the jobs in short, each with its latest run", "Overview"},
    {"GET", "runs", list_runs, "Page through the runs, newest first", "Runs", "", "job,before,limit"},
    {"GET", "runs/{run}", show_run, "Show a run", "Run"},
});

}  // namespace

std::vector<Route> run_routes(const ServiceSource& service) {
  std::vector<Route> routes = routes_of(kRunOperations, service);
  routes.push_back({.method = "GET",
                    .pattern = "/sqoop/v1/submissions",
                    .handle = [service](const Request& request) { return list_submissions(service(), request); },
                    .summary = "List the latest 10,000 runs, or those of one job, newest first",
                    .reply_schema = "Submissions",
                    .parameters = {"jname"}});
  routes.push_back({.method = "GET",
                    .pattern = "/metrics",
                    .handle =
                        [service](const Request& /*request*/) {
                          return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                                          .body = metrics_text(service())};
                        },
                    .summary = "Show the counters of jobs and runs, as Prometheus text"});
  return routes;
}

}  // namespace ladle::server
