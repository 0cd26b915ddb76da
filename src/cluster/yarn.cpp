#include "cluster/yarn.h"

#include <algorithm>
#include <exception>
#include <map>
#include <ranges>
#include <set>

#include "cluster/run.h"
#include "core/log.h"
#include "core/scoped.h"
#include "core/stopwatch.h"
#include "engine/route.h"

namespace ladle::cluster {
namespace {

constexpr int64_t kUsualGatherSeconds = 60;

[[noreturn]] void rethrow(const Failure& failure) {
  if (failure.setback) throw Setback(*failure.setback, failure.message);
  throw Error(failure.kind, failure.message);
}

/// Follows one order, until each of its pieces has been adopted and committed.
class Supervision {
 public:
  Supervision(Run& run, int number, const Order& order, Source& source, Sink& sink, Progress* progress)
      : run_(run),
        number_(number),
        order_(order),
        source_(source),
        sink_(dynamic_cast<DelegatingSink&>(sink)),
        progress_(progress),
        rows_before_(progress != nullptr ? progress->rows.load() : 0) {}

  std::map<int, Report> follow(const std::stop_token& stop) {
    try {
      run_.await(stop, [this](std::span<const Note> notes) { return take(notes); });
    } catch (const Error& error) {
      if (failure_ || !order_.sink.publishes || !has_given_leave_) throw;
      fail(error.kind(), "{} A task had leave to commit: see whether the rows are in before running it again.",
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
        failure_ = true;
        rethrow(fetch<Failure>(run_.outbox().child(note.name())));
      }
      if (note.kind == Note::kCommitted) ++committed;
      if (note.kind == Note::kPresent) take_presence(note, rows);
    }
    for (const Note& note : notes) {
      if (note.order == number_ && note.kind == Note::kReport && !reports_.contains(note.task)) adopt(note);
    }
    for (const auto& [task, report] : reports_) rows[task] = report.written.rows;
    if (progress_ != nullptr)
      progress_->rows = std::ranges::fold_left(rows | std::views::values, rows_before_, std::plus());
    return (order_.sink.commits ? committed : reports_.size()) == order_.pieces.size();
  }

  void take_presence(const Note& note, std::map<int, int64_t>& rows) {
    rows[note.task] = std::max(rows[note.task], note.rows);
    std::set<std::string>& attempts = attempts_[note.task];
    if (attempts.insert(note.attempt).second && attempts.size() > 1)
      log::note(fmt::format("YARN has started task {} again.", note.task));
  }

  void adopt(const Note& note) {
    const Report& report = reports_[note.task] = fetch<Report>(run_.outbox().child(note.name()));
    dynamic_cast<DivisibleSource&>(source_).adopt(report.source_receipt);
    if (reports_.size() == order_.pieces.size()) source_.finish();
    sink_.adopt(report.sink_receipt, run_.outbox());
    // Several cannot wait to commit together: one may be blocked on a key that another has inserted.
    if (!order_.sink.commits) return;
    has_given_leave_ = true;
    post(run_.folder().child(leave_name(number_, note.task)));
  }

  Run& run_;
  int number_;
  const Order& order_;
  Source& source_;
  DelegatingSink& sink_;
  Progress* progress_;
  int64_t rows_before_;
  std::map<int, std::set<std::string>> attempts_;
  std::map<int, Report> reports_;
  bool has_given_leave_ = false;
  bool failure_ = false;
};

TransferResult sum_of(const std::map<int, Report>& reports) {
  TransferResult result;
  for (const Report& report : reports | std::views::values) {
    result.written += report.written;
    for (const CountedLoss& loss : report.losses) {
      const auto same = std::ranges::find_if(result.losses, [&](const CountedLoss& other) {
        return other.column == loss.column && other.loss == loss.loss;
      });
      if (same == result.losses.end()) {
        result.losses.push_back(loss);
      } else {
        same->values += loss.values;
      }
    }
  }
  return result;
}

class YarnCrew final : public Crew {
 public:
  YarnCrew(YarnOptions options, CrewSpec spec, std::stop_token stop)
      : options_(std::move(options)), spec_(std::move(spec)), stop_(std::move(stop)) {}

  ~YarnCrew() override {
    if (!run_ || stop_.stop_requested() || std::uncaught_exceptions() > 0) return;
    try {
      post(run_->folder().child(kEndName));
      run_->let_end(stop_);
    } catch (const std::exception& error) {
      log::debug(error.what());
    }
  }

  TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, Progress* progress) override {
    const Stopwatch stopwatch;
    auto* divisible = dynamic_cast<DivisibleSource*>(&source);
    auto* delegating = dynamic_cast<DelegatingSink*>(&sink);
    if (divisible == nullptr) refuse_delegation("Tasks on YARN cannot read this kind of source");
    if (delegating == nullptr) refuse_delegation("Tasks on YARN write only to directories, Hive and database tables");
    divisible->delegate();
    delegating->delegate();
    const Route route(source, sink, options);
    if (progress != nullptr && progress->expected_rows == 0)
      progress->expected_rows = source.expected_rows().value_or(0);

    Order order{.sink = delegating->terms(),
                .mappings = options.mappings,
                .mappings_may_miss = options.mappings_may_miss,
                .allowed_losses = options.allowed_losses,
                .zone = options.zone,
                .source_zone = options.source_zone,
                .is_last = !spec_.standing};
    // Those of a single transfer go with it, and before the sink clears up after them.
    const ScopeExit dismiss([this] {
      if (!spec_.standing) run_.reset();
    });
    deal(*divisible, route.plan(), order, progress);
    if (options.throttle) {
      const auto tasks = static_cast<double>(order.pieces.size());
      order.limits = {.rows = options.throttle->limits().rows / tasks,
                      .bytes = options.throttle->limits().bytes / tasks};
    }

    TransferResult result = sum_of(carry_out(order, source, sink, progress));
    result.schema = route.offered();
    result.job = run_->job_id();
    if (!spec_.standing) run_->let_end(stop_);
    if (!order.sink.publishes) throw_if_stopped(stop_);
    result.seconds = stopwatch.seconds();
    return result;
  }

