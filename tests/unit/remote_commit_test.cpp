#include <arrow/filesystem/localfs.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "core/error.h"
#include "engine/staging/staged_directory.h"
#include "faulty_file_system.h"
#include "storage/arrow/libhdfs.h"
#include "storage/object_store.h"

namespace ladle {
namespace {

namespace fs = std::filesystem;
using RemoteContents = std::map<std::string, std::string>;

/// A bucket in a local folder, where each change can be made to fail. Locks are spared, as their process lives on.
class FaultyStore final : public ObjectStore {
 public:
  FaultyStore(ArrowFiles files, Faults& faults) : files_(std::move(files)), faults_(faults) {}

  std::string root() const override { return "s3a://test"; }

  std::optional<FileInfo> stat(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    const std::optional<FileInfo> found = files_.stat(path);
    return found && found->is_directory && descendants(path).empty() ? std::nullopt : found;
  }

  std::vector<FileInfo> children(const std::string& directory) override {
    std::vector<FileInfo> entries = files_.list(directory, false);
    std::erase_if(entries, [&](const FileInfo& entry) { return !stat(child_of(directory, entry.name)); });
    return entries;
  }

  std::vector<std::string> descendants(const std::string& directory) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    for (const FileInfo& entry : files_.list(directory, true)) {
      if (!entry.is_directory) names.push_back(entry.name);
    }
    return names;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override { return files_.open(path); }
  std::unique_ptr<OutputFile> write(const std::string& path) override { return change(path).write(path); }
  void remove(const std::string& path) override { change(path).remove(path); }
  std::unique_ptr<OutputFile> stage(const std::string& path, const std::string&) override { return write(path); }
  void stage_copy(const std::string& original, const std::string& path, const std::string&) override {
    change(path).copy(original, path);
  }
  void promote(const std::string& path, const std::string& destination) override {
    change(destination).copy(path, destination);
  }

 private:
  const ArrowFiles& change(const std::string& path) {
    if (!name_of(path).starts_with("lock.")) faults_.step();
    const std::scoped_lock lock(mutex_);
    files_.make_directory(parent_of(path));
    return files_;
  }

  ArrowFiles files_;
  Faults& faults_;
  std::recursive_mutex mutex_;
};

/// The parameters are the mode, whether the fault is a crash, and whether this is an object store or is like HDFS.
class RemoteCommitTest : public testing::TestWithParam<std::tuple<TargetMode, bool, bool>> {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override {
    testing::internal::GetCapturedStderr();
    fs::remove_all(root_);
  }

  Location target(Faults& faults) const {
    const ArrowFiles folder(std::make_shared<arrow::fs::LocalFileSystem>(), "hdfs://test", root_);
    return {std::get<2>(GetParam()) ? as_file_system(std::make_unique<FaultyStore>(folder, faults), {})
                                    : std::make_shared<FaultyFileSystem>(as_file_system(folder, {}), faults),
            "/t"};
  }

  RemoteContents everything() const {
    RemoteContents found;
    for (const auto& entry : fs::recursive_directory_iterator(root_)) {
      if (entry.is_regular_file()) found[entry.path().lexically_relative(root_ / "t")] = read_local_file(entry.path());
    }
    return found;
  }

  void start_with(const RemoteContents& contents) const {
    fs::remove_all(root_);
    fs::create_directories(root_);
    for (const auto& [name, bytes] : contents) {
      fs::create_directories((root_ / "t" / name).parent_path());
      std::ofstream(root_ / "t" / name) << bytes;
    }
  }

  /// Returns whether it reported success.
  bool publish(Faults& faults, const IssueToken& issue) const {
    try {
      StagedDirectory staged(target(faults), mode_, {});
      for (const auto& [name, bytes] : added_) {
        const auto file = staged.create(name);
        file->write(bytes);
        file->close();
      }
      if (mode_ == TargetMode::kReplace) staged.carry("kept", "kept");
      staged.publish(issue);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  RemoteContents before() const {
    if (mode_ == TargetMode::kCreate) return {};
    return {{"part-0", "old"}, {"kept/a", "old"}, {mode_ == TargetMode::kReplace ? "part-1" : "_lob/a", "old"}};
  }

  RemoteContents after() const {
    RemoteContents contents = added_;
    if (mode_ == TargetMode::kAppend) contents.merge(before());
    if (mode_ == TargetMode::kReplace) contents["kept/a"] = "old";
    return contents;
  }

  fs::path root_ = fs::temp_directory_path() / fmt::format("ladle-remote-{}", getpid());
  TargetMode mode_ = std::get<0>(GetParam());
  RemoteContents added_{{"_SUCCESS", ""}, {"part-1", "new"}, {"part-2", "new"}, {"_lob/b", "new"}};
  Faults none_;
};

TEST_P(RemoteCommitTest, NextRunLeavesTheOldOrTheNewStateAfterAFaultAtAnyStep) {
  // Only a replacement of objects has its commit point before its last step, and it can be repeated.
  const bool may_be_finished = mode_ == TargetMode::kReplace && std::get<2>(GetParam());
  int steps = 0;
  for (bool faulted = true; faulted; ++steps) {
    SCOPED_TRACE(steps);
    start_with(before());
    Faults faults{.steps = steps, .crash = std::get<1>(GetParam())};
    const bool succeeded = publish(faults, {});
    faulted = faults.happened();
    std::ignore = StagedDirectory(target(none_), TargetMode::kReplace, {});
    if (!may_be_finished || succeeded || everything() != after()) {
      EXPECT_EQ(everything(), succeeded ? after() : before());
    }
    EXPECT_TRUE(succeeded || publish(none_, {}));
    EXPECT_EQ(everything(), after());
  }
  EXPECT_GT(steps, 12);
}

TEST_P(RemoteCommitTest, ReceiptTellsWhichStateItIs) {
  for (int steps = 0;; ++steps) {
    SCOPED_TRACE(steps);
    start_with(before());
    Faults faults{.steps = steps, .crash = std::get<1>(GetParam())};
    const bool succeeded = publish(faults, [](const std::string&) { return "token"; });
    const bool published = StagedDirectory::was_published(target(none_), "token", {});
    StagedDirectory::discard_receipt(target(none_), "token");
    EXPECT_TRUE(published || !succeeded);
    EXPECT_EQ(everything(), published ? after() : before());
    if (!faults.happened()) break;
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, RemoteCommitTest,
                         testing::Combine(testing::Values(TargetMode::kCreate, TargetMode::kReplace,
                                                          TargetMode::kAppend),
                                          testing::Bool(), testing::Bool()));

}  // namespace
}  // namespace ladle
