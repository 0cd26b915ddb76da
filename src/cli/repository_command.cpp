#include "cli/repository_command.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "cli/failure.h"
#include "cli/server_command.h"
#include "core/console.h"
#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "core/version.h"
#include "option/site.h"
#include "option/values.h"
#include "server/identity.h"
#include "sqoop2/dump.h"
#include "storage/local.h"
#include "store/private_file.h"

namespace ladle::cli {
namespace {

// As a tree, a dump takes about ten times its size.
constexpr int64_t kLargestDump = int64_t{256} << 20;

constexpr std::string_view kRepositoryUsage = R"(usage: ladle repository TOOL, or sqoop2-tool TOOL

  verify                                          Check the server's settings, store, links and jobs
  upgrade                                         Bring the store to this version's format
  repositorydump -o FILE [--include-sensitive]    Write the links, jobs and runs as JSON
  repositoryload -i FILE                          Load such a dump, or one of Sqoop 2's
)";

struct RepositoryRequest {
  std::string file;
  bool with_secrets = false;
  bool as_sqoop = false;
};

void verify_server(const RepositoryRequest& request) {
  try {
    const server::Settings settings = server_settings({.as_sqoop = request.as_sqoop});
    if (settings.tls) [[maybe_unused]]
      const server::Identity usable(*settings.tls);
    for (const std::string& line : sqoop2::verify_repository()) log::warning(line);
  } catch (const Error&) {
    print("Verification has failed, please check Server logs for further details.\n");
    throw;
  }
  print("Verification was successful.\n");
}

void upgrade_repository(const RepositoryRequest& /*request*/) { sqoop2::upgrade_repository(); }

void dump_to_file(const RepositoryRequest& request) {
  const std::string dump = sqoop2::dump_repository(request.with_secrets);
  const int file = store::open_private_file(request.file, O_WRONLY | O_TRUNC);
  const ScopeExit release([file] { close(file); });
  const auto check = [&](bool done) {
    if (!done) fail(ErrorKind::kUsage, "Cannot write '{}': {}.", request.file, std::strerror(errno));
  };
  if (request.with_secrets && std::filesystem::is_regular_file(request.file))
    check(fchmod(file, S_IRUSR | S_IWUSR) == 0);
  for (std::string_view left = dump; !left.empty();) {
    const ssize_t written = write(file, left.data(), left.size());
    check(written > 0);
    left.remove_prefix(written);
  }
}

void load_from_file(const RepositoryRequest& request) {
  const Location file = local_location(request.file);
  if (file.files->stat(file.path).value_or(FileInfo{}).size > kLargestDump)
    fail(ErrorKind::kUsage, "'{}' has more than the {} MB that a dump may have.", request.file, kLargestDump >> 20);
  const sqoop2::LoadedDump loaded = sqoop2::load_repository(without_bom(read_local_file(request.file)));
  for (const std::string& outcome : loaded.outcomes) print(outcome + "\n");
  if (loaded.left_out > 0)
    fail(ErrorKind::kData, "{} of {} links and jobs were not loaded.", loaded.left_out, loaded.outcomes.size());
}

struct RepositoryTool {
  std::string_view name;
  std::string_view java_class;
  void (*run)(const RepositoryRequest&);
  /// The long name of the option that gives its file, whose first letter is the short one. Empty if it has none.
  std::string_view file_option;
};

constexpr auto kRepositoryTools = std::to_array<RepositoryTool>({
    {"verify", "VerifyTool", verify_server, ""},
    {"upgrade", "UpgradeTool", upgrade_repository, ""},
    {"repositorydump", "RepositoryDumpTool", dump_to_file, "output"},
    {"repositoryload", "RepositoryLoadTool", load_from_file, "input"},
});

RepositoryRequest parse_repository_request(const RepositoryTool& tool, std::span<const std::string> words) {
  RepositoryRequest request;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t dashes = std::min(words[i].find_first_not_of('-'), words[i].size());
    const size_t equals = words[i].find('=');
    const std::string name = dashes == 0 ? "" : words[i].substr(dashes, equals - dashes);
    if (name == "include-sensitive" && tool.file_option == "output" && equals == std::string::npos) {
      request.with_secrets = true;
    } else if (name.empty() || (name != tool.file_option && name != tool.file_option.substr(0, 1))) {
      fail(ErrorKind::kUsage, "{} does not take '{}'.", tool.name, words[i].substr(0, equals));
    } else if (equals != std::string::npos) {
      request.file = words[i].substr(equals + 1);
    } else if (++i < words.size()) {
      request.file = words[i];
    }
  }
  if (!tool.file_option.empty() && request.file.empty())
    fail(ErrorKind::kUsage, "{} needs --{} FILE.", tool.name, tool.file_option);
  return request;
}

}  // namespace

int run_repository_command(std::span<const std::string> words, bool as_sqoop) {
  const std::string name = words.empty() ? "" : words.front();
  if (name == "help" || name == "--help" || name == "-h") {
    print(kRepositoryUsage);
    return 0;
  }
  if (name == "repositoryencryption")
    fail(ErrorKind::kUsage,
         "Secrets are always encrypted. To change the key, dump them and load them in a new $LADLE_HOME.");
  const auto* tool = std::ranges::find(kRepositoryTools, name, &RepositoryTool::name);
  if (tool == kRepositoryTools.end())
    fail(ErrorKind::kUsage, "Name a tool: verify, upgrade, repositorydump or repositoryload.");
  load_sqoop_environment();
  const auto print_as_sqoop = [&](std::string_view line) {
    if (as_sqoop)
      print(fmt::format(fmt::runtime(line), fmt::format("class org.apache.sqoop.tools.tool.{}", tool->java_class),
                        version()));
    flush_output();
  };
  print_as_sqoop(
      "Sqoop tool executor:\n\tVersion: 1.99.7\n\tRevision: ladle-{1}\n\tCompiled on Linux by Ladle\nRunning tool: "
      "{0}\n");
  try {
    RepositoryRequest request = parse_repository_request(*tool, words.subspan(1));
    request.as_sqoop = as_sqoop;
    tool->run(request);
  } catch (const std::exception&) {
    flush_output();
    report_failure("tools.ToolRunner", "", describe_failure());
    print_as_sqoop("Tool {0} has failed.\n");
    return 1;
  }
  print_as_sqoop("Tool {0} has finished correctly.\n");
  return 0;
}

}  // namespace ladle::cli
