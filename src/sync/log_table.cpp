#include "sync/log_table.h"

#include <algorithm>

#include "core/clock.h"
#include "core/stopwatch.h"
#include "job/verify.h"
#include "option/database.h"
#include "option/settings.h"
#include "option/values.h"

namespace ladle::sync {
namespace {

using capture::ChangeRows;
using capture::Mark;

// At most this share of the time goes to copying one table again and again.
constexpr double kCopyingShare = 5;

// A name that matches none exactly may match one in another case. One that matches none is left out.
std::vector<size_t> places_among(const std::vector<std::string>& all, std::span<const std::string> names) {
  std::vector<size_t> places;
  for (const std::string& name : names) {
    auto found = std::ranges::find(all, name);
    if (found == all.end()) found = std::ranges::find(all, lower(name), lower);
    if (found != all.end()) places.push_back(found - all.begin());
  }
  return places;
}

std::vector<std::string> copied_names(const LogTable::Shard& shard) {
  std::vector<std::string> names;
  names.reserve(shard.rules.columns.size());
  for (const size_t column : shard.rules.columns) names.push_back(shard.logged.layout.columns[column].name);
  return names;
}

/// A source for each of a table's shards in a window.
struct ShardSources {
  ShardSources(std::span<const LogTable::Shard> shards, capture::Window& window, size_t first, ChangeRows::Part part) {
    for (const LogTable::Shard& shard : shards) {
      const capture::Changes& changes = window.changes(first++);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): learn_columns has set it.
      all.push_back(&owned.emplace_back(*shard.facts, shard.rules, window, changes, part));
      part.first_old_row += changes.old_keys().size();
      part.first_sequence += changes.rows();
    }
  }

  std::deque<ChangeRows> owned;
  std::vector<Source*> all;
};

}  // namespace

LogTable::LogTable(TableJob& job, bool runs, Metrics& metrics)
    : job_(job),
      metrics_(metrics),
      runs_(runs),
      mark_(capture::mark_in(job.position())),
      step_(runs ? Step::kFollow : Step::kNone),
      outcome_(job.outcome(Outcome::Status::kUnchanged)) {
  for (const sync::Shard& shard : job.table().shards)
    shards_.push_back({.name = {.schema = shard.settings.get("schema-name").value_or(""), .name = shard.table}});
  outcome_.done.result.emplace();
  if (!mark_ || !runs) return;
  if (mark_->settings != job.settings()) doubt("its settings or shards have changed");
}

const std::string& LogTable::position(size_t shard) const {
  static const std::string none;
  if (!mark_) return none;
  const auto found = mark_->shards.find(job_.table().shards[shard].label);
  return found == mark_->shards.end() ? none : found->second.position;
}

void LogTable::doubt(const std::string& why) {
  if (!mark_) return;
  mark_->doubt = why;
  if (step_ == Step::kFollow) step_ = Step::kCopy;
}

void LogTable::fail(const std::string& error) {
  if (step_ == Step::kNone) return;
  step_ = Step::kNone;
  outcome_.status = Outcome::Status::kFailed;
  outcome_.done.outcome.error = error;
  metrics_.add(job_.table().name, {.failures = 1});
  metrics_.note(outcome_);
}

void LogTable::lose_position(const std::string& why) {
  is_lost_ = true;
  fail(fmt::format(
      "Its position in the log is lost: {}. Copy it afresh with --reload '{}', or all tables with --reload '*'.", why,
      job_.table().name));
}

void LogTable::note_position() {
  // A promise that is open has to be settled first, and holds a position of its own.
  if (mark_ && runs_ && !job_.has_open_promise()) job_.move_to(capture::to_position(*mark_));
}

