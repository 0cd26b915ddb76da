#include "cli/sync_tool.h"

#include <algorithm>

#include "cli/interruption.h"
#include "cli/job_store.h"
#include "cli/job_tool.h"
#include "cli/progress_bar.h"
#include "cli/run_options.h"
#include "cli/summary.h"
#include "cli/transfer_tools.h"
#include "core/console.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "option/values.h"
#include "server/listener.h"
#include "storage/local.h"
#include "sync/keys.h"
#include "sync/run.h"
#include "sync/suggestion.h"

namespace ladle::cli {
namespace {

using sync::Outcome;
using sync::Purpose;

int write_suggestion(const Arguments& given) {
  Arguments arguments = given;
  arguments.set("connect", given.value("init"));
  const std::optional<Location> file =
      given.paths().empty() ? std::nullopt : std::optional(local_location(given.paths().front()));
  if (file && file->files->stat(file->path)) fail(ErrorKind::kUsage, "'{}' already exists.", file->shown());
  const std::string text = sync::suggest_file(arguments, stop_on_signals());
  if (!file) {
    print(text);
    return 0;
  }
  const std::unique_ptr<OutputFile> output = file->files->create(file->path);
  output->write(text);
  output->close();
  log::note(fmt::format("Wrote {0}. See what it would do with: ladle sync {0} --plan", given.paths().front()));
  return 0;
}

std::string result_of(const Outcome& outcome, Purpose purpose) {
  std::vector<std::string> parts;
  const TableResult& done = outcome.done;
  if (outcome.status == Outcome::Status::kFailed) parts.push_back("FAILED: " + done.outcome.error);
  if (outcome.status == Outcome::Status::kUnchanged) parts.emplace_back("Nothing new.");
  if (outcome.status == Outcome::Status::kSucceeded && purpose == Purpose::kWrite && done.result)
    parts.push_back("Synced." + remarks_on(done.result->transfer));
  parts.append_range(outcome.remarks);
  return join(parts, " ");
}

void print_results(std::span<const Outcome> outcomes, Purpose purpose) {
  size_t width = std::string_view("Table").size();
  size_t target_width = std::string_view("Target").size();
  for (const Outcome& outcome : outcomes) {
    width = std::max(width, outcome.done.outcome.table.size());
    target_width = std::max(target_width, outcome.done.target.size());
  }
  const auto print_line = [&](auto table, auto mode, auto target, auto rows, auto seconds, auto result) {
    const std::string middle = purpose == Purpose::kPlan ? fmt::format("{:<{}}", target, target_width)
                                                         : fmt::format("{:>13} {:>8}", rows, seconds);
    print(redact(fmt::format("{:<{}}  {:<7}  {}  {}\n", table, width, mode, middle, result)));
  };
  if (!outcomes.empty())
    print_line("Table", "Mode", "Target", "Rows", "Seconds", purpose == Purpose::kPlan ? "Next step" : "Result");
  for (const Outcome& outcome : outcomes) {
    const auto& [ended, target, result] = outcome.done;
    print_line(ended.table, outcome.mode, target, result ? with_commas(result->rows()) : "-",
               result ? fmt::format("{:.2f}", ended.seconds) : "-", result_of(outcome, purpose));
  }
}

// Under --follow each table ends again and again. The user is told what is new, and its rows add up.
void add_to_earlier(Outcome& outcome, const Outcome& so_far) {
  const bool is_news = outcome.done.outcome.error != so_far.done.outcome.error ||
                       (!outcome.remarks.empty() && outcome.remarks != so_far.remarks);
  const std::string line = fmt::format("{}: {}", outcome.done.outcome.table, result_of(outcome, Purpose::kWrite));
  if (is_news) outcome.status == Outcome::Status::kFailed ? log::warning(line) : log::note(line);
  if (outcome.done.result && so_far.done.result) {
    outcome.done.result->transfer.written.rows = outcome.done.result->rows() + so_far.done.result->rows();
    outcome.done.result->commit.reset();
    outcome.done.outcome.seconds += so_far.done.outcome.seconds;
    outcome.status = std::min(outcome.status, so_far.status);
  }
}

std::chrono::seconds follow_interval(const Arguments& arguments) {
  const std::chrono::seconds interval(arguments.integer("follow-interval").value_or(60));
  if (interval < std::chrono::seconds(1) || interval > std::chrono::days(365))
    fail(ErrorKind::kUsage, "--follow-interval takes from a second to a year.");
  return interval;
}

// Several syncs on one machine cannot all have the usual port.
std::unique_ptr<server::MetricsListener> serve_metrics(const Arguments& arguments, const sync::Metrics& metrics) {
  const std::string address = arguments.value("metrics-address").value_or("127.0.0.1:9494");
  if (address == "none") return nullptr;
  const size_t colon = address.rfind(':');
  const auto port = parse_integer<uint16_t>(address.substr(colon + 1));
  if (!port) fail(ErrorKind::kUsage, "--metrics-address takes HOST:PORT, PORT or none, not '{}'.", address);
  const std::string host = colon == std::string::npos || colon == 0 ? "127.0.0.1" : address.substr(0, colon);
  const auto listen = [&](int at) {
    auto listener = std::make_unique<server::MetricsListener>(replace_all(replace_all(host, "[", ""), "]", ""), at,
                                                              [&metrics] { return metrics.text(); });
    log::note(fmt::format("Metrics are at http://{}:{}/metrics", host, listener->port()));
    return listener;
  };
  try {
    return listen(*port);
  } catch (const Error&) {
    if (arguments.has("metrics-address")) throw;
    return listen(0);
  }
}

std::vector<Outcome> run_and_show(const Invocation& invocation, const sync::File& file, store::SyncStore& store,
                                  Purpose purpose) {
  const Arguments& arguments = invocation.arguments;
  const bool follows = arguments.has("follow");
  std::map<std::string, Outcome> by_table;
  sync::Request request{.purpose = purpose,
                        .only = parse_list(arguments.text("only")),
                        .reload = parse_list(arguments.text("reload")),
                        .on_done = [&](Outcome outcome) {
                          Outcome& kept = by_table[outcome.done.outcome.table];
                          if (follows) add_to_earlier(outcome, kept);
                          kept = std::move(outcome);
                        }};
  const Arguments whole = file.arguments_of_server(0);
  store::SyncStatus status = store.status();
  if (follows) request.follow_interval = follow_interval(whole);
  status.follow_interval = request.follow_interval.value_or(std::chrono::seconds(0)).count();
  const auto metrics = std::make_shared<sync::Metrics>(file.name, std::move(status));
  invocation.report->add_metrics([metrics] { return metrics->text(); });
  const std::unique_ptr<server::MetricsListener> listener = follows ? serve_metrics(whole, *metrics) : nullptr;
  // The tables that were committed before a Ctrl-C are there to stay.
  const auto show = [&] {
    std::vector<Outcome> outcomes(std::from_range, std::views::values(by_table));
    for (const Outcome& each : outcomes)
      invocation.report->add_synced_table(each.done, each.mode, name_of(each.status), each.remarks);
    print_results(outcomes, purpose);
    for (const auto& [slot, bytes] : metrics->held_bytes()) {
      invocation.report->add_held_log(slot, bytes);
      print(fmt::format("The replication slot {} holds back {} bytes of log.\n", slot, with_commas(bytes)));
    }
    flush_output();
    return outcomes;
  };
  try {
    std::optional<ProgressBar> bar;
    request.context = run_context(invocation, follows ? nullptr : bar.emplace(invocation).progress());
    sync::run(file, store, request, *metrics);
  } catch (const Error&) {
    show();
    throw;
  }
  return show();
}

int run_tables(const Invocation& invocation, const sync::File& file, store::SyncStore& store, Purpose purpose) {
  const Stopwatch stopwatch;
  const std::vector<Outcome> outcomes = run_and_show(invocation, file, store, purpose);
  std::vector<std::string> failed;
  int64_t rows = 0;
  for (const Outcome& outcome : outcomes) {
    if (outcome.status >= Outcome::Status::kDifferent) failed.push_back(outcome.done.outcome.table);
    if (outcome.done.result) rows += outcome.done.result->rows();
  }
  if (!failed.empty()) {
    constexpr std::array kVerbs = {"failed", "would fail", "differ or could not be compared"};
    fail(ErrorKind::kData, "{} of {} tables {}: {}.", failed.size(), outcomes.size(),
         kVerbs.at(std::to_underlying(purpose)), join(failed, ", "));
  }
  if (purpose == Purpose::kWrite)
    log::note(fmt::format("Synced {}: {} in {}, in {:.2f} s.", file.name, count_of(rows, "row"),
                          count_of(std::ssize(outcomes), "table"), stopwatch.seconds()));
  return 0;
}

}  // namespace

void check_sync_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const size_t least = arguments.has("init") || arguments.has("json-schema") ? 0 : 1;
  if (arguments.paths().size() < least || arguments.paths().size() > 1)
    fail(ErrorKind::kUsage, "sync takes one file. To write a first one, run: ladle sync --init URL FILE");
}

