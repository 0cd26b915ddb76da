#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// The bundle is the program with all that it needs but glibc, in one folder that may be moved or copied to another
/// machine. packaging/bundle.sh makes the build folder one, and an installation is a copy of that.
namespace ladle {

/// The folder that holds bin/ladle, lib, share and ssl.
std::filesystem::path bundle_root();

/// What a copy of the bundle must hold: regular files, relative to bundle_root() and sorted.
std::vector<std::filesystem::path> bundle_files();

/// Lets the libraries find their plug-ins, certificates and tables. Call it before any of them is used, and before
/// there is a second thread.
void open_bundle();

/// What to give dlopen for a file in the open bundle's `lib`, even if a newer bundle has taken its place since. Where
/// none is open, as in the unit tests, it is the bare name.
std::string bundled_library(const std::string& name);

}  // namespace ladle
