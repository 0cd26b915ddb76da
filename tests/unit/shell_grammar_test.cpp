#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/error.h"
#include "shell/grammar.h"
#include "shell/words.h"

namespace ladle::shell {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string refusal_of_line(std::string_view line) {
  try {
    parse_command(line);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::vector<std::string> offered_after(std::string_view line) {
  const Vocabulary vocabulary{
      .names =
          [](Entity kind) { return std::vector<std::string>{kind == Entity::kJob ? "night load" : "db", "other"}; },
      .inputs = [](const Statement& given) { return std::vector<std::string>{"--link-" + given.value("connector")}; }};
  return completions(line, vocabulary).words;
}

TEST(ShellGrammar, BothReleasesNameAJobUnderOneKey) {
  for (const char* line : {"start job -j 1 -s", "start job --jid 1 --synchronous", "\\sta job -n 1 -s",
                           "start job -name=1 -synchronous", "  start JOB -s -j1 ", "start job --name '1' -- -s"}) {
    const Statement statement = parse_command(line);
    EXPECT_EQ(statement.verb + " " + statement.noun, "start job") << line;
    EXPECT_THAT(statement.options, ElementsAre(testing::Pair("name", "1"), testing::Pair("synchronous", ""))) << line;
  }
}

TEST(ShellGrammar, ASecondNameRenames) {
  for (const char* line : {"update link -n old -- --name new", "update link -l old --name new"}) {
    EXPECT_EQ(parse_command(line).value("name"), "old");
    EXPECT_EQ(parse_command(line).new_name, "new");
  }
  EXPECT_EQ(parse_command("update link --name old").new_name, std::nullopt);
  EXPECT_EQ(parse_command("create link --name new -c 1").new_name, "new");
}

TEST(ShellGrammar, InputsTakeQuotesEscapesAndLeadingDashes) {
  const auto inputs = parse_command(R"(create job -f a -t b --from-c-sql "select 'a b' where \${CONDITIONS}" )"
                                    R"(--to-c-flag --from-c-last -5 --to-c-null \N --to-c-dir='x y' --to-c-own it's)")
                          .inputs;
  EXPECT_EQ(inputs.at("from-c-sql"), "select 'a b' where ${CONDITIONS}");
  EXPECT_EQ(inputs.at("to-c-flag"), std::nullopt);
  EXPECT_EQ(inputs.at("from-c-last"), "-5");
  EXPECT_EQ(inputs.at("to-c-null"), "\\N");
  EXPECT_EQ(inputs.at("to-c-dir"), "x y");
  EXPECT_EQ(inputs.at("to-c-own"), "it's");
}

TEST(ShellGrammar, NamesTheCauseOfARefusal) {
  EXPECT_THAT(refusal_of_line("shwo job"), HasSubstr("Did you mean 'show'?"));
  EXPECT_THAT(refusal_of_line("show jobs"), HasSubstr("Did you mean 'job'?"));
  EXPECT_THAT(refusal_of_line("show job --al"), HasSubstr("Unknown option --al"));
  EXPECT_THAT(refusal_of_line("start job"), HasSubstr("needs --name JOB"));
  EXPECT_THAT(refusal_of_line("start job -j -s"), HasSubstr("-j needs a value"));
  EXPECT_THAT(refusal_of_line("start job -j 1 -n 2"), HasSubstr("twice"));
  EXPECT_THAT(refusal_of_line("show connector -d up"), HasSubstr("one of FROM, TO"));
  EXPECT_THAT(refusal_of_line("show job -n 'a"), HasSubstr("not closed"));
  EXPECT_THAT(refusal_of_line("show job -n ${System.env.JOB}"), HasSubstr("no Groovy"));
}

TEST(ShellGrammar, NeitherEchoNorRefusalShowsASecret) {
  for (const std::string words : {
           "--link-linkConfig-password hunter2",
           "--link-linkConfig-password=hunter2",
           "-link-linkConfig-password 'a hunter2' --name x",
           "--link-linkConfig-password 'a hunter2",
           "--link-linkConfig-password a hunter2",
           "--link-linkConfig-password a --hunter2",
           "--link-linkConfig-password --hunter2",
           "--link-linkConfig-connectionString jdbc:mysql://h/d?password=hunter2&ssl=true",
           "--link-linkConfig-connectionString=jdbc:oracle:thin:scott/hunter2@h",
           "--link-linkConfig-connectionString postgresql://u:hunter2@h/d",
           "--link-linkConfig-jdbcProperties 'a=b&sslpassword=a hunter2'",
           "--link-linkConfig-configOverrides fs.azure.account.key.x=hunter2",
           "--truststore-password-generator 'echo hunter2'",
       }) {
    const std::string line = "create link -c 1 " + words;
    EXPECT_THAT(masked_line(line), Not(HasSubstr("hunter2"))) << line;
    EXPECT_THAT(masked_line(line), testing::StartsWith("create link -c 1 -"));
    EXPECT_THAT(refusal_of_line(line), Not(HasSubstr("hunter2"))) << line;
  }
  EXPECT_EQ(masked_line("x --link-c-password p  --name 'n'"), "x --link-c-password ********  --name 'n'");
  EXPECT_EQ(masked_answer("\"fs.s3a.secret.key\" = a&b c"), "\"fs.s3a.secret.key\" =********");
}

TEST(ShellGrammar, CompletesEachKindOfWord) {
  EXPECT_THAT(offered_after("st"), ElementsAre("start", "status", "stop"));
  EXPECT_THAT(offered_after("\\sh su"), ElementsAre("submission"));
  EXPECT_THAT(offered_after("start job -s "), ElementsAre("--name"));
  EXPECT_THAT(offered_after("start job -j \"night l"), ElementsAre("\"night load\""));
  EXPECT_THAT(offered_after("create job -f "), ElementsAre("db", "other"));
  EXPECT_THAT(offered_after("show connector -d "), ElementsAre("FROM", "TO"));
  EXPECT_THAT(offered_after("create link -c jdbc --l"), ElementsAre("--link-jdbc"));
  EXPECT_THAT(offered_after("start job --nonsense "), IsEmpty());
}

RC_GTEST_PROP(ShellGrammar, AQuotedWordReadsBack, (const std::string& text)) {
  RC_ASSERT(parse_command("show job -n " + quote_word(text)).value("name") == text);
}

}  // namespace
}  // namespace ladle::shell
