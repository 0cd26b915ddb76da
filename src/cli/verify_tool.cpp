#include "cli/verify_tool.h"

#include "cli/interruption.h"
#include "cli/progress_bar.h"
#include "cli/rules.h"
#include "cli/transfer_tools.h"
#include "core/console.h"
#include "core/error.h"
#include "core/log.h"
#include "job/registry.h"
#include "job/verify.h"
#include "option/settings.h"
#include "option/values.h"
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

JobSpec verify_job(const Arguments& arguments) {
  const auto files = [&](std::string_view side) {
    Endpoint end{.connector = std::string(kDirectoryConnector), .options = arguments};
    end.options.set("export-dir", arguments.value(side));
    return end;
  };
  JobSpec spec = arguments.has("left") ? JobSpec{.from = files("left"), .to = files("right"), .options = arguments}
                                       : import_job(arguments);
  spec.compares = true;
  return spec;
}

void check_verify_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const bool names_import = arguments.has("connect") && (arguments.has("table") || arguments.has("query"));
  const bool names_paths = arguments.has("left") && arguments.has("right");
  if (names_import == names_paths || arguments.has("left") != arguments.has("right"))
    fail(ErrorKind::kUsage, "verify takes either --left and --right, or the options of an import or a copy.");
  if (names_import && !arguments.has("to-connect")) check_import(invocation);
}

int run_verify_tool(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("incremental")) log::note("--incremental has no effect here: every row is compared.");
  auto [names, result] = verify(verify_job(arguments), run_context(invocation, ProgressBar(invocation).progress()));
  if (arguments.has("left")) {
    names = {arguments.text("left"), arguments.text("right")};
  } else {
    names = arguments.has("to-connect") ? Names{"the source", "the copy"} : Names{"the database", names[1]};
  }
  invocation.report->set_ends(names[0], names[1]);
  invocation.report->set_comparison(result);
  print_comparison(result, names);
  return result.equal ? 0 : 1;
}

}  // namespace ladle::cli
