#include "engine/transfer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "core/setback.h"
#include "engine/bounded_queue.h"
#include "engine/handoff.h"
#include "engine/parallel.h"

namespace ladle {
namespace {

using namespace std::chrono_literals;
using RowHook = std::function<void(int64_t first_id)>;

constexpr int64_t kRowsInABatch = 50;
constexpr int64_t kBatchesInASplit = 4;
constexpr int64_t kSplitCount = 12;
constexpr int64_t kIdCount = kRowsInABatch * kBatchesInASplit * kSplitCount;

Batch ids_from(int64_t first, int64_t rows = kRowsInABatch) {
  const Column column{.name = "id", .kind = Kind::kInt64};
  ArrayBuilder ids(column, rows);
  for (int64_t row = 0; row < rows; ++row) store_little(ids.values() + (row * 8), first + row);
  return {.rows = rows, .columns = {ids.finish()}};
}

std::vector<int64_t> every_id() {
  std::vector<int64_t> ids(kIdCount);
  std::ranges::iota(ids, 0);
  return ids;
}

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

/// Of readers that are `in_step`, none gets its first rows before all have begun, so they are sure to run at once.
class CountingSource final : public Source {
 public:
  explicit CountingSource(int readers, bool in_step = true) : readers_(readers), unbegun_(in_step ? readers : 0) {}

  Schema schema() override { return {{.name = "id", .kind = Kind::kInt64}}; }
  std::optional<int64_t> expected_rows() override { return kIdCount; }
  void finish() override { finished = true; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    const auto open = [this](const Packed&, const TaskContext&) { return std::make_unique<OwnReader>(*this); };
    return {.delivered = schema(), .key = {0}, .readers = readers_, .open = open};
  }

  std::vector<Share> divide(int /*tasks*/) override { return {{.splits = numbered_splits(kSplitCount)}}; }

  void read(const Split& split, const BatchHandler& handler) {
    const int number = std::stoi(split.text);
    std::unique_lock lock(mutex_);
    --unbegun_;
    woken_.notify_all();
    woken_.wait(lock, [&] { return interrupted_ || unbegun_ <= 0; });
    lock.unlock();
    for (int64_t batch = 0; batch < kBatchesInASplit; ++batch) {
      const int64_t first = ((number * kBatchesInASplit) + batch) * kRowsInABatch;
      before_batch(first);
      handler(batch_at(first));
    }
  }

  void interrupt() noexcept {
    const std::scoped_lock lock(mutex_);
    interrupted_ = true;
    woken_.notify_all();
  }

  /// As a server that sends nothing.
  void hang() {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [&] { return interrupted_; });
    fail(ErrorKind::kTransient, "The query was cancelled.");
  }

  RowHook before_batch = [](int64_t) {};
  std::function<Batch(int64_t first_id)> batch_at = [](int64_t first) { return ids_from(first); };
  bool reconnects = false;
  bool finished = false;

 private:
  class OwnReader final : public Reader {
   public:
    explicit OwnReader(CountingSource& source) : source_(source) {}

    void read(int /*lane*/, const Split& split, LossLog& /*losses*/, const BatchHandler& handler) override {
      source_.read(split, handler);
    }
    void interrupt() noexcept override { source_.interrupt(); }
    bool may_reconnect(const Split& /*split*/) const override { return source_.reconnects; }
    bool reconnect(int /*lane*/) override { return true; }

   private:
    CountingSource& source_;
  };

  int readers_;
  int unbegun_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool interrupted_ = false;
};

class GatheringSink final : public Sink {
 public:
  explicit GatheringSink(std::vector<int64_t>& target) : target_(target) {}

  WritePlan prepare(const Schema& offered, bool /*is_remote*/) override {
    return {.stored = offered,
            .open = [this](const Packed&, const TaskContext&) { return std::make_unique<OwnWriter>(*this); }};
  }
  bool can_start_over() const override { return !committing_; }

  CommitResult commit() override {
    committing_ = true;
    target_.append_range(staged_);
    std::ranges::sort(target_);
    after_commit();
    return {};
  }

  std::function<void(int task)> before_open = [](int) {};
  std::atomic<int> closed = 0;
  RowHook before_write = [](int64_t) {};
  std::function<void()> after_commit = [] {};
  std::set<std::thread::id> writing_threads;