// A key must reach the target whole, and rows in folders cannot be replaced.
void LogTable::choose_rules(Shard& shard) const {
  const Settings& settings = job_.table().settings();
  const std::vector<std::string> all(std::from_range,
                                     shard.logged.layout.columns | std::views::transform(&db::Layout::Part::name));
  const auto given = settings.get("columns");
  shard.rules = {.columns = places_among(all, given ? unpack<std::vector<std::string>>({*given}) : all),
                 .is_history = job_.is_history(),
                 .keeps_old_rows = job_.spec().sink().syncing.takes_events};
  const std::vector<std::string> key = shard.logged.key.empty() && shard.logged.has_old_rows
                                           ? parse_list(settings.get("merge-key").value_or(""))
                                           : shard.logged.key;
  const auto is_erased = [&](const std::string& name) {
    return settings.masks.contains(lower(name)) && settings.masks.at(lower(name)).value == "null";
  };
  shard.rules.key = places_among(copied_names(shard), key);
  if (shard.rules.key.size() < key.size() || std::ranges::any_of(key, is_erased) ||
      (settings.get("partition-by") && !job_.is_history()))
    shard.rules.key.clear();
}

std::string LogTable::find_obstacle() {
  for (Shard& shard : shards_) {
    choose_rules(shard);
    shard.facts.reset();
  }
  const auto key_of = [](const Shard& shard) {
    std::set<std::string> names;
    for (const size_t part : shard.rules.key) names.insert(copied_names(shard)[part]);
    return names;
  };
  for (const auto& [shard, given] : std::views::zip(shards_, job_.table().shards)) {
    if (!shard.logged.obstacle.empty()) return shard.logged.obstacle;
    if (given.settings.get("where")) return "only the server can tell which rows meet its condition";
    if (key_of(shard) != key_of(shards_.front())) return "its shards have different keys";
    for (const std::string& name : copied_names(shard)) {
      if (shard.logged.column_obstacles.contains(name)) return shard.logged.column_obstacles.at(name);
    }
  }
  if (shards_.size() > 1 && !job_.table().settings().get("shard-column"))
    return "a row could move from one shard to another, and it has no shard-column";
  return "";
}

void LogTable::look() {
  obstacle_ = find_obstacle();
  if (step_ == Step::kNone) return;
  step_ = needs_log() ? Step::kFollow : Step::kCopy;
  if (!obstacle_.empty()) step_ = Step::kCopyWhole;
  drift_ = {};
  for (size_t i = 0; i < shards_.size() && step_ == Step::kFollow && mark_; ++i) {
    const capture::Drift drift =
        capture::drift_between(mark_->shards.at(job_.table().shards[i].label).layout, shards_[i].logged.layout);
    if (!drift.is_none()) drift_ = drift;
    if (!drift.doubt.empty() && !(drift.has_grown && job_.is_history())) doubt(drift.doubt);
  }
}

void LogTable::finish_reading() {
  if (step_ == Step::kFollow && !drift_.doubt.empty()) doubt(std::exchange(drift_, {}).doubt);
}

std::string LogTable::next_step() const {
  if (step_ == Step::kCopyWhole) return fmt::format("Copy every row, as in each run, since {}.", obstacle_);
  if (!mark_) return "Copy every row for the first time, and then follow the log.";
  if (step_ == Step::kCopy) return fmt::format("Copy every row again, since {}.", mark_->doubt);
  return "Apply the log from where the last run ended.";
}

Mark LogTable::mark_at(std::span<const std::string> positions) const {
  Mark mark = mark_.value_or(Mark());
  mark.settings = job_.settings();
  mark.shards.clear();
  for (const auto& [shard, given, position] : std::views::zip(shards_, job_.table().shards, positions))
    mark.shards[given.label] = {.position = position, .layout = shard.logged.layout};
  return mark;
}

LogWrite LogTable::write_for(std::span<Source* const> sources) const {
  const Shard& shard = shards_.front();
  LogWrite write;
  for (const size_t part : shard.rules.key) write.key.push_back(copied_names(shard)[part]);
  // The order of its columns matters to an index, and to a Kafka key.
  const SourceFacts facts = sources.front()->facts();
  if (std::ranges::is_permutation(write.key, facts.primary_key)) write.key = facts.primary_key;
  const std::string database = database_url(job_.spec().options).database;
  const bool has_schemas = facts.driver == "postgres";
  write.event_source = {{"connector", has_schemas ? "postgresql" : facts.driver},
                        {"db", has_schemas || shard.name.schema.empty() ? database : shard.name.schema},
                        {"table", shards_.size() == 1 ? shard.name.name : job_.table().name}};
  if (has_schemas) write.event_source["schema"] = shard.name.schema.empty() ? "public" : shard.name.schema;
  return write;
}

