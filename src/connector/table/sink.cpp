#include "connector/table/sink.h"

#include <algorithm>

#include "connector/table/commit_log.h"
#include "connector/table/definition.h"
#include "connector/table/writer.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/random_name.h"
#include "core/setback.h"
#include "db/drivers/drivers.h"
#include "db/key_ranges.h"
#include "engine/staging/rejects.h"
#include "storage/local.h"

namespace ladle {
namespace {

// With fewer, opening more connections costs what they save.
constexpr int64_t kRowsWorthAStandIn = 100'000;

std::unique_ptr<Rejects> open_rejects(const TableLoad& load, const WriteRequest& request) {
  if (!load.rejects_file || request.is_rehearsal) return nullptr;
  const std::vector<Location>& inputs = request.source.files;
  for (const Location& input : inputs) {
    if (input.uri() != load.rejects_file->uri() && input.uri() != load.rejects_file->uri() + ".reasons") continue;
    fail(ErrorKind::kUsage, "--rejects would replace '{}', which is being exported. Give it a place outside the input.",
         input.shown());
  }
  return std::make_unique<Rejects>(*load.rejects_file, load.max_rejects,
                                   inputs.empty() ? std::nullopt : std::optional(inputs.front()));
}

db::ConnectOptions connection_for(const TableLoad& load, const WriteRequest& request) {
  db::ConnectOptions database = load.database;
  database.create_file = load.target.create_table && !request.is_rehearsal;
  // The job's own reader keeps the file from being written until it is done.
  const auto file = db::file_of(database.url);
  if (file && std::ranges::contains(request.source.files, local_location(*file).path, &Location::path))
    database.url.parameters.set("cache_spill", "false");
  return database;
}

// Why one INSERT from a staging table would not do what loading the target does; empty if it would.
std::string why_unstageable(const db::Load& load, const db::ConnectOptions& database, bool has_rejects) {
  if (load.action == db::Action::kCall) return "a procedure's calls are in one transaction";
  if (load.action != db::Action::kInsert) return "of the records with one key, the last must win";
  if (has_rejects) return "only the table itself can tell which records to reject";
  if (load.target.refers_to_itself) return "the table's rows refer to each other";
  if (load.target.routes_rows) return "a view, rule or trigger decides where the rows go";
  if (database.url.jdbc.identity_insert) return "--identity-insert holds for one session";
  return "";
}

// It has the columns that `load` fills, and none of their constraints. A crash may empty it, which the count of the
// rows that are moved would show.
std::string create_staging_sql(const db::Dialect& dialect, const std::string& sql_name, const db::Load& load) {
  std::vector<std::string> columns;
  columns.reserve(load.target.columns.size());
  for (const db::TargetColumn& column : load.target.columns) {
    columns.push_back(fmt::format("{} {}{}{}", dialect.quote(column.column.name), column.sql_type, column.collation,
                                  dialect.nullable));
  }
  return fmt::format("CREATE {} {} ({}){}", dialect.scratch_table, sql_name, join(columns, ", "),
                     dialect.transactional_table);
}

class TableSink final : public Sink {
 public:
  TableSink(const TableLoad& load, WriteRequest request, std::stop_token stop)
      : request_(std::move(request)),
        stop_(std::move(stop)),
        rejects_(open_rejects(load, request_)),
        session_(connection_for(load, request_), load.target, stop_),
        spec_(session_.spec),
        // The source has yet to begin its snapshot, unless that is one of many tables.
        definition_(connection().dialect(), *session_.loading, db::driver_of(session_.database.url).name, spec_,
                    request_, !session_.target) {
    if (session_.target && !session_.target->can_roll_back && !spec_.commit_per_task) {
      fail(ErrorKind::kUsage,
           "Table '{}' has a storage engine, such as MyISAM, that cannot roll back, so a failure would leave part of "
           "the rows. To accept that, use --commit per-task.",
           spec_.table);
    }
    const std::string_view ignoring = connection().dialect().ignore_references;
    if (const auto& upkeep = request_.upkeep;
        upkeep && !ignoring.empty() && (upkeep->ignores_references || !upkeep->references.empty()))
      connection().query(std::string(ignoring));
    // Before the source begins, since its snapshot of the same SQLite file would keep the table from being made.
    if (request_.issue_token) token_address_ = open_commit_log(session_);
  }