int run_sync_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("init")) return write_suggestion(arguments);
  if (arguments.has("json-schema")) {
    print(sync::json_schema());
    return 0;
  }
  // Sqoop had no sync, so there are no defaults of its to keep.
  Arguments::Values values = arguments.values();
  values.as_sqoop = false;
  const sync::File file = sync::read_file(arguments.paths().front(), {arguments.declared(), values});
  const Arguments whole = file.arguments_of_server(0);
  invocation.report->set_job(file.name);
  // Those that the file names.
  open_outputs(require_tool("sync", "ladle"), {.arguments = whole, .report = invocation.report});

  Purpose purpose = arguments.has("plan") ? Purpose::kPlan : Purpose::kWrite;
  if (arguments.has("verify")) purpose = Purpose::kVerify;
  store::SyncStore store(database_store_url(whole), file.name, purpose == Purpose::kWrite && !arguments.has("runs"));
  if (arguments.has("runs")) {
    print_runs(store.runs(store::Store::kRunsKept));
    return 0;
  }
  if (!arguments.has("drop")) return run_tables(invocation, file, store, purpose);
  const size_t tables = sync::drop(file, store, stop_on_signals());
  log::note(fmt::format("Removed what {} knew of {}. The targets are as they were.", file.name,
                        count_of(static_cast<int64_t>(tables), "table")));
  return 0;
}

}  // namespace ladle::cli
