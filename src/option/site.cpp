#include "option/site.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/log.h"
#include "core/scoped.h"
#include "security/credential_store.h"
#include "storage/hadoop_config.h"
#include "storage/locator/locate.h"

namespace ladle {

void load_sqoop_environment() {
  const std::string directory = sqoop_conf_directory();
  const std::string script = child_of(directory, "sqoop-env.sh");
  if (!std::filesystem::exists(script)) return;
  // The path reaches the shell as a variable, so that it stays text.
  setenv("SQOOP_CONF_DIR", directory.c_str(), 1);
  constexpr auto kCommand =
      R"(exec bash -c 'set -a; . "$SQOOP_CONF_DIR/sqoop-env.sh" >&2; exec /usr/bin/env -0' </dev/null)";
  const Handle<FILE, pclose> shell(
      popen(kCommand, "r"));  // NOLINT(bugprone-command-processor): the file is a shell script.
  std::string variables;
  std::array<char, 4096> piece{};
  while (const size_t size = shell ? std::fread(piece.data(), 1, piece.size(), shell.get()) : 0)
    variables.append(piece.data(), size);
  if (variables.empty()) fail(ErrorKind::kUsage, "'{}' did not run to its end.", script);
  for (const std::string& variable : split(variables, '\0')) {
    const size_t equals = variable.find('=');
    if (equals != std::string::npos) setenv(variable.substr(0, equals).c_str(), &variable[equals + 1], 1);
  }
}

void add_site_properties(Arguments& arguments, bool lenient) {
  Properties site;
  std::vector<std::string> given = arguments.configuration_files();
  if (lenient) std::erase_if(given, [](const std::string& path) { return !std::filesystem::exists(path); });
  load_hadoop_site(site, given);
  arguments.add_defaults(site);
  find_credentials_with(find_credential);
  for (const char* hook : {"sqoop.connection.factories", "sqoop.job.data.publish.class", "sqoop.tool.plugins"}) {
    if (!trim(arguments.properties().get(hook).value_or("")).empty())
      log::warning(fmt::format("Ladle runs no Java hooks, so {} has no effect.", hook));
  }
}

}  // namespace ladle