 private:
  bool must_align() const { return spec_.invitation && spec_.invitation->fit == db::Fit::kAligned; }
  // Whether an attempt's snapshot is one that no later attempt could have.
  bool has_seats() const {
    return spec_.invitation && spec_.invitation->fit != db::Fit::kExact &&
           !spec_.invitation->database.independent_readers;
  }

  void deal(DivisibleSource& source, const Plan& plan, Order& order, Progress* progress) {
    std::vector<Brief> briefs = source.divide(plan, std::min(plan.readers, order.sink.most_tasks));
    if (!run_) {
      start(spec_.standing && spec_.invitation ? spec_.invitation->guests : static_cast<int>(briefs.size()),
            order.sink.jars, progress);
    } else if (!has_seats()) {
      gather(0);
    }
    if (seats_.size() < briefs.size()) briefs = source.divide(plan, static_cast<int>(seats_.size()));
    int number = 0;
    for (auto&& [brief, seat] : std::views::zip(briefs, seats_))
      order.pieces[seat.first] = {.number = number++, .source = std::move(brief), .seat = seat.second};
    if (has_seats() && seats_.size() == 1) order.only_task = seats_.begin()->first;
  }

  void start(int tasks, std::vector<std::string> jars, Progress* progress) {
    if (spec_.invitation) jars.append_range(jars_of(spec_.invitation->database));
    const int64_t patience = options_.properties.integer("ladle.yarn.gather-seconds").value_or(kUsualGatherSeconds);
    run_ = std::make_unique<Run>(options_, spec_.invitation, tasks, jars, progress);
    // Otherwise they need not run at once, and a busy queue may take them one after another.
    if (tasks > 1 && (spec_.standing || must_align())) {
      gather(static_cast<double>(patience));
    } else {
      for (int task = 0; task < tasks; ++task) seats_[task];
    }
    if (must_align()) align(patience);
  }

  // Waits for one task, and then for the others for so many seconds.
  void gather(double patience) {
    std::optional<Stopwatch> since_first;
    run_->await(stop_, [&](std::span<const Note> notes) {
      for (const Note& note : notes) seats_[note.task];
      if (!seats_.empty() && !since_first) since_first.emplace();
      return std::ssize(seats_) == run_->tasks() || (since_first && since_first->seconds() >= patience);
    });
  }

  void align(int64_t patience) {
    const bool all_came = std::ssize(seats_) == run_->tasks();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `must_align` has looked.
    db::Alignment alignment = spec_.host->align(*spec_.invitation, all_came ? run_->tasks() : 1);
    if (!all_came) {
      alignment.shortfall =
          fmt::format("to share MySQL's snapshot all {} must run at once, and YARN started {} in {} s", run_->tasks(),
                      seats_.size(), patience);
    }
    if (alignment.shortfall.empty()) {
      for (const auto& [task, seat] : std::views::enumerate(alignment.seats)) seats_[static_cast<int>(task)] = seat;
      return;
    }
    log::note(fmt::format("Reading in one task: {}.", alignment.shortfall));
    const auto connected = std::ranges::find_if_not(alignment.seats, &std::string::empty);
    const int task = connected == alignment.seats.end() ? seats_.begin()->first
                                                        : static_cast<int>(connected - alignment.seats.begin());
    seats_ = {{task, ""}};
  }

  std::map<int, Report> carry_out(const Order& order, Source& source, Sink& sink, Progress* progress) {
    const int number = ++orders_;
    const Location file = run_->folder().child(order_name(number));
    post(file, pack(order));
    std::map<int, Report> reports;
    std::exception_ptr failure;
    try {
      reports = Supervision(*run_, number, order, source, sink, progress).follow(stop_);
    } catch (...) {
      failure = std::current_exception();
    }
    if (spec_.standing) withdraw(number);
    if (failure) std::rethrow_exception(failure);
    // Later tables must be read as of the same moment.
    for (const auto& [task, report] : reports) {
      if (has_seats()) seats_[task] = report.seat;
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
  CrewSpec spec_;
  std::stop_token stop_;
  std::unique_ptr<Run> run_;
  /// The tasks that may be given pieces, each with Piece::seat.
  std::map<int, std::string> seats_;
  int orders_ = 0;
};

class YarnRunner final : public Runner {
 public:
  explicit YarnRunner(YarnOptions options) : options_(std::move(options)) {}

  std::unique_ptr<Crew> hire(CrewSpec spec, const std::stop_token& stop) const override {
    return std::make_unique<YarnCrew>(options_, std::move(spec), stop);
  }

 private:
  YarnOptions options_;
};

}  // namespace

std::shared_ptr<const Runner> choose_runner(std::string_view name, YarnOptions options) {
  if (name == "local") return nullptr;
  if (name != "yarn") fail(ErrorKind::kUsage, "--runner takes local or yarn, not '{}'.", name);
  return std::make_shared<YarnRunner>(std::move(options));
}

}  // namespace ladle::cluster
