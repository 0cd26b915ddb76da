#include "cli/summary.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "core/console.h"
#include "core/log.h"
#include "core/strings.h"

namespace ladle::cli {
namespace {

// With thousands separators, and up to `decimals` after the point.
std::string rounded(double value, int decimals) {
  const std::string text = fmt::format("{:.{}f}", value, decimals);
  const size_t point = text.find('.');
  const size_t last = text.find_last_not_of('0');
  return with_commas(std::stoll(text)) + (last == point ? "" : text.substr(point, last - point + 1));
}

std::string size_of(double bytes, int decimals) {
  constexpr std::array kUnits = {"bytes", "KB", "MB", "GB"};
  size_t unit = 0;
  for (; unit + 1 < kUnits.size() && bytes > 1024; ++unit) bytes /= 1024;
  return fmt::format("{} {}", rounded(bytes, decimals), kUnits.at(unit));
}

}  // namespace

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string remarks_on(const TransferResult& result) {
  std::string text = result.resumed.empty() ? "" : " " + result.resumed;
  if (result.written.quoted > 0) {
    text += fmt::format(" {} quoted, which Hive's plain text tables would misread.",
                        count_of(result.written.quoted, "value"));
  }
  std::vector<std::string> losses;
  losses.reserve(result.losses.size());
  for (const CountedLoss& loss : result.losses) {
    losses.push_back(
        fmt::format("{} in column '{}' ({})", count_of(loss.values, "value"), loss.column, name_of(loss.loss)));
  }
  return losses.empty() ? text : text + fmt::format(" Changed as allowed: {}.", join(losses, ", "));
}

std::string import_summary(const TransferResult& result, std::string_view target, double seconds) {
  const TaskResult& written = result.written;
  return fmt::format("Imported {} to {} ({}{}) in {:.2f} s.{}", count_of(written.rows, "row"), target,
                     written.files > 0 ? count_of(written.files, "file") + ", " : "",
                     size_of(static_cast<double>(written.bytes), 1), seconds, remarks_on(result));
}

std::string load_summary(const JobResult& job, std::string_view verb, std::string_view target, double seconds) {
  if (!job.commit || !job.commit->load)
    return fmt::format("{} {} to {} in {:.2f} s.{}", verb, count_of(job.rows(), "row"), target, seconds,
                       remarks_on(job.transfer));
  const LoadResult& result = *job.commit->load;
  const db::LoadCounts& counts = result.counts;
  const std::string rejected = result.rejected == 0
                                   ? ""
                                   : fmt::format(" {} rejected: see {} and its .reasons.",
                                                 count_of(result.rejected, "record"), result.rejects_file);
  const std::string skipped =
      counts.skipped == 0 ? "" : fmt::format(", {} skipped by the table", with_commas(counts.skipped));
  return fmt::format("{} {} to {} in {:.2f} s: {} inserted, {} updated, {} unmatched{}.{}{}{}", verb,
                     count_of(result.rows(), "row"), target, seconds, with_commas(counts.inserted),
                     with_commas(counts.updated), with_commas(counts.unmatched), skipped, rejected,
                     remarks_on(job.transfer), result.remarks);
}

std::vector<std::string> outcome_table(std::span<const TableResult> tables) {
  if (tables.empty()) return {};
  size_t width = 5;
  for (const TableResult& done : tables) width = std::max(width, done.outcome.table.size());
  const auto line = [&](auto table, auto rows, auto size, auto seconds, auto result) {
    return fmt::format("{:<{}} {:>13} {:>12} {:>8}  {}", table, width, rows, size, seconds, result);
  };
  std::vector<std::string> lines{line("Table", "Rows", "Size", "Seconds", "Result")};
  for (const auto& [outcome, target, result] : tables) {
    const auto& [table, error, seconds, snapshot] = outcome;
    lines.push_back(result ? line(table, with_commas(result->transfer.written.rows),
                                  size_of(static_cast<double>(result->transfer.written.bytes), 1),
                                  fmt::format("{:.2f}", seconds), "Imported." + remarks_on(result->transfer))
                           : line(table, "-", "-", "-", "FAILED: " + error));
  }
  return lines;
}

void log_validated() { log::sqoop_line("validation.RowCountValidator", "Data successfully validated"); }

void log_sqoop_counters(const TaskResult& written, const std::string& job, double seconds, bool exported) {
  const std::string_view logger = exported ? "mapreduce.ExportJobBase" : "mapreduce.ImportJobBase";
  const auto bytes = static_cast<double>(written.bytes);
  log::sqoop_line("mapreduce.Job", " map 100% reduce 0%");
  log::sqoop_line("mapreduce.Job", fmt::format("Job {} completed successfully",
                                               job.empty() ? fmt::format("job_local{}_0001", getpid()) : job));
  log::sqoop_line(
      "mapreduce.Job",
      fmt::format("Counters: 2\n\tMap-Reduce Framework\n\t\tMap input records={0}\n\t\tMap output records={0}",
                  written.rows));
  log::sqoop_line(logger, fmt::format("Transferred {} in {} seconds ({}/sec)", size_of(bytes, 4), rounded(seconds, 4),
                                      size_of(bytes / seconds, 4)));
  log::sqoop_line(logger, fmt::format("{} {} records.", exported ? "Exported" : "Retrieved", written.rows));
}

}  // namespace ladle::cli
