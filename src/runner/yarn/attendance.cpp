#include "runner/yarn/attendance.h"

#include <algorithm>
#include <cstdio>

#include "core/error.h"
#include "core/log.h"
#include "core/pause.h"

namespace ladle::yarn {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kBeat(1000);
// Many tasks that wait must not become a load on the NameNode.
constexpr milliseconds kFirstPause(20);
constexpr milliseconds kLongestPause(1000);

// Streaming reads these lines, and takes each as a sign of life.
void tell_hadoop(std::string_view what) { std::fputs(fmt::format("reporter:{}\n", what).c_str(), stderr); }

void add_to_framework_counter(std::string_view name, int64_t amount) {
  tell_hadoop(fmt::format("counter:org.apache.hadoop.mapreduce.TaskCounter,{},{}", name, amount));
}

}  // namespace

void add_to_counter(std::string_view name, int64_t amount) {
  tell_hadoop(fmt::format("counter:Ladle,{},{}", name, amount));
}

Attendance::Attendance(Location folder, int task, std::string attempt, milliseconds lease, std::stop_token stop)
    : folder_(std::move(folder)),
      lease_(lease),
      on_process_stop_(std::move(stop), [this] { stop_.request_stop(); }),
      posted_{.kind = Note::kPresent, .task = task, .attempt = std::move(attempt)},
      on_stop_(stop_.get_token(), [this] {
        const std::scoped_lock lock(mutex_);
        order_stop_.request_stop();
      }) {
  folder_.files->create(folder_.child(kOutboxName).child(posted_.name()).path)->close();
  // The line with the task's number was no record.
  add_to_framework_counter("MAP_INPUT_RECORDS", -1);
  heart_ = std::jthread([this](const std::stop_token& ending) {
    while (pause_for(kBeat, ending)) {
      try {
        beat();
      } catch (const std::exception& error) {
        log::warning(error.what());
      }
    }
  });
}

Attendance::Names Attendance::look() {
  Names names;
  int64_t renewed = 0;
  try {
    for (FileInfo& file : folder_.files->list(folder_.path)) {
      if (file.name.starts_with(kLockName)) renewed = std::max(renewed, file.modified);
      names.insert(std::move(file.name));
    }
  } catch (const Error&) {
    if (folder_.files->stat(folder_.path)) throw;
  }
  {
    const std::scoped_lock lock(mutex_);
    if (renewed > renewed_) since_renewal_ = {};
    renewed_ = std::max(renewed_, renewed);
    if (renewed > 0 && std::chrono::duration<double>(since_renewal_.seconds()) < lease_) return names;
  }
  folder_.files->remove_all(folder_.path);
  stop_.request_stop();
  fail(ErrorKind::kCancelled, "The job that this task belongs to has ended.");
}

void Attendance::await(const std::function<bool(const Names&)>& done) {
  for (milliseconds pause = kFirstPause; !done(look()); pause = std::min(pause * 9 / 8, kLongestPause)) {
    std::this_thread::sleep_for(pause);
    throw_if_stopped(stop());
  }
}

std::stop_token Attendance::begin(int order) {
  const std::scoped_lock lock(mutex_);
  order_ = order;
  counted_ = 0;
  progress_.rows = 0;
  order_stop_ = {};
  if (stop_.stop_requested()) order_stop_.request_stop();
  return order_stop_.get_token();
}

void Attendance::end(const TaskResult& written) {
  const std::scoped_lock lock(mutex_);
  progress_.rows = written.rows;
  count_rows(written.rows);
  add_to_counter("Bytes", written.bytes);
  add_to_counter("Files", written.files);
}

// Workflows that follow Sqoop read Hadoop's own two.
void Attendance::count_rows(int64_t rows) {
  const int64_t more = rows - std::exchange(counted_, rows);
  add_to_counter("Rows", more);
  add_to_framework_counter("MAP_INPUT_RECORDS", more);
  add_to_framework_counter("MAP_OUTPUT_RECORDS", more);
}

void Attendance::beat() {
  Note now = posted_;
  {
    const std::scoped_lock lock(mutex_);
    now.order = order_;
    now.rows = progress_.rows;
    count_rows(now.rows);
  }
  tell_hadoop(now.order == 0 ? "status:waiting for the job" : fmt::format("status:{} rows", with_commas(now.rows)));
  if (!look().contains(order_name(now.order))) {
    const std::scoped_lock lock(mutex_);
    if (order_ == now.order) order_stop_.request_stop();
  }
  if (now.name() == posted_.name()) return;
  const Location outbox = folder_.child(kOutboxName);
  outbox.files->rename(outbox.child(posted_.name()).path, outbox.child(now.name()).path);
  posted_ = std::move(now);
}

}  // namespace ladle::yarn
