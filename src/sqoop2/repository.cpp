#include "sqoop2/repository.h"

#include "core/home.h"
#include "core/scoped.h"
#include "core/strings.h"
#include "store/formats.h"
#include "store/records.h"

namespace ladle::sqoop2 {
namespace {

template <class T>
using ById = std::map<int64_t, std::shared_ptr<const T>>;

template <class T>
const T* entity_named(const ById<T>& entities, std::string_view name) {
  for (const auto& [id, entity] : entities) {
    if (entity->name == name) return entity.get();
  }
  return nullptr;
}

template <class T>
const T& require_entity(const ById<T>& entities, std::string_view kind, std::string_view name) {
  if (const T* named = entity_named(entities, name)) return *named;
  const auto numbered = entities.find(parse_integer<int64_t>(name).value_or(0));
  if (numbered == entities.end()) refuse(kNoSuchEntity, "There is no {} with the name or id '{:.255}'.", kind, name);
  return *numbered->second;
}

template <class T>
void name_after_id(T& entity, const ById<T>& others, std::string_view kind) {
  if (!entity.name.empty()) return;
  entity.name = fmt::format("{}-{}", kind, entity.id);
  while (entity_named(others, entity.name) != nullptr) entity.name += '_';
}

template <class T>
T stored_entity(const db::Row& row) try {
  return parse_json(db::text_at(row, 0)).get<T>();
} catch (const std::exception&) {
  fail(ErrorKind::kData, "The store in '{}' has a damaged link, job or run.", ladle_home());
}

// What a position is a position in.
Json source_identity(const Job& job) {
  Json identity = {job.from_link, job.position_input()};
  for (const std::string_view name :
       {"fromJobConfig.schemaName", "fromJobConfig.tableName", "fromJobConfig.sql", "fromJobConfig.inputDirectory",
        "incrementalRead.checkColumn", "incrementalRead.lastValue", "incremental.lastImportedDate"})
    identity.push_back(job.from.text(name));
  return identity;
}

}  // namespace

const Link* Contents::link_named(std::string_view name) const { return entity_named(links, name); }
const Job* Contents::job_named(std::string_view name) const { return entity_named(jobs, name); }
const Link& Contents::link(std::string_view name) const { return require_entity(links, "link", name); }
const Job& Contents::job(std::string_view name) const { return require_entity(jobs, "job", name); }

Repository::Repository() : database_(store::default_url()) {
  database_.upgrade(store::migrations());
  contents_ = std::make_shared<Contents>(load());
}

void Repository::own() {
  const std::scoped_lock lock(store_mutex_);
  ownership_ = database_.try_lock("server");
  if (!ownership_) fail(ErrorKind::kUsage, "Another server is using the links and jobs in '{}'.", ladle_home());
  publish([loaded = load()](Contents& contents) { contents = loaded; });
}

std::unique_ptr<FileLock> Repository::try_lock_job(int64_t job) {
  const std::scoped_lock lock(store_mutex_);
  return database_.try_lock(fmt::format("server job {}", job));
}

void Repository::atomically(const std::function<void()>& work) {
  const std::scoped_lock lock(store_mutex_);
  if (in_transaction_) {
    work();
    return;
  }
  in_transaction_ = true;
  const ScopeExit end([this] { in_transaction_ = false; });
  database_.transaction(work);
}

std::vector<db::Row> Repository::query(const std::string& sql) {
  const std::scoped_lock lock(store_mutex_);
  return database_.query(sql);
}

Contents Repository::load() {
  Contents loaded;
  // In one transaction, so that no job's link can go meanwhile.
  atomically([&] {
    for (const db::Row& row : query("SELECT definition FROM ladle_server_links")) {
      const auto link = std::make_shared<const Link>(stored_entity<Link>(row));
      loaded.links[link->id] = link;
    }
    for (const db::Row& row : query("SELECT definition FROM ladle_server_jobs")) {
      const auto job = std::make_shared<Job>(stored_entity<Job>(row));
      show_position(*job);
      loaded.jobs[job->id] = job;
    }
  });
  return loaded;
}

void Repository::show_position(Job& job) {
  if (job.position_input().empty()) return;
  if (const auto last = checkpoint(job.id).position.last_value) job.from.entries[job.position_input()] = *last;
}

std::shared_ptr<const Contents> Repository::contents() const {
  const std::scoped_lock lock(contents_mutex_);
  return contents_;
}

// The caller holds the store's mutex, so no other change comes between the copy and its return.
void Repository::publish(const std::function<void(Contents&)>& change) {
  auto changed = std::make_shared<Contents>(*contents());
  change(*changed);
  const std::scoped_lock lock(contents_mutex_);
  contents_ = std::move(changed);
}

void Repository::refresh(int64_t job) {
  const std::scoped_lock lock(store_mutex_);
  publish([&](Contents& contents) {
    const auto fresh = std::make_shared<Job>(*contents.jobs.at(job));
    show_position(*fresh);
    contents.jobs[job] = fresh;
  });
}

void Repository::give_id(std::string_view kind, int64_t& id) {
  const std::vector<db::Row> rows = query(fmt::format("SELECT last_id FROM ladle_server_ids WHERE kind = '{}'", kind));
  const int64_t last = rows.empty() ? 0 : parse_integer<int64_t>(db::text_at(rows.front(), 0)).value_or(0);
  if (id == 0) id = last + 1;
  if (id <= last) return;
  query(fmt::format("DELETE FROM ladle_server_ids WHERE kind = '{}'", kind));
  query(fmt::format("INSERT INTO ladle_server_ids VALUES ('{}', {})", kind, id));
}

void Repository::put(std::string_view table, std::string_view key, int64_t id, const std::string& other_values) {
  query(fmt::format("DELETE FROM ladle_server_{} WHERE {} = {}", table, key, id));
  query(fmt::format("INSERT INTO ladle_server_{} VALUES ({}, {})", table, id, other_values));
}

void Repository::save(Link& link) {
  const std::scoped_lock lock(store_mutex_);
  atomically([&] {
    give_id("link", link.id);
    name_after_id(link, contents()->links, "link");
    put("links", "id", link.id, database_.literal(json_text(link)));
  });
  publish([&](Contents& contents) { contents.links[link.id] = std::make_shared<Link>(link); });
}

void Repository::save(Job& job) {
  const std::scoped_lock lock(store_mutex_);
  const std::shared_ptr<const Contents> before = contents();
  atomically([&] {
    give_id("job", job.id);
    name_after_id(job, before->jobs, "job");
    put("jobs", "id", job.id, database_.literal(json_text(job)));
    const auto old = before->jobs.find(job.id);
    if (old != before->jobs.end() && source_identity(*old->second) != source_identity(job))
      query(fmt::format("DELETE FROM ladle_server_positions WHERE job = {}", job.id));
  });
  publish([&](Contents& contents) { contents.jobs[job.id] = std::make_shared<Job>(job); });
}

void Repository::remove(const Link& link) {
  const std::scoped_lock lock(store_mutex_);
  const std::shared_ptr<const Contents> before = contents();
  for (const auto& [id, job] : before->jobs) {
    if (job->from_link == link.id || job->to_link == link.id)
      refuse(kInvalidArgument, "Link '{}' is used by job '{}'.", link.name, job->name);
  }
  query(fmt::format("DELETE FROM ladle_server_links WHERE id = {}", link.id));
  publish([id = link.id](Contents& contents) { contents.links.erase(id); });
}

void Repository::remove(const Job& job) {
  const std::scoped_lock lock(store_mutex_);
  atomically([&] {
    query(fmt::format("DELETE FROM ladle_server_runs WHERE job = {}", job.id));
    query(fmt::format("DELETE FROM ladle_server_positions WHERE job = {}", job.id));
    query(fmt::format("DELETE FROM ladle_server_jobs WHERE id = {}", job.id));
  });
  publish([id = job.id](Contents& contents) { contents.jobs.erase(id); });
}

Checkpoint Repository::checkpoint(int64_t job) {
  const std::vector<db::Row> rows = query(fmt::format(
      "SELECT progress, promise_token, promise_target, promise_progress FROM ladle_server_positions WHERE job = {}",
      job));
  return rows.empty() ? Checkpoint() : store::checkpoint_in(rows.front());
}

void Repository::save(int64_t job, const Checkpoint& checkpoint) {
  atomically([&] { put("positions", "job", job, join(store::checkpoint_values(database_, checkpoint), ", ")); });
}

void Repository::dismiss_doubt(int64_t job) {
  if (Checkpoint found = checkpoint(job); found.promise && found.promise->target == kKeepsNoToken)
    save(job, {.position = std::move(found.position)});
}

void Repository::save(Run& run) {
  atomically([&] {
    give_id("run", run.id);
    put("runs", "id", run.id, fmt::format("{}, {}, {}", run.job, run.created, database_.literal(json_text(run))));
  });
}

std::optional<Run> Repository::run(int64_t id) {
  const std::vector<db::Row> rows = query(fmt::format("SELECT record FROM ladle_server_runs WHERE id = {}", id));
  return rows.empty() ? std::nullopt : std::optional(stored_entity<Run>(rows.front()));
}

std::vector<Run> Repository::runs(int64_t job, int64_t before, int64_t limit) {
  std::vector<Run> found;
  for (const db::Row& row :
       query(fmt::format("SELECT record FROM ladle_server_runs WHERE {}id < {} ORDER BY id DESC LIMIT {}",
                         job == 0 ? "" : fmt::format("job = {} AND ", job), before, limit)))
    found.push_back(stored_entity<Run>(row));
  return found;
}

void Repository::forget_runs(int64_t job, int64_t created_before) {
  query(
      fmt::format("DELETE FROM ladle_server_runs WHERE job = {0} AND id <= (SELECT id FROM ladle_server_runs"
                  " WHERE job = {0} ORDER BY id DESC LIMIT 1 OFFSET {1})",
                  job, kRunsKept));
  if (created_before > 0)
    query(fmt::format("DELETE FROM ladle_server_runs WHERE job = {} AND created < {}", job, created_before));
}

}  // namespace ladle::sqoop2