  ~TableSink() override {
    session_.loading.reset();
    session_.connection.reset();
    if (owns_staging_) undo_.push_back("DROP TABLE " + session_.staging.sql_name);
    try {
      // On a connection of its own, which no Ctrl-C has stopped.
      for (const std::string& sql : undo_) db::connect_database(session_.database, {})->query(sql);
    } catch (const std::exception& error) {
      log::warning(fmt::format("{} So this was not done: {}", error.what(), join(undo_, "; ")));
    }
  }

  Demand demand() override {
    const auto is_empty = [this] { return !session_.target || !has_rows(*session_.target); };
    return {.columns = expected(),
            .in_order = !spec_.update_key.empty(),
            .is_parallel = spec_.commit_per_task || session_.is_staged(),
            .keeps_records = rejects_ != nullptr,
            .merges = !spec_.update_key.empty(),
            .starts_empty = is_empty,
            .file = db::file_of(session_.database.url).transform(local_location)};
  }

  WritePlan prepare(const Schema& offered, bool is_remote) override {
    is_remote_ = is_remote;
    LoadDetails details{.is_rehearsal = request_.is_rehearsal};
    WritePlan plan{.stored = offered};
    if (!request_.is_rehearsal) {
      open(offered);
    } else if (session_.target) {
      session_.plan = plan_load(connection().dialect(), *session_.target, spec_, offered);
    } else {
      session_.plan.steps.resize(offered.size());
    }
    for (const auto& [stored, step] : std::views::zip(plan.stored, session_.plan.steps)) {
      if (step.target) stored = target().columns[step.loaded].column;
    }

    // A procedure may commit, or do what no transaction takes back.
    const bool rolls_back =
        session_.is_staged() ? session_.staging.can_roll_back : target().can_roll_back && spec_.procedure.empty();
    if (!rolls_back && !session_.is_staged() && !request_.is_rehearsal) rows_may_be_in_ = true;
    if (is_remote_) {
      details = for_remote_tasks(offered);
      plan.rules = {.most_tasks = connections_,
                    .tasks_commit = true,
                    .tasks_publish = !session_.is_staged(),
                    .is_repeatable = rolls_back};
      plan.jars = db::class_path_of(session_.database.url);
    } else {
      details.connections = connections_;
    }
    plan.details = pack(details);
    plan.open = [this](const Packed& packed, const TaskContext& context) {
      return open_lent_writer(packed, context,
                              {.session = session_, .rejects = rejects_.get(), .rows_may_be_in = rows_may_be_in_});
    };
    return plan;
  }

  std::string adopt(const Packed& staged, const Location& exchange) override {
    const auto load = unpack<LoadStaged>(staged);
    counts_ += load.counts;
    if (rejects_ && load.rejected > 0) rejects_->add_all(exchange.child(load.rejects_file), load.rejected);
    if (session_.loads_aside() || (!is_remote_ && !load.is_committed)) return "";
    // The commits of tasks or connections are the job's.
    is_committed_ = true;
    if (rejects_ && connections_ == 1) rejects_->keep();
    std::string token = promise();
    rows_may_be_in_ = true;
    return token;
  }

  CommitResult commit() override {
    if (request_.is_rehearsal) return {};
    if (session_.is_staged()) move_staged_rows();
    if (session_.stand_in) session_.loading->begin();
    LoadResult result{.counts = counts_};
    if (spec_.procedure.empty() && counts_.inserted > 0)
      result.remarks = session_.loading->follow_ids(session_.plan.load, request_.source.is_database);
    if (!is_loaded_by_one_task()) session_.after_rows(counts_.inserted);
    if (session_.stand_in && !rename_commits()) connection().query(session_.stand_in->rename);
    if (!add_key_.empty()) connection().query(add_key_);
    if (rejects_) {
      rejects_->keep();
      result.rejected = rejects_->count();
      result.rejects_file = rejects_->path();
    }
    if (is_committed_) {
      undo_.clear();
    } else {
      if (!late_changes_.empty()) make_late_changes();
      commit_transaction();
    }
    return {.load = std::move(result)};
  }

