#include "runner/yarn/runner.h"

#include <algorithm>
#include <exception>
#include <map>
#include <ranges>
#include <set>

#include "core/log.h"
#include "core/scoped.h"
#include "core/stopwatch.h"
#include "db/drivers/drivers.h"
#include "engine/reach.h"
#include "runner/yarn/run.h"

namespace ladle::yarn {
namespace {

constexpr int64_t kUsualGatherSeconds = 60;

[[noreturn]] void rethrow(const Failure& failure) {
  if (failure.setback) throw Setback(*failure.setback, failure.message);
  throw Error(failure.kind, failure.message);
}

/// Follows one order, until each of its pieces has been adopted and committed.
class Supervision {
 public:
  Supervision(Run& run, int number, const Order& order, const Work& work, const Properties& site)
      : run_(run),
        number_(number),
        order_(order),
        work_(work),
        site_(site),
        progress_(work.progress),
        rows_before_(progress_ != nullptr ? progress_->rows.load() : 0) {}

  std::map<int, Report> follow(const std::stop_token& stop) {
    try {
      run_.await(stop, [this](std::span<const Note> notes) { return take(notes); });
    } catch (const Error& error) {
      if (task_failed_ || !order_.rules.tasks_publish || !has_permitted_) throw;
      fail(error.kind(), "{} A task had permission to commit: see whether the rows are in before running it again.",
           error.what());
    }
    return std::move(reports_);
  }

 private:
  bool take(std::span<const Note> notes) {
    size_t committed = 0;
    std::map<int, int64_t> rows;
    for (const Note& note : notes) {
      if (note.order != number_) continue;
      if (note.kind == Note::kFailure) {
        task_failed_ = true;
        rethrow(fetch<Failure>(run_.outbox().child(note.name())));
      }
      if (note.kind == Note::kCommitted) ++committed;
      if (note.kind == Note::kPresent) take_presence(note, rows);
    }
    for (const Note& note : notes) {
      if (note.order == number_ && note.kind == Note::kReport && !reports_.contains(note.task)) adopt(note);
    }
    for (const auto& [task, report] : reports_) rows[task] = report.task.written.rows;
    if (progress_ != nullptr)
      progress_->rows = std::ranges::fold_left(rows | std::views::values, rows_before_, std::plus());
    return (order_.rules.tasks_commit ? committed : reports_.size()) == order_.pieces.size();
  }

  void take_presence(const Note& note, std::map<int, int64_t>& rows) {
    rows[note.task] = std::max(rows[note.task], note.rows);
    std::set<std::string>& attempts = attempts_[note.task];
    if (attempts.insert(note.attempt).second && attempts.size() > 1)
      log::note(fmt::format("YARN has started task {} again.", note.task));
  }

  void adopt(const Note& note) {
    const Report& report = reports_[note.task] = fetch<Report>(run_.outbox().child(note.name()), site_);
    work_.source.adopt(report.task.read);
    if (reports_.size() == order_.pieces.size()) work_.source.finish();
    const std::string permit = work_.sink.adopt(report.task.staged, run_.outbox());
    // Several cannot wait to commit together: one may be blocked on a key that another has inserted.
    if (!order_.rules.tasks_commit) return;
    has_permitted_ = true;
    post(run_.folder().child(permit_name(number_, note.task)), permit);
  }

  Run& run_;
  int number_;
  const Order& order_;
  const Work& work_;
  const Properties& site_;
  Progress* progress_;
  int64_t rows_before_;
  std::map<int, std::set<std::string>> attempts_;
  std::map<int, Report> reports_;
  bool has_permitted_ = false;
  bool task_failed_ = false;
};

class YarnRunner final : public Runner {
 public:
  YarnRunner(YarnOptions options, bool stays, std::stop_token stop)
      : options_(std::move(options)), stays_(stays), stop_(std::move(stop)) {}

  ~YarnRunner() override {
    if (!run_ || stop_.stop_requested() || std::uncaught_exceptions() > 0) return;
    try {
      post(run_->folder().child(kEndName));
      run_->let_end(stop_);
    } catch (const std::exception& error) {
      log::debug(error.what());
    }
  }

  bool is_remote() const override { return true; }

  WorkDone run(const Work& work) override {
    if (!work.reading.why_local.empty()) refuse_remote_tasks(work.reading.why_local);
    snapshot_ = work.reading.snapshot;
    Order order{.plan = work.task, .rules = work.writing.rules, .is_last = !stays_};
    // The tasks of a single transfer must have ended before the sink clears up after them.
    const ScopeExit dismiss([this] {
      if (!stays_) run_.reset();
    });
    share_out(work, order);
    if (work.throttle != nullptr) {
      const auto tasks = static_cast<double>(order.pieces.size());
      order.limits = {.rows = work.throttle->limits().rows / tasks, .bytes = work.throttle->limits().bytes / tasks};
    }
    WorkDone done;
    for (Report& report : carry_out(order, work) | std::views::values) done.reports.push_back(std::move(report.task));
    done.job = run_->job_id();
    if (!stays_) run_->let_end(stop_);
    if (!order.rules.tasks_publish) throw_if_stopped(stop_);
    return done;
  }

