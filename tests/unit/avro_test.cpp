#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "format/avro/binary.h"
#include "format/avro/format.h"
#include "format/stored_types.h"
#include "sample_files.h"

namespace ladle::samples {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::unique_ptr<Format> avro(const FormatOptions& options = {}) { return avro_format::make_format(options); }

std::string number(int64_t value) {
  std::array<char, avro_format::kLongestLong> bytes{};
  return {bytes.data(), avro_format::put_long(bytes.data(), value)};
}
std::string sized(const std::string& bytes) { return number(std::ssize(bytes)) + bytes; }

/// Another writer's file.
std::string container(const std::string& fields, int64_t rows, const std::string& block) {
  const std::string sync(16, 's');
  return "Obj\1" + number(1) + sized("avro.schema") +
         sized(R"({"type":"record","name":"r","namespace":"n","fields":[)" + fields + "]}") + number(0) + sync +
         number(rows) + sized(block) + sync;
}

Table read_one(const std::string& type, const std::string& value) {
  return read(*avro(), container(R"({"name":"v","type":)" + type + "}", 1, value));
}

std::string logical(const std::string& type, const std::string& name, const std::string& more = "") {
  return R"({"type":")" + type + R"(","logicalType":")" + name + "\"" + more + "}";
}

RC_GTEST_PROP(Avro, LongsOfEveryLengthComeBack, ()) {
  const int64_t value = *rc::gen::resize(100, rc::gen::arbitrary<int64_t>()) >> *rc::gen::inRange(0, 64);
  const std::string padded = number(value) + std::string(kPadding, '\xff');
  ByteCursor quick({padded.data(), padded.size() - kPadding});
  ByteCursor careful = quick;
  RC_ASSERT(avro_format::take_padded_long(quick) == value);
  RC_ASSERT(avro_format::take_long(careful) == value);
  RC_ASSERT(quick.left() + careful.left() == 0);
}

