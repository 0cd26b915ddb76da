#include "runner/yarn/run.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/random_name.h"
#include "core/stopwatch.h"
#include "runner/yarn/shipping.h"
#include "storage/hadoop_config.h"

namespace ladle::yarn {
namespace {

constexpr double kSecondsToEnd = 120;
// The lease of a run that lives touches its folder far more often.
constexpr std::chrono::milliseconds kAbandonedAfter = std::chrono::hours(24);

// A run that was killed before any of its tasks started has nobody else to clear up after it.
void remove_abandoned_runs(const Location& own) {
  FileSystem& files = *own.files;
  const std::vector<FileInfo> runs = files.list(parent_of(own.path));
  const auto self = std::ranges::find(runs, name_of(own.path), &FileInfo::name);
  for (const FileInfo& run : runs) {
    if (self != runs.end() && self->modified - run.modified > kAbandonedAfter.count())
      files.remove_all(child_of(parent_of(own.path), run.name));
  }
}

}  // namespace

Run::Run(const YarnOptions& options, const std::optional<db::Invitation>& invitation, int tasks,
         std::span<const std::string> class_path, Progress* progress)
    : tasks_(tasks) {
  const Location home =
      locate_privately(hadoop_value(options.properties, "ladle.yarn.directory").value_or(".ladle"), options.properties);
  HadoopClient client(options);
  const Location cache = home.child("cache");
  folder_ = home.child("runs").child(random_name());
  const Submission submission{
      .folder = folder_, .tasks = tasks, .bundle = ship_bundle(cache), .jars = ship_jars(class_path, cache)};
  std::vector<std::string> links;
  links.reserve(submission.jars.size());
  for (const Location& jar : submission.jars) links.push_back(name_of(jar.path));
  try {
    for (const std::string& path : {parent_of(folder_.path), folder_.path, outbox().path})
      folder_.files->make_directory(path);
    lease_ = folder_.files->try_lock(folder_.child(kLockName).path);
    remove_abandoned_runs(folder_);
    send(folder_.child(kSetupName), TaskSetup{.job = options.job,
                                              .site = options.properties,
                                              .invitation = invitation,
                                              .class_path = join(links, ":"),
                                              .verbose = options.verbose});
    job_ = std::make_unique<StreamingJob>(std::move(client), options, submission, progress);
  } catch (...) {
    clear_up();
    throw;
  }
}

Run::~Run() {
  // The passwords go first, since a second Ctrl-C may cut the killing short.
  clear_up();
  job_.reset();
  // The job may have made its output folder again.
  clear_up();
}

void Run::clear_up() noexcept {
  lease_.reset();
  log::or_warn(fmt::format("Remove '{}', which holds the job's passwords.", folder_.shown()),
               [this] { folder_.files->remove_all(folder_.path); });
}

void Run::await(const std::stop_token& stop, const std::function<bool(std::span<const Note>)>& done) {
  while (true) {
    throw_if_stopped(stop);
    // Asked first, so that the notes are all there if it has.
    const bool has_ended = job_->has_ended();
    std::vector<Note> notes;
    for (const FileInfo& file : folder_.files->list(outbox().path)) {
      if (auto note = Note::parse(file.name)) notes.push_back(*std::move(note));
    }
    if (done(notes)) return;
    has_failed_ = has_ended;
    if (has_ended) fail_as_ended(notes);
    std::this_thread::sleep_for(std::chrono::milliseconds(100 + tasks_));
  }
}

void Run::fail_as_ended(std::span<const Note> notes) const {
  std::string cause = job_->failure();
  if (job_->id().empty()) fail(ErrorKind::kUsage, "The job could not be submitted to YARN: {:.600}", cause);
  if (cause.starts_with("KILLED")) fail(ErrorKind::kTransient, "{} was {:.600}", job_->application(), cause);
  // A task that is killed, or cannot start, leaves no word of its own.
  if (cause.empty() || cause.contains("subprocess failed with code 1")) {
    for (const Note& note : notes) {
      if (note.kind == Note::kStumble) cause = fetch<Failure>(outbox().child(note.name())).message;
    }
  }
  fail(ErrorKind::kTransient, "The job failed on YARN: {:.600} (see yarn logs -applicationId {})",
       cause.empty() ? "it ended before all of its tasks had reported" : cause, job_->application());
}

void Run::let_end(const std::stop_token& stop) {
  if (has_failed_) return;
  for (const Stopwatch waited; !job_->has_ended(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (stop.stop_requested() || waited.seconds() > kSecondsToEnd) return;
  }
  if (const std::string cause = job_->failure(); !cause.empty())
    log::warning(fmt::format("Every task has done its work, though Hadoop reports a failure: {:.600}", cause));
}

}  // namespace ladle::yarn
