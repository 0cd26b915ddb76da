#include "store/remote_store.h"

#include <openssl/sha.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "core/pause.h"
#include "store/job_json.h"
#include "store/records.h"
#include "store/vault.h"

namespace ladle::store {
namespace {

constexpr std::string_view kSealedProperty = "ladle.sealed.command";
constexpr auto kWatchRetry = std::chrono::seconds(1);

Vault vault_of_token(const Secret& token) {
  const std::string seed = "ladle metastore\n" + token.reveal();
  std::string key(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(seed.data()), seed.size(),
         reinterpret_cast<unsigned char*>(key.data()));
  return Vault(key);
}

class RemoteStore final : public Store {
 public:
  RemoteStore(const ServerAddress& address, const std::string& authorities, const std::optional<Secret>& token)
      : client_(address, authorities, token), uses_tls_(address.tls) {}

  std::vector<std::string> job_names() override {
    return {std::from_range, standings() | std::views::transform(&Standing::name)};
  }

  std::optional<Job> find(const std::string& name) override {
    const nlohmann::json found = call("GET", about("job", name));
    if (found.is_null()) return std::nullopt;
    Job job = found;
    unseal(job);
    return job;
  }

  bool add(const Job& job) override {
    Job sealed = job;
    sealed.command = sealed_command(job.command, client_.token());
    return call("POST", about("job", job.name), sealed);
  }

  std::unique_ptr<FileLock> try_lock(const std::string& name) override {
    const nlohmann::json id = call("POST", about("hold", name));
    if (id.is_null()) return nullptr;
    holds_[name] = id;
    return std::make_unique<Hold>(*this, as_holder("hold", name));
  }

  void remove(const std::string& name) override { call("DELETE", as_holder("job", name)); }

  void save(const Job& job, const Run* run) override {
    // The command cannot change, and may hold secrets.
    nlohmann::json body = {{"job", Job{.position = job.position, .promise = job.promise}}};
    if (run != nullptr) body["run"] = *run;
    call("PUT", as_holder("job", job.name), body);
  }

  void amend(const std::string& name, const Run& run) override { call("PUT", about("run", name), run); }

  std::vector<Standing> standings() override {
    std::vector<Standing> jobs;
    for (const nlohmann::json& job : call("GET", "jobs")) {
      const nlohmann::json& run = job.at("run");
      jobs.push_back({.name = job.at("name"), .run = run.is_null() ? std::nullopt : std::optional(run.get<Run>())});
    }
    return jobs;
  }

  std::vector<Run> runs(const std::string& name, int limit) override {
    return call("GET", fmt::format("{}&limit={}", about("runs", name), limit));
  }

 private:
  /// The server frees it when the connection of its watch closes, as it does however this process ends.
  class Hold final : public FileLock {
   public:
    Hold(RemoteStore& store, std::string path)
        : store_(store), path_(std::move(path)), watcher_([this](const std::stop_token& stop) { watch(stop); }) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() override {
      watcher_.request_stop();
      try {
        store_.call("DELETE", path_);
      } catch (const std::exception& error) {
        log::debug(error.what());
      }
    }

   private:
    void watch(const std::stop_token& stop) {
      for (bool held = true; held && !stop.stop_requested();) {
        try {
          held = store_.call("PUT", path_, nullptr, stop);
        } catch (const std::exception&) {
          pause_for(kWatchRetry, stop);
        }
      }
    }

    RemoteStore& store_;
    std::string path_;
    std::jthread watcher_;
  };

  static std::string about(std::string_view resource, const std::string& name) {
    return fmt::format("{}?name={}", resource, http::percent_encode(name));
  }

  std::string as_holder(std::string_view resource, const std::string& name) {
    return fmt::format("{}&hold={}", about(resource, name), http::percent_encode(holds_[name]));
  }

  nlohmann::json call(const std::string& method, const std::string& path, const nlohmann::json& body = nullptr,
                      const std::stop_token& stop = {}) try {
    const std::string text = body.is_null() ? "" : ascii_json(body);
    return nlohmann::json::parse(client_.call(method, std::string(kMetastorePath) + path, text, stop));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTransient) throw;
    fail(error.kind(), "{} Ladle's 'sqoop metastore' must be running there{}.", error.what(),
         uses_tls_ ? ", with TLS" : "");
  }

  void unseal(Job& job) {
    const auto sealed = job.command.properties.extract(std::string(kSealedProperty));
    if (!sealed) return;
    const std::optional<Secret> token = client_.token();
    if (const auto text = token ? vault_of_token(*token).unseal(sealed.mapped()) : std::nullopt) {
      job.command = command_from_text(*text);
    } else if (!std::exchange(has_warned_, true)) {
      log::warning(
          fmt::format("The secrets of job {} were saved under another token, so they are left out.", job.name));
    }
  }

  ServerClient client_;
  bool uses_tls_;
  bool has_warned_ = false;
  std::map<std::string, std::string> holds_;
};

}  // namespace

std::unique_ptr<Store> open_remote_store(const ServerAddress& address, const std::string& authorities,
                                         const std::optional<Secret>& token) {
  return std::make_unique<RemoteStore>(address, authorities, token);
}

Command sealed_command(const Command& command, const std::optional<Secret>& token) {
  Command open = command;
  take_secrets_out(open);
  if (open == command) return open;
  if (!token) {
    fail(ErrorKind::kUsage,
         "A metastore keeps a password only encrypted under its token, which this client lacks. Set "
         "LADLE_SERVER_TOKEN_FILE, or use --password-file.");
  }
  open.properties[std::string(kSealedProperty)] = vault_of_token(*token).seal(to_text(command));
  return open;
}

}  // namespace ladle::store