  bool can_start_over() const override { return !rows_may_be_in_; }

 private:
  db::Connection& connection() const { return *session_.connection; }
  /// With only the columns that are loaded.
  const db::Target& target() const { return session_.plan.load.target; }

  bool rename_commits() const { return !connection().dialect().has_transactional_ddl; }

  bool has_rows(const db::Target& table) const {
    return !connection().first_rows("SELECT 1 FROM " + table.sql_name, 1).empty();
  }

  std::optional<Schema> expected() const {
    if (!session_.target) return std::nullopt;
    Schema schema;
    for (const db::TargetColumn& column : session_.target->columns) schema.push_back(column.column);
    if (request_.source.is_database) return schema;
    const std::vector<const JavaMapping*> mappings = match_mappings(schema, spec_.mappings);
    for (const auto& [column, mapping] : std::views::zip(schema, mappings)) {
      if (mapping != nullptr && (mapping->kind == Kind::kString || mapping->kind == Kind::kBinary))
        column.kind = mapping->kind;
    }
    return schema;
  }

  // Returns the statements that are left for the transaction. Where they would end it, those that lose nothing run now,
  // and the rest once the rows are in.
  std::vector<std::string> follow_source(const Schema& offered) {
    const db::Dialect& dialect = connection().dialect();
    const db::Target existing = session_.target.value_or(db::Target());
    const std::string& table = existing.sql_name;
    auto [needs_new_table, statements, drops] = definition_.alter(existing, offered);
    if (needs_new_table) {
      session_.target.reset();
      session_.replacement.reset();
      if (dialect.has_transactional_ddl) return {"DROP TABLE " + table};
      const auto beside = [&](std::string_view role) {
        return db::TableName{.schema = spec_.schema, .name = fmt::format("ladle_{}_{:x}", role, stable_digest(table))};
      };
      const std::string fresh = beside("new").sql(dialect);
      const std::string old = beside("old").sql(dialect);
      spec_.table = beside("new").name;
      statements = {fmt::format("DROP TABLE IF EXISTS {}, {}", fresh, old)};
      drops = {fmt::format("RENAME TABLE {0} TO {1}, {2} TO {0}", table, old, fresh), "DROP TABLE " + old};
    }
    if (dialect.has_transactional_ddl) {
      statements.append_range(drops);
      return statements;
    }
    alter(statements);
    late_changes_ = std::move(drops);
    return {};
  }

  void alter(const std::vector<std::string>& statements) {
    for (const std::string& sql : statements) connection().query(sql);
    if (statements.empty() || !session_.target) return;
    session_.target = session_.describe(spec_.table, spec_.names_ignore_case);
  }

  // The rows replace the old ones, so a run that is killed before its token is in does no harm by doing that again.
  void make_late_changes() {
    throw_if_stopped(stop_);
    connection().transact(db::Step::kCommit);
    for (const std::string& sql : late_changes_) {
      connection().query(sql);
      undo_.clear();
    }
    session_.loading->begin();
  }

