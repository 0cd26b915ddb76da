#include <arrow/filesystem/localfs.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "core/error.h"
#include "core/scoped.h"
#include "storage/arrow/libhdfs.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs/addresses.h"
#include "storage/hdfs/tokens.h"
#include "storage/hdfs/webhdfs.h"
#include "storage/locator/locate.h"
#include "storage/read_ahead.h"
#include "storage/s3/options.h"

namespace ladle {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;

Properties properties_of(const Properties::Entries& entries) {
  Properties properties;
  for (const auto& [name, value] : entries) properties.set(name, value);
  return properties;
}

class StorageTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(root_); }
  void TearDown() override { fs::remove_all(root_); }

  std::string file(const std::string& name, const std::string& contents) const {
    std::ofstream(root_ / name) << contents;
    return root_ / name;
  }

  std::shared_ptr<FileSystem> leasing() const {
    return as_file_system(ArrowFiles(std::make_shared<arrow::fs::LocalFileSystem>(), "hdfs://test", root_),
                          properties_of({{"ladle.storage.lease-seconds", "2"}}));
  }

  fs::path root_ = fs::temp_directory_path() / fmt::format("ladle-storage-{}", getpid());
};

TEST_F(StorageTest, SiteFilesIncludeOthersAndKeepFinalProperties) {
  file("inner.xml",
       "<property><name>a</name><value>kept</value><final>true</final></property><property name='b' value='1'/>");
  const std::string outer = file("outer.xml", R"(<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
      <xi:include href="inner.xml"/>
      <xi:include href="absent.xml"><xi:fallback><property name="c" value="${b}${${d}}"/></xi:fallback></xi:include>
      <property name="a" value="lost"/><property name="b" value="2"/><property name="d" value="a"/></configuration>)");
  Properties properties;
  load_hadoop_xml(outer, properties);
  EXPECT_EQ(hadoop_value(properties, "c"), "2kept");
  EXPECT_THROW(
      load_hadoop_xml(file("loop.xml", "<configuration><include href='loop.xml'/></configuration>"), properties),
      Error);
}

TEST(HadoopValue, FillsInVariablesAndReadsSizes) {
  const Properties properties = properties_of({{"default", " ${env.LADLE_UNSET:-a-b} "},
                                               {"unknown", "${nothing}"},
                                               {"loop", "${loop}"},
                                               {"size", "128M"},
                                               {"bad", "12x"}});
  EXPECT_EQ(hadoop_value(properties, "default"), "a-b");
  EXPECT_EQ(hadoop_value(properties, "unknown"), "${nothing}");
  EXPECT_THROW(hadoop_value(properties, "loop"), Error);
  EXPECT_EQ(hadoop_size(properties, "size"), 128 << 20);
  EXPECT_THROW(hadoop_size(properties, "bad"), Error);
}

TEST(Umask, IsOctalOrSymbolic) {
  const auto umask = [](const char* text) {
    return hdfs::umask_of(properties_of({{"fs.permissions.umask-mode", text}}));
  };
  EXPECT_EQ(umask("077"), 077);
  EXPECT_EQ(umask("u=rwx,g=rx,o="), 027);
  EXPECT_EQ(umask("a=r,u=rwx"), 033);
  EXPECT_THROW(umask("999"), Error);
}

