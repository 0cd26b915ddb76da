#include "core/limits.h"
#include "core/log.h"
#include "engine/runner.h"

namespace ladle {
namespace {

class ThreadRunner final : public Runner {
 public:
  bool is_remote() const override { return false; }

  WorkDone run(const Work& work) override {
    TaskPlan plan = work.task;
    plan.share = std::move(work.source.divide(1).at(0));
    const int wanted = std::min(work.reading.readers, static_cast<int>(plan.share.splits.size()));
    const int lanes = std::min(wanted, affordable_lanes(work.reading.delivered.size()));
    if (lanes < wanted) {
      log::note(fmt::format("Reading {} parts at a time, not {}, to stay within the memory that LADLE_MEMORY_MB sets.",
                            lanes, wanted));
    }
    Task task(std::move(plan), {.reader = work.reading.open, .writer = work.writing.open},
              {.lanes = lanes, .stop = work.stop});
    task.read(work.throttle, work.progress != nullptr ? &work.progress->rows : nullptr);
    work.source.adopt(task.report().read);
    work.source.finish();
    task.stage();
    const std::string permit = work.sink.adopt(task.report().staged, {});
    if (work.writing.rules.tasks_commit) task.commit(permit);
    return {.reports = {task.report()}};
  }
};

}  // namespace

Runner& thread_runner() {
  static ThreadRunner runner;
  return runner;
}

}  // namespace ladle
