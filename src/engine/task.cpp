#include "engine/task.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "engine/handoff.h"
#include "engine/resumed_read.h"
#include "engine/staging/rejects.h"
#include "engine/throttle.h"

namespace ladle {
namespace {

/// A lane's writer for rows, and the one for deletions that it opens if it gets any.
class LaneOutput {
 public:
  LaneOutput(Writer& writer, int lane) : writer_(writer), lane_(lane), rows_(writer.open_lane(lane)) {}

  void write(const Batch& batch, LossLog& losses) {
    if (!batch.deletes) {
      end_deletions();
      rows_->write(batch, losses);
      return;
    }
    if (!deletions_) deletions_ = writer_.open_deletions(lane_);
    if (!deletions_) throw NeedsCopy("its target cannot delete single rows");
    deletions_->write(batch, losses);
  }

  TaskResult close() {
    end_deletions();
    return rows_->close();
  }

 private:
  void end_deletions() {
    if (deletions_) std::exchange(deletions_, nullptr)->close();
  }

  Writer& writer_;
  int lane_;
  std::unique_ptr<LaneWriter> rows_;
  std::unique_ptr<LaneWriter> deletions_;
};

class Lanes {
 public:
  Lanes(const TaskPlan& plan, const TaskContext& context, Reader& reader, Writer& writer, Throttle* throttle,
        std::atomic<int64_t>* rows)
      : plan_(plan),
        route_(plan.route),
        stop_(context.stop),
        reader_(reader),
        writer_(writer),
        rejects_(writer.rejects()),
        throttle_(throttle),
        rows_(rows),
        lanes_(context.lanes),
        // A second thread for each lane only pays where there is a core for it. A record is set aside once, with all
        // that reading and converting found wrong, so then both use one thread and log.
        overlap_(rejects_ == nullptr && (lanes_ == 1 || 2U * lanes_ <= std::thread::hardware_concurrency())),
        // Each lane starts on the split of its own number, so that the quickest cannot take all of a small table.
        next_split_(lanes_),
        unopened_(lanes_) {}

  TaskReport run() {
    if (throttle_ != nullptr) throttle_->start();
    {
      const std::stop_callback on_stop(stop_, [this] { halt_.request_stop(); });
      std::vector<std::jthread> threads;
      guarded([&] {
        for (int lane = 1; lane < lanes_; ++lane)
          threads.emplace_back([this, lane] { guarded([&] { run_lane(lane); }); });
        run_lane(0);
      });
    }
    throw_if_stopped(stop_);
    if (failure_) std::rethrow_exception(failure_);
    for (const auto& entry : obstacles_) report_.obstacles.push_back(entry.second);
    return std::move(report_);
  }

 private:
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (failed_.exchange(true)) return;
      failure_ = std::current_exception();
      halt_.request_stop();
      reader_.interrupt();
    }
  }

  void run_lane(int lane) {
    LossLog read_losses(plan_.allowed_losses, route_.stored.size());
    LossLog own_losses(plan_.allowed_losses, route_.stored.size());
    LossLog& write_losses = rejects_ == nullptr ? own_losses : read_losses;
    LaneOutput output(writer_, lane);
    note_opened();
    const BatchConverter convert = route_.make_converter(writer_);

    const BatchHandler write = [&](const Batch& batch) {
      if (batch.deletes) {
        // The keys fitted when their rows were written, and the other columns are NULL.
        LossLog ignored({}, 0);
        output.write(convert(batch, ignored), ignored);
        return;
      }
      Batch converted = convert(batch, write_losses);
      if (rejects_ != nullptr) {
        // Refusals name rows by their place in the whole batch, so only now can it be cut into parts.
        pace(route_.stored, without_refused(write_losses, batch, std::move(converted)),
             [&](const Batch& part) { output.write(part, write_losses); });
      } else {
        stop_if_refused(write_losses, batch);
        output.write(converted, write_losses);
      }
      stop_if_refused(write_losses, batch);
      if (rows_ != nullptr) *rows_ += batch.rows;
    };
    const auto read = [&](const BatchHandler& handler) { read_splits(lane, read_losses, handler); };
    if (overlap_) {
      hand_off(read, write, [this] { reader_.interrupt(); });
    } else {
      read(write);
    }

    wait_until_all_are_open();
    const TaskResult result = output.close();
    const std::scoped_lock lock(mutex_);
    report_.written += result;
    for (const LossLog* log : {&read_losses, &own_losses}) {
      for (const auto& [where, values] : log->counts()) report_.losses[where] += values;
    }
  }

