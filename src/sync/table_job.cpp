#include "sync/table_job.h"

#include <algorithm>

#include "capture/mark.h"
#include "core/clock.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/secret_names.h"
#include "job/check.h"
#include "job/registry.h"
#include "job/verify.h"
#include "option/settings.h"
#include "option/values.h"
#include "security/password_file.h"
#include "sync/keys.h"
#include "sync/mask.h"

namespace ladle::sync {
namespace {

using enum Outcome::Status;

constexpr std::string_view kReload = "Copy it afresh with --reload.";
constexpr std::string_view kNewHistory = "A history is never replaced, so start another with 'into'.";

bool names_any(const Arguments& arguments, std::string_view options) {
  return std::ranges::any_of(split(options, ' '), [&](const std::string& option) { return arguments.has(option); });
}

// It may be a pipe, and many tables need it.
Secret mask_key_in(const std::string& path, const Properties& properties) {
  static std::map<std::string, Secret> read;
  if (!read.contains(path)) read.emplace(path, read_password_file(path, properties));
  if (read.at(path).reveal().empty()) fail(ErrorKind::kUsage, "The --mask-key-file '{}' is empty.", path);
  return read.at(path);
}

// It tells one key from another, and gives none away.
std::string fingerprint_of(const Secret& key) {
  LossLog none;
  const Column column;
  ArrayBuilder text(column, 1);
  text.set_bytes(0, "ladle");
  return std::string(make_hasher(column, key)(text.finish(), {.log = &none}).bytes(0).substr(0, 8));
}

}  // namespace

std::string_view name_of(Outcome::Status status) {
  constexpr std::array kNames = {"succeeded", "unchanged", "kept", "gone", "different", "failed"};
  return kNames.at(std::to_underlying(status));
}

JobSpec job_of(Arguments arguments, const std::string& target) {
  for (const Connector* connector : all_connectors()) {
    const std::optional<SinkRole>& sink = connector->sink;
    if (!sink || (!names_any(arguments, sink->role.chosen_by) && !names_any(arguments, sink->syncing.chosen_by)))
      continue;
    for (const std::string& flag : split(sink->syncing.implies, ' ')) arguments.set(flag, "");
  }
  const Endpoint to = choose_sink(arguments, kDirectoryConnector);
  if (to.connector == kDirectoryConnector && !arguments.has("warehouse-dir") && !arguments.has("target-dir")) {
    fail(ErrorKind::kUsage,
         "'to' needs a place to write, such as warehouse-dir, hive-database, iceberg-namespace, kafka-topic, "
         "hbase-table or connect.");
  }
  return {.from = {.connector = std::string(kTableConnector), .options = arguments},
          .to = to,
          .options = arguments,
          .table = target,
          .takes_all_tables = true};
}

TableJob::TableJob(const File& file, const Table& table, const store::SyncedTable* saved, store::SyncStore& store) try
    : table_(table),
      store_(store),
      identity_(fmt::format("sync {}\n{}", file.name, table_.name)),
      spec_(job_of(arguments_of(file, table_.shards.front()), table_.name)),
      state_(saved != nullptr ? state_from_text(saved->state) : TableState()),
      ledger_(saved != nullptr ? saved->checkpoint : Checkpoint(), [this](const Checkpoint& next) { save(next); }) {
  for (const IdleOptions& idle : idle_options(spec_))
    fail(ErrorKind::kUsage, "{}, these have no effect: {}.", idle.circumstance, join(idle.options, ", "));
  if (spec_.options.text("target-dir") == "-")
    fail(ErrorKind::kUsage, "--target-dir cannot be standard output in a sync.");
  if (follows_log() && spec_.sink().replaced_by.empty() && !spec_.sink().syncing.takes_events)
    fail(ErrorKind::kUsage, "The mode log cannot write to {}.", connector_named(spec_.to.connector).title);
  job_ = std::make_unique<PreparedJob>(spec_);
  for (const Shard& shard : table_.shards | std::views::drop(1))
    other_shards_.push_back(spec_.source().make(arguments_of(file, shard), spec_.situation()));
  const Settings& settings = table_.settings();
  if (const auto path = settings.get("mask-key-file")) mask_key_ = mask_key_in(*path, spec_.options.properties());

  std::string all;
  for (const Shard& shard : table_.shards) all += shard.label + "\n";
  for (const auto& [name, value] : terms()) all += fmt::format("{}={}\n", name, value);
  for (const auto& [name, setting] : settings.values) {
    // A log goes on at another address after a failover, and its position tells whether it may.
    if ((name == "connect" && !follows_log()) || std::ranges::contains(keys_at(Place::kTable), name, &Key::name))
      all += fmt::format("{}={}\n", name, masked(name, setting.value.value_or("-")));
  }
  settings_ = stable_digest(all);
} catch (const Error& error) {
  file.fail_at(table.line, table.settings(), error);
}

// The mode is the sync's to tell the sink, and the options say only what to read.
Arguments TableJob::arguments_of(const File& file, const Shard& shard) const {
  Arguments arguments = file.arguments(shard.settings);
  arguments.set("merge-key", std::nullopt);
  arguments.set("runner", "local");
  if (is_incremental()) {
    arguments.set("incremental", "append");
    arguments.set("resume", std::nullopt);
    if (table_.mode == Mode::kMerge) arguments.set("follow-changes", "");
  } else {
    for (const char* option : {"check-column", "last-value", "incremental-wait", "incremental-overlap"})
      arguments.set(option, std::nullopt);
  }
  // A copy must be of one moment, and a count of the rows says nothing where some are deleted.
  for (const char* option : {"snapshot", "resume", "direct", "validate"}) {
    if (follows_log()) arguments.set(option, std::nullopt);
  }
  if (!shard.settings.masks.empty())
    arguments.set("masked-columns", pack(std::vector(std::from_range, std::views::keys(shard.settings.masks))).bytes);
  return arguments;
}

bool TableJob::merges() const { return table_.mode == Mode::kMerge && spec_.sink().merging != Merging::kNever; }

bool TableJob::is_history() const {
  return follows_log() && (table_.settings().get("history") || spec_.sink().syncing.takes_events);
}

bool TableJob::replaces(const LogWrite* log) const {
  if (follows_log() && !is_history()) return log == nullptr || log->is_copy;
  return table_.mode == Mode::kReplace || (state_.may_be_replaced && !has_position());
}

std::map<std::string, std::string> TableJob::terms() const {
  const Settings& settings = table_.settings();
  std::map<std::string, std::string> terms{{"mode", std::string(name_of(table_.mode))}};
  if (is_history()) terms["history"] = "true";
  for (const char* key : {"check-column", "merge-key", "shard-column"}) {
    if (const auto value = settings.get(key)) terms[key] = *value;
  }
  for (const auto& [column, mask] : settings.masks) {
    const bool is_keyed = mask.value == "hmac-sha256" && mask_key_;
    terms["mask of " + column] = mask.value.value_or("") + (is_keyed ? " " + fingerprint_of(*mask_key_) : "");
  }
  return terms;
}

Outcome TableJob::outcome(Outcome::Status status) const {
  return {.done = {.outcome = {.table = table_.name}, .target = target()},
          .mode = std::string(name_of(table_.mode)),
          .status = status};
}

// A position that moved without a commit can wait for the end of the run, since the old one skips no row either.
void TableJob::save(const Checkpoint& checkpoint) {
  const std::optional<Promise>& promise = ledger_.checkpoint().promise;
  if (!checkpoint.promise && !promise) return;
  const bool was_kept =
      promise && promise->next == checkpoint.position && checkpoint.promise && !checkpoint.promise->next;
  if (was_kept && !state_.promised_columns.empty()) state_.columns = std::exchange(state_.promised_columns, {});
  store_.save({{table_.name, {.state = to_text(state_), .checkpoint = checkpoint}}});
}

void TableJob::move_to(const Position& position) {
  is_unsaved_ |= position != this->position();
  ledger_.confirm(position);
}

std::optional<store::SyncedTable> TableJob::take_unsaved() {
  return std::exchange(is_unsaved_, false) ? std::optional(record()) : std::nullopt;
}

Schema TableJob::columns() const {
  return {std::from_range, state_.columns | std::views::transform(&KeptColumn::column)};
}

bool TableJob::has_open_promise() const {
  const std::optional<Promise>& promise = ledger_.checkpoint().promise;
  return promise && promise->next;
}

void TableJob::settle(bool reloads, const std::stop_token& stop) {
  const std::optional<Promise> promise = ledger_.checkpoint().promise;
  if (!promise) return;
  const std::optional<Position> in_doubt = promise->target == kKeepsNoToken ? promise->next : std::nullopt;
  if (std::optional<capture::Mark> mark = in_doubt.and_then(capture::mark_in)) {
    mark->doubt = "a run was killed as it committed";
    ledger_.confirm(capture::to_position(*mark));
  } else if (in_doubt) {
    // Rows that replace each other may well come again.
    if (!merges() && !replaces() && !reloads) {
      fail(ErrorKind::kUsage,
           "An earlier run ended while it was committing, so its rows may or may not be in the table. Copy it afresh "
           "with --reload.");
    }
    ledger_.withdraw();
  }
  ladle::settle(spec_, ledger_, stop);
}

void TableJob::require_same_terms(std::string_view remedy) const {
  const std::map<std::string, std::string> now = terms();
  for (const auto& [these, those] : {std::pair(&now, &state_.terms), {&state_.terms, &now}}) {
    for (const auto& [name, value] : *these) {
      if (those->contains(name) && those->at(name) == value) continue;
      fail(ErrorKind::kUsage, "Its {} is not the one that the target's rows were written under. {}", name, remedy);
    }
  }
}

// Whether the position that it has is void. Throws if it is not, and yet cannot be gone on from.
bool TableJob::starts_anew(bool reloads) const {
  const bool was_history = state_.terms.contains("history");
  if (was_history && is_history()) {
    if (!spec_.sink().syncing.takes_events) require_same_terms(kNewHistory);
    return false;
  }
  if (was_history && !reloads && !spec_.sink().syncing.takes_events)
    fail(ErrorKind::kUsage, "Its target holds a history. Give it another with 'into', or replace it with --reload.");
  if (follows_log()) return was_history || is_history();
  if (reloads || !is_incremental()) return true;
  require_same_terms(kReload);
  if (std::ranges::none_of(table_.shards, [&](const Shard& shard) { return position().shards.contains(shard.label); }))
    fail(ErrorKind::kUsage, "Its rows came from other tables or servers than they would now. {}", kReload);
  return false;
}

bool TableJob::prepare(bool reloads) {
  const bool had_position = has_position();
  const bool is_elsewhere = state_.target != address();
  if (is_elsewhere) state_ = {.target = address()};
  const bool was_mirror = !state_.columns.empty() && state_.terms["mode"] == name_of(Mode::kReplace);
  const bool is_anew = is_elsewhere || was_mirror || (had_position ? starts_anew(reloads) : reloads);
  if (is_anew) ledger_ = Ledger({}, [this](const Checkpoint& next) { save(next); });
  state_.may_be_replaced = state_.may_be_replaced || reloads || was_mirror;
  state_.terms = terms();
  state_.sources = {std::from_range, table_.shards | std::views::transform(&Shard::qualified)};
  is_reloaded_ = reloads;
  if (reloads) state_.copied = 0;
  return is_anew && (had_position || reloads);
}

bool TableJob::was_copied_since(int64_t time) const {
  return table_.mode == Mode::kReplace && state_.copied >= time && state_.settings == settings_;
}

TableToRead TableJob::to_read(bool only_looks, const std::stop_token& stop) const {
  TableToRead read{.name = table_.name, .demand = {.merges = merges(), .target = target()}};
  read.demand.starts_empty = [this, stop, known = std::optional<bool>()]() mutable {
    if (!known) known = job_->destination().open({.mode = TargetMode::kAppend}, stop)->demand().starts_empty();
    return *known;
  };
  ReadRequest request = job_->read_request(false);
  request.rereads = only_looks;
  const std::map<std::string, std::string>& positions = ledger_.checkpoint().position.shards;
  for (const Shard& shard : table_.shards) {
    const auto saved = positions.find(shard.label);
    // A copy that replaces the target needs all rows, wherever the first one started.
    const Position start{.last_value = state_.may_be_replaced ? std::nullopt : shard.settings.get("last-value")};
    request.position = saved != positions.end() ? position_from_text(saved->second) : start;
    read.shards.push_back(
        {read.shards.empty() ? &job_->origin() : other_shards_[read.shards.size() - 1].get(), request});
  }
  return read;
}

Shape TableJob::shape(const LogWrite* log) const {
  const Settings& settings = table_.settings();
  Shape shape{.labels = {std::from_range, table_.shards | std::views::transform(&Shard::label)},
              .shard_column = settings.get("shard-column").value_or(""),
              .mask_key = mask_key_,
              .key = parse_list(settings.get("merge-key").value_or("")),
              .identity = identity_,
              .position = position(),
              .is_history = is_history()};
  if (log != nullptr) std::tie(shape.key, shape.log) = std::tie(log->key, log->rows);
  for (const auto& [column, mask] : settings.masks) shape.masks[column] = mask.value.value_or("");
  return shape;
}

SchemaChange TableJob::follow_columns(TargetRows& rows, bool replaced, Outcome& outcome) const {
  TransferOptions options = transfer_options(spec_.options);
  options.mappings_may_miss = true;
  std::vector<KeptColumn> now;
  for (const Column& column : options.mapped(rows.schema())) now.push_back({.column = column});
  if (const SourceFacts facts = rows.facts(); spec_.sink().syncing.open_ties != nullptr && !facts.driver.empty()) {
    for (const auto& [kept, declared] : std::views::zip(now, facts.declarations().columns)) {
      kept.declared = declared.sql_type;
      kept.is_not_null = declared.is_not_null;
    }
  }
  // Each message says what columns it has.
  const bool is_free = is_history() && spec_.sink().syncing.takes_events;
  SchemaChange change = compare_columns(state_.columns, now, replaced || is_free);
  rows.arrange(change.columns);
  if (change.phrases.empty()) return change;
  const std::string what = fmt::format("The source {}", join(change.phrases, ", "));
  outcome.schema_change = what + ".";
  outcome.remarks.push_back(outcome.schema_change);

  const auto is_masked = [&](const KeptColumn& old) {
    return table_.settings().masks.contains(lower(old.column.name));
  };
  const auto is_lost = [&](const KeptColumn& old) {
    return !old.is_gone &&
           !std::ranges::contains(now, old.column.name, [](const KeptColumn& each) { return each.column.name; });
  };
  const auto is_new_and_clear = [&](const std::string& name) { return !table_.settings().masks.contains(lower(name)); };
  if (std::ranges::any_of(state_.columns, [&](const KeptColumn& old) { return is_masked(old) && is_lost(old); }) &&
      std::ranges::any_of(change.upkeep.added, is_new_and_clear)) {
    fail(ErrorKind::kUsage,
         "{}, so a masked column may have been renamed. Mask the new one, or give this table 'none' as the old one's "
         "mask.",
         what);
  }
  if (change.needs_copy)
    fail(ErrorKind::kUsage, "{}, which the old rows cannot follow. {}", what, is_history() ? kNewHistory : kReload);
  if (table_.settings().get("on-schema-change") == "stop" && !is_reloaded_)
    fail(ErrorKind::kUsage, "{}, and on-schema-change is stop. Copy it afresh with --reload, or run once with follow.",
         what);
  return change;
}

Keeping TableJob::keeping_for(TargetRows& rows, const SchemaChange& change, const LogWrite* log) const {
  Keeping keeping{.mode = replaces(log) ? TargetMode::kReplace : TargetMode::kAppend, .upkeep = change.upkeep};
  keeping.upkeep.is_mirror = table_.mode == Mode::kReplace;
  keeping.upkeep.gains_columns = is_reloaded_ || table_.settings().get("on-schema-change") != "stop";
  keeping.needs_empty_target = !replaces() && !merges() && !has_position() && !table_.settings().get("last-value");
  if (log != nullptr) {
    keeping.needs_rows = log->needs_rows;
    keeping.upkeep.follows_log = true;
    keeping.upkeep.is_history = is_history();
    keeping.upkeep.event_source = log->event_source;
    if (!log->is_copy && !is_history() && !log->key.empty()) keeping.key = rows.facts().primary_key;
  }
  if (!merges()) return keeping;
  std::vector<std::string> key = rows.facts().primary_key;
  if (key.empty())
    fail(ErrorKind::kUsage, "The mode merge needs a primary key or a merge-key, whose columns are all copied.");
  if (!replaces()) keeping.key = std::move(key);
  return keeping;
}

Outcome TableJob::write(std::span<Source* const> shards, Ties* ties, RunContext context, Attempt& attempt,
                        const LogWrite* log) {
  has_been_read_ = true;
  Outcome result = outcome(kSucceeded);
  TargetRows rows(shards, shape(log));
  const SchemaChange change = follow_columns(rows, replaces(log), result);
  Keeping keeping = keeping_for(rows, change, log);
  const bool was_written = !state_.columns.empty();
  const bool must_commit = !has_position() || change.upkeep.has_changes();
  if (must_commit) rows.commit_even_if_empty();

  const std::optional<Advance> advance = rows.advance();
  if (advance && rows.is_idle() && !advance->commits_without_rows) {
    ledger_.confirm(advance->next);
    result.done.result = JobResult{.advance = advance};
  } else {
    if (ties != nullptr) ties->loosen(table_.name, keeping.upkeep);
    context.ledger = &ledger_;
    state_.promised_columns = change.columns;
    result.done.result = job_->keep(rows, keeping, context, attempt);
    result.done.result->transfer.schema.clear();
  }
  if (replaces() && spec_.sink().replaced_by.empty() && was_written && !follows_log())
    result.remarks.emplace_back("This target cannot be replaced, so it keeps the rows that the source has deleted.");
  state_.columns = change.columns;
  state_.promised_columns.clear();
  state_.may_be_replaced = false;
  state_.settings = settings_;
  is_unsaved_ = true;
  if (table_.mode == Mode::kReplace) state_.copied = now_millis();
  if (!result.done.result->commit) result.status = kUnchanged;
  log::or_warn("The next run will tidy that up.", [&] { settle(false, context.stop); });
  return result;
}

Outcome TableJob::plan(std::span<Source* const> shards, const std::stop_token& stop) {
  has_been_read_ = true;
  Outcome result = outcome(kSucceeded);
  TargetRows rows(shards, shape());
  const Keeping keeping = keeping_for(rows, follow_columns(rows, replaces(), result), nullptr);
  const std::string grant = job_->destination().missing_grant({.mode = keeping.mode, .key = keeping.key}, stop);
  if (!grant.empty()) fail(ErrorKind::kUsage, "The login may not write the target. To allow that, run: {}", grant);
  if (follows_log()) return result;
  const Position& position = this->position();
  const std::string column = table_.settings().get("check-column").value_or("");
  std::string step =
      state_.columns.empty() ? "Copy every row for the first time." : "Copy every row, in place of the old ones.";
  if (has_position()) {
    step = fmt::format(
        "{} the rows past {}.", merges() ? "Merge" : "Add",
        position.last_value ? fmt::format("{} = {}", column, *position.last_value) : "each shard's " + column);
  }
  result.remarks.insert(result.remarks.begin(), step);
  return result;
}

Outcome TableJob::verify(std::span<Source* const> shards, const RunContext& context) {
  if (is_history()) {
    Outcome result = outcome(kSucceeded);
    result.remarks.emplace_back("A history cannot be compared with its source.");
    return result;
  }
  TargetRows rows(shards, shape());
  // The target may have its columns in another order.
  std::vector<KeptColumn> now;
  for (const Column& column : rows.schema()) now.push_back({.column = column});
  rows.arrange(compare_columns(state_.columns, now, table_.mode == Mode::kReplace).columns);
  JobSpec spec = spec_;
  spec.compares = true;
  check_job(spec);
  const Comparison found = compare_with_target(spec, rows, context);
  Outcome result = outcome(found.equal ? kSucceeded : kDifferent);
  result.done.result.emplace().transfer.written.rows = found.rows[0];
  result.remarks.push_back(found.equal ? "Equal."
                                       : fmt::format("Different. Rows in the target: {}.", with_commas(found.rows[1])));
  if (found.rows[0] == found.rows[1] && !found.columns.empty())
    result.remarks.push_back(fmt::format("Columns that differ: {}.", join(found.columns, ", ")));
  if (!found.examples.empty())
    result.remarks.push_back(fmt::format("One row that differs has {}.", found.examples.front().key));
  return result;
}

}  // namespace ladle::sync
