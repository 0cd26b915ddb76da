#include "server/metastore.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/random_name.h"
#include "core/ticker.h"
#include "server/json_body.h"
#include "store/held_job.h"
#include "store/job_json.h"
#include "store/remote_store.h"

namespace ladle::server {
namespace {

// Short enough not to keep the server from stopping.
constexpr auto kWatchLength = std::chrono::seconds(2);
constexpr auto kWatchStep = std::chrono::milliseconds(50);
// For a holder whose machine has gone without closing its connection.
constexpr auto kHoldLease = std::chrono::seconds(10);
// A position may remember 100,000 rows, and a save has two positions.
constexpr size_t kLargestSave = size_t{8} << 20;

class Metastore {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Handler = nlohmann::json (Metastore::*)(const Request&, Lock&);

  explicit Metastore(std::unique_ptr<store::Store> jobs) : jobs_(std::move(jobs)) {
    for (const store::Standing& job : jobs_->standings()) {
      if (job.run && job.run->outcome == store::kKilled) give_up_on(job.name, store::kUnknown);
    }
    sweeper_ = start_ticker(kWatchLength, [this] {
      const Lock lock(mutex_);
      for (auto& [name, hold] : holds_) {
        if (hold.has_lapsed()) hold.file.reset();
        // Or the next start of the metastore would take it for one that is still going on.
        if (hold.has_lapsed(kHoldLease) && !std::exchange(hold.is_given_up, true)) give_up_on(name, store::kKilled);
      }
    });
  }
  Metastore(const Metastore&) = delete;
  Metastore& operator=(const Metastore&) = delete;
  ~Metastore() {
    sweeper_ = {};
    log::or_warn("The next start will note the outcome of any unfinished run as unknown.", [this] {
      for (const auto& [name, hold] : holds_) give_up_on(name, hold.has_lapsed() ? store::kKilled : store::kUnknown);
    });
  }

  Response handle(Handler handler, const Request& request) {
    Lock lock(mutex_);
    try {
      return json_response((this->*handler)(request, lock));
    } catch (const nlohmann::json::exception&) {
      fail(ErrorKind::kUsage, "The request's body is no saved job.");
    }
  }

  nlohmann::json list(const Request& /*request*/, Lock& /*lock*/) {
    nlohmann::json listed = nlohmann::json::array();
    std::vector<store::Standing> jobs = jobs_->standings();
    std::ranges::sort(jobs, {}, &store::Standing::name);
    for (const store::Standing& job : jobs) {
      const auto hold = holds_.find(job.name);
      listed.push_back(
          {{"name", job.name}, {"held", hold != holds_.end() && !hold->second.has_lapsed()}, {"run", job.run}});
    }
    return listed;
  }

  nlohmann::json find(const Request& request, Lock& /*lock*/) {
    std::optional<store::Job> job = jobs_->find(name_in(request));
    // One may have been saved in the file directly.
    if (job) store::take_secrets_out(job->command);
    return job;
  }

  nlohmann::json add(const Request& request, Lock& /*lock*/) {
    store::Job job = parse_body(request);
    job.name = name_in(request);
    store::take_secrets_out(job.command);
    return jobs_->add(job);
  }

  nlohmann::json save(const Request& request, Lock& /*lock*/) {
    require_hold(request);
    const nlohmann::json body = parse_body(request);
    store::Job job = body.at("job");
    job.name = name_in(request);
    const auto run = body.contains("run") ? std::optional(body.at("run").get<store::Run>()) : std::nullopt;
    jobs_->save(job, run ? &*run : nullptr);
    return true;
  }

  nlohmann::json amend(const Request& request, Lock& /*lock*/) {
    jobs_->amend(name_in(request), parse_body(request));
    return true;
  }

  nlohmann::json remove(const Request& request, Lock& /*lock*/) {
    require_hold(request);
    jobs_->remove(name_in(request));
    return true;
  }

  nlohmann::json runs(const Request& request, Lock& /*lock*/) {
    constexpr int64_t kAll = store::Store::kRunsKept;
    const int64_t limit = std::clamp<int64_t>(request.query.integer("limit").value_or(kAll), 1, kAll);
    return jobs_->runs(name_in(request), static_cast<int>(limit));
  }

