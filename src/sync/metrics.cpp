#include "sync/metrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/clock.h"
#include "core/strings.h"

namespace ladle::sync {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  return fmt::format("{}=\"{}\"", name,
                     replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
}

}  // namespace

void Metrics::add(const std::string& table, const Table& more) {
  const std::scoped_lock lock(mutex_);
  Table& sums = tables_[table];
  sums.changes += more.changes;
  sums.copies += more.copies;
  sums.copied_rows += more.copied_rows;
  sums.failures += more.failures;
  sums.fresh_at = std::max(sums.fresh_at, more.fresh_at);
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

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text;
  std::string name;
  const auto begin = [&](std::string_view metric, std::string_view help) {
    name = fmt::format("ladle_sync_{}", metric);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto sample = [&](const std::string& label, auto value) {
    text += fmt::format("{}{{{}{}{}}} {}\n", name, metric_label("sync", sync_), label.empty() ? "" : ",", label, value);
  };
  const auto counter = [&](std::string_view metric, std::string_view help, int64_t Table::* count) {
    begin(metric, help);
    for (const auto& [table, sums] : tables_) sample(metric_label("table", table), sums.*count);
  };
  begin("lag_seconds", "How long ago the source was as the target is now.");
  for (const auto& [table, sums] : tables_) {
    if (sums.fresh_at > 0)
      sample(metric_label("table", table),
             static_cast<double>(std::max<int64_t>(now_millis() - sums.fresh_at, 0)) / 1000);
  }
  counter("changes_total", "Changes from the log that have been committed.", &Table::changes);
  counter("copies_total", "Times that the table was read.", &Table::copies);
  counter("copied_rows_total", "Rows that were read from the table.", &Table::copied_rows);
  counter("failures_total", "Times that the table failed.", &Table::failures);
  begin("restarts_total", "Times that the sync lost a server and started over.");
  sample("", setbacks_);
  begin("held_log_bytes", "The log that a replication slot keeps the source from removing.");
  for (const auto& [slot, bytes] : held_bytes_) sample(metric_label("slot", slot), bytes);
  return text;
}

}  // namespace ladle::sync
