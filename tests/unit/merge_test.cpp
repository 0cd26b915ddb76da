#include <gtest/gtest.h>

#include <filesystem>

#include "connector/directory/sink.h"
#include "connector/formats.h"
#include "core/random_name.h"
#include "format_support.h"
#include "storage/local.h"

namespace ladle::format_test {
namespace {

/// An id without a label deletes its row.
class Changes final : public Source, public Reader {
 public:
  explicit Changes(Rows rows) : rows_(std::move(rows)) {}

  Schema schema() override { return {{.name = "id"}, {.name = "label"}}; }
  std::vector<Share> divide(int /*tasks*/) override { return {{.splits = numbered_splits(1)}}; }

  ReadPlan plan(std::span<const Wish> /*wishes*/) override {
    return {.delivered = schema(),
            .open = [this](const Packed&, const TaskContext&) { return std::make_unique<Changes>(rows_); }};
  }

  void read(int /*lane*/, const Split& /*split*/, LossLog& /*losses*/, const BatchHandler& handler) override {
    for (const bool deletes : {true, false}) {
      Rows some = rows_;
      std::erase_if(some, [&](const Row& row) { return row[1].has_value() == deletes; });
      if (some.empty()) continue;
      handler({.rows = std::ssize(some), .columns = {texts_of(some, 0), texts_of(some, 1)}, .deletes = deletes});
    }
  }

 private:
  Rows rows_;
};

class DirectoryMergeTest : public testing::TestWithParam<FileFormat> {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void apply(Rows rows) const {
    Changes source(std::move(rows));
    const auto sink = open_directory_sink(spec_, {.key = {"id"}}, std::nullopt, {});
    transfer(source, *sink, {}, {}, nullptr);
    sink->commit();
  }

  Rows stored() const {
    Rows rows;
    for (const FileInfo& part : spec_.target.files->list(spec_.target.path)) {
      if (!part.name.starts_with("part-")) continue;
      const auto file = spec_.target.child(part.name).open();
      const auto columns = GetParam() == FileFormat::kText ? std::optional(Changes({}).schema()) : std::nullopt;
      LossLog losses;
      rows.append_range(read_rows(*make_format(spec_.format)->open_reader(*file, columns), losses));
    }
    std::ranges::sort(rows);
    return rows;
  }

  std::filesystem::path root_ = std::filesystem::temp_directory_path() / random_name();
  DirectorySpec spec_{
      .target = local_location(root_ / "out"), .format = {.format = GetParam()}, .merge_memory = 1 << 24};
};

TEST_P(DirectoryMergeTest, RowsAreAddedReplacedAndDeletedInOneCommit) {
  apply({{"1", "a"}, {"2", "b"}, {"3", "c"}});
  apply({{"1", std::nullopt}, {"2", "B"}, {"4", "d"}, {"9", std::nullopt}});
  EXPECT_EQ(stored(), (Rows{{"2", "B"}, {"3", "c"}, {"4", "d"}}));
}

TEST_P(DirectoryMergeTest, DeletionsAloneCanEmptyTheDirectory) {
  apply({{"1", "a"}, {"2", "b"}});
  apply({{"2", std::nullopt}});
  EXPECT_EQ(stored(), (Rows{{"1", "a"}}));
  apply({{"1", std::nullopt}});
  EXPECT_EQ(stored(), Rows());
}

TEST_P(DirectoryMergeTest, DeletionTakesTheOldRowAndLeavesANewOneWithItsKey) {
  apply({{"1", "a"}});
  apply({{"1", "A"}, {"1", std::nullopt}});
  EXPECT_EQ(stored(), (Rows{{"1", "A"}}));
}

INSTANTIATE_TEST_SUITE_P(Formats, DirectoryMergeTest,
                         testing::Values(FileFormat::kText, FileFormat::kParquet, FileFormat::kAvro, FileFormat::kOrc,
                                         FileFormat::kSequence));

}  // namespace
}  // namespace ladle::format_test
