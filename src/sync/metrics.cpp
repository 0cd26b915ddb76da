#include "sync/metrics.h"

#include <algorithm>

#include "core/clock.h"
#include "core/prometheus.h"

namespace ladle::sync {
namespace {

constexpr size_t kSchemaChangesKept = 5;

}  // namespace

Metrics::Metrics(std::string sync, store::SyncStatus status) : sync_(std::move(sync)), status_(std::move(status)) {}

void Metrics::add(const std::string& table, const Counts& more) {
  const std::scoped_lock lock(mutex_);
  Counts& sums = counts_[table];
  sums.changes += more.changes;
  sums.copies += more.copies;
  sums.copied_rows += more.copied_rows;
  sums.failures += more.failures;
}

void Metrics::set_fresh(const std::string& table, int64_t time) {
  const std::scoped_lock lock(mutex_);
  counts_.try_emplace(table);
  int64_t& fresh_at = status_.tables[table].fresh_at;
  fresh_at = std::max(fresh_at, time);
  if (time > 0) fresh_at_[table] = fresh_at;
}

void Metrics::note(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  store::TableStatus& table = status_.tables[outcome.done.outcome.table];
  table.mode = outcome.mode;
  table.target = redact(outcome.done.target);
  table.status = name_of(outcome.status);
  table.rows = outcome.done.result ? outcome.done.result->rows() : 0;
  table.error = redact(outcome.done.outcome.error);
  // Nothing brings it up to date any more, so it is not behind.
  if (outcome.status == Outcome::Status::kGone) table.fresh_at = 0;
  if (outcome.schema_change.empty()) return;
  if (table.schema_changes.size() >= kSchemaChangesKept) table.schema_changes.erase(table.schema_changes.begin());
  table.schema_changes.push_back({.time = now_millis(), .text = outcome.schema_change});
}

void Metrics::set_held_bytes(const std::string& slot, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  held_bytes_[slot] = bytes;
}

void Metrics::count_setback() {
  const std::scoped_lock lock(mutex_);
  ++setbacks_;
}

std::map<std::string, int64_t> Metrics::held_bytes() const {
  const std::scoped_lock lock(mutex_);
  return held_bytes_;
}

store::SyncStatus Metrics::status() const {
  const std::scoped_lock lock(mutex_);
  store::SyncStatus status = status_;
  if (!held_bytes_.empty()) status.held_log_bytes = held_bytes_;
  const auto follows_log = [](const auto& entry) { return entry.second.mode == name_of(Mode::kLog); };
  if (std::ranges::none_of(status.tables, follows_log)) status.held_log_bytes.clear();
  return status;
}

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  PrometheusText page;
  const auto counter = [&](std::string_view name, std::string_view help, int64_t Counts::* count) {
    page.begin(name, help);
    for (const auto& [table, sums] : counts_) page.add({{"sync", sync_}, {"table", table}}, sums.*count);
  };
  page.begin("ladle_sync_lag_seconds", "How long ago the source was as the target is now.");
  for (const auto& [table, time] : fresh_at_)
    page.add({{"sync", sync_}, {"table", table}},
             static_cast<double>(std::max<int64_t>(now_millis() - time, 0)) / 1000);
  page.begin("ladle_sync_source_timestamp_seconds", "When the source was as the target is now.");
  for (const auto& [table, status] : status_.tables) {
    if (status.fresh_at > 0) page.add({{"sync", sync_}, {"table", table}}, status.fresh_at / 1000);
  }
  counter("ladle_sync_changes_total", "Changes from the log that have been committed.", &Counts::changes);
  counter("ladle_sync_copies_total", "Times that the table was read.", &Counts::copies);
  counter("ladle_sync_copied_rows_total", "Rows that were read from the table.", &Counts::copied_rows);
  counter("ladle_sync_failures_total", "Times that the table failed.", &Counts::failures);
  page.begin("ladle_sync_restarts_total", "Times that the sync lost a server and started over.");
  page.add({{"sync", sync_}}, setbacks_);
  page.begin("ladle_sync_held_log_bytes", "The log that a replication slot keeps the source from removing.");
  for (const auto& [slot, bytes] : held_bytes_) page.add({{"sync", sync_}, {"slot", slot}}, bytes);
  return page.take();
}

}  // namespace ladle::sync
