// usage: ladle_fuzz                       lists the targets
//        ladle_fuzz --TARGET CORPUS ...   adds the target's seeds to the folder CORPUS, and runs libFuzzer

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "targets.h"

namespace {

ladle::fuzz::Target chosen;

void write_seeds(const std::filesystem::path& corpus) {
  for (int number = 0; const std::string& seed : chosen.seeds())
    std::ofstream(corpus / fmt::format("seed-{}", ++number), std::ios::binary) << seed;
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  const std::vector<std::string> words(*values, *values + *count);
  for (const auto& target : ladle::fuzz::all_targets()) {
    if (words.size() == 1) fmt::print("{}\n", target.name);
    if (words.size() > 2 && words[1] == fmt::format("--{}", target.name)) chosen = target;
  }
  if (chosen.name.empty()) std::exit(words.size() == 1 ? 0 : 2);
  if (std::filesystem::is_directory(words[2])) write_seeds(words[2]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  ladle::fuzz::accepts(chosen, {bytes, size});
  return 0;
}
