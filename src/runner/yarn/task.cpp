#include "runner/yarn/task.h"

#include <cstdlib>
#include <iostream>

#include "core/log.h"
#include "core/random_name.h"
#include "db/drivers/drivers.h"
#include "db/lock_watch.h"
#include "runner/yarn/attendance.h"
#include "runner/yarn/job_configuration.h"
#include "runner/yarn/messages.h"
#include "storage/hadoop_config.h"
#include "storage/lease.h"

namespace ladle::yarn {
namespace {

// How long another attempt, which has already reported, is given to get its permit and commit.
constexpr double kSecondsForRival = 30;

Failure failure_of(const std::exception& cause) {
  Failure failure{.message = redact(cause.what())};
  if (const auto* error = dynamic_cast<const Error*>(&cause)) failure.kind = error->kind();
  if (const auto* setback = dynamic_cast<const Setback*>(&cause)) failure.setback = setback->cause();
  return failure;
}

class Container {
 public:
  Container(Location folder, int number, const Properties& configuration,
            const std::function<TaskEnds(const std::string&)>& ends_of, const std::stop_token& stop)
      : folder_(std::move(folder)),
        outbox_(folder_.child(kOutboxName)),
        number_(number),
        attendance_(folder_, number, attempt_, lease_duration(configuration), stop),
        setup_(fetch<TaskSetup>(folder_.child(kSetupName))),
        ends_(ends_of(setup_.job)) {
    log::configure(log::Style::kPlain, setup_.verbose);
    setenv("HADOOP_CLASSPATH", setup_.class_path.c_str(), 1);
  }

  /// Returns the seconds that went into rows and into waiting for the job. The rest of its time is overhead.
  double run() {
    try {
      if (setup_.invitation) join(*setup_.invitation);
    } catch (const Error&) {
      // It matters only if this task is given work.
      join_failure_ = std::current_exception();
    }
    for (int number = next_order(0); number > 0; number = next_order(number)) {
      const std::optional<Order> order = read_order(number);
      if (!order) continue;
      if (const auto piece = order->pieces.find(number_); piece != order->pieces.end())
        guarded(number, *order, piece->second);
      if (order->is_last || order->only_task.value_or(number_) != number_) break;
    }
    return accounted_seconds_;
  }

 private:
  void join(db::Invitation invitation) {
    // They are among this container's files instead.
    invitation.database.url.jdbc.jars.clear();
    reader_ = db::connect_database(invitation.database, attendance_.stop());
    const Stopwatch waiting;
    if (invitation.fit == db::Fit::kOwn) {
      reader_->begin_snapshot(invitation.scope, 0);
      session_ = attempt_;
    } else {
      session_ = dynamic_cast<db::Sharing&>(*reader_).accept(invitation, number_);
    }
    if (!invitation.database.holds_locks) watch_.emplace(invitation.scope, std::vector{reader_.get()});
    if (invitation.fit == db::Fit::kAligned) accounted_seconds_ += waiting.seconds();
  }

  // 0 if there will be none.
  int next_order(int done) {
    int next = 0;
    wait([&](const Attendance::Names& names) {
      for (const std::string& name : names) {
        if (name.starts_with(kOrderPrefix)) next = std::max(next, std::stoi(name.substr(kOrderPrefix.size())));
      }
      return next > done || names.contains(kEndName);
    });
    return next > done ? next : 0;
  }

  void wait(const std::function<bool(const Attendance::Names&)>& done) {
    std::optional<Stopwatch> waiting;
    attendance_.await([&](const Attendance::Names& names) {
      if (!waiting) waiting.emplace();
      return done(names);
    });
    if (waiting) accounted_seconds_ += waiting->seconds();
  }

  bool is_withdrawn(int order) { return !attendance_.look().contains(order_name(order)); }

  std::optional<Order> read_order(int number) {
    try {
      return fetch<Order>(folder_.child(order_name(number)), setup_.site);
    } catch (const Error&) {
      if (!is_withdrawn(number)) throw;
      return std::nullopt;
    }
  }

  Location note(Note::Kind kind, int order, std::string attempt = "") const {
    return outbox_.child(Note{.kind = kind, .order = order, .task = number_, .attempt = std::move(attempt)}.name());
  }
  bool has_note(Note::Kind kind, int order) const { return outbox_.files->stat(note(kind, order).path).has_value(); }

