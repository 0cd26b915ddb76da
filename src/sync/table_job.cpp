#include "sync/table_job.h"

#include <algorithm>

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
         "'to' needs a place to write: warehouse-dir, hive-database, iceberg-namespace, kafka-topic, hbase-table or "
         "connect.");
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
  job_ = std::make_unique<PreparedJob>(spec_);
  for (const Shard& shard : table_.shards | std::views::drop(1))
    other_shards_.push_back(spec_.source().make(arguments_of(file, shard), spec_.situation()));
  const Settings& settings = table_.settings();
  if (const auto path = settings.get("mask-key-file")) mask_key_ = mask_key_in(*path, spec_.options.properties());

  std::string all;
  for (const Shard& shard : table_.shards) all += shard.label + "\n";
  for (const auto& [name, value] : terms()) all += fmt::format("{}={}\n", name, value);
  for (const auto& [name, setting] : settings.values) {
    if (name == "connect" || std::ranges::contains(keys_at(Place::kTable), name, &Key::name))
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
  if (!shard.settings.masks.empty())
    arguments.set("masked-columns", pack(std::vector(std::from_range, std::views::keys(shard.settings.masks))).bytes);
  return arguments;
}

bool TableJob::merges() const { return table_.mode == Mode::kMerge && spec_.sink().merging != Merging::kNever; }

std::map<std::string, std::string> TableJob::terms() const {
  const Settings& settings = table_.settings();
  std::map<std::string, std::string> terms{{"mode", std::string(name_of(table_.mode))}};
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
  if (!checkpoint.promise && !ledger_.checkpoint().promise) return;
  store_.save({{table_.name, {.state = to_text(state_), .checkpoint = checkpoint}}});
}

