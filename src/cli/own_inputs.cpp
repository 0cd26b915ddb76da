#include "cli/own_inputs.h"

#include "core/error.h"
#include "db/drivers/drivers.h"
#include "db/url.h"
#include "storage/local.h"
#include "storage/locator/locate.h"

namespace ladle::cli {
namespace {

struct Place {
  std::string_view option;
  std::string uri;
};

bool holds(const std::string& outer, const std::string& inner) { return (inner + "/").starts_with(outer + "/"); }

class Places {
 public:
  explicit Places(const Arguments& arguments) : arguments_(arguments) {}

  /// A path without a scheme is on Hadoop's default file system, unless it is `local`.
  void add(std::string_view option, const std::string& path, bool local) {
    if (path.empty()) return;
    try {
      const bool is_here = local && !path.contains("://");
      all.push_back({option, (is_here ? local_location(path) : locate(path, arguments_.properties())).uri()});
    } catch (const Error&) {
      return;  // Whoever uses the path will say what is wrong with it.
    }
  }
  void add(std::string_view option, bool local) { add(option, arguments_.text(option), local); }

  std::vector<Place> all;

 private:
  const Arguments& arguments_;
};

}  // namespace

void refuse_outputs_over_inputs(const Arguments& arguments) {
  Places outputs(arguments);
  if (arguments.text("report") != "-") outputs.add("report", true);
  outputs.add("metrics-file", true);
  outputs.add("rejects", false);
  if (arguments.has("delete-target-dir") || arguments.has("replace")) outputs.add("target-dir", false);
  if (outputs.all.empty()) return;

  Places inputs(arguments);
  for (const char* option : {"export-dir", "new-data", "onto", "password-file", "to-password-file"})
    inputs.add(option, false);
  for (const char* option : {"jar-file", "connection-param-file"}) inputs.add(option, true);
  for (const char* option : {"connect", "to-connect"}) {
    const std::string url = arguments.text(option);
    if (db::engine_of(url)) inputs.add(option, db::file_of(db::parse_url(url)).value_or(""), true);
  }
  for (const Place& output : outputs.all) {
    for (const Place& input : inputs.all) {
      // These are there before a folder is listed, and would be taken for its files.
      const bool is_among = (output.option == "report" || output.option == "metrics-file") &&
                            holds(input.uri, output.uri) && !output.uri.substr(input.uri.size()).contains("/_") &&
                            !output.uri.substr(input.uri.size()).contains("/.");
      if (!holds(output.uri, input.uri) && !is_among) continue;
      fail(ErrorKind::kUsage, "--{} would {} what --{} reads. Give it another place.", output.option,
           holds(output.uri, input.uri) ? "replace" : "lie within", input.option);
    }
  }
}

}  // namespace ladle::cli
