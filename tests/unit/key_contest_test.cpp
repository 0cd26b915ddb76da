#include "engine/merge/key_contest.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace ladle {
namespace {

using Files = std::vector<std::vector<std::string>>;
using Losers = std::vector<std::vector<int64_t>>;

// Rows lie far apart, so that a file has many sections.
constexpr int64_t kStride = 1000;

std::optional<Losers> contest_losers(const Files& files, size_t first_new, Repeats repeats, size_t memory) {
  KeyContest contest(files.size(), first_new, repeats, memory);
  for (size_t step = 0; step < files.size(); ++step) {
    const auto file = static_cast<uint32_t>((step + first_new) % files.size());
    KeyContest::Entrance entrance(contest);
    for (int64_t row = 0; row < std::ssize(files[file]); ++row)
      entrance.enter(files[file][row], {.file = file, .row = row * kStride}, 1);
    entrance.flush();
  }
  if (contest.decide(2, {})) return std::nullopt;
  Losers found(files.size());
  for (size_t file = 0; file < files.size(); ++file) {
    for (KeyContest::Losers losers(contest, file); losers.peek() != nullptr; losers.pop())
      found[file].push_back(losers.peek()->row / kStride);
    EXPECT_EQ(contest.losers_in(file), std::ssize(found[file]));
  }
  return found;
}

std::optional<Losers> model_losers(const Files& files, size_t first_new, Repeats repeats) {
  std::set<std::string> later;
  Losers losers(files.size());
  for (size_t file = files.size(); file-- > 0;) {
    for (int64_t row = std::ssize(files[file]); row-- > 0;) {
      const std::string& key = files[file][row];
      if (later.contains(key) && file >= first_new && repeats == Repeats::kOnlyInOld) return std::nullopt;
      if (later.contains(key)) losers[file].insert(losers[file].begin(), row);
      if (file >= first_new || repeats == Repeats::kLastFileWins) later.insert(key);
    }
  }
  return losers;
}

TEST(KeyContest, AgreesWithASimpleModelWhateverTheMemory) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  int ties = 0;
  for (int round = 0; round < 24; ++round) {
    Files files(1 + (random() % 5));
    const size_t first_new = random() % files.size();
    const Repeats repeats = round % 2 == 0 ? Repeats::kOnlyInOld : Repeats::kLastFileWins;
    const bool new_keys_repeat = round % 8 < 2;
    std::set<std::string> new_keys;
    for (size_t file = 0; file < files.size(); ++file) {
      for (size_t rows = random() % 600; rows > 0; --rows) {
        const std::string key = std::string(random() % 3, '\0') + std::to_string(random() % 700);
        if (file < first_new || new_keys.insert(key).second || new_keys_repeat) files[file].push_back(key);
      }
    }
    const auto expected = model_losers(files, first_new, repeats);
    ties += expected ? 0 : 1;
    for (const size_t memory : {size_t{1}, size_t{50'000}, size_t{1} << 28})
      EXPECT_EQ(contest_losers(files, first_new, repeats, memory), expected) << round << ", " << memory;
  }
  EXPECT_GT(ties, 0);
}

}  // namespace
}  // namespace ladle