void TableJob::settle(bool reloads, const std::stop_token& stop) {
  const std::optional<Promise> promise = ledger_.checkpoint().promise;
  if (!promise) return;
  if (promise->target == kKeepsNoToken && promise->next) {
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

bool TableJob::prepare(bool reloads) {
  const bool had_position = has_position();
  const bool is_elsewhere = state_.target != address();
  if (is_elsewhere) state_ = {.target = address()};
  const std::map<std::string, std::string> now = terms();
  const bool was_mirror = !state_.columns.empty() && state_.terms["mode"] == name_of(Mode::kReplace);
  const bool starts_anew = reloads || is_elsewhere || was_mirror || !is_incremental();
  if (!starts_anew && had_position) {
    for (const auto& [these, those] : {std::pair(&now, &std::as_const(state_.terms)), {&state_.terms, &now}}) {
      for (const auto& [name, value] : *these) {
        if (those->contains(name) && those->at(name) == value) continue;
        fail(ErrorKind::kUsage,
             "Its {} is not the one that the target's rows were written under. Copy it afresh with --reload.", name);
      }
    }
    const auto is_known = [&](const Shard& shard) {
      return ledger_.checkpoint().position.shards.contains(shard.label);
    };
    if (std::ranges::none_of(table_.shards, is_known))
      fail(ErrorKind::kUsage,
           "Its rows came from other tables or servers than they would now. Copy it afresh with --reload.");
  }
  if (starts_anew) ledger_ = Ledger({}, [this](const Checkpoint& next) { save(next); });
  state_.may_be_replaced = state_.may_be_replaced || reloads || was_mirror;
  state_.terms = now;
  state_.sources = {std::from_range, table_.shards | std::views::transform(&Shard::qualified)};
  is_reloaded_ = reloads;
  if (reloads) state_.copied = 0;
  return starts_anew && (had_position || reloads);
}

bool TableJob::was_copied_since(int64_t time) const {
  return !is_incremental() && state_.copied >= time && state_.settings == settings_;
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

Shape TableJob::shape() const {
  const Settings& settings = table_.settings();
  Shape shape{.labels = {std::from_range, table_.shards | std::views::transform(&Shard::label)},
              .shard_column = settings.get("shard-column").value_or(""),
              .mask_key = mask_key_,
              .key = parse_list(settings.get("merge-key").value_or("")),
              .identity = identity_,
              .position = ledger_.checkpoint().position};
  for (const auto& [column, mask] : settings.masks) shape.masks[column] = mask.value.value_or("");
  return shape;
}

SchemaChange TableJob::follow_columns(TargetRows& rows, Outcome& outcome) const {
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
  SchemaChange change = compare_columns(state_.columns, now, replaces());
  rows.arrange(change.columns);
  if (change.phrases.empty()) return change;
  const std::string what = fmt::format("The source {}", join(change.phrases, ", "));
  outcome.remarks.push_back(what + ".");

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
    fail(ErrorKind::kUsage, "{}, which the old rows cannot follow. Copy it afresh with --reload.", what);
  if (table_.settings().get("on-schema-change") == "stop" && !is_reloaded_)
    fail(ErrorKind::kUsage, "{}, and on-schema-change is stop. Copy it afresh with --reload, or run once with follow.",
         what);
  return change;
}

Keeping TableJob::keeping_for(TargetRows& rows, const SchemaChange& change) const {
  Keeping keeping{.mode = replaces() ? TargetMode::kReplace : TargetMode::kAppend, .upkeep = change.upkeep};
  keeping.upkeep.is_mirror = !is_incremental();
  keeping.upkeep.gains_columns = is_reloaded_ || table_.settings().get("on-schema-change") != "stop";
  keeping.needs_empty_target = !replaces() && !merges() && !has_position() && !table_.settings().get("last-value");
  if (!merges()) return keeping;
  std::vector<std::string> key = rows.facts().primary_key;
  if (key.empty())
    fail(ErrorKind::kUsage, "The mode merge needs a primary key or a merge-key, whose columns are all copied.");
  if (!replaces()) keeping.key = std::move(key);
  return keeping;
}

Outcome TableJob::write(std::span<Source* const> shards, Ties* ties, RunContext context, Attempt& attempt) {
  has_been_read_ = true;
  Outcome result = outcome(kSucceeded);
  TargetRows rows(shards, shape());
  const SchemaChange change = follow_columns(rows, result);
  Keeping keeping = keeping_for(rows, change);
  const bool must_commit = !has_position() || change.upkeep.has_changes();
  if (must_commit) rows.commit_even_if_empty();

  const std::optional<Advance> advance = rows.advance();
  if (advance && rows.is_idle() && !advance->commits_without_rows) {
    ledger_.confirm(advance->next);
    result.done.result = JobResult{.advance = advance};
  } else {
    if (ties != nullptr) ties->loosen(table_.name, keeping.upkeep);
    context.ledger = &ledger_;
    result.done.result = job_->keep(rows, keeping, context, attempt);
    result.done.result->transfer.schema.clear();
  }
  if (replaces() && spec_.sink().replaced_by.empty() && !state_.columns.empty())
    result.remarks.emplace_back("This target cannot be replaced, so it keeps the rows that the source has deleted.");
  state_.columns = change.columns;
  state_.may_be_replaced = false;
  state_.settings = settings_;
  if (!is_incremental()) state_.copied = now_millis();
  if (!result.done.result->commit) result.status = kUnchanged;
  log::or_warn("The next run will tidy that up.", [&] { settle(false, context.stop); });
  return result;
}

Outcome TableJob::plan(std::span<Source* const> shards, const std::stop_token& stop) {
  has_been_read_ = true;
  Outcome result = outcome(kSucceeded);
  TargetRows rows(shards, shape());
  const Keeping keeping = keeping_for(rows, follow_columns(rows, result));
  const std::string grant = job_->destination().missing_grant({.mode = keeping.mode, .key = keeping.key}, stop);
  if (!grant.empty()) fail(ErrorKind::kUsage, "The login may not write the target. To allow that, run: {}", grant);
  const Position& position = ledger_.checkpoint().position;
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
  TargetRows rows(shards, shape());
  // The target may have its columns in another order.
  std::vector<KeptColumn> now;
  for (const Column& column : rows.schema()) now.push_back({.column = column});
  rows.arrange(compare_columns(state_.columns, now, !is_incremental()).columns);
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
