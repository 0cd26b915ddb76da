#include <gmock/gmock.h>

#include "cli/options_file.h"
#include "core/error.h"
#include "db/url.h"
#include "job/registry.h"
#include "option/arguments.h"
#include "option/values.h"

namespace ladle::cli {
namespace {

using testing::ElementsAre;
using testing::Pair;

Arguments parse(const std::vector<std::string>& words) { return {all_options(), words, ~Groups{0}, false}; }

TEST(Arguments, ValuesAreTakenAsSqoopTookThem) {
  EXPECT_EQ(parse({"-table=a=b"}).text("table"), "a=b");
  EXPECT_EQ(parse({"--table", R"("a"."b")"}).text("table"), R"(a"."b)");
  EXPECT_EQ(parse({"--null-string", ""}).value("null-string"), "");
  EXPECT_EQ(parse({"--null-string=", ""}).value("null-string"), "");
  EXPECT_EQ(parse({"--last-value", "-1"}).text("last-value"), "-1");
  EXPECT_EQ(parse({"--password=-mx"}).text("password"), "-mx");
  EXPECT_THAT(parse({"-m", "1", "--", "--schema", "--"}).extra(), ElementsAre("--schema", "--"));
}

TEST(Arguments, WhatSqoopRefusedIsRefused) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{{"--tab", "t"},
                                                                                     {"---table", "t"},
                                                                                     {"--m1"},
                                                                                     {"--direct=true"},
                                                                                     {"--direct", "true"},
                                                                                     {"-zP"},
                                                                                     {"--table"},
                                                                                     {"--password", "-mx"},
                                                                                     {"", "--direct"},
                                                                                     {" "},
                                                                                     {"--direct", "-Da=b"},
                                                                                     {"--Table", "t"}}) {
    EXPECT_THROW(parse(words), Error) << words.front();
  }
}

TEST(Arguments, LastPropertyWinsAndStandsInForOurOptions) {
  const Arguments arguments = parse({"-D", "a=1", "-Da=2=3", "-Dbare", "-Dladle.types=sqoop", "-Dladle.table=t"});
  EXPECT_EQ(arguments.properties().get("a"), "2=3");
  EXPECT_EQ(arguments.value("types"), "sqoop");
  EXPECT_FALSE(arguments.has("table"));
}

TEST(Values, DelimitersHaveSqoopsSpellings) {
  for (const char* text : {"\\001", "\\01", "\\0001", "\\0x1", "\\0X001"})
    EXPECT_EQ(parse_delimiter(text, ""), "\1") << text;
  EXPECT_EQ(parse_delimiter("\\", ""), "\\");
  EXPECT_EQ(parse_delimiter("\\0", ""), std::string(1, '\0'));
  EXPECT_EQ(parse_delimiter("\\0376", ""), "þ");
  EXPECT_EQ(parse_delimiter("§x", ""), "§");
  for (const char* text : {"\\177", "\\u0001", "\\x01", "\\f", "\\r\\n", ""})
    EXPECT_THROW(parse_delimiter(text, ""), Error) << text;
}

TEST(Values, NullTextIsAJavaLiteral) {
  EXPECT_EQ(parse_java_literal(R"(\\N\t\0011\u00e9\")", ""), "\\N\t\0011é\"");
  for (const char* text : {"\\N", "\"", "a\\", "\\u12"}) EXPECT_THROW(parse_java_literal(text, ""), Error) << text;
}

TEST(Values, MappingKeepsTheCommaInAType) {
  EXPECT_THAT(parse_mapping("a=DECIMAL(10,2),b+c=x%2Cy", ""),
              ElementsAre(Pair("a", "DECIMAL(10,2)"), Pair("b c", "x,y")));
}

TEST(Values, PropertiesFileHasJavasGrammar) {
  const Properties file = parse_java_properties("\uFEFF# note\ra = 1\r\nb:x\\\r\n   y\\:z\r\n! note\r\nc d");
  EXPECT_THAT(file.entries(), ElementsAre(Pair("a", "1"), Pair("b", "xy:z"), Pair("c", "d")));
}

TEST(Values, FlagIsNeverGuessed) {
  const Properties file = parse_java_properties("a=Yes\nb=0\nc=\nd=\"true\"");
  EXPECT_TRUE(file.flag("a"));
  EXPECT_FALSE(file.flag("b", true));
  EXPECT_TRUE(file.flag("c", true));
  EXPECT_THROW(file.flag("d"), Error);
}

TEST(OptionsFile, LinesAreWordsHoweverTheFileWasSaved) {
  EXPECT_THAT(parse_options_file("\uFEFFimport\r\n# note\r\n--where\r\na = \\\r\n\r\n 'x'\r\n\"b c\"\r\n''", ""),
              ElementsAre("import", "--where", "a = 'x'", "b c", ""));
  for (const char* contents : {"\"open", "a\\", "\xFF\xFEi"})
    EXPECT_THROW(parse_options_file(contents, ""), Error) << contents;
}

TEST(Url, HostsLoginAndParametersAreTold) {
  const db::Url url = db::parse_url("jdbc:mysql:loadbalance://me:p%40ss@[::1]:7,b/shop?useSSL=false&amp;x=a+b");
  ASSERT_EQ(url.hosts.size(), 2);
  EXPECT_EQ(fmt::format("{} {} {} {}", url.hosts[0].name, url.hosts[0].port, url.hosts[1].name, url.hosts[1].port),
            "::1 7 b 3306");
  EXPECT_EQ(url.user + " " + url.password.value_or(Secret()).reveal() + " " + url.database, "me p@ss shop");
  EXPECT_THAT(url.parameters.entries(), ElementsAre(Pair("usessl", "false"), Pair("x", "a b")));
  EXPECT_EQ(db::parse_url("jdbc:postgresql:shop").hosts.at(0).name, "localhost");
  EXPECT_EQ(db::parse_url("sqlite:///data/a.db").database, "/data/a.db");
}

TEST(Redact, MasksKnownSecretsAndWhatLooksLikeOne) {
  const Secret known("hunter22");
  EXPECT_EQ(redact("hunter22 x://u:pw@h/d?Password=ab&c=d"), "******** x://u:********@h/d?Password=********&c=d");
  EXPECT_EQ(redact("jdbc:mysql://host:3306/db as a@b"), "jdbc:mysql://host:3306/db as a@b");
}

TEST(Redact, MasksAllOfASecretThatHoldsAnother) {
  const Secret part("sesame");
  const Secret whole(part.reveal() + "-2024");
  EXPECT_EQ(redact(whole.reveal()), "********");
}

}  // namespace
}  // namespace ladle::cli