TEST(Avro, ExtremeValuesComeBackWithEveryCodec) {
  const Schema schema = {{.name = "i", .kind = Kind::kInt64},
                         {.name = "u", .kind = Kind::kUInt64},
                         decimal_column("narrow", JdbcType::kDecimal, 18, 2),
                         decimal_column("wide", JdbcType::kDecimal, 38, 0),
                         {.name = "at", .kind = Kind::kTimestamp},
                         {.name = "s"}};
  const Rows rows = {
      {"-9223372036854775808", "18446744073709551615", "-1.28", std::string(38, '9'), "0001-01-01 00:00:00.000001", ""},
      {"9223372036854775807", "0", "1.28", "-" + std::string(38, '9'), "1969-12-31 23:59:59.5",
       std::string(70'000, 'x')},
      Row(6)};
  for (const Codec codec : {Codec::kNone, Codec::kGzip, Codec::kSnappy, Codec::kBzip2, Codec::kZstd}) {
    const Table table = read(*avro(), write(*avro({.codec = codec}), schema, rows));
    EXPECT_TRUE(table.rows == rows);
    EXPECT_EQ(table.schema[1].kind, Kind::kUInt64);
  }
}

TEST(Avro, SqoopsDecimalPropertyAlsoCoversLongDecimals) {
  const auto format = avro({.types = TypeSystem::kSqoop, .record = {.real_decimals = true}});
  const Schema schema = {decimal_column("d", JdbcType::kDecimal, 65, 2)};
  Rows rows = {{"-1.28"}, {"0.00"}, {"2.55"}, {std::nullopt}};
  for (size_t digits = 1; digits <= 63; ++digits) {
    for (const char* sign : {"", "-"}) rows.push_back({sign + std::string(digits, '9') + ".99"});
  }
  const Table table = read(*format, write(*format, schema, rows));
  EXPECT_EQ(table.rows, rows);
  EXPECT_EQ(table.schema[0].precision, 65);
  for (const auto& [value, loss] :
       {std::pair{"NaN"s, Loss::kRange}, {std::string(64, '9'), Loss::kRange}, {"0.001", Loss::kPrecision}}) {
    LossLog losses;
    write_rows(*format, schema, {{value}}, losses);
    EXPECT_EQ(loss_in(losses), loss) << value;
  }
}

TEST(Avro, SqoopsFilesAreUnderstood) {
  const Table postgres = read(*avro(), recorded("pg-avro/part-m-00000.avro"));
  ASSERT_EQ(postgres.rows.size(), 5);
  EXPECT_EQ(postgres.rows[0],
            (Row{"1", "7", "9007199254740993", "true", "19.90", "0.000000100000", "1.5", "100.0", "ab  ", "sprocket",
                 "1265760000000", "47109000", "1265807109000", "1265799909250", "00 ff 10"}));
  EXPECT_EQ(postgres.schema[11].kind, Kind::kEpochMillis);
  EXPECT_EQ(postgres.schema[11].jdbc, JdbcType::kTime);
  const Table mysql = read(*avro(), recorded("mysql-avro/part-m-00000.avro"));
  ASSERT_EQ(mysql.rows.size(), 4);
  EXPECT_EQ(mysql.rows[1][10], "Zoë 数据 🙂");
  EXPECT_EQ(mysql.rows[1][14], "-1");
}

TEST(Avro, OnlySqoopsTypesMakeLargeObjectsAndEpochMilliseconds) {
  const Schema schema = {{.name = "b", .kind = Kind::kBinary, .jdbc = JdbcType::kLongVarBinary, .is_lob = true},
                         {.name = "year", .kind = Kind::kInt32, .jdbc = JdbcType::kDate},
                         {.name = "long_year", .kind = Kind::kInt64, .jdbc = JdbcType::kDate}};
  const Schema sqoop = read(*avro(), write(*avro({.types = TypeSystem::kSqoop}), schema, {})).schema;
  EXPECT_TRUE(sqoop[0].is_lob);
  EXPECT_EQ(sqoop[1].kind, Kind::kInt32);
  EXPECT_EQ(sqoop[2].kind, Kind::kInt64);
  EXPECT_FALSE(read(*avro(), write(*avro(), schema, {})).schema[0].is_lob);
}

TEST(Avro, OtherWritersTypesAreUnderstood) {
  const std::vector<std::tuple<std::string, std::string, Row::value_type>> cases = {
      {R"(["int","null"])", number(0) + number(-7), "-7"},
      {R"(["int",{"type":"null"}])", number(1), std::nullopt},
      {R"(["string"])", number(0) + sized("a"), "a"},
      {R"({"type":"enum","name":"e","symbols":["A","B"]})", number(1), "B"},
      {R"({"type":"fixed","name":"f","size":2})", "AB", "41 42"},
      {logical("string", "uuid"), sized("id"), "id"},
      {logical("fixed", "uuid", R"(,"name":"f","size":16)"), "0123456789:;<=>?",
       "30313233-3435-3637-3839-3a3b3c3d3e3f"},
      {logical("fixed", "decimal", R"(,"name":"f","size":20,"precision":4,"scale":2)"), std::string(20, '\xff'),
       "-0.01"},
      {logical("bytes", "decimal", R"(,"precision":1,"scale":2)"), sized("A"), "41"},
      {logical("int", "time-millis"), number(1500), "00:00:01.5"},
      {logical("long", "timestamp-millis"), number(-1), "1969-12-31 23:59:59.999"},
      {logical("long", "local-timestamp-nanos"), number(-1000), "1969-12-31 23:59:59.999999"},
      {logical("long", "unheard-of"), number(5), "5"},
  };
  for (const auto& [type, bytes, text] : cases) {
    const Table table = read_one(type, bytes);
    EXPECT_EQ(table.rows, Rows{Row{text}}) << type;
    EXPECT_FALSE(table.losses.refused()) << type;
  }
}

TEST(Avro, ANamedTypeMayBeUsedAgain) {
  const std::string fields = R"({"name":"a","type":{"type":"enum","name":"e","symbols":["A","B"]}},)"
                             R"({"name":"b","type":["null","n.e"]},{"name":"c","type":"e"},{"name":"d","type":"null"})";
  EXPECT_EQ(read(*avro(), container(fields, 1, "\0\2\2\0"s)).rows, (Rows{{"A", "B", "A", std::nullopt}}));
}

TEST(Avro, ValuesThatNoColumnHoldsAreMisfits) {
  EXPECT_EQ(loss_in(read_one(logical("long", "timestamp-nanos"), number(1)).losses), Loss::kPrecision);
  EXPECT_EQ(loss_in(read_one(logical("long", "timestamp-millis"), number(INT64_MAX)).losses), Loss::kRange);
  EXPECT_EQ(loss_in(read_one(logical("bytes", "decimal", R"(,"precision":2)"), sized("d")).losses), Loss::kRange);
  EXPECT_EQ(loss_in(read_one(R"("string")", sized("\xff")).losses), Loss::kRange);
}

TEST(Avro, NestedValuesAreJson) {
  const auto json = [](const char* type, const std::string& bytes) { return read_one(type, bytes).rows.at(0).at(0); };
  EXPECT_EQ(json(R"({"type":"array","items":"int"})", number(2) + number(7) + number(-1) + number(0)), "[7,-1]");
  EXPECT_EQ(json(R"(["null",{"type":"map","values":"int"}])", number(0)), std::nullopt);
  EXPECT_EQ(json(R"(["int","string"])", number(1) + sized("a")), R"("a")");
  EXPECT_EQ(json(R"(["null","r"])", number(1) + number(0)), R"({"v":null})");
}

TEST(Avro, NestedValueCannotGrowWithoutBytes) {
  EXPECT_THAT([] { read_one(R"(["null","r"])", std::string(200, '\2')); }, fails_with(ErrorKind::kData, "100"));
  EXPECT_THAT([] { read_one(R"("r")", ""); }, fails_with(ErrorKind::kData, "no field with values"));
}

TEST(Avro, DeclaredSizesAreChecked) {
  const std::string field = R"({"name":"v","type":"bytes"})";
  for (const std::string& bytes : {container(field, 1, number(INT64_MAX)), container(field, 1, number(-1)),
                                   container(field, INT64_MAX, sized("a")), container(field, 1, sized("a") + "b"),
                                   "Obj\1" + number(1) + number(int64_t{1} << 50)})
    EXPECT_THAT([&] { read(*avro(), bytes); }, fails_at_an_offset());
  EXPECT_THAT([] { read(*avro(), container("", INT64_MAX, "")); }, fails_with(ErrorKind::kData, "no field"));
}

TEST(Avro, TruncationNamesTheFileAndOffset) {
  const std::string whole = write(*avro(), {{.name = "s"}}, {{"one"}, {"two"}});
  const size_t header = write(*avro(), {{.name = "s"}}, {}).size();
  for (size_t size = 0; size < whole.size(); ++size) {
    if (size == header) continue;
    EXPECT_THAT([&] { read(*avro(), whole.substr(0, size)); }, fails_at_an_offset());
  }
}

TEST(Avro, DamageIsSurvived) {
  expect_damage_is_survived(*avro(), recorded("pg-avro/part-m-00000.avro"));
  expect_damage_is_survived(*avro(), write(*avro({.codec = Codec::kSnappy}), {{.name = "s"}}, Rows(9, {"value"})));
}

TEST(Avro, LongValuesMakeShortBatches) {
  EXPECT_EQ(read(*avro(), write(*avro(), {{.name = "s"}}, Rows(6, {std::string(600'000, 'x')}))).batches, 3);
}

TEST(Avro, NamesAreLegalForJavasLibrary) {
  Schema schema;
  for (const char* name : {"_id", "class", "größe", "数据", "first name", "1x", "a€", "b🙂", "c\u0301"})
    schema.push_back({.name = name});
  EXPECT_THAT(stored_names(schema, {.format = FileFormat::kAvro}),
              ElementsAre("_id", "class", "größe", "数据", "firstname", "_1x", "a_", "b_", "c_"));
  EXPECT_THAT(stored_names(schema, {.format = FileFormat::kAvro, .types = TypeSystem::kSqoop}),
              ElementsAre("__id", "_class", "größe", "数据", "firstname", "_1x", "a_", "b_", "c_"));
  EXPECT_THAT([] { avro()->stored_as({{.name = "a-b"}, {.name = "a_b"}}); },
              fails_with(ErrorKind::kUsage, "'a-b' and column 'a_b'"));
}

TEST(Avro, TheRecordIsNamedAfterItsClass) {
  const FormatOptions options{.record = {.table = "emp", .class_name = "com.shop.Staff"}};
  EXPECT_THAT(avro_format::schema_json({}, options), HasSubstr("\"name\": \"Staff\",\n  \"namespace\": \"com.shop\""));
  EXPECT_EQ(avro_format::record_name({}), "AutoGeneratedSchema");
  EXPECT_EQ(avro_format::record_name({.record = {.class_name = "Report"}}), "Report");
  EXPECT_EQ(avro_format::record_name({.record = {.table = "bytes", .class_name = "bytes"}}), "_bytes");
}

}  // namespace
}  // namespace ladle::samples
