#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "connector/dataset.h"
#include "core/strings.h"
#include "format/text/format.h"
#include "format_support.h"
#include "storage/local.h"

namespace ladle::format_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr std::nullopt_t kNull = std::nullopt;
constexpr const char* kPart = "part-m-00000";

TextOptions marks(std::string enclose, std::string escape, std::string field = ",") {
  return {
      .field = std::move(field), .enclose = std::move(enclose), .escape = std::move(escape), .own_delimiters = true};
}

Rows parse(const std::string& name, std::string bytes, const TextOptions& text = {},
           const std::optional<Schema>& columns = {}) {
  StringInput file("/in/" + name, std::move(bytes));
  LossLog losses;
  return read_rows(*text::make_format({.text = text})->open_reader(file, columns), losses);
}

std::string refusal(const std::string& name, const std::string& bytes, const TextOptions& text = {},
                    const std::optional<Schema>& columns = {}) {
  return data_error([&] { parse(name, bytes, text, columns); });
}

Rows recorded(const std::string& folder, const TextOptions& text = {}, const std::optional<Schema>& columns = {}) {
  DataFile file(data_files(local_location("tests/cases/sqoop-output/" + folder)).at(0), {.text = text}, columns);
  LossLog losses;
  return read_rows(file.reader(), losses);
}

Schema of_kinds(std::initializer_list<Kind> kinds) {
  Schema schema;
  for (const Kind kind : kinds) schema.push_back({.name = fmt::format("k{}", schema.size() + 1), .kind = kind});
  return schema;
}

TEST(TextReader, UnquotesAHadoopFileOnlyWhereImportWouldHaveQuoted) {
  for (const char* name : {kPart, "000000_0", "orders-m-00003", "merged.txt"}) {
    EXPECT_EQ(
        parse(name, "\"a,b\",\"plain\"\n\"null\",null\n\"\"\"x\",\"\"\n\"\\N\",5\" pipe\n\"a\"b,\"open\n"),
        (Rows{{"a,b", "\"plain\""}, {"null", kNull}, {"\"x", "\"\""}, {"\\N", "5\" pipe"}, {"\"a\"b", "\"open"}}));
  }
}

TEST(TextReader, ReadsCsvAndTsvByRfc4180) {
  const Rows expected{{"plain", ""}, {"say \"hi\"", "two\r\nlines"}, {"null", kNull}};
  const std::string csv = "\"plain\",\"\"\r\n\"say \"\"hi\"\"\",\"two\r\nlines\"\r\n\"null\",null";
  EXPECT_EQ(parse("a.CSV", csv), expected);
  EXPECT_EQ(parse("a.tsv", replace_all(csv, ",", "\t")), expected);
  EXPECT_EQ(parse("a.csv", replace_all(csv, ",", ";"), marks("", "", ";")), expected);
}

TEST(TextReader, PassesOverWhatEditorsAddExceptInHadoopsFiles) {
  const Rows expected{{"1", "a"}, {"2", "b"}};
  EXPECT_EQ(parse("a.csv", "\uFEFF\r\n1,a\r\n\r\n2,b\r\n\r\n"), expected);
  EXPECT_EQ(parse("a.txt", "1,a\r  \r2,b\r"), expected);
  EXPECT_EQ(parse(kPart, "\uFEFFa\n\nb\n"), (Rows{{"\uFEFFa"}, {""}, {"b"}}));
  EXPECT_THAT(refusal(kPart, "1,a\n\n2,b\n"), HasSubstr("line 2"));
}

TEST(TextReader, SplitsOnlyAtTheDeclaredTerminator) {
  EXPECT_EQ(parse(kPart, "a\nb,c\r|d,e|", {.record = "|", .own_delimiters = true}),
            (Rows{{"a\nb", "c\r"}, {"d", "e"}}));
  EXPECT_EQ(parse(kPart, "a\rb,c\r\n", marks("", "\\")), (Rows{{"a\rb", "c\r"}}));
}

TEST(TextReader, AnEscapedNullIsAStringAndAnEnclosedOneIsNot) {
  EXPECT_EQ(parse(kPart, "nul\\l,null,\"null\",\"nul\\l\"\n", marks("\"", "\\")),
            (Rows{{"null", kNull, kNull, "null"}}));
}

TEST(TextReader, TheNullTextCountsAsSqoopAndAsHiveEscapeIt) {
  TextOptions text = marks("", "\\");
  text.null_string = "\\N";
  EXPECT_EQ(parse(kPart, "\\\\N,\\N,N,null\n", text), (Rows{{kNull, kNull, "N", "null"}}));
}

