#include "cli/incremental_log.h"

#include "core/error.h"
#include "core/log.h"
#include "store/held_job.h"

namespace ladle::cli {
namespace {

constexpr std::string_view kLogger = "tool.ImportTool";

}  // namespace

void log_no_new_rows() {
  constexpr std::string_view kNothing = "No new rows detected since last import.";
  log::style() == log::Style::kPlain ? log::note(kNothing) : log::sqoop_line(kLogger, kNothing);
}

void log_next_position(const Invocation& invocation, const Position& next) {
  const bool plain = log::style() == log::Style::kPlain;
  const std::string value = next.last_value.value_or("");
  if (invocation.job != nullptr) {
    const std::string& name = invocation.job->job().name;
    if (plain) log::note(fmt::format("Job {} goes on from {}.", name, value));
    log::sqoop_line(kLogger, "Saving incremental import state to the metastore");
    log::sqoop_line(kLogger, "Updated data for job: " + name);
    return;
  }
  const std::string mode = invocation.arguments.text("incremental");
  const std::string column = invocation.arguments.text("check-column");
  if (plain) {
    log::note(fmt::format("To go on from here, use: --incremental {0} --check-column {1} --last-value {3}{2}{3}", mode,
                          column, value, value.contains(' ') && !value.starts_with('\'') ? "'" : ""));
  }
  log::sqoop_line(kLogger,
                  "Incremental import complete! To run another incremental import of all data following this import, "
                  "supply the following arguments:");
  log::sqoop_line(kLogger, " --incremental " + mode);
  log::sqoop_line(kLogger, "  --check-column " + column);
  log::sqoop_line(kLogger, "  --last-value " + value);
  log::sqoop_line(kLogger, "(Consider saving this with 'sqoop job --create')");
}

}  // namespace ladle::cli
