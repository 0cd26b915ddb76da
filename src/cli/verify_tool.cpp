#include "cli/verify_tool.h"

#include "cli/console.h"
#include "cli/destinations.h"
#include "cli/export_tool.h"
#include "cli/import_tool.h"
#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "cli/rules.h"
#include "cli/settings.h"
#include "cli/values.h"
#include "core/error.h"
#include "core/log.h"
#include "job/verify.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

using Names = std::array<std::string, 2>;

std::string describe(const RowDifference& row, const Names& names) {
  if (!row.columns.empty()) return "differs in " + join(row.columns, ", ");
  std::vector<std::string> parts;
  for (const size_t side : {0, 1}) {
    const int64_t count = row.rows.at(side);
    if (count > 0) parts.push_back(fmt::format("{} more in {}", with_commas(count), names.at(side)));
  }
  return join(parts, ", and ");
}

void print_comparison(const Comparison& result, const Names& names) {
  print(fmt::format("{}: {} rows in {}, and {} in {}.\n", result.equal ? "Equal" : "Different",
                    with_commas(result.rows[0]), names[0], with_commas(result.rows[1]), names[1]));
  // A row more or less changes every column.
  if (result.rows[0] == result.rows[1] && !result.columns.empty())
    print(fmt::format("Columns that differ: {}.\n", join(result.columns, ", ")));
  if (!result.examples.empty()) print("Among the rows that differ:\n");
  for (const RowDifference& row : result.examples) print(fmt::format("  {}: {}\n", row.key, describe(row, names)));
}

}  // namespace

void check_verify_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const bool names_import = arguments.has("connect") && (arguments.has("table") || arguments.has("query"));
  const bool names_paths = arguments.has("left") && arguments.has("right");
  if (names_import == names_paths || arguments.has("left") != arguments.has("right"))
    fail(ErrorKind::kUsage, "verify takes either --left and --right, or the options of an import.");
  if (names_import) check_import(invocation);
  if (const DestinationKind* kind = destination_kind(arguments))
    fail(ErrorKind::kUsage, "verify compares files and Hive tables, and cannot read what --{} names.", kind->option);
}

int run_verify_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  VerifySpec spec{.transfer = transfer_options(invocation),
                  .mappers = mappers(arguments),
                  .key = parse_list(arguments.text("key"))};
  const auto files = [&](const Location& dataset) {
    FileSourceSpec source = file_source_spec(invocation, dataset);
    source.share_files = true;
    return source;
  };
  Comparison result;
  Names names{arguments.text("left"), arguments.text("right")};
  if (arguments.has("left")) {
    result =
        verify_files(files(locate(names[0], arguments.properties())), files(locate(names[1], arguments.properties())),
                     spec, stop_on_signals(), ProgressBar(invocation).progress());
  } else {
    const JobSpec job = import_spec(invocation);
    names = {"the database", job.shown_target()};
    if (job.sink.format.format == FileFormat::kText || (job.hive && job.hive->hcatalog))
      spec.hive_replacement = job.sink.format.text.hive_replacement;
    if (arguments.has("incremental")) log::note("--incremental has no effect here: every row is compared.");
    ProgressBar bar(invocation);
    result = job.hive ? verify_hive(job.database, job.source, *job.hive, spec, stop_on_signals(), bar.progress())
                      : verify_import(job.database, job.source, files(job.sink.target), spec, stop_on_signals(),
                                      bar.progress());
  }
  invocation.report->set_ends(names[0], names[1]);
  invocation.report->set_comparison(result);
  print_comparison(result, names);
  return result.equal ? 0 : 1;
}

}  // namespace ladle::cli