  void open(const Schema& offered) {
    // Before a table is made anew too, since the keys would follow the old one when it is renamed.
    if (session_.replacement && session_.target) session_.replacement->check_hidden_keys(*session_.target);
    const std::vector<std::string> alterations =
        request_.upkeep && session_.target ? follow_source(offered) : std::vector<std::string>();
    // A position moves with one commit.
    const bool commits_apart = spec_.commit_per_task && !request_.issue_token;
    const bool parallel = (commits_apart || session_.is_staged()) && spec_.update_key.empty() &&
                          !db::driver_of(session_.database.url).is_file;
    // Only a key that is there can match records, reject one, or serve the user's own statements.
    const bool key_can_wait =
        spec_.update_key.empty() && !rejects_ && spec_.before_sql.empty() && spec_.after_sql.empty();
    if (!session_.target && !parallel && key_can_wait && is_worth_a_stand_in()) create_stand_in(offered);
    // Other connections could not see a table that is made within the transaction.
    if (!session_.target && (parallel || is_remote_ || !connection().dialect().has_transactional_ddl))
      undo_.push_back("DROP TABLE " + create_table(offered, false).sql_name);
    if (session_.is_staged()) open_staging_table();
    if (!is_remote_) session_.loading->begin();
    alter(alterations);
    const db::Target& table = session_.target ? *session_.target : create_table(offered, key_can_wait);
    session_.plan = plan_load(connection().dialect(), table, spec_, offered);
    if (is_remote_ && !parallel) make_staging_table();
    if ((parallel || session_.stand_in || owns_staging_) && !session_.first_load().target.refers_to_itself)
      connections_ = request_.writers;
    if (!is_loaded_by_one_task() && !session_.is_staged()) session_.before_rows(request_.validate);
  }

  bool is_loaded_by_one_task() const { return is_remote_ && !session_.is_staged() && connections_ == 1; }

  LoadDetails for_remote_tasks(const Schema& offered) const {
    LoadDetails details{.database = dynamic_cast<db::Sharing&>(connection()).address(),
                        .target = spec_,
                        .offered = offered,
                        .is_whole_load = is_loaded_by_one_task(),
                        .validate = request_.validate};
    // They are among a container's files instead.
    details.database.url.jdbc.jars.clear();
    if (rejects_) details.max_rejects = rejects_->most();
    return details;
  }

  const db::Target& create_table(const Schema& offered, bool key_can_wait) {
    const Definition::Creation creation = definition_.create(spec_, offered, key_can_wait);
    connection().query(creation.create);
    add_key_ = creation.add_key;
    return session_.target.emplace(session_.describe(spec_.table, false));
  }

  // A sync loads several tables at once instead, and a token could not share MySQL's rename.
  bool is_worth_a_stand_in() const {
    const db::Driver& driver = db::driver_of(session_.database.url);
    return request_.writers > 1 && !is_remote_ && !request_.upkeep && !request_.issue_token && driver.renames_tables &&
           request_.expected_rows && request_.expected_rows() >= kRowsWorthAStandIn;
  }

  void create_stand_in(const Schema& offered) {
    Definition::Creation creation;
    session_.stand_in =
        make_stand_in(connection(), {.schema = spec_.schema, .name = spec_.table}, [&](const std::string& name) {
          creation = definition_.create(spec_, offered, true, name);
          connection().query(creation.create);
        });
    if (!session_.stand_in) return;
    undo_.push_back(session_.stand_in->drop);
    add_key_ = creation.add_key;
    session_.target = session_.describe(session_.stand_in->name, false);
  }

  void open_staging_table() {
    const db::Target& staging = session_.staging = session_.describe(spec_.staging_table, spec_.names_ignore_case);
    if (session_.target && staging.sql_name == session_.target->sql_name)
      fail(ErrorKind::kUsage, "The staging table cannot be the target table itself.");
    const std::string clear = "DELETE FROM " + staging.sql_name;
    if (spec_.clear_staging_table) {
      session_.loading->change(clear);
    } else if (has_rows(staging)) {
      fail(ErrorKind::kUsage, "The staging table '{}' is not empty. To empty it first, use --clear-staging-table.",
           spec_.staging_table);
    }
    undo_.insert(undo_.begin(), clear);
  }