 private:
  class Lane final : public LaneWriter {
   public:
    explicit Lane(GatheringSink& sink) : sink_(sink) {}

    void write(const Batch& batch, LossLog& /*losses*/) override {
      sink_.before_write(batch.columns[0].get<int64_t>(0));
      for (int64_t row = 0; row < batch.rows; ++row) ids_.push_back(batch.columns[0].get<int64_t>(row));
      thread_ = std::this_thread::get_id();
    }

    TaskResult close() override {
      const std::scoped_lock lock(sink_.mutex_);
      ++sink_.closed;
      sink_.staged_.append_range(ids_);
      sink_.writing_threads.insert(thread_);
      return {.rows = std::ssize(ids_), .files = 1};
    }

   private:
    GatheringSink& sink_;
    std::vector<int64_t> ids_;
    std::thread::id thread_;
  };

  class OwnWriter final : public Writer {
   public:
    explicit OwnWriter(GatheringSink& sink) : sink_(sink) {}

    std::unique_ptr<LaneWriter> open_lane(int lane) override {
      sink_.before_open(lane);
      return std::make_unique<Lane>(sink_);
    }
    Staged close() override { return {}; }

   private:
    GatheringSink& sink_;
  };

  std::vector<int64_t>& target_;
  std::mutex mutex_;
  std::vector<int64_t> staged_;
  bool committing_ = false;
};

class TransferTest : public testing::TestWithParam<int> {
 protected:
  std::vector<int64_t> target_;
};

TEST_P(TransferTest, TasksRunAtOnceAndDeliverEveryRowOnce) {
  CountingSource source(GetParam());
  GatheringSink sink(target_);
  Progress progress;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && progress.rows <= kIdCount) std::this_thread::sleep_for(100us);
  });
  const TransferResult result = transfer(source, sink, {}, {}, &progress);
  sink.commit();
  EXPECT_EQ(target_, every_id());
  EXPECT_EQ(std::pair(result.written.rows, result.written.files), std::pair(kIdCount, GetParam()));
  EXPECT_EQ(std::pair(progress.rows.load(), progress.expected_rows.load()), std::pair(kIdCount, kIdCount));
  EXPECT_TRUE(source.finished);
  // A lone task hands its rows to a second thread.
  if (GetParam() == 1) {
    EXPECT_FALSE(sink.writing_threads.contains(std::this_thread::get_id()));
  }
}

TEST_P(TransferTest, FailureOfAnyReadOrWriteIsTheOneThatIsReported) {
  std::mt19937 random(GetParam());
  for (int round = 0; round < 40; ++round) {
    const auto fatal = static_cast<int64_t>(random() % (kIdCount / kRowsInABatch)) * kRowsInABatch;
    CountingSource source(GetParam());
    GatheringSink sink(target_);
    (round % 2 == 0 ? source.before_batch : sink.before_write) = [&](int64_t first) {
      if (first == fatal) fail(ErrorKind::kData, "The cause.");
    };
    EXPECT_EQ(failure_of([&] { transfer(source, sink, {}, {}, nullptr); }), "The cause.") << fatal;
    EXPECT_FALSE(source.finished);
  }
}

TEST_P(TransferTest, FailedWriteWakesTheReadsThatAreWaiting) {
  CountingSource source(GetParam());
  GatheringSink sink(target_);
  source.before_batch = [&](int64_t first) {
    if (first > 0) source.hang();
  };
  sink.before_write = [](int64_t) { fail(ErrorKind::kTransient, "The disk is full."); };
  EXPECT_EQ(failure_of([&] { transfer(source, sink, {}, {}, nullptr); }), "The disk is full.");
}

TEST_P(TransferTest, RequestToStopFromAnotherThreadEndsEveryTask) {
  for (int64_t last = 0; last < kIdCount; last += 7 * kRowsInABatch) {
    CountingSource source(GetParam());
    GatheringSink sink(target_);
    const std::stop_source stop;
    const std::stop_callback as_drivers_do(stop.get_token(), [&] { source.interrupt(); });
    std::latch reached(1);
    source.before_batch = [&](int64_t first) {
      if (first != last) return;
      reached.count_down();
      source.hang();
    };
    const std::jthread user([&] {
      reached.wait();
      stop.request_stop();
    });
    EXPECT_EQ(failure_of([&] { transfer(source, sink, {}, stop.get_token(), nullptr); }), "Cancelled.");
  }
}

