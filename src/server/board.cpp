#include "server/board.h"

#include <algorithm>
#include <deque>

#include "server/json_body.h"
#include "server/lateness.h"
#include "store/run_json.h"

namespace ladle::server {
namespace {

constexpr int64_t kRowsOnAPage = 50;

/// A row of a list: a run, or a job with its latest.
struct BoardRow {
  JobWatch* watch;
  const WatchedJob* job;
  const BriefRun* run;
  /// Only for a job.
  bool is_behind = false;

  const std::string& name() const { return job->standing.name; }
};

bool is_in_state(const BoardRow& row, std::string_view state) {
  if (state == "behind") return row.is_behind;
  if (state == "changed") return row.run->changed_values > 0;
  if (state == "running") return row.run->is_live();
  if (state == "failed") return row.run->state <= RunState::kKilled;
  return state.empty() || name_of(row.run->state) == state;
}

const store::RunDetails& details_of(const store::Standing& job) {
  static const store::RunDetails none;
  return job.run ? job.run->details : none;
}

const std::string& source_of(const store::Standing& job) {
  return job.source.empty() ? details_of(job).source : job.source;
}

const std::string& target_of(const store::Standing& job) {
  return job.target.empty() ? details_of(job).target : job.target;
}

/// One request's answer.
class BoardView {
 public:
  BoardView(std::deque<JobWatch>& watches, const Properties& query) : query_(query) {
    std::ranges::for_each(watches, &JobWatch::refresh);
    for (JobWatch& watch : watches) {
      const Sighting& seen = *sightings_.emplace_back(watch.wait());
      if (!seen.problem.empty())
        problems_.push_back({{"kind", watch.source().kind}, {"store", watch.source().store}, {"error", seen.problem}});
      for (const WatchedJob& job : seen.jobs) jobs_.push_back({&watch, &job, &job.latest, is_behind(job, now_)});
    }
  }

  Json answer() const {
    Json view = {{"now", now_}, {"problems", problems_}};
    for (const char* state : {"", "failed", "unknown", "running", "behind"})
      view["totals"][state] =
          std::ranges::count_if(jobs_, [&](const BoardRow& row) { return is_in_state(row, state); });

    const BoardRow* chosen = find_job("job", "in");
    if (chosen != nullptr) view["job"] = whole_job_json(*chosen);
    if (const BoardRow* opened = find_job("of", "of-in")) view["run"] = whole_run_json(*opened);
    const bool lists_jobs = text("view") != "runs" && text("job").empty();
    std::vector<BoardRow> rows = lists_jobs ? wanted_jobs() : wanted_runs(chosen);
    std::erase_if(rows, [state = text("state")](const BoardRow& row) { return !is_in_state(row, state); });

    const int64_t pages = std::max<int64_t>((std::ssize(rows) + kRowsOnAPage - 1) / kRowsOnAPage, 1);
    const int64_t page = std::clamp<int64_t>(number("page").value_or(1), 1, pages);
    const auto end = rows.begin() + std::min(page * kRowsOnAPage, std::ssize(rows));
    std::partial_sort(rows.begin(), end, rows.end(), order(lists_jobs));
    view.update({{"count", rows.size()}, {"page", page}, {"pages", pages}, {"rows", Json::array()}});
    for (auto row = rows.begin() + ((page - 1) * kRowsOnAPage); row != end; ++row)
      view["rows"].push_back(lists_jobs ? job_json(*row) : run_json(*row));
    return view;
  }

 private:
  std::string text(std::string_view name) const { return query_.get(name).value_or(""); }
  std::optional<int64_t> number(std::string_view name) const { return parse_integer<int64_t>(text(name)); }

  // Without a source, the first of that name.
  const BoardRow* find_job(std::string_view name_parameter, std::string_view source_parameter) const {
    const std::string name = text(name_parameter);
    const std::string source = text(source_parameter);
    const auto found = std::ranges::find_if(jobs_, [&](const BoardRow& row) {
      return row.name() == name && (source.empty() || row.watch->source().id() == source);
    });
    return found == jobs_.end() ? nullptr : &*found;
  }

  std::vector<BoardRow> wanted_jobs() const {
    const std::string words = lower(trim(text("name")));
    const std::string kind = text("kind");
    const auto is_wanted = [&](const BoardRow& row) {
      const store::Standing& job = row.job->standing;
      return (kind.empty() || row.watch->source().kind == kind) &&
             lower(fmt::format("{}\n{}\n{}", job.name, source_of(job), target_of(job))).contains(words);
    };
    return {std::from_range, jobs_ | std::views::filter(is_wanted)};
  }