  void guarded(int number, const Order& order, const Piece& piece) {
    is_beyond_retry_ = false;
    try {
      carry_out(number, order, piece);
    } catch (const std::exception& error) {
      throw_if_stopped(attendance_.stop());
      if (is_withdrawn(number)) return;
      const Failure failure = failure_of(error);
      if (failure.kind == ErrorKind::kTransient && !is_beyond_retry_) {
        send(note(Note::kStumble, number, attempt_), failure);
        throw;
      }
      send(note(Note::kFailure, number), failure);
      // One table's failure does not stop the others.
      if (order.is_last) throw;
      log::warning(error.what());
    }
  }

  void carry_out(int number, const Order& order, const Piece& piece) {
    const std::stop_token stop = attendance_.begin(number);
    if (!has_note(Note::kReport, number)) {
      try {
        require_can_run(number, order, piece);
        if (stage(number, order, piece, stop)) return;
      } catch (const Error&) {
        // The keys that another attempt has just committed are no fault in the data.
        if (reported_ == number || !has_note(Note::kReport, number)) throw;
      }
    }
    // Another attempt has done it, and only the counters of the one that succeeds are kept.
    attendance_.end(fetch<Report>(note(Note::kReport, number), setup_.site).task.written);
    if (!order.rules.tasks_commit) return;
    const Stopwatch waiting;
    wait([&](const Attendance::Names&) {
      if (has_note(Note::kCommitted, number)) return true;
      if (waiting.seconds() < kSecondsForRival) return false;
      is_beyond_retry_ = true;
      fail(Setback::kLost, "Task {} ended just as it was to commit.", number_);
    });
  }

  void require_can_run(int number, const Order& order, const Piece& piece) {
    is_beyond_retry_ = true;
    if (!piece.session.empty() && piece.session != session_)
      fail(Setback::kLost, "Task {} was started again, and cannot rejoin the job's snapshot.", number_);
    if (!order.rules.is_repeatable && !post(note(Note::kBegun, number)))
      fail(Setback::kLost, "Task {} was started again, and what it did before cannot be rolled back.", number_);
    is_beyond_retry_ = false;
    if (join_failure_) std::rethrow_exception(join_failure_);
  }

  // Returns false, having committed nothing, if another attempt was quicker.
  bool stage(int number, const Order& order, const Piece& piece, const std::stop_token& stop) {
    TaskPlan plan = order.plan;
    plan.share = piece.share;
    db::Connection* connection = reader_.get();
    Task task(std::move(plan), ends_,
              {.number = piece.number,
               .attempt = attempt_,
               .connections = {&connection, 1},
               .exchange = outbox_,
               .stop = stop});
    Throttle throttle(order.limits);
    const Stopwatch working;
    task.read(order.limits.any() ? &throttle : nullptr, &attendance_.progress().rows);
    task.stage();
    accounted_seconds_ += working.seconds();
    if (!send(note(Note::kReport, number), Report{.session = session_, .task = task.report()})) return false;
    reported_ = number;
    attendance_.end(task.report().written);
    if (!order.rules.tasks_commit) return true;

    is_beyond_retry_ = true;
    const std::string permit = permit_name(number, number_);
    wait([&](const Attendance::Names& names) { return names.contains(permit); });
    task.commit(folder_.child(permit).open()->read_all());
    post(note(Note::kCommitted, number));
    return true;
  }

  Location folder_;
  Location outbox_;
  int number_;
  std::string attempt_ = random_name();
  Attendance attendance_;
  TaskSetup setup_;
  TaskEnds ends_;

  std::unique_ptr<db::Connection> reader_;
  std::optional<db::LockWatch> watch_;
  std::string session_;
  std::exception_ptr join_failure_;
  /// Another attempt could do no better.
  bool is_beyond_retry_ = false;
  int reported_ = 0;  // The last order whose report is this attempt's.
  double accounted_seconds_ = 0;
};

}  // namespace

void run_task(const std::function<TaskEnds(const std::string& job)>& ends_of, const std::stop_token& stop) {
  const Stopwatch stopwatch;
  std::string line;
  std::getline(std::cin, line);
  const auto number = parse_integer<int>(trim(line));
  if (!number) fail(ErrorKind::kUsage, "This command is for the containers of --runner yarn.");
  Properties configuration;
  load_hadoop_xml(std::string(kConfigurationLink), configuration);
  // Without Kerberos, a container runs as YARN's own user.
  setenv("HADOOP_USER_NAME", configuration.get(kUserProperty).value_or("").c_str(), 1);
  unsetenv("HADOOP_PROXY_USER");
  const Location folder = locate_privately(configuration.get(kFolderProperty).value_or(""), configuration);
  const double accounted = Container(folder, *number, configuration, ends_of, stop).run();
  add_to_counter("Overhead milliseconds", static_cast<int64_t>(1000 * (stopwatch.seconds() - accounted)));
}

}  // namespace ladle::yarn