Outcome LogTable::copy(std::span<Source* const> sources, Ties* ties, const RunContext& context, Attempt& attempt) {
  std::vector<std::string> positions;
  for (Source* source : sources) positions.push_back(source->facts().log_position);
  Mark next = mark_at(positions);
  next.doubt = step_ == Step::kCopyWhole ? "it was copied whole until now" : "";
  // A history's copy starts with an event that says that all before it is void.
  next.sequence += mark_ ? 2 : 1;
  // Should it be killed, the reason for it is then saved with its promise.
  note_position();
  LogWrite write = write_for(sources);
  write.is_copy = true;
  write.rows = {
      .sequence_of_copy = next.sequence, .truncates = mark_ && job_.is_history(), .next = [next](int64_t rows) mutable {
        next.rows = rows;
        return capture::to_position(next);
      }};
  Outcome outcome = job_.write(sources, ties, context, attempt, &write);
  if (step_ == Step::kCopyWhole) outcome.remarks.push_back(fmt::format("It was copied whole, since {}.", obstacle_));
  if (step_ == Step::kCopy && mark_)
    outcome.remarks.push_back(fmt::format("It was copied again, since {}.", mark_->doubt));
  return outcome;
}

void LogTable::take_copy(const Outcome& outcome) {
  if (!outcome.done.result) {
    outcome_.remarks.append_range(outcome.remarks);
    fail(outcome.done.outcome.error);
    return;
  }
  mark_ = capture::mark_in(job_.position());
  step_ = step_ == Step::kCopy ? Step::kFollow : Step::kNone;
  drift_ = {};
  const double seconds = outcome.done.outcome.seconds;
  next_copy_ = std::chrono::steady_clock::now() +
               std::chrono::milliseconds(static_cast<int64_t>(1000 * kCopyingShare * seconds));
  add(outcome, outcome.done.result->rows());
  metrics_.add(job_.table().name, {.copies = 1, .copied_rows = outcome.done.result->rows()});
}

void LogTable::add(const Outcome& part, int64_t rows) {
  outcome_.status = Outcome::Status::kSucceeded;
  outcome_.done.outcome.seconds += part.done.outcome.seconds;
  for (const std::string& remark : part.remarks) {
    if (!std::ranges::contains(outcome_.remarks, remark)) outcome_.remarks.push_back(remark);
  }
  if (!part.done.result || !outcome_.done.result) return;
  TransferResult& whole = outcome_.done.result->transfer;
  TaskResult written = part.done.result->transfer.written;
  written.rows = rows;
  whole.written += written;
  for (const auto& lost : part.done.result->transfer.losses) {
    const auto same = std::ranges::find_if(
        whole.losses, [&](const auto& each) { return each.column == lost.column && each.loss == lost.loss; });
    if (same == whole.losses.end()) {
      whole.losses.push_back(lost);
    } else {
      same->values += lost.values;
    }
  }
  // The page is not to wait for the end of the run.
  Outcome so_far = outcome_;
  so_far.schema_change = part.schema_change;
  metrics_.note(so_far);
}

bool LogTable::has_work(capture::Window& window, size_t first) const {
  return drift_.has_grown || std::ranges::any_of(std::views::iota(first, first + shards_.size()),
                                                 [&](size_t i) { return window.changes(i).count() > 0; });
}

std::string LogTable::why_doubted(capture::Window& window, size_t first) const {
  std::string why;
  for (size_t i = first; i < first + shards_.size() && why.empty(); ++i) why = window.changes(i).why_doubted();
  return why;
}

void LogTable::learn_columns(const std::stop_token& stop) {
  if (shards_.front().facts) return;
  const TableToRead read = job_.to_read(false, stop);
  for (const auto& [shard, origin] : std::views::zip(shards_, read.shards)) {
    ReadRequest request = origin.request;
    request.readers = 1;
    const std::unique_ptr<Source> source = origin.origin->open(request, stop);
    capture::TableFacts table{.schema = source->schema(), .facts = source->facts()};
    db::Target declared = job_.spec().sink().syncing.open_ties != nullptr ? table.facts.declarations() : db::Target();
    table.facts.declarations = [declared] { return declared; };
    table.fetches = shard.log->fetches(shard.name, names_of(table.schema));
    shard.facts = std::move(table);
  }
}

