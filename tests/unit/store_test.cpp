#include "store/store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.h"
#include "store/formats.h"

namespace ladle::store {
namespace {

class StoreTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / fmt::format("ladle-store-{}", getpid());
  db::Url url_{.database = folder_ / "store.db"};
  Migration first_{"CREATE TABLE t (name {name})", "INSERT INTO t VALUES ('kept')"};
  Migration second_{"ALTER TABLE t ADD note {text}", "UPDATE t SET note = name || '!'"};
};

TEST_F(StoreTest, AppliesEachMigrationOnceAndRefusesANewerFormat) {
  Database database(url_);
  database.upgrade(std::vector<Migration>{first_});
  for (int i = 0; i < 2; ++i) database.upgrade(std::vector<Migration>{first_, second_});
  EXPECT_EQ(database.format(), 2);
  EXPECT_EQ(database.query("SELECT * FROM t"), (std::vector<db::Row>{{"kept", "kept!"}}));
  EXPECT_THROW(database.upgrade(std::vector<Migration>{first_}), Error);
}

TEST_F(StoreTest, MigrationThatFailsLeavesTheFormatBeforeIt) {
  Database database(url_);
  EXPECT_THROW(database.upgrade(std::vector<Migration>{first_, Migration{second_.front(), "not SQL"}}), Error);
  EXPECT_EQ(database.format(), 1);
  database.upgrade(std::vector<Migration>{first_, second_});
  EXPECT_EQ(database.format(), 2);
}

TEST_F(StoreTest, StoreOfTheFirstFormatKeepsItsJobsPositionsAndRuns) {
  {
    Database first(url_);
    first.upgrade(std::span<const Migration>(migrations()).first(1));
    first.query(R"(INSERT INTO ladle_jobs VALUES ('j', '{"tool":"import","options":{"table":"t"},"properties":{},)"
                R"("extra":[],"paths":[],"as_sqoop":true}', '{"last_value":"7"}', 'a1', 'file:///t', '{}'))");
    first.query("INSERT INTO ladle_runs VALUES ('j', 1, 10, 20, 'succeeded', 7, '7', '')");
  }
  const std::unique_ptr<Store> store = Store::open(url_, false);
  const Job job = store->find("j").value_or(Job{});
  EXPECT_EQ(job.command, (Command{.tool = "import", .options = {{"table", "t"}}, .as_sqoop = true}));
  EXPECT_EQ(job.position.last_value, "7");
  EXPECT_EQ(job.promise.value_or(Promise{}).token, "a1");
  EXPECT_EQ(store->runs("j", 5).at(0).rows, 7);
  Database upgraded(url_);
  EXPECT_EQ(upgraded.format(), std::ssize(migrations()));
  EXPECT_TRUE(upgraded.query("SELECT id FROM ladle_server_links").empty());
}

TEST_F(StoreTest, KeepsEveryPartOfAJobAndOnlyItsLatestRuns) {
  const Position position{.last_value = "it's",
                          .exact = "exact",
                          .gaps = {{.first = INT64_MIN, .last = UINT64_MAX}},
                          .overlap = Overlap{.from = "a", .columns = {"b", "c"}, .delivered = {0, UINT64_MAX}},
                          .awaited = Awaited{.transactions = {"3/14", "5/9"}, .bound = "d"}};
  Job job{.name = "j",
          .command = {.tool = "cat",
                      .options = {{"where", "\"市\"\n\\"}},
                      .properties = {{"a", "b"}},
                      .extra = {"c", "d"},
                      .paths = {"e"},
                      .as_sqoop = true}};
  const std::unique_ptr<Store> store = Store::open(url_, true);
  ASSERT_TRUE(store->add(job));
  job.promise = Promise{.token = "t", .target = "file:///t", .next = position};
  for (const int64_t number : {1, 2, Store::kRunsKept + 1}) {
    const store::Run run{.number = number, .message = "\xff"};
    store->save(job, &run);
  }
  const Job found = store->find("j").value_or(Job{});
  EXPECT_EQ(found.command, job.command);
  EXPECT_EQ(found.position, Position{});
  EXPECT_EQ(found.promise.value_or(Promise{}).next, position);
  EXPECT_EQ(store->runs("j", 10).front().number, 2);
}

}  // namespace
}  // namespace ladle::store
