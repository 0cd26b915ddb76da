#include "engine/staging/staged_directory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "core/error.h"
#include "faulty_file_system.h"

namespace ladle {
namespace {

namespace fs = std::filesystem;
using Contents = std::map<std::string, std::string>;

class StagedDirectoryTest : public testing::TestWithParam<std::tuple<TargetMode, bool, bool>> {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  Contents contents() const {
    Contents found;
    if (!fs::exists(target_.path)) return found;
    for (const auto& entry : fs::recursive_directory_iterator(target_.path)) {
      if (entry.is_regular_file()) found[fs::relative(entry.path(), target_.path)] = read_local_file(entry.path());
    }
    return found;
  }

  /// Returns whether it reported success.
  bool publish(std::shared_ptr<FileSystem> files, TargetMode mode, const Contents& contents,
               const IssueToken& issue = {}) const {
    try {
      StagedDirectory staged({std::move(files), target_.path}, mode, {});
      for (const auto& [name, bytes] : contents) {
        const auto file = staged.create(name);
        file->write(bytes);
        file->close();
      }
      staged.publish(issue);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  fs::path root_ = fs::temp_directory_path() / fmt::format("ladle-staging-{}", getpid());
  Location target_ = local_location(root_ / "lake" / "t");
};

TEST_P(StagedDirectoryTest, FaultAtAnyStepWithinAClosedParentLeavesTheOldOrTheNewStateWhole) {
  const auto [given, crash, has_token] = GetParam();
  const TargetMode mode = given == TargetMode::kAppend ? given : TargetMode::kReplace;
  const Contents before{{"part-0", "old"}, {"_lob/a", "old"}};
  const Contents added{
      {given == TargetMode::kCreate ? "part-0" : "part-1", "new"}, {"part-2", "new"}, {"_lob/b", "new"}};
  Contents after = added;
  if (mode == TargetMode::kAppend) after.insert(before.begin(), before.end());

  testing::internal::CaptureStderr();
  for (int steps = 0;; ++steps) {
    fs::remove_all(root_);
    ASSERT_TRUE(publish(target_.files, TargetMode::kCreate, before));
    Faults faults{.steps = steps, .crash = crash, .closed = parent_of(target_.path)};
    const IssueToken issue = has_token ? [](const std::string&) { return std::string("t"); } : IssueToken();
    const bool succeeded = publish(std::make_shared<FaultyFileSystem>(target_.files, faults), mode, added, issue);
    const bool was_published = StagedDirectory::was_published(target_, "t", {});
    StagedDirectory::discard_receipt(target_, "t");
    EXPECT_TRUE(!succeeded || was_published == has_token) << "fault at step " << steps;
    EXPECT_EQ(contents(), succeeded || was_published ? after : before) << "fault at step " << steps;
    if (!faults.happened()) break;
  }
  testing::internal::GetCapturedStderr();
  EXPECT_EQ(contents(), after);
}

TEST_P(StagedDirectoryTest, FaultAtAnyStepLeavesTheOldOrTheNewStateWhole) {
  const auto [mode, crash, can_exchange] = GetParam();
  const Contents before = mode == TargetMode::kCreate ? Contents{} : Contents{{"part-0", "old"}, {"_lob/a", "old"}};
  const Contents added{{"part-1", "new"}, {"part-2", "new"}, {"_lob/b", "new"}};
  Contents after = added;
  if (mode == TargetMode::kAppend) after.insert(before.begin(), before.end());

  testing::internal::CaptureStderr();
  int steps = 0;
  for (bool faulted = true; faulted; ++steps) {
    fs::remove_all(root_);
    EXPECT_TRUE(before.empty() || publish(target_.files, TargetMode::kCreate, before));
    Faults faults{.steps = steps, .crash = crash};
    const auto files = std::make_shared<FaultyFileSystem>(target_.files, faults, can_exchange);
    const bool succeeded = publish(files, mode, added);
    faulted = faults.happened();
    // Where one step cannot do it, the next run to take the lock settles the matter.
    if (crash && (mode == TargetMode::kAppend || !can_exchange))
      const StagedDirectory next(target_, TargetMode::kReplace, {});
    EXPECT_EQ(contents(), succeeded ? after : before) << "fault at step " << steps;

    EXPECT_TRUE(succeeded || publish(target_.files, mode, added)) << "fault at step " << steps;
    {
      const StagedDirectory next(target_, TargetMode::kReplace, {});
    }
    EXPECT_EQ(contents(), after) << "fault at step " << steps;
    EXPECT_EQ(target_.files->list(parent_of(target_.path)).size(), 1) << "fault at step " << steps;
  }
  testing::internal::GetCapturedStderr();
  EXPECT_GT(steps, 15);
}

TEST_P(StagedDirectoryTest, ReceiptTellsWhetherACommitHappenedEvenIfItsFilesWereTakenAway) {
  const auto [mode, crash, can_exchange] = GetParam();
  const Contents added{{"part-1", "new"}, {"part-2", "new"}, {"_lob/b", "new"}};
  testing::internal::CaptureStderr();
  int steps = 0;
  for (bool faulted = true; faulted; ++steps) {
    SCOPED_TRACE(steps);
    fs::remove_all(root_);
    fs::create_directories(parent_of(target_.path));
    EXPECT_TRUE(mode == TargetMode::kCreate || publish(target_.files, TargetMode::kCreate, {}));
    Faults faults{.steps = steps, .crash = crash};
    const auto files = std::make_shared<FaultyFileSystem>(target_.files, faults, can_exchange);
    const bool succeeded = publish(files, mode, added, [](const std::string&) { return "token"; });
    faulted = faults.happened();
    Contents arrived = contents();
    arrived.erase(".ladle-commit");
    for (const auto& entry : arrived) fs::remove(child_of(target_.path, entry.first));

    EXPECT_FALSE(StagedDirectory::was_published(target_, "other", {}));
    const bool published = StagedDirectory::was_published(target_, "token", {});
    EXPECT_TRUE(published || !succeeded);
    arrived.merge(contents());
    EXPECT_EQ(arrived, published ? added : Contents{});
    StagedDirectory::discard_receipt(target_, "token");
    EXPECT_FALSE(fs::exists(root_ / "lake" / ".t.ladle"));
  }
  testing::internal::GetCapturedStderr();
  EXPECT_GT(steps, 15);
}

TEST_F(StagedDirectoryTest, CarriesFilesAndTreesWithOrWithoutLinksAndClearsItsScratch) {
  for (const bool can_link : {true, false}) {
    fs::remove_all(root_);
    ASSERT_TRUE(publish(target_.files, TargetMode::kCreate, {{"a", "kept"}, {"b", "dropped"}, {"_lob/c", "below"}}));
    {
      Faults none;
      StagedDirectory staged({std::make_shared<FaultyFileSystem>(target_.files, none, can_link), target_.path},
                             TargetMode::kReplace, {});
      staged.carry("a", "renamed");
      staged.carry("_lob", "_lob");
      target_.files->create(child_of(staged.scratch().path, "spilt"))->write("work");
      EXPECT_EQ(fs::hard_link_count(child_of(target_.path, "a")), can_link ? 2 : 1);
      staged.publish();
    }
    EXPECT_EQ(contents(), (Contents{{"renamed", "kept"}, {"_lob/c", "below"}}));
    EXPECT_EQ(target_.files->list(parent_of(target_.path)).size(), 1);
  }
}

TEST_F(StagedDirectoryTest, KeepsTheOldFilesIfTheTargetWasMadeAnewHalfwayThroughItsReplacement) {
  const fs::path workspace = root_ / "lake" / ".t.ladle";
  for (const fs::path& folder : {workspace / "old" / "data", workspace / "new", root_ / "lake" / "t" / "other"})
    fs::create_directories(folder);
  EXPECT_FALSE(publish(target_.files, TargetMode::kAppend, {}));
  fs::remove(root_ / "lake" / "t" / "other");
  EXPECT_TRUE(publish(target_.files, TargetMode::kAppend, {}));
  EXPECT_TRUE(fs::exists(root_ / "lake" / "t" / "data"));
}

INSTANTIATE_TEST_SUITE_P(Modes, StagedDirectoryTest,
                         testing::Combine(testing::Values(TargetMode::kCreate, TargetMode::kReplace,
                                                          TargetMode::kAppend),
                                          testing::Bool(), testing::Bool()));

}  // namespace
}  // namespace ladle