capture::FillHoles LogTable::look_up_holes(capture::Window& window, size_t first, const std::stop_token& stop) const {
  const auto has_holes = [&](size_t i) { return !window.changes(i).old_keys().empty(); };
  if (std::ranges::none_of(std::views::iota(first, first + shards_.size()), has_holes)) return nullptr;
  if (job_.spec().sink().syncing.takes_events) return capture::fill_with_placeholder;
  const ShardSources sources(shards_, window, first, {.is_of_old_keys = true});
  const LogWrite write = write_for(sources.all);
  TargetRows keys(sources.all, job_.shape(&write));
  TransferOptions options = transfer_options(job_.spec().options);
  options.mappings_may_miss = true;
  options.throttle = nullptr;
  return capture::fill_from_target({.keys = keys,
                                    .key = keys.facts().primary_key,
                                    .options = options,
                                    .target = *target_as_origin(job_.spec()),
                                    .columns = job_.columns().empty() ? options.mapped(keys.schema()) : job_.columns(),
                                    .is_history = job_.is_history()},
                                   stop);
}

void LogTable::commit(capture::Window& window, size_t first, Mark next, Ties* ties, const RunContext& context) {
  const Stopwatch stopwatch;
  const ChangeRows::Part part{.first_sequence = next.sequence + 1};
  const bool had_rows = next.rows > 0;
  int64_t count = 0;
  for (size_t i = first; i < first + shards_.size(); ++i) {
    capture::Changes& changes = window.changes(i);
    changes.settle();
    count += changes.count();
    next.rows += changes.rows() - changes.deletions();
    next.sequence += changes.rows();
  }
  RetryPolicy retry = transfer_options(job_.spec().options).retry;
  retry.on_retry = context.on_retry;
  note_position();
  Outcome outcome = with_retries(retry, context.stop, nullptr, [&](Attempt& attempt) {
    const ShardSources sources(shards_, window, first, part);
    LogWrite write = write_for(sources.all);
    write.needs_rows = had_rows && !job_.is_history();
    write.rows = {.fill = look_up_holes(window, first, context.stop),
                  .next = [position = capture::to_position(next)](int64_t /*rows*/) { return position; }};
    return job_.write(sources.all, ties, context, attempt, &write);
  });
  outcome.done.outcome.seconds = stopwatch.seconds();
  mark_ = std::move(next);
  drift_.has_grown = false;
  add(outcome, count);
  metrics_.add(job_.table().name, {.changes = count});
}

void LogTable::apply(capture::Window& window, size_t first, std::span<const std::string> positions, Ties* ties,
                     const RunContext& context) try {
  Mark next = mark_at(positions);
  if (next.doubt.empty()) next.doubt = why_doubted(window, first);
  // Until the copy that is due, the old layout is what tells so.
  for (auto& [label, shard] : next.shards) {
    if (!drift_.doubt.empty() && mark_) shard.layout = mark_->shards.at(label).layout;
  }
  const std::string why = next.doubt;
  if (has_work(window, first) && (why.empty() || job_.is_history())) {
    commit(window, first, std::move(next), ties, context);
  } else {
    mark_ = std::move(next);
  }
  if (!why.empty()) step_ = Step::kCopy;
} catch (const NeedsCopy& reason) {
  doubt(reason.what());
} catch (const Error& error) {
  throw_if_stopped(context.stop);
  // A copy has the value that is at fault only if the source still does.
  if (error.kind() == ErrorKind::kData && !job_.is_history()) {
    doubt(fmt::format("a change could not be applied ({})", error.what()));
  } else {
    fail(fmt::format("{}{}", error.what(),
                     error.kind() == ErrorKind::kData ? " To skip to the table as it is now, use --reload." : ""));
  }
}

std::optional<Outcome> LogTable::outcome() const {
  if (!runs_) return std::nullopt;
  Outcome outcome = outcome_;
  if (outcome.status == Outcome::Status::kFailed) outcome.done.result.reset();
  return outcome;
}

}  // namespace ladle::sync