TEST(TextReader, ACharacterThatEnclosesAndEscapesComesFourTimes) {
  EXPECT_EQ(parse(kPart, R"(""""a,""""",",""""""," ",""
)",
                  marks("\"", "\"")),
            (Rows{{"\"a", "\",", "\"", " ", ""}}));
  EXPECT_THAT(refusal(kPart, "\"a\"\"b\"\n", marks("\"", "\"")), HasSubstr("leave out the escape character"));
}

TEST(TextReader, EmptyIsNullExceptForStringsAndBytes) {
  EXPECT_EQ(parse(kPart, ",,,\n", {}, of_kinds({Kind::kInt32, Kind::kDate, Kind::kString, Kind::kBinary})),
            (Rows{{kNull, kNull, "", ""}}));
}

TEST(TextReader, ABadRecordIsNamedByFileLineAndColumn) {
  const Schema columns = of_kinds({Kind::kInt32, Kind::kString, Kind::kBinary});
  const auto error = [&](const std::string& third) { return refusal("a.csv", "1,\"a\nb\",\n" + third, {}, columns); };
  EXPECT_THAT(error("2,x\n"), HasSubstr("/in/a.csv, line 3, column 3 ('k3'): the record has 2 fields, not 3"));
  EXPECT_THAT(error("2,x,,\n"), HasSubstr("line 3, column 4: the record has 4 fields"));
  EXPECT_THAT(error("2,\"x,\n3,y,\n"),
              HasSubstr("line 3, column 2 ('k2'): the field has a quote that is never closed"));
  EXPECT_THAT(error("2,\"x\"y,\n"), HasSubstr("line 3, column 2 ('k2'): the field goes on after"));
  EXPECT_THAT(error("two,x,\n"), HasSubstr("line 3, column 1 ('k1'): the value is not"));
  EXPECT_THAT(error("2,caf\xE9,\n"), HasSubstr("line 3, column 2 ('k2'): the value is not valid UTF-8"));
  EXPECT_THAT(error("2,x,00ff\n"), HasSubstr("line 3, column 3 ('k3'): the value is not bytes"));
  EXPECT_THAT(refusal(kPart, "a\\", marks("", "\\")), HasSubstr("line 1, column 1: the field ends in an escape"));
}

TEST(TextReader, AnotherSeparatorIsNamedWithItsOption) {
  EXPECT_THAT(refusal("a.csv", "id;price\n1;2,50\n"), HasSubstr("--input-fields-terminated-by ';'"));
  EXPECT_THAT(refusal(kPart, "1\ta\n", {}, of_kinds({Kind::kInt32, Kind::kString})), HasSubstr("-by '\\t'"));
}

TEST(TextReader, RefusesARecordWithTooManyFields) {
  EXPECT_EQ(parse(kPart, std::string(65'534, ',')).at(0).size(), 65'535U);
  EXPECT_THAT(refusal(kPart, std::string(65'535, ',')), AllOf(HasSubstr("line 1"), HasSubstr("65,535 fields")));
}

TEST(TextReader, ARecordMayStraddleTheBufferAtAnyByte) {
  const std::vector<std::tuple<TextOptions, std::string, Row>> cases = {
      {{}, "\"a\n\"\"b\"\"\",\"c\"d\r\n", {"a\n\"b\"", "\"c\"d"}},
      {marks("«", "¦", "😀"), "«a¦«😀«😀😁¦¦\n", {"a«😀", "😁¦"}},
      {marks("«", "«"), "«««««a,«,««««b\n", {"«a,", "«b"}},
  };
  for (const auto& [text, record, row] : cases) {
    for (size_t before = (size_t{128} << 10) - 80; before < (size_t{128} << 10); ++before) {
      const std::string filler(before, 'x');
      ASSERT_TRUE(parse(kPart, fmt::format("{}{}\n{}{}", filler, text.field, record, record), text) ==
                  (Rows{{filler, ""}, row, row}))
          << record << before;
    }
  }
}

TEST(TextReader, ALargeObjectsReferenceIsWrittenAsTextAndReadBack) {
  const Schema columns = {{.name = "body", .kind = Kind::kBinary, .is_lob = true}};
  const std::string reference = "externalLob(lf,_lob/a.lob,68,300)";
  ArrayBuilder builder(columns[0], 3);
  builder.set_bytes(0, reference);
  builder.set_bytes(1, "hi");
  builder.set_null(2);
  const TextOptions text{.null_non_string = "\\N"};
  StringOutput file;
  LossLog losses;
  const auto writer = text::make_format({.text = text})->open_writer(columns, file);
  writer->write({.rows = 3, .columns = {builder.finish()}}, losses);
  writer->finish();
  EXPECT_EQ(file.bytes, "\"" + reference + "\"\n68 69\n\\N\n");
  EXPECT_EQ(parse(kPart, file.bytes, text, columns), (Rows{{reference}, {"hi"}, {kNull}}));
}

TEST(TextReader, WholeLinesHaveNoSeparatorQuoteOrNull) {
  EXPECT_EQ(parse(kPart, "a,b\n\"c,d\"\nnull\n\n\\N\n\uFFFE\n\uFFFF\n", for_whole_lines({.null_string = ""})),
            (Rows{{"a,b"}, {"\"c,d\""}, {"null"}, {""}, {"\\N"}, {"\uFFFE"}, {"\uFFFF"}}));
}

TEST(SqoopsText, EveryCodecAndOptionGivesTheSameTypedRows) {
  using enum Kind;
  Schema columns = of_kinds({kInt32, kInt32, kInt64, kBoolean, kDecimal, kNumberText, kFloat, kDouble, kString, kString,
                             kDate, kTime, kTimestamp, kInstant, kBinary});
  columns[4] = decimal_column("price", JdbcType::kNumeric, 12, 2);
  const Rows rows = recorded("pg-text", {}, columns);
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_EQ(rows[1],
            (Row{"2", "-32768", "-9223372036854775808", "false", "-0.05", "0.000000000000", "0.001", "1.0E-4", "wxyz",
                 "Zoë 数据 🙂", "1970-01-01", "00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.0", ""}));
  EXPECT_EQ(Row(rows[2].begin() + 1, rows[2].end()), Row(14));
  EXPECT_EQ(rows[4].back(), "\x7f\x80");
  for (const std::string name : {"gzip", "deflate", "bzip2", "snappy", "lz4", "as-strings"})
    EXPECT_EQ(recorded("pg-text-" + name, {}, columns), rows) << name;
  EXPECT_EQ(recorded("pg-text-enclosed", marks("\"", "\\"), columns), rows);
  TextOptions tabs = marks("", "", "\t");
  tabs.null_string = tabs.null_non_string = "\\N";
  EXPECT_EQ(recorded("pg-text-tab-nulls", tabs, columns), rows);
  EXPECT_EQ(recorded("mysql-text").at(0).at(3), "4294967295");
}

TEST(SqoopsText, ProtectedDelimitersReadBackAndRawOnesAreRefused) {
  Rows rows;
  for (const char* body : {"plain", "a,b", "tab\there", "two\nlines", "return\r\nhere", "say \"hi\"", "it's",
                           "back\\slash", "ctrl\1a", ""})
    rows.push_back({std::to_string(rows.size() + 1), body});
  rows.push_back({"11", kNull});
  EXPECT_EQ(recorded("pg-collisions-escaped", marks("", "\\")), rows);
  EXPECT_EQ(recorded("pg-collisions-mysql-delimiters", marks("'", "\\")), rows);
  EXPECT_EQ(recorded("pg-collisions-optionally-enclosed", marks("\"", "\\")), rows);
  EXPECT_EQ(recorded("pg-collisions-hive-drop", marks("", "", "\1")).at(3), (Row{"4", "twolines"}));
  EXPECT_EQ(recorded("pg-collisions-hive-replace", marks("", "", "\1")).at(4), (Row{"5", "return  here"}));
  EXPECT_THAT(data_error([] { recorded("pg-collisions-raw"); }), HasSubstr("line 2, column 3"));
}

TEST(SqoopsText, AnUnquotedReferenceIsOneField) {
  Schema columns = of_kinds({Kind::kInt32, Kind::kBinary});
  columns[1].is_lob = true;
  const std::string file = "externalLob(lf,_lob/large_obj_task_local1609421618_0001_m_0000000.lob";
  EXPECT_EQ(recorded("mysql-lob-text", {}, columns),
            (Rows{{"1", "short"}, {"2", file + ",68,300)"}, {"3", kNull}, {"4", file + ",388,150)"}}));
  EXPECT_EQ(parse(kPart, file + ",68,300),1\n"), (Rows{{file + ",68,300)", "1"}}));
}

}  // namespace
}  // namespace ladle::format_test
