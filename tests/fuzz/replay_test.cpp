#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "storage/local.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

TEST(FuzzTargets, AcceptTheirSeeds) {
  for (const Target& target : all_targets()) {
    const Seeds seeds = target.seeds();
    EXPECT_FALSE(seeds.empty()) << target.name;
    for (const std::string& seed : seeds)
      EXPECT_NO_THROW(target.parse(seed)) << target.name << " " << testing::PrintToString(seed);
  }
}

TEST(FuzzTargets, SurviveTheInputsThatOnceShowedAFault) {
  const std::vector<Target> targets = all_targets();
  for (const auto& folder : std::filesystem::directory_iterator("tests/fuzz/kept")) {
    const auto target = std::ranges::find(targets, folder.path().filename().native(), &Target::name);
    ASSERT_NE(target, targets.end()) << folder.path();
    for (const auto& file : std::filesystem::directory_iterator(folder))
      EXPECT_NO_THROW(accepts(*target, read_local_file(file.path()))) << file.path();
  }
}

}  // namespace
}  // namespace ladle::fuzz