INSTANTIATE_TEST_SUITE_P(Tasks, TransferTest, testing::Values(1, 2, 8));

TEST(Transfer, NoWriterClosesBeforeAllAreOpen) {
  std::vector<int64_t> target;
  CountingSource source(2, false);
  GatheringSink sink(target);
  sink.before_open = [&](int task) {
    if (task == 1) std::this_thread::sleep_for(100ms);
    EXPECT_EQ(sink.closed, 0);
  };
  EXPECT_EQ(transfer(source, sink, {}, {}, nullptr).written.rows, kIdCount);
}

TEST(Transfer, SinkThatCannotDeleteIsRefusedDeletions) {
  std::vector<int64_t> target;
  CountingSource source(1);
  GatheringSink sink(target);
  source.batch_at = [](int64_t first) {
    Batch batch = ids_from(first);
    batch.deletes = true;
    return batch;
  };
  EXPECT_EQ(failure_of([&] { transfer(source, sink, {}, {}, nullptr); }), "its target cannot delete single rows");
}

class ReconnectionTest : public testing::Test {
 protected:
  static constexpr int64_t kLostAt = 6 * kRowsInABatch;

  void SetUp() override {
    testing::internal::CaptureStderr();
    source_.reconnects = true;
    source_.before_batch = [this](int64_t first) {
      if (first == kLostAt && losses_++ < most_losses_) fail(Setback::kLost, "Lost.");
    };
  }
  void TearDown() override { testing::internal::GetCapturedStderr(); }

  std::string run() {
    return failure_of([&] {
      transfer(source_, sink_, {}, {}, nullptr);
      sink_.commit();
    });
  }

  std::vector<int64_t> target_;
  CountingSource source_{2, false};
  GatheringSink sink_{target_};
  std::atomic<int> losses_ = 0;
  int most_losses_ = 1;
};

TEST_F(ReconnectionTest, RowsThatHadArrivedArePassedOverHoweverTheyAreBatched) {
  // The second time, the split's first batch has three of the usual four.
  source_.batch_at = [this](int64_t first) {
    const int64_t place = (first / kRowsInABatch) - kBatchesInASplit;
    if (losses_ == 0 || place < 0 || place > 2) return ids_from(first);
    return ids_from(first, place == 0 ? 3 * kRowsInABatch : 0);
  };
  EXPECT_EQ(run(), "none");
  EXPECT_EQ(target_, every_id());
}

TEST_F(ReconnectionTest, RowsThatComeInAnotherOrderAreNotPassedOver) {
  source_.batch_at = [this](int64_t first) {
    return ids_from(losses_ > 0 && first == kLostAt - kRowsInABatch ? kLostAt : first);
  };
  EXPECT_EQ(run(), "Lost.");
}

TEST_F(ReconnectionTest, ConnectionThatKeepsGettingLostIsGivenUp) {
  most_losses_ = INT_MAX;
  EXPECT_EQ(run(), "Lost.");
  EXPECT_EQ(losses_, 1 + RetryPolicy().retries);
}

TEST_F(ReconnectionTest, LossOfTheSinksConnectionIsNoReasonToReadAgain) {
  most_losses_ = 0;
  sink_.before_write = [](int64_t) { fail(Setback::kLost, "The target is gone."); };
  EXPECT_EQ(run(), "The target is gone.");
}

TEST(HandOff, KeepsTheOrderAndHoldsBackAProducerThatIsAhead) {
  constexpr int64_t kMegabyteOfRows = 1 << 17;
  std::atomic<int64_t> produced = 0;
  int64_t consumed = 0;
  const Batch large = ids_from(0, kMegabyteOfRows);
  const auto produce = [&](const BatchHandler& handler) {
    for (; produced < 50; ++produced)
      handler({.rows = 1, .columns = {ids_from(produced, 1).columns[0], large.columns[0]}});
  };
  const auto consume = [&](const Batch& batch) {
    std::this_thread::sleep_for(200us);
    EXPECT_EQ(batch.columns[0].get<int64_t>(0), consumed++);
    EXPECT_LE(produced - consumed, 5);
  };
  hand_off(produce, consume, [] {});
  EXPECT_EQ(consumed, 50);
}