TEST(WebAddresses, ComeFromTheSiteButNeverLeadToAnotherCluster) {
  Properties site = properties_of({{"dfs.nameservices", "east, west"},
                                   {"dfs.ha.namenodes.east", "a,b"},
                                   {"dfs.namenode.rpc-address.east.a", "a.test:8020"},
                                   {"dfs.namenode.rpc-address.east.b", "b.test:8020"},
                                   {"dfs.namenode.http-address.east.a", "web.test:1"},
                                   {"dfs.namenode.http-address.east.b", "0.0.0.0:2"},
                                   {"dfs.namenode.rpc-address.west", "w.test:8020"},
                                   {"ladle.hdfs.url.far", "https://gateway.test:14000/"}});
  EXPECT_THAT(hdfs::web_addresses("hdfs", "east", site), ElementsAre("http://web.test:1", "http://b.test:2"));
  EXPECT_THAT(hdfs::web_addresses("hdfs", "a.test", site), ElementsAre("http://web.test:1"));
  EXPECT_THAT(hdfs::web_addresses("hdfs", "west", site), ElementsAre("http://w.test:9870", "http://w.test:50070"));
  EXPECT_THAT(hdfs::web_addresses("hdfs", "far:8020", site), ElementsAre("https://gateway.test:14000"));
  EXPECT_THAT(hdfs::web_addresses("swebhdfs", "[::1]:5", site), ElementsAre("https://[::1]:5"));
  site.set("dfs.http.policy", "HTTPS_ONLY");
  site.set("dfs.namenode.https-address", "home.test:3");
  EXPECT_THAT(hdfs::web_addresses("hdfs", "other.test:8020", site), ElementsAre("https://other.test:3"));
}

TEST(Locate, QualifiesPathsAsHadoopDoes) {
  const Properties site = properties_of({{"fs.defaultFS", "hdfs://${name}/"}, {"name", "east"}});
  EXPECT_EQ(locate("/a//b/./c/../d=1%/", site).uri(), "hdfs://east/a/b/d=1%");
  EXPECT_EQ(locate("hdfs:///a", site).uri(), "hdfs://east/a");
  EXPECT_EQ(locate("HDFS://west:8020", site).uri(), "hdfs://west:8020/");
  EXPECT_EQ(locate("file:///no/such", site).uri(), "file:///no/such");
  EXPECT_EQ(locate("/a", site).files, locate("hdfs://east/b", site).files);
  EXPECT_EQ(locate("/no/such", {}).shown(), "/no/such");
  EXPECT_THROW(locate("hdfs:///a", {}), Error);
  EXPECT_THROW(locate("ofs://east/a", site), Error);
}

TEST(Locate, GivesEachLimitOnFtpConnectionsItsOwnFileSystem) {
  const auto files_with = [](const std::string& most) {
    return locate("ftp://files.test/a", properties_of({{"ladle.ftp.connection.max", most}})).files;
  };
  EXPECT_EQ(files_with("1"), files_with("1"));
  EXPECT_NE(files_with("1"), files_with("2"));
}

TEST(Locate, FollowsTheMountTable) {
  Properties site;
  site.set("fs.defaultFS", "viewfs://all");
  site.set("fs.viewfs.mounttable.all.link./data/raw/", "hdfs://east/landing/");
  site.set("fs.viewfs.mounttable.all.link./user", "hdfs://west/");
  EXPECT_EQ(locate("/data/raw/a", site).uri(), "hdfs://east/landing/a");
  EXPECT_EQ(locate("viewfs:///user/../data/raw", site).uri(), "hdfs://east/landing");
  EXPECT_EQ(locate("t", site).uri(), "hdfs://west/" + hadoop_user() + "/t");
  EXPECT_THROW(locate("/data/rawer", site), Error);
  site.set("fs.viewfs.mounttable.all.linkFallback", "hdfs://north/rest");
  EXPECT_EQ(locate("/data/rawer", site).uri(), "hdfs://north/rest/data/rawer");
  EXPECT_THROW(locate("/data", site), Error);
  site.set("fs.hdfs.impl", "org.apache.hadoop.hdfs.ViewDistributedFileSystem");
  EXPECT_EQ(locate("hdfs://all/data/raw/a", site).uri(), "hdfs://east/landing/a");
  EXPECT_EQ(locate("hdfs://east/data/raw/a", site).uri(), "hdfs://east/data/raw/a");
}