 private:
  bool must_align() const { return snapshot_ && snapshot_->invitation.fit == db::Fit::kAligned; }

  // Whether an attempt's snapshot is one that no later attempt could have.
  bool has_own_snapshots() const {
    return snapshot_ && snapshot_->invitation.fit != db::Fit::kExact &&
           !snapshot_->invitation.database.independent_readers;
  }

  void share_out(const Work& work, Order& order) {
    std::vector<Share> shares = work.source.divide(std::min(work.reading.readers, order.rules.most_tasks));
    for (const Location& location : work.writing.details.locations) require_reach(location);
    for (const Share& share : shares) std::ranges::for_each(share.details.locations, require_reach);
    if (!run_) {
      start(stays_ && snapshot_ ? snapshot_->invitation.guests : static_cast<int>(shares.size()), work.writing.jars,
            work.progress);
    } else if (!has_own_snapshots()) {
      gather(0);
    }
    if (sessions_.size() < shares.size()) shares = work.source.divide(static_cast<int>(sessions_.size()));
    int number = 0;
    for (auto&& [share, task] : std::views::zip(shares, sessions_))
      order.pieces[task.first] = {.number = number++, .share = std::move(share), .session = task.second};
    if (has_own_snapshots() && sessions_.size() == 1) order.only_task = sessions_.begin()->first;
  }

  void start(int tasks, std::vector<std::string> jars, Progress* progress) {
    if (snapshot_) jars.append_range(db::class_path_of(snapshot_->invitation.database.url));
    const int64_t patience = options_.properties.integer("ladle.yarn.gather-seconds").value_or(kUsualGatherSeconds);
    run_ = std::make_unique<Run>(options_,
                                 snapshot_.transform([](const HostedSnapshot& hosted) { return hosted.invitation; }),
                                 tasks, jars, progress);
    // Otherwise they need not run at once, and a busy queue may take them one after another.
    if (tasks > 1 && (stays_ || must_align())) {
      gather(static_cast<double>(patience));
    } else {
      for (int task = 0; task < tasks; ++task) sessions_[task];
    }
    if (snapshot_ && must_align()) align(*snapshot_, patience);
  }

  // Waits for one task, and then for the others for so many seconds.
  void gather(double patience) {
    std::optional<Stopwatch> since_first;
    run_->await(stop_, [&](std::span<const Note> notes) {
      for (const Note& note : notes) sessions_[note.task];
      if (!sessions_.empty() && !since_first) since_first.emplace();
      return std::ssize(sessions_) == run_->tasks() || (since_first && since_first->seconds() >= patience);
    });
  }

  void align(const HostedSnapshot& snapshot, int64_t patience) {
    const bool all_came = std::ssize(sessions_) == run_->tasks();
    db::Alignment alignment = snapshot.host->align(snapshot.invitation, all_came ? run_->tasks() : 1);
    if (!all_came) {
      alignment.shortfall =
          fmt::format("to share MySQL's snapshot all {} must run at once, and YARN started {} in {} s", run_->tasks(),
                      sessions_.size(), patience);
    }
    if (alignment.shortfall.empty()) {
      for (const auto& [task, session] : std::views::enumerate(alignment.session_names))
        sessions_[static_cast<int>(task)] = session;
      return;
    }
    log::note(fmt::format("Reading in one task: {}.", alignment.shortfall));
    const auto connected = std::ranges::find_if_not(alignment.session_names, &std::string::empty);
    const int task = connected == alignment.session_names.end()
                         ? sessions_.begin()->first
                         : static_cast<int>(connected - alignment.session_names.begin());
    sessions_ = {{task, ""}};
  }

  std::map<int, Report> carry_out(const Order& order, const Work& work) {
    const int number = ++orders_;
    const Location file = run_->folder().child(order_name(number));
    send(file, order);
    std::map<int, Report> reports;
    std::exception_ptr failure;
    try {
      reports = Supervision(*run_, number, order, work, options_.properties).follow(stop_);
    } catch (...) {
      failure = std::current_exception();
    }
    if (stays_) withdraw(number);
    if (failure) std::rethrow_exception(failure);
    // Later tables must be read as of the same moment.
    for (const auto& [task, report] : reports) {
      if (has_own_snapshots()) sessions_[task] = report.session;
    }
    return reports;
  }

  void withdraw(int number) const {
    FileSystem& files = *run_->folder().files;
    files.remove_all(run_->folder().child(order_name(number)).path);
    for (const FileInfo& file : files.list(run_->outbox().path)) {
      const std::optional<Note> note = Note::parse(file.name);
      if (note && note->kind == Note::kReport) files.remove_all(run_->outbox().child(file.name).path);
    }
  }

  YarnOptions options_;
  bool stays_;
  std::optional<HostedSnapshot> snapshot_;
  std::stop_token stop_;
  std::unique_ptr<Run> run_;
  /// The tasks that may be given pieces, each with Piece::session.
  std::map<int, std::string> sessions_;
  int orders_ = 0;
};

}  // namespace

std::unique_ptr<Runner> make_runner(YarnOptions options, bool stays, const std::stop_token& stop) {
  return std::make_unique<YarnRunner>(std::move(options), stays, stop);
}

}  // namespace ladle::yarn
