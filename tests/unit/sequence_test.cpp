#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/strings.h"
#include "format/compressor.h"
#include "format/sequence/format.h"
#include "format/sequence/header.h"
#include "sample_files.h"

namespace ladle::samples {
namespace {

using namespace std::string_literals;

std::unique_ptr<Format> sequence_file(const FormatOptions& options = {}) { return sequence::make_format(options); }

Column of(Kind kind) { return {.name = "v", .kind = kind}; }
Column decimal(int precision, int scale) { return decimal_column("d", JdbcType::kDecimal, precision, scale); }
Schema documents() { return {of(Kind::kInt32), {.name = "body", .kind = Kind::kBinary, .is_lob = true}}; }

Schema postgres_ordinary() {
  return {of(Kind::kInt32), of(Kind::kInt32), of(Kind::kInt64),     of(Kind::kBoolean), decimal(12, 2),
          decimal(20, 12),  of(Kind::kFloat), of(Kind::kDouble),    of(Kind::kString),  of(Kind::kString),
          of(Kind::kDate),  of(Kind::kTime),  of(Kind::kTimestamp), of(Kind::kInstant), of(Kind::kBinary)};
}

Rows text_rows(const std::string& file) {
  Rows rows;
  for (const std::string& line : split(recorded(file), '\n')) {
    if (line.empty()) continue;
    Row& row = rows.emplace_back();
    for (const std::string& field : split(line, ',')) row.push_back(field == "null" ? Row::value_type() : field);
  }
  return rows;
}

std::string big_endian(int32_t value) {
  std::string bytes(4, '\0');
  store_big(bytes.data(), value);
  return bytes;
}

/// Another writer's file of one record.
std::string file_of(sequence::Header header, const std::string& key, const std::string& value) {
  header.sync.assign(16, 's');
  return sequence::to_bytes(header) + big_endian(std::ssize(key) + std::ssize(value)) + big_endian(std::ssize(key)) +
         key + value;
}

TEST(SequenceFile, SqoopsFilesHoldTheRowsOfItsText) {
  for (const char* file : {"pg-sequence/part-m-00000", "pg-sequence-snappy/part-m-00000"})
    EXPECT_EQ(read(*sequence_file(), recorded(file), postgres_ordinary()).rows, text_rows("pg-text/part-m-00000"));
  const Schema mysql = {of(Kind::kInt32),  of(Kind::kBoolean), of(Kind::kInt32),     of(Kind::kInt64),
                        of(Kind::kInt64),  of(Kind::kUInt64),  decimal(0, 0),        of(Kind::kFloat),
                        of(Kind::kDouble), of(Kind::kString),  of(Kind::kString),    of(Kind::kString),
                        of(Kind::kDate),   of(Kind::kTime),    of(Kind::kTimestamp), of(Kind::kInstant),
                        of(Kind::kBinary), of(Kind::kBoolean)};
  EXPECT_EQ(read(*sequence_file(), recorded("mysql-sequence/part-m-00000"), mysql).rows,
            text_rows("mysql-text/part-m-00000"));
}

TEST(SequenceFile, ReferencesAreSqoopsBothWays) {
  const std::string sqoops = recorded("mysql-lob-sequence/part-m-00000");
  const std::string start = "externalLob(lf,_lob/large_obj_task_local1303354933_0001_m_0000000.lob,";
  const Rows rows = {{"1", "short"}, {"2", start + "68,300)"}, {"3", std::nullopt}, {"4", start + "388,150)"}};
  const std::string ours = write(*sequence_file(), documents(), rows);
  const size_t header = write(*sequence_file(), documents(), {}).size();
  EXPECT_THAT(sqoops, testing::EndsWith(ours.substr(header)));

  const Schema plain = {of(Kind::kInt32), of(Kind::kBinary)};
  EXPECT_EQ(read(*sequence_file(), sqoops, documents()).rows,
            read(*sequence_file(), write(*sequence_file(), plain, rows)).rows);
}

TEST(SequenceFile, OurFilesNeedNeitherColumnsNorZone) {
  const Schema schema = {decimal(38, 1), decimal(0, 0), of(Kind::kDate), of(Kind::kTime), of(Kind::kTimestamp)};
  const Rows rows = {
      {"922337203685477580.7", "-0.000", "0001-01-01", "23:59:59.999", "1582-10-04 23:59:59.999999"},
      {"-922337203685477580.8", "-" + std::string(200, '7') + ".50", "2018-11-04", "00:00:00", "1969-12-31 23:59:59.5"},
      {"0.1", "0." + std::string(60, '0') + "1", "5874897-12-31", "12:00:00", "200000-06-01 00:00:00.0"},
      Row(5)};
  Rows expected = rows;
  expected[0][1] = "0.000";
  for (const Codec codec : {Codec::kNone, Codec::kGzip, Codec::kBzip2, Codec::kLz4, Codec::kZstd}) {
    const std::string bytes = write(*sequence_file({.codec = codec, .zone = "America/Sao_Paulo"}), schema, rows);
    EXPECT_EQ(read(*sequence_file(), bytes, documents()).rows, expected);
  }
}

TEST(SequenceFile, ManyRowsPassSyncMarkersAndBlocks) {
  Rows rows;
  for (int i = 0; i < 5000; ++i) rows.push_back({std::to_string(i) + std::string(i % 900, '.')});
  for (const Codec codec : {Codec::kNone, Codec::kSnappy}) {
    const Table table = read(*sequence_file(), write(*sequence_file({.codec = codec}), {of(Kind::kString)}, rows));
    EXPECT_TRUE(table.rows == rows);
    EXPECT_GT(table.batches, 1);
  }
}

TEST(SequenceFile, WhatTheLayoutCannotHoldIsAMisfit) {
  const std::vector<std::tuple<Kind, std::string, Loss>> cases = {
      {Kind::kNumberText, "NaN", Loss::kRange},
      {Kind::kUInt64, "9223372036854775808", Loss::kRange},
      {Kind::kDate, "infinity", Loss::kRange},
      {Kind::kDate, "1582-10-10", Loss::kRange},
      {Kind::kDate, "2011-12-30", Loss::kRange},
      {Kind::kTime, "24:00:00", Loss::kRange},
      {Kind::kTime, "00:00:00.000001", Loss::kPrecision},
      {Kind::kTimestamp, "2012-09-30 03:30:00", Loss::kRange},
      {Kind::kInstant, "-infinity", Loss::kRange},
  };
  for (const auto& [kind, value, loss] : cases) {
    LossLog losses;
    write_rows(*sequence_file({.zone = "Pacific/Apia"}), {of(kind)}, {{value}}, losses);
    EXPECT_EQ(loss_in(losses), loss) << value;
  }
}

TEST(SequenceFile, RecordCompressedAndMergedFilesAreUnderstood) {
  const std::string record = "\0\2hi"s;
  ByteBuffer compressed;
  Compressor(Codec::kDeflate, Wrapping::kHadoop).append(record, compressed);
  for (const std::string& bytes :
       {file_of({.value_class = "Emp", .codec = Codec::kDeflate}, "12345678", std::string(compressed.view())),
        file_of({.key_class = "Emp", .value_class = std::string(sequence::kNullWritable)}, record, "")})
    EXPECT_EQ(read(*sequence_file(), bytes, Schema{of(Kind::kString)}).rows, Rows{{"hi"}});
}

TEST(SequenceFile, ADecimalOfAnotherScaleIsFitted) {
  const std::string bytes = file_of({.value_class = "Emp"}, "", "\0"s + big_endian(-2) + "\0\3-15"s);
  EXPECT_EQ(read(*sequence_file(), bytes, Schema{decimal(6, 2)}).rows, Rows{{"-1500.00"}});
  EXPECT_EQ(loss_in(read(*sequence_file(), bytes, Schema{decimal(5, 2)}).losses), Loss::kRange);
}

TEST(SequenceFile, AFileWithoutColumnsNeedsTheRightOnes) {
  const std::string bytes = recorded("pg-sequence/part-m-00000");
  EXPECT_THAT([&] { read(*sequence_file(), bytes); }, fails_with(ErrorKind::kUsage, "Ordinary"));
  EXPECT_THAT([&] { read(*sequence_file(), bytes, Schema{of(Kind::kInt32)}); },
              fails_with(ErrorKind::kData, "other columns"));
  EXPECT_THAT([] { read(*sequence_file(), file_of({.value_class = "org.apache.hadoop.io.Text"}, "", "\0"s)); },
              fails_with(ErrorKind::kData, "not Sqoop's records"));
}

TEST(SequenceFile, TruncationNamesTheFileAndOffset) {
  for (const Codec codec : {Codec::kNone, Codec::kGzip}) {
    const auto format = sequence_file({.codec = codec});
    const std::string whole = write(*format, documents(), {{"1", "body"}});
    const size_t header = write(*format, documents(), {}).size();
    for (size_t size = 0; size < whole.size(); ++size) {
      if (size == header) continue;
      EXPECT_THAT([&] { read(*format, whole.substr(0, size)); }, fails_at_an_offset());
    }
  }
}

TEST(SequenceFile, DamageIsSurvived) {
  const Schema columns = postgres_ordinary();
  expect_damage_is_survived(*sequence_file(), recorded("pg-sequence/part-m-00000"), columns);
  expect_damage_is_survived(*sequence_file(), recorded("pg-sequence-snappy/part-m-00000"), columns);
  expect_damage_is_survived(*sequence_file(), write(*sequence_file(), {decimal(9, 2)}, {{"1.50"}}), columns);
}

RC_GTEST_PROP(SequenceFile, JavasMillisecondsGiveBackTheirDay, ()) {
  Zone zone("Europe/Amsterdam");
  const int32_t days = *rc::gen::resize(100, rc::gen::inRange(-2'500'000, 3'000'000));
  const auto millis = to_java_millis(days, 43'200'000'000, zone);
  RC_PRE(millis.exists);
  const CalendarFields fields = from_java_millis(millis.instant, zone).value_or(CalendarFields{});
  RC_ASSERT(fields.days == days);
  RC_ASSERT(fields.micros_of_day == 43'200'000'000);
}

}  // namespace
}  // namespace ladle::samples
