#include "engine/transfer.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "core/stopwatch.h"
#include "engine/gathering.h"
#include "engine/handoff.h"
#include "engine/rejects.h"
#include "engine/route.h"
#include "engine/throttle.h"

namespace ladle {
namespace {

class Transfer {
 public:
  Transfer(Source& source, Sink& sink, const TransferOptions& options, const std::stop_token& stop, Progress* progress)
      : source_(source),
        sink_(sink),
        options_(options),
        stop_(stop),
        progress_(progress),
        route_(source, sink, options) {}

  TransferResult run() {
    const int tasks = std::min(route_.plan().readers, static_cast<int>(route_.plan().splits.size()));
    // A second thread for each task only pays where there is a core for it.
    overlap_ = tasks == 1 || 2U * tasks <= std::thread::hardware_concurrency();
    // A record is set aside once, with all that reading and converting found wrong, so both use one thread and log.
    if (options_.rejects != nullptr) overlap_ = false;
    // Each task starts on the split of its own number, so that the quickest cannot take all of a small table.
    next_split_ = tasks;
    unopened_ = tasks;
    if (progress_ != nullptr && progress_->expected_rows == 0)
      progress_->expected_rows = source_.expected_rows().value_or(0);
    if (options_.throttle) options_.throttle->start();
    {
      const std::stop_callback on_stop(stop_, [this] { halt_.request_stop(); });
      std::vector<std::jthread> threads;
      guarded([&] {
        for (int task = 1; task < tasks; ++task)
          threads.emplace_back([this, task] { guarded([&] { run_task(task); }); });
        run_task(0);
      });
    }
    throw_if_stopped(stop_);
    if (failure_) std::rethrow_exception(failure_);
    source_.finish();
    if (auto* gathering = dynamic_cast<Gathering*>(&sink_)) written_ += gathering->stage_gathered();

    TransferResult result{.written = written_, .schema = route_.offered()};
    for (const auto& [where, values] : losses_) {
      result.losses.push_back(
          {.column = route_.plan().delivered[where.first].name, .loss = where.second, .values = values});
    }
    for (const auto& entry : obstacles_) result.obstacles.push_back(entry.second);
    return result;
  }

 private:
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (failed_.exchange(true)) return;
      failure_ = std::current_exception();
      halt_.request_stop();
      source_.interrupt();
    }
  }

  void run_task(int task) {
    LossLog read_losses(options_.allowed_losses, route_.width());
    LossLog own_losses(options_.allowed_losses, route_.width());
    LossLog& write_losses = overlap_ ? own_losses : read_losses;
    const std::unique_ptr<TaskWriter> writer = sink_.open_writer(task);
    note_opened();
    const BatchConverter convert = route_.make_converter();
    const BatchHandler write = [&](const Batch& batch) {
      Batch converted = convert(batch, write_losses);
      if (options_.rejects != nullptr) {
        // Refusals name rows by their place in the whole batch, so only now can it be cut into parts.
        pace(route_.stored(), without_refused(write_losses, batch, std::move(converted)),
             [&](const Batch& part) { writer->write(part, write_losses); });
      } else {
        stop_if_refused(write_losses, batch);
        writer->write(converted, write_losses);
      }
      stop_if_refused(write_losses, batch);
      if (progress_ != nullptr) progress_->rows += batch.rows;
    };
    const auto read_into = [&](const BatchHandler& handler) {
      const BatchHandler checked = [&](Batch batch) {
        stop_if_failed();
        if (options_.rejects != nullptr) {
          handler(std::move(batch));
        } else {
          stop_if_refused(read_losses, batch);
          pace(route_.plan().delivered, std::move(batch), handler);
        }
      };
      for (size_t split = task; split < route_.plan().splits.size(); split = next_split_++) {
        stop_if_failed();
        source_.read(task, route_.plan().splits[split], read_losses, checked);
      }
    };
    if (overlap_) {
      hand_off(read_into, write, [this] { source_.interrupt(); });
    } else {
      read_into(write);
    }
    wait_until_all_are_open();
    const TaskResult result = writer->close();

    const std::scoped_lock lock(mutex_);
    written_ += result;
    for (const LossLog* log : {&read_losses, &own_losses}) {
      for (const auto& [where, values] : log->counts()) losses_[where] += values;
    }
  }

  void pace(const Schema& schema, Batch batch, const BatchHandler& handler) const {
    if (options_.throttle) {
      options_.throttle->pass(schema, std::move(batch), halt_.get_token(), handler);
    } else {
      handler(std::move(batch));
    }
  }

  void note_opened() {
    const std::scoped_lock lock(mutex_);
    if (--unopened_ == 0) all_opened_.notify_all();
  }

  // So a sink can tell which writer is the last to close.
  void wait_until_all_are_open() {
    std::unique_lock lock(mutex_);
    all_opened_.wait(lock, halt_.get_token(), [this] { return unopened_ == 0; });
    stop_if_failed();
  }

  void stop_if_refused(LossLog& losses, const Batch& batch) {
    for (const LossLog::Refusal& refusal : losses.take_refusals()) {
      if (!options_.survey) throw Error(ErrorKind::kData, route_.explain(refusal, batch));
      const std::scoped_lock lock(mutex_);
      Obstacle& obstacle = obstacles_[{refusal.column, refusal.misfit.loss}];
      if (obstacle.values++ == 0) obstacle.first = route_.explain(refusal, batch);
    }
  }

  Batch without_refused(LossLog& losses, const Batch& delivered, Batch converted) const {
    std::vector<int64_t> kept;
    int64_t next = 0;
    for (const LossLog::Refusal& refusal : losses.take_refusals()) {
      if (refusal.row < next) continue;
      options_.rejects->add(*converted.origin, refusal.row, route_.explain(refusal, delivered));
      while (next++ < refusal.row) kept.push_back(next - 1);
    }
    if (next == 0) return converted;
    while (next < converted.rows) kept.push_back(next++);
    return take_rows(route_.stored(), converted, kept);
  }

  void stop_if_failed() const {
    throw_if_stopped(stop_);
    if (failed_) fail(ErrorKind::kCancelled, "Another task failed.");
  }

  Source& source_;
  Sink& sink_;
  const TransferOptions& options_;
  const std::stop_token& stop_;
  Progress* progress_;
  Route route_;
  bool overlap_ = false;

  std::atomic<size_t> next_split_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;  // Set by whoever set failed_.
  std::stop_source halt_;       // Wakes the tasks that wait for the throttle.
  std::mutex mutex_;
  int unopened_ = 0;
  std::condition_variable_any all_opened_;
  TaskResult written_;
  LossCounts losses_;
  std::map<std::pair<size_t, Loss>, Obstacle> obstacles_;
};

}  // namespace

TransferResult transfer(Source& source, Sink& sink, const TransferOptions& options, const std::stop_token& stop,
                        Progress* progress) {
  const Stopwatch stopwatch;
  TransferResult result = Transfer(source, sink, options, stop, progress).run();
  result.seconds = stopwatch.seconds();
  return result;
}

void commit(Sink& sink, TransferResult& result) {
  const Stopwatch stopwatch;
  sink.commit();
  result.commit_seconds = stopwatch.seconds();
  result.files = sink.published();
}

}  // namespace ladle
