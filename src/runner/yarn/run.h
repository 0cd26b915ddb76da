#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "runner/yarn/messages.h"
#include "runner/yarn/run_folder.h"
#include "runner/yarn/streaming_job.h"

namespace ladle::yarn {

/// The job's side of a run: its folder, and the Streaming job. Destroying it removes the one and kills the other.
class Run {
 public:
  /// Submits `tasks` tasks, with the jars on `class_path`. `progress` may be null.
  Run(const YarnOptions& options, const std::optional<db::Invitation>& invitation, int tasks,
      std::span<const std::string> class_path, Progress* progress);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  const Location& folder() const { return folder_; }
  Location outbox() const { return folder_.child(kOutboxName); }
  int tasks() const { return tasks_; }
  const std::string& job_id() const { return job_->id(); }

  /// Shows `done` the notes of the tasks, again and again until it returns true. Throws if the job ends first.
  void await(const std::stop_token& stop, const std::function<bool(std::span<const Note>)>& done);

  /// Once the tasks have nothing left to do: gives the job time to end by itself, and so to count as a success.
  void let_end(const std::stop_token& stop);

 private:
  [[noreturn]] void fail_as_ended(std::span<const Note> notes) const;
  void clear_up() noexcept;

  int tasks_;
  bool has_failed_ = false;
  Location folder_;
  std::unique_ptr<FileLock> lease_;
  std::unique_ptr<StreamingJob> job_;
};

}  // namespace ladle::yarn
