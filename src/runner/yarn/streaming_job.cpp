#include "runner/yarn/streaming_job.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/environment.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "db/fence.h"
#include "engine/reach.h"
#include "runner/yarn/job_configuration.h"
#include "runner/yarn/run_folder.h"
#include "runner/yarn/task.h"
#include "storage/hadoop_config.h"
#include "storage/http/client.h"

namespace ladle::yarn {
namespace {

constexpr std::string_view kBundleLink = "ladle-bundle";
constexpr std::string_view kJobLogger = "mapreduce.Job";
constexpr auto kTimeToKill = std::chrono::seconds(60);

// Where distributions keep it.
constexpr std::array kMapReduceHomes = {"/usr/lib/hadoop-mapreduce", "/usr/hdp/current/hadoop-mapreduce-client",
                                        "/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce", "/usr/lib/hadoop"};

std::vector<std::string> homes(const std::string& given, std::initializer_list<const char*> variables) {
  std::vector<std::string> found{given};
  for (const char* variable : variables) found.push_back(nonempty_variable(variable).value_or(""));
  std::erase(found, "");
  return found;
}

std::string find_hadoop(const YarnOptions& options) {
  std::vector<std::string> folders = homes(options.hadoop_home, {"HADOOP_COMMON_HOME", "HADOOP_HOME"});
  for (std::string& home : folders) home += "/bin";
  folders.append_range(split(nonempty_variable("PATH").value_or(""), ':'));
  for (const std::string& folder : folders) {
    std::string program = child_of(folder, "hadoop");
    if (!folder.empty() && access(program.c_str(), X_OK) == 0) return program;
  }
  refuse_remote_tasks("--runner yarn needs the hadoop command. Set HADOOP_HOME, or put it on the PATH");
}

std::string find_streaming_jar(const YarnOptions& options, const std::filesystem::path& program) {
  if (const auto given = hadoop_value(options.properties, "ladle.yarn.streaming-jar")) return *given;
  std::vector<std::string> places = homes(options.mapred_home, {"HADOOP_MAPRED_HOME"});
  places.push_back(std::filesystem::canonical(program).parent_path().parent_path());
  places.append_range(kMapReduceHomes);
  for (const std::string& home : places) {
    for (const char* below : {"", "/share/hadoop/tools/lib"}) {
      std::error_code absent;
      for (const std::filesystem::path& file : std::filesystem::directory_iterator(home + below, absent)) {
        const std::string name = file.filename();
        if (name.starts_with("hadoop-streaming") && name.ends_with(".jar") && !name.ends_with("sources.jar") &&
            !name.ends_with("tests.jar"))
          return file;
      }
    }
  }
  refuse_remote_tasks("--runner yarn needs hadoop-streaming.jar. Set HADOOP_MAPRED_HOME or ladle.yarn.streaming-jar");
}

// As -files and -archives take it.
std::string linked(std::string_view root, const std::string& path, std::string_view link) {
  return fmt::format("{}{}#{}", root, http::percent_encode(path, "/"), link);
}

std::optional<std::string_view> text_after(std::string_view line, std::string_view marker) {
  const size_t at = line.find(marker);
  return at == std::string_view::npos ? std::nullopt : std::optional(trim(line.substr(at + marker.size())));
}

}  // namespace

HadoopClient::HadoopClient(const YarnOptions& options)
    : program(find_hadoop(options)), streaming_jar(find_streaming_jar(options, program)) {}

StreamingJob::StreamingJob(HadoopClient client, const YarnOptions& options, const Submission& submission,
                           Progress* progress)
    : client_(std::move(client)), progress_(progress), configuration_(local_.path() / "job.xml") {
  if (!(std::ofstream(configuration_) << job_configuration(options, submission.folder.uri()) << std::flush))
    fail(ErrorKind::kUsage, "Cannot write '{}'.", configuration_.string());
  // A line of input for each task, which is its number.
  std::string lines;
  for (int task = 0; task < submission.tasks; ++task) lines += fmt::format("{}\n", task);
  const Location input = submission.folder.child("tasks");
  post(input, lines);

  std::vector<std::string> files = hadoop_list(options.properties, "tmpfiles");
  files.push_back(linked("file://", configuration_, kConfigurationLink));
  for (const Location& jar : submission.jars) files.push_back(linked(jar.files->root(), jar.path, name_of(jar.path)));
  std::vector<std::string> archives = hadoop_list(options.properties, "tmparchives");
  archives.push_back(linked(submission.bundle.files->root(), submission.bundle.path, kBundleLink));

  // clang-format off
  const Command submit = command({"jar", client_.streaming_jar,
                                  "-conf", configuration_,
                                  "-files", join(files, ","),
                                  "-archives", join(archives, ","),
                                  "-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat",
                                  "-input", input.uri(),
                                  "-outputformat", "org.apache.hadoop.mapred.lib.NullOutputFormat",
                                  "-output", submission.folder.child("output").uri(),
                                  "-mapper", fmt::format("{}/bin/ladle {}", kBundleLink, kTaskCommand)}, "submit.log");
  // clang-format on
  log::debug(join(submit.words, " "));
  process_ = std::make_unique<ChildProcess>(submit);
  log_.open(submit.output);
}

StreamingJob::~StreamingJob() {
  try {
    process_.reset();
    progress_ = nullptr;
    read_log();
    if (!id_.empty() && !is_over_ && !succeeded_.value_or(false)) kill();
  } catch (const std::exception& error) {
    log::warning(fmt::format("{} To end the job, run: yarn application -kill {}", error.what(), application()));
  }
}

Command StreamingJob::command(std::vector<std::string> arguments, std::string_view log) const {
  arguments.insert(arguments.begin(), client_.program);
  // The job's id is only to be had from the log.
  return {.words = std::move(arguments),
          .variables = {"HADOOP_ROOT_LOGGER=INFO,console"},
          .output = local_.path() / log,
          .errors = local_.path() / log,
          .detached = true};
}

void StreamingJob::kill() {
  // After a Ctrl-C an alarm limits the clearing up to seconds, which a JVM on a busy machine may need just to start.
  const unsigned seconds_left = alarm(0);
  const ScopeExit resume([&] { alarm(seconds_left); });
  ChildProcess killer(
      command({"org.apache.hadoop.mapred.JobClient", "-conf", configuration_, "-kill", id_}, "kill.log"));
  std::optional<bool> killed;
  db::poll(kTimeToKill, {}, [&] { return (killed = killer.outcome()).has_value(); });
  // It also fails for a job that has just ended, or that never got as far as the cluster.
  if (!killed.has_value()) fail(ErrorKind::kTransient, "YARN does not answer.");
}

bool StreamingJob::has_ended() {
  if (!succeeded_.has_value()) succeeded_ = process_->outcome();
  read_log();
  return succeeded_.has_value();
}

std::string StreamingJob::failure() const {
  if (succeeded_.value_or(false)) return "";
  if (!cause_.empty()) return cause_;
  return last_words_.empty() ? fmt::format("{} failed without a word", client_.program) : last_words_;
}

void StreamingJob::read_log() {
  for (std::string piece; std::getline(log_, piece);) {
    unfinished_line_ += piece;
    if (!log_.eof()) take_line(std::exchange(unfinished_line_, {}));
  }
  log_.clear();
}

void StreamingJob::take_line(std::string_view line) {
  if (trim(line).empty() || line.starts_with('\t')) return;
  log::debug(line);
  // Streaming's own last word is only that it failed.
  if (!line.contains("Streaming Command Failed") && !line.contains("Job not successful")) last_words_ = line;
  if (std::exchange(cause_follows_, false)) cause_ = line;

  // The first of these comes before the cluster has the job.
  for (const char* marker : {"Submitting tokens for job: ", "Running job: "}) {
    if (const auto id = text_after(line, marker)) id_ = *id;
  }
  if (const auto url = text_after(line, "The url to track the job: ")) {
    log::sqoop_line("impl.YarnClientImpl", "Submitted application " + application());
    log::sqoop_line(kJobLogger, fmt::format("The url to track the job: {}", *url));
    log::sqoop_line(kJobLogger, "Running job: " + id_);
    if (log::style() == log::Style::kPlain) log::note(fmt::format("Running on YARN as {}: {}", application(), *url));
    if (progress_ != nullptr && progress_->on_submitted)
      progress_->on_submitted({.application = application(), .tracking_url = std::string(*url)});
  } else if (const auto share = text_after(line, ":  map ")) {
    log::sqoop_line(kJobLogger, fmt::format(" map {}", *share));
  } else if (line.contains("Task Id : ") && line.contains("Status : FAILED")) {
    cause_follows_ = true;
  } else if (const auto state = text_after(line, " failed with state ")) {
    is_over_ = true;
    if (cause_.empty() || state->starts_with("KILLED")) cause_ = *state;
  } else if (const auto refusal = text_after(line, "Error Launching job : ")) {
    cause_ = *refusal;
    id_.clear();
  } else if (const auto server = text_after(line, "Retrying connect to server: ")) {
    if (id_.empty() && !std::exchange(told_of_silence_, true))
      log::note(fmt::format("Waiting for YARN to answer at {}.", server->substr(0, server->find(". "))));
  }
}

}  // namespace ladle::yarn