  // Those that were under way at some time in the period.
  std::vector<BoardRow> wanted_runs(const BoardRow* chosen) const {
    const int64_t since = number("since").value_or(INT64_MIN);
    const int64_t until = number("until").value_or(INT64_MAX);
    std::vector<BoardRow> jobs = text("job").empty() ? wanted_jobs() : std::vector<BoardRow>();
    if (chosen != nullptr) jobs.push_back(*chosen);
    std::vector<BoardRow> runs;
    for (const BoardRow& job : jobs) {
      const auto add = [&](const BriefRun& run) {
        const int64_t last_seen = run.is_live() ? now_ : std::max(run.started, run.ended);
        if (run.started <= until && last_seen >= since) runs.push_back({job.watch, job.job, &run});
      };
      std::ranges::for_each(*job.job->earlier, add);
      if (job.job->standing.run) add(job.job->latest);
    }
    return runs;
  }

  // Jobs that are alike in the chosen column go by name, and runs newest first.
  std::function<bool(const BoardRow&, const BoardRow&)> order(bool lists_jobs) const {
    const std::string column = query_.get("sort").value_or(lists_jobs ? "state" : "started");
    std::function<int64_t(const BoardRow&)> key = [](const BoardRow& row) { return row.run->started; };
    if (column == "rows") key = [](const BoardRow& row) { return row.run->rows.value_or(-1); };
    if (column == "time") key = [this](const BoardRow& row) { return row.run->millis(now_).value_or(-1); };
    if (column == "state") {
      key = [](const BoardRow& row) {
        const int rank = 2 * std::to_underlying(row.run->state);
        return row.is_behind ? std::min(rank, (2 * std::to_underlying(RunState::kUnknown)) + 1) : rank;
      };
    }
    const bool by_name = column == "name";
    const bool descends = query_.get("order").value_or(by_name || column == "state" ? "up" : "down") == "down";
    return [=](const BoardRow& a, const BoardRow& b) {
      const std::strong_ordering order = by_name ? a.name() <=> b.name() : key(a) <=> key(b);
      if (order != 0) return descends ? order > 0 : order < 0;
      if (lists_jobs) return std::tie(a.name(), a.watch) < std::tie(b.name(), b.watch);
      return std::tie(a.run->started, a.run->number, a.job) > std::tie(b.run->started, b.run->number, b.job);
    };
  }

  Json run_json(const BoardRow& row) const {
    const BriefRun& run = *row.run;
    const JobSource& source = row.watch->source();
    return {
        {"name", row.name()},         {"in", source.id()},      {"kind", source.kind},
        {"store", source.store},      {"number", run.number},   {"state", name_of(run.state)},
        {"began", run.began},         {"started", run.started}, {"ended", run.ended == 0 ? Json() : Json(run.ended)},
        {"millis", run.millis(now_)}, {"rows", run.rows},       {"changed", run.changed_values},
        {"error", run.error}};
  }

  Json job_json(const BoardRow& row) const {
    const store::Standing& job = row.job->standing;
    Json json = run_json(row);
    json.update({{"source", source_of(job)},
                 {"target", target_of(job)},
                 {"disabled", job.is_disabled},
                 {"behind", row.is_behind},
                 {"missed_interval", missed_interval(*row.job, now_)},
                 {"expected_rows", details_of(job).expected_rows}});
    if (!job.sync) return json;
    std::optional<int64_t> oldest;
    for (const auto& [name, table] : job.sync->tables) {
      if (table.fresh_at > 0) oldest = std::min(table.fresh_at, oldest.value_or(INT64_MAX));
    }
    json["sync"] = {{"table_count", job.sync->tables.size()},
                    {"fresh_at", oldest},
                    {"follow_interval", job.sync->follow_interval},
                    {"held_log_bytes", job.sync->held_log_bytes}};
    return json;
  }

  Json whole_job_json(const BoardRow& row) const {
    Json json = job_json(row);
    const std::optional<store::SyncStatus>& sync = row.job->standing.sync;
    if (!sync) return json;
    Json& tables = json["sync"]["tables"] = Json::array();
    for (const auto& [name, table] : sync->tables)
      tables.emplace_back(table).update({{"name", name}, {"behind", is_lagging(table, *sync, now_)}});
    return json;
  }

  Json whole_run_json(BoardRow row) const {
    const int64_t wanted = number("run").value_or(0);
    const std::optional<store::Run> run =
        wanted == row.run->number ? row.job->standing.run : row.watch->find_run(row.name(), wanted);
    if (!run) return nullptr;
    const BriefRun brief(*run);
    row.run = &brief;
    Json json = run_json(row);
    json.update({{"error", run->message}, {"last_value", run->last_value}, {"details", run->details}});
    return json;
  }

  const Properties& query_;
  int64_t now_ = now_millis();
  /// They own the jobs.
  std::vector<std::shared_ptr<const Sighting>> sightings_;
  std::vector<BoardRow> jobs_;
  Json problems_ = Json::array();
};

}  // namespace

Route board_route(std::vector<JobSource> sources) {
  const auto watches = std::make_shared<std::deque<JobWatch>>();
  for (JobSource& source : sources) watches->emplace_back(std::move(source));
  return {.method = "GET", .pattern = "/sqoop/v1/board", .handle = [watches](const Request& request) {
            return json_response(BoardView(*watches, request.query).answer());
          }};
}

}  // namespace ladle::server