TEST(BoundedQueue, PassesEachItemOnceBetweenManyThreads) {
  BoundedQueue<int> queue(3);
  std::atomic<int> sum = 0;
  std::vector<std::jthread> consumers(3);
  for (std::jthread& consumer : consumers) {
    consumer = std::jthread([&] {
      while (const auto item = queue.pop()) sum += *item;
    });
  }
  in_parallel(1000, 4, {}, [&](size_t item, const std::stop_token&) { queue.push(static_cast<int>(item), 1); });
  queue.end(nullptr);
  consumers.clear();
  EXPECT_EQ(sum, 999 * 1000 / 2);
}

TEST(InParallel, FirstFailureStopsTheOthersAndIsRethrown) {
  const auto work = [](size_t index, const std::stop_token& stop) {
    if (index == 0) fail(ErrorKind::kData, "The cause.");
    while (!stop.stop_requested()) std::this_thread::sleep_for(100us);
    throw_if_stopped(stop);
  };
  EXPECT_EQ(failure_of([&] { in_parallel(100, 4, {}, work); }), "The cause.");
}

class RetryTest : public testing::Test {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { testing::internal::GetCapturedStderr(); }

  /// Each attempt but the last meets one of the `faults` among its rows.
  std::string run(const std::vector<Setback::Cause>& faults, const std::stop_token& stop = {}) {
    return failure_of([&] {
      repeat_after_setbacks(policy_, stop, &progress_, [&](Attempt& attempt) {
        const size_t number = attempts_++;
        CountingSource source(4);
        GatheringSink sink(target_);
        const auto watch = attempt.watch(sink);
        source.before_batch = [&](int64_t first) {
          if (first == kIdCount / 2 && number < faults.size()) fail(faults[number], "Fault {}.", number);
        };
        sink.after_commit = after_commit_;
        transfer(source, sink, {}, stop, &progress_);
        sink.commit();
      });
    });
  }

  std::vector<std::chrono::milliseconds> pauses_;
  RetryPolicy policy_{.first_pause = 4ms, .on_retry = [this](const Error&, auto pause) { pauses_.push_back(pause); }};
  std::function<void()> after_commit_ = [] {};
  Progress progress_;
  std::vector<int64_t> target_;
  size_t attempts_ = 0;
};

TEST_F(RetryTest, StartsOverWithGrowingPausesAndRepeatsNoRow) {
  EXPECT_EQ(run({Setback::kLost, Setback::kUnreachable, Setback::kConflict}), "none");
  EXPECT_EQ(target_, every_id());
  EXPECT_EQ(progress_.rows, kIdCount);
  ASSERT_EQ(pauses_.size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(pauses_[i], std::clamp(pauses_[i], 4ms * (1 << (2 * i)), 5ms * (1 << (2 * i))));
}

TEST_F(RetryTest, GivesUpWithTheLastError) {
  policy_.retries = 1;
  EXPECT_EQ(run({Setback::kLost, Setback::kLost}), "Fault 1.");
  EXPECT_TRUE(target_.empty());
}

TEST_F(RetryTest, ServerThatWasNeverReachedIsNotWaitedFor) { EXPECT_EQ(run({Setback::kUnreachable}), "Fault 0."); }

TEST_F(RetryTest, CommitThatMayHaveHappenedIsNotRepeated) {
  after_commit_ = [] { fail(Setback::kLost, "No answer."); };
  EXPECT_EQ(run({}), "No answer.");
  EXPECT_EQ(target_, every_id());
}

TEST_F(RetryTest, RequestToStopEndsAPause) {
  const std::stop_source stop;
  std::jthread user;
  policy_ = {.first_pause = 1h,
             .on_retry = [&](const Error&, auto) { user = std::jthread([&] { stop.request_stop(); }); }};
  EXPECT_EQ(run({Setback::kLost}, stop.get_token()), "Cancelled.");
}

}  // namespace
}  // namespace ladle
