#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/process.h"
#include "runner/yarn/runner.h"
#include "storage/file_system.h"

namespace ladle::yarn {

/// The site's own client, which knows its way to the cluster, its Kerberos and its tokens.
struct HadoopClient {
  /// Throws a usage Error that says what to set if either is not found.
  explicit HadoopClient(const YarnOptions& options);

  std::string program;
  std::string streaming_jar;
};

struct Submission {
  Location folder;
  int tasks = 1;
  Location bundle;
  /// Each is in a task's working directory under its own name.
  std::vector<Location> jars;
};

/// A job that `hadoop jar` submits and follows in a child process. Destroying it kills the job, unless that has ended.
class StreamingJob {
 public:
  /// `progress` may be null.
  StreamingJob(HadoopClient client, const YarnOptions& options, const Submission& submission, Progress* progress);
  StreamingJob(const StreamingJob&) = delete;
  StreamingJob& operator=(const StreamingJob&) = delete;
  ~StreamingJob();

  /// Passes on what Hadoop's client has said, and returns whether it has ended.
  bool has_ended();
  /// Once it has: why the job failed, or "" if it did not.
  std::string failure() const;

  /// Empty until it is known.
  const std::string& id() const { return id_; }
  std::string application() const { return replace_all(id_, "job_", "application_"); }

 private:
  Command command(std::vector<std::string> arguments, std::string_view log) const;
  void read_log();
  void take_line(std::string_view line);
  void kill();

  HadoopClient client_;
  Progress* progress_;
  TemporaryFolder local_{"ladle-yarn"};
  std::filesystem::path configuration_;
  std::unique_ptr<ChildProcess> process_;
  std::optional<bool> succeeded_;

  std::ifstream log_;
  std::string unfinished_line_;
  std::string id_;
  bool is_over_ = false;  // By the cluster's own word.
  bool told_of_silence_ = false;
  bool cause_follows_ = false;
  std::string cause_;
  std::string last_words_;
};

}  // namespace ladle::yarn