  void read_splits(int lane, LossLog& losses, const BatchHandler& handler) {
    const BatchHandler checked = [&](Batch batch) {
      stop_if_failed();
      if (rejects_ != nullptr) {
        handler(std::move(batch));
      } else {
        stop_if_refused(losses, batch);
        pace(route_.delivered, std::move(batch), handler);
      }
    };
    // Rejects and obstacles cannot be taken back, and would be counted again.
    int reconnections = rejects_ != nullptr || plan_.survey ? 0 : plan_.reconnections;
    const std::vector<Split>& splits = plan_.share.splits;
    for (size_t split = lane; split < splits.size(); split = next_split_++) {
      stop_if_failed();
      read_resuming(
          {.reader = reader_, .lane = lane, .split = splits[split], .route = route_, .stop = halt_.get_token()},
          reconnections, losses, checked);
    }
  }

  void pace(const Schema& schema, Batch batch, const BatchHandler& handler) const {
    if (throttle_ != nullptr) {
      throttle_->pass(schema, std::move(batch), halt_.get_token(), handler);
    } else {
      handler(std::move(batch));
    }
  }

  void note_opened() {
    const std::scoped_lock lock(mutex_);
    if (--unopened_ == 0) all_opened_.notify_all();
  }

  // So a writer can tell which lane is the last to close.
  void wait_until_all_are_open() {
    std::unique_lock lock(mutex_);
    all_opened_.wait(lock, halt_.get_token(), [this] { return unopened_ == 0; });
    stop_if_failed();
  }

  void stop_if_refused(LossLog& losses, const Batch& batch) {
    for (const LossLog::Refusal& refusal : losses.take_refusals()) {
      if (!plan_.survey) throw Error(ErrorKind::kData, route_.explain(refusal, batch));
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
      rejects_->add(*converted.origin, refusal.row, route_.explain(refusal, delivered));
      while (next++ < refusal.row) kept.push_back(next - 1);
    }
    if (next == 0) return converted;
    while (next < converted.rows) kept.push_back(next++);
    return take_rows(route_.stored, converted, kept);
  }

  void stop_if_failed() const {
    throw_if_stopped(stop_);
    if (failed_) fail(ErrorKind::kCancelled, "Another task failed.");
  }

  const TaskPlan& plan_;
  const Route& route_;
  const std::stop_token& stop_;
  Reader& reader_;
  Writer& writer_;
  Rejects* rejects_;
  Throttle* throttle_;
  std::atomic<int64_t>* rows_;
  int lanes_;
  bool overlap_;

  std::atomic<size_t> next_split_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;  // Set by whoever set failed_.
  std::stop_source halt_;       // Wakes the lanes that wait for the throttle.

  std::mutex mutex_;
  int unopened_;
  std::condition_variable_any all_opened_;
  TaskReport report_;
  std::map<std::pair<size_t, Loss>, Obstacle> obstacles_;
};

}  // namespace

Task::Task(TaskPlan plan, TaskEnds ends, TaskContext context)
    : plan_(std::move(plan)),
      open_reader_(std::move(ends.reader)),
      context_(std::move(context)),
      writer_(ends.writer(plan_.writing, context_)) {}

void Task::read(Throttle* throttle, std::atomic<int64_t>* rows) {
  const std::unique_ptr<Reader> reader = open_reader_(plan_.share.details, context_);
  report_ = Lanes(plan_, context_, *reader, *writer_, throttle, rows).run();
  report_.read = reader->close();
}

void Task::stage() {
  Staged staged = writer_->close();
  report_.written += staged.gathered;
  for (const auto& [where, values] : staged.losses) report_.losses[where] += values;
  report_.staged = std::move(staged.details);
}

}  // namespace ladle