  nlohmann::json take(const Request& request, Lock& /*lock*/) {
    const std::string name = name_in(request);
    // A lapsed hold stays good until now, so that a broken connection alone costs no run.
    const auto found = holds_.find(name);
    if (found != holds_.end() && !found->second.has_lapsed()) return nullptr;
    holds_.erase(name);
    std::unique_ptr<FileLock> file = jobs_->try_lock(name);
    if (!file) return nullptr;
    Hold& hold = holds_[name];
    hold = {.id = random_token(), .file = std::move(file)};
    hold.renew();
    return hold.id;
  }

  nlohmann::json watch(const Request& request, Lock& lock) {
    const auto end = std::chrono::steady_clock::now() + kWatchLength;
    while (Hold* hold = hold_of(request)) {
      if (request.client_gone()) {
        *hold = {.id = hold->id, .expiry = std::chrono::steady_clock::now()};
        break;
      }
      hold->renew();
      if (std::chrono::steady_clock::now() >= end) return true;
      released_.wait_for(lock, kWatchStep);
    }
    return false;
  }

  nlohmann::json release(const Request& request, Lock& /*lock*/) {
    if (hold_of(request) == nullptr) return false;
    holds_.erase(name_in(request));
    released_.notify_all();
    return true;
  }

 private:
  struct Hold {
    std::string id;
    /// Null once it has lapsed, since that is how those who read the store learn that the run is gone.
    std::unique_ptr<FileLock> file;
    std::chrono::steady_clock::time_point expiry;
    bool is_given_up = false;

    void renew() { expiry = std::chrono::steady_clock::now() + kHoldLease; }
    bool has_lapsed(std::chrono::seconds ago = {}) const { return expiry + ago <= std::chrono::steady_clock::now(); }
  };

  static std::string name_in(const Request& request) {
    const std::optional<std::string> name = request.query.get("name");
    if (!name || name->contains('\0')) fail(ErrorKind::kUsage, "The request names no job.");
    return *name;
  }

  // For a run that is saved as running. If it has gone on all the same, it puts its own outcome in place of this one.
  void give_up_on(const std::string& name, std::string_view outcome) {
    for (store::Run& run : jobs_->runs(name, 1)) {
      if (std::exchange(run.outcome, outcome) == store::kRunning) jobs_->amend(name, run);
    }
  }

  Hold* hold_of(const Request& request) {
    const auto found = holds_.find(name_in(request));
    if (found == holds_.end() || found->second.id != request.query.get("hold")) return nullptr;
    Hold& hold = found->second;
    if (!hold.file) hold.file = store::wait_for_lock([&] { return jobs_->try_lock(found->first); });
    return hold.file ? &hold : nullptr;
  }

  void require_hold(const Request& request) {
    if (hold_of(request) != nullptr) return;
    fail(ErrorKind::kUsage, "This run no longer holds job {}: the metastore was restarted, or lost touch with it.",
         name_in(request));
  }

  std::mutex mutex_;
  std::condition_variable released_;
  std::unique_ptr<store::Store> jobs_;
  std::map<std::string, Hold> holds_;
  std::jthread sweeper_;
};

}  // namespace

std::vector<Route> metastore_routes(std::unique_ptr<store::Store> jobs) {
  const auto metastore = std::make_shared<Metastore>(std::move(jobs));
  const auto route = [&](const char* method, std::string_view resource, Metastore::Handler handler) {
    Route made{.method = method,
               .pattern = fmt::format("{}{}", store::kMetastorePath, resource),
               .handle = [=](const Request& request) { return metastore->handle(handler, request); }};
    if (handler == &Metastore::save || handler == &Metastore::amend) made.largest_body = kLargestSave;
    return made;
  };
  return {route("GET", "jobs", &Metastore::list),       route("GET", "job", &Metastore::find),
          route("POST", "job", &Metastore::add),        route("PUT", "job", &Metastore::save),
          route("DELETE", "job", &Metastore::remove),   route("GET", "runs", &Metastore::runs),
          route("POST", "hold", &Metastore::take),      route("PUT", "hold", &Metastore::watch),
          route("DELETE", "hold", &Metastore::release), route("PUT", "run", &Metastore::amend)};
}

}  // namespace ladle::server