TEST_F(StorageTest, TokenIsTakenOnlyForItsOwnCluster) {
  const std::string token = "\1a\2\1\2\1\3\x15HDFS_DELEGATION_TOKEN\x0cha-hdfs:east";
  const auto given = [&](const std::string& bytes, const char* server) {
    setenv("HADOOP_TOKEN_FILE_LOCATION", file("tokens", bytes).c_str(), 1);
    const ScopeExit forget([] { unsetenv("HADOOP_TOKEN_FILE_LOCATION"); });
    return hdfs::given_hdfs_token(server);
  };
  const std::string whole = "HDTS\0\1"s + token + '\0';
  EXPECT_THAT(given(whole, "east").value_or(Secret()).reveal(), testing::StartsWith("AgECAQMV"));
  EXPECT_FALSE(given(whole, "west"));
  EXPECT_THROW(given("HDTS\0\2"s + token, "east"), Error);
}

TEST(S3Options, PreferTheBucketsOwnAndRefuseEncryptionThatWouldBeIgnored) {
  Properties site = properties_of({{"fs.s3a.endpoint", "all.test"},
                                   {"fs.s3a.bucket.own.endpoint", "own.test:9000"},
                                   {"fs.s3a.bucket.own.connection.ssl.enabled", "false"},
                                   {"fs.s3a.server-side-encryption-algorithm", "SSE-KMS"},
                                   {"fs.s3a.acl.default", "BucketOwnerFullControl"}});
  const StoreSettings settings{site, [](const std::string&) { return std::nullopt; }};
  EXPECT_EQ(s3::read_options("s3a", "any", settings).endpoint, "https://all.test");
  EXPECT_EQ(s3::read_options("s3a", "own", settings).endpoint, "http://own.test:9000");
  EXPECT_THAT(s3::read_options("s3a", "any", settings).creation_headers,
              ElementsAre(testing::Pair("x-amz-acl", "bucket-owner-full-control"),
                          testing::Pair("x-amz-server-side-encryption", "aws:kms")));
  site.set("fs.s3a.encryption.algorithm", "CSE-KMS");
  EXPECT_THROW(s3::read_options("s3a", "any", settings), Error);
}

TEST(ReadAhead, GivesTheRightBytesInFewRequests) {
  std::string contents(size_t{20} << 20, '\0');
  for (size_t i = 0; i < contents.size(); i += 509) contents[i] = static_cast<char>(i / 509);
  int requests = 0;
  const auto file = read_ahead({"remote", std::ssize(contents), "", [&](int64_t offset, std::span<char> to) {
                                  ++requests;
                                  EXPECT_EQ(contents.copy(to.data(), to.size(), offset), to.size());
                                }});
  const auto is_right = [&](size_t offset, size_t size) {
    std::string piece(size, 'x');
    piece.resize(file->read_at(static_cast<int64_t>(offset), piece));
    return piece == std::string_view(contents).substr(offset, size);
  };
  for (size_t offset = 0; offset < contents.size() / 2; offset += 4096) {
    ASSERT_TRUE(is_right(offset, 4096));
    ASSERT_TRUE(is_right((contents.size() / 2) + offset, 4096));
  }
  EXPECT_LE(requests, 12);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(is_right(random() % contents.size(), random() % (1 << (i % 25))));
}

TEST_F(StorageTest, LeaseHasOneHolderAtATime) {
  std::atomic<int> holders = 0;
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, files = leasing()] {
      std::unique_ptr<FileLock> lock;
      while (!lock) lock = files->try_lock("/lock");
      EXPECT_EQ(++holders, 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      --holders;
    });
  }
  threads.clear();
  EXPECT_TRUE(fs::is_empty(root_));
}

TEST_F(StorageTest, LeaseOfAnotherMachineIsRespectedWhileItBeatsAndTakenOnceItLapses) {
  testing::internal::CaptureStderr();
  const std::shared_ptr<FileSystem> files = leasing();
  file("lock.elsewhere-1-1-1000-0", "");
  {
    const std::jthread heart([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20)))
        file("lock.elsewhere-1-1-1000-0.beat", "");
    });
    EXPECT_EQ(files->try_lock("/lock"), nullptr);
  }
  EXPECT_NE(files->try_lock("/lock"), nullptr);
  EXPECT_TRUE(fs::is_empty(root_));
  testing::internal::GetCapturedStderr();
}

}  // namespace
}  // namespace ladle
