#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Sqoop 2's dumps of a repository, to and from the one in $LADLE_HOME.
namespace ladle::sqoop2 {

/// Throws a data Error if the repository cannot be read whole. It may be in use.
std::string dump_repository(bool include_secrets);

struct LoadedDump {
  /// What became of each link and job, a line each.
  std::vector<std::string> outcomes;
  /// How many of them could not be loaded.
  int left_out = 0;
};

/// Loads a dump of 1.99.6, of 1.99.7 or of ours, in one transaction. Ids are kept where they are free, and a name that
/// is taken is left as it is. Throws a usage Error if a server is using the repository.
LoadedDump load_repository(std::string_view dump);

/// Makes the store, or brings it to this release's format.
void upgrade_repository();

/// Does that, makes the key file, and returns a line for each link or job that could not run as it is.
std::vector<std::string> verify_repository();

}  // namespace ladle::sqoop2
