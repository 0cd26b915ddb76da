#include "security/credential_store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "security/jceks.h"
#include "storage/local.h"

namespace ladle::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string store(std::string_view name) {
  return std::filesystem::absolute(fmt::format("tests/cases/credential-stores/{}.jceks", name));
}

class CredentialStore : public testing::Test {
 protected:
  void SetUp() override { unsetenv("HADOOP_CREDSTORE_PASSWORD"); }
  void TearDown() override { SetUp(); }

  std::string read(const std::string& alias, const std::string& providers) {
    properties.set("hadoop.security.credential.provider.path", providers);
    return read_credential(alias, alias, properties).reveal();
  }

  void expect_error(const std::string& alias, const std::string& providers, const testing::Matcher<std::string>& text) {
    EXPECT_THAT([&] { read(alias, providers); }, ThrowsMessage<Error>(text));
  }

  Properties properties;
  std::string open = "jceks://file" + store("default");
  std::string locked = "localjceks://file" + store("locked");
};

TEST_F(CredentialStore, AnAliasMatchesInAnyCase) { EXPECT_EQ(read("mysql.PASSWORD", open), "Zoë 数据 🙂 pass"); }

TEST_F(CredentialStore, ProvidersAreTriedInTurnUntilOneHasTheAlias) {
  EXPECT_EQ(read("warehouse", fmt::format("user:///, jceks://file{} ,{},{}", store("absent"), open, locked)), "AES");
}

TEST_F(CredentialStore, AMissingAliasNamesThoseThereAre) {
  expect_error("oracle", fmt::format("{},jceks://file{}", open, store("absent")),
               AllOf(HasSubstr("oracle"), HasSubstr("mysql.password, warehouse"), HasSubstr("does not exist")));
  expect_error("oracle", "", HasSubstr("hadoop.security.credential.provider.path"));
}

TEST_F(CredentialStore, APropertyStandsInUnlessThatIsTurnedOff) {
  properties.set("oracle", "in the clear");
  EXPECT_EQ(read("oracle", open), "in the clear");
  properties.set("hadoop.security.credential.clear-text-fallback", "false");
  expect_error("oracle", open, HasSubstr("cannot be resolved"));
}

TEST_F(CredentialStore, TheStoresPasswordComesFromTheEnvironment) {
  expect_error("vault", locked, HasSubstr("set HADOOP_CREDSTORE_PASSWORD"));
  setenv("HADOOP_CREDSTORE_PASSWORD", "open-sesame", 1);
  EXPECT_EQ(read("vault", locked), "under lock");
  expect_error("warehouse", open, HasSubstr("its password is not that in HADOOP_CREDSTORE_PASSWORD"));
}

TEST_F(CredentialStore, OtherProvidersAndFilesAreRefused) {
  expect_error("vault", "bcfks://file/a", HasSubstr("jceks://file/PATH"));
  expect_error("vault", "jceks://file" + std::filesystem::absolute("CMakeLists.txt").string(),
               HasSubstr("not a JCEKS"));
}

TEST(Jceks, NoTruncatedOrAlteredStoreOpens) {
  const std::string sound = read_local_file(store("default"));
  ASSERT_TRUE(Jceks(sound, "store").opens_with("none"));
  for (size_t i = 0; i < sound.size(); ++i) {
    EXPECT_THROW(Jceks(sound.substr(0, i), "store"), Error) << i;
    std::string altered = sound;
    altered[i] ^= 0x21;
    try {
      EXPECT_FALSE(Jceks(altered, "store").opens_with("none")) << i;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kData);
    }
  }
}

}  // namespace
}  // namespace ladle::cli