  // Without one, a single task loads the target itself.
  void make_staging_table() {
    std::string why = why_unstageable(session_.plan.load, session_.database, rejects_ != nullptr);
    try {
      if (why.empty()) {
        const db::Dialect& dialect = connection().dialect();
        const std::string name = "ladle_staging_" + random_name();
        session_.staging.sql_name = db::TableName{.schema = spec_.schema, .name = name}.sql(dialect);
        connection().query(create_staging_sql(dialect, session_.staging.sql_name, session_.plan.load));
        owns_staging_ = true;
        session_.staging = session_.describe(name, spec_.names_ignore_case);
        spec_.staging_table = name;
      }
    } catch (const Error& error) {
      if (owns_staging_ || !db::is_refusal(error)) throw;
      why = fmt::format("no staging table could be made ({})", error.what());
    }
    if (!why.empty() && request_.writers > 1) log::note(fmt::format("Loading in one task: {}.", why));
  }

  void move_staged_rows() {
    const db::Dialect& dialect = connection().dialect();
    const std::string& staging = session_.staging.sql_name;
    db::Loading& loading = *session_.loading;
    loading.begin();
    session_.before_rows(request_.validate);
    const int64_t staged = counts_.inserted;
    const int64_t moved =
        loading.change(fmt::format("INSERT INTO {0} ({1}) {2} SELECT {1} FROM {3}", target().sql_name,
                                   dialect.quoted_list(db::names_of(target())), dialect.overriding_identity, staging));
    if (moved > staged || (!owns_staging_ && loading.change("DELETE FROM " + staging) != staged) ||
        (owns_staging_ && moved < staged &&
         db::count_rows(connection(), {.from = staging}) < static_cast<double>(staged))) {
      fail(ErrorKind::kData,
           "{} rows were staged in '{}', and {} would reach the target. Is another job using the staging table?",
           staged, spec_.staging_table, moved);
    }
    const int64_t skipped = db::count_inserted(session_.plan.load, moved, staged).skipped;
    counts_ += {.inserted = -skipped, .skipped = skipped};
    log::sqoop_line("manager.SqlManager",
                    fmt::format("Migrated {} records from {} to {}", moved, staging, target().sql_name));
  }

  // Returns the token to add to the transaction, if any.
  std::string promise() const {
    const std::string token = request_.issue_token ? request_.issue_token(token_address_) : "";
    return token_address_ == kKeepsNoToken ? "" : token;
  }

  void commit_transaction() {
    throw_if_stopped(stop_);
    if (const std::string token = promise(); !token.empty()) add_token(session_, token);
    // From here the rows may be in, so nothing must be undone.
    const std::vector<std::string> undo = std::exchange(undo_, {});
    const bool were_in = rows_may_be_in_.exchange(true);
    try {
      if (session_.stand_in && rename_commits()) {
        connection().query(session_.stand_in->rename);
      } else {
        connection().transact(db::Step::kCommit);
      }
    } catch (const Error& error) {
      const auto* setback = dynamic_cast<const Setback*>(&error);
      if (!db::is_refusal(error) && (setback == nullptr || setback->cause() != Setback::kConflict)) {
        fail(error.kind(), "{} This was during the commit: {}.", error.what(),
             token_address_.starts_with(kDatabaseScheme) ? "the job's next run will find out whether the rows are in"
                                                         : "see whether the rows are in before running it again");
      }
      // The server refused.
      rows_may_be_in_ = were_in;
      undo_ = undo;
      throw;
    }
  }

  WriteRequest request_;
  std::stop_token stop_;
  std::unique_ptr<Rejects> rejects_;
  LoadSession session_;
  TargetSpec& spec_;
  Definition definition_;
  std::string add_key_;
  std::vector<std::string> late_changes_;
  std::string token_address_;

  bool is_remote_ = false;
  int connections_ = 1;
  bool owns_staging_ = false;
  db::LoadCounts counts_;
  bool is_committed_ = false;
  /// What has been committed on the way, and must go if the job fails.
  std::vector<std::string> undo_;
  /// In the target, and for good.
  std::atomic<bool> rows_may_be_in_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_table_sink(const TableLoad& load, WriteRequest request, const std::stop_token& stop) {
  return std::make_unique<TableSink>(load, std::move(request), stop);
}

}  // namespace ladle
