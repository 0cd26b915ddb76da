#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>
#include <set>

#include "connector/formats.h"
#include "core/strings.h"
#include "format_support.h"
#include "types/calendar.h"
#include "types/print.h"

namespace ladle::format_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// A format with one of its codecs.
struct Variant {
  FileFormat format;
  Codec codec;
};

std::vector<Variant> all_variants() {
  using enum Codec;
  const std::vector<std::pair<FileFormat, std::vector<Codec>>> formats = {
      {FileFormat::kText, {kNone, kGzip, kDeflate, kBzip2, kSnappy, kLz4, kZstd}},
      {FileFormat::kParquet, {kNone, kGzip, kDeflate, kSnappy, kLz4, kZstd}},
      {FileFormat::kAvro, {kNone, kDeflate, kBzip2, kSnappy, kZstd}},
      {FileFormat::kSequence, {kNone, kGzip, kDeflate, kBzip2, kSnappy, kLz4, kZstd}},
      {FileFormat::kOrc, {kNone, kGzip, kDeflate, kSnappy, kLz4, kZstd}},
  };
  std::vector<Variant> variants;
  for (const auto& [format, codecs] : formats) {
    for (const Codec codec : codecs) variants.push_back({format, codec});
  }
  return variants;
}

std::string variant_name(const testing::TestParamInfo<Variant>& info) {
  constexpr std::array kCodecs = {"none", "gzip", "deflate", "bzip2", "snappy", "lz4", "zstd"};
  return fmt::format("{}_{}", name_of(info.param.format), kCodecs.at(std::to_underlying(info.param.codec)));
}

/// Draws schemas, values and options from a seed, favouring the awkward ones.
class Draw {
 public:
  explicit Draw(uint64_t seed) : random_(seed) {}

  int64_t between(int64_t least, int64_t most) { return std::uniform_int_distribution(least, most)(random_); }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Column column(int index, Kind kind) {
    Column drawn{.name = fmt::format("c{}", index), .kind = kind};
    if (kind == Kind::kDecimal) {
      drawn.precision = one_of({1, 9, 10, 18, 19, 38, static_cast<int>(between(1, 38))});
      drawn.scale = between(0, drawn.precision);
    }
    if (drawn.is_temporal()) drawn.jdbc = JdbcType::kTimestamp;
    if (kind == Kind::kDate) drawn.jdbc = JdbcType::kDate;
    if (kind == Kind::kTime) drawn.jdbc = JdbcType::kTime;
    return drawn;
  }

  Schema schema() {
    Schema drawn;
    for (int i = between(1, 6); i > 0; --i) {
      const auto kind = static_cast<Kind>(between(0, std::to_underlying(Kind::kBinary) + 3));
      drawn.push_back(column(i, kind == Kind::kEpochMillis || kind > Kind::kBinary ? Kind::kString : kind));
    }
    return drawn;
  }

  Batch batch(const Schema& schema, int64_t rows) {
    Batch drawn{.rows = rows};
    for (const Column& column : schema) {
      ArrayBuilder builder(column, rows);
      const int null_rarity = one_of({1, 3, 3, 10, 1'000'000, 1'000'000});
      for (int64_t row = 0; row < rows; ++row) {
        const bool is_null = one_in(null_rarity);
        if (is_null) builder.set_null(row);
        if (!column.holds_bytes()) {
          const Int128 bits = is_null ? 0 : fixed_value(column);
          std::memcpy(builder.values() + (row * value_width(column)), &bits, value_width(column));
        } else if (!is_null) {
          builder.set_bytes(row, bytes_value(column));
        }
      }
      drawn.columns.push_back(builder.finish());
    }
    return drawn;
  }

  TextOptions text_options() {
    TextOptions text;
    if (!one_in(3)) {
      text = {.field = one_of({",", "\t", "\1", "§", "😀", " ", "-"}),
              .record = one_of({"\n", "\n", "\r", "|", "¶"}),
              .enclose = one_of({"", "\"", "'", "«"}),
              .escape = one_of({"", "\\", "\\", "\"", "«", "¦"}),
              .own_delimiters = true};
      text.enclose_all = !text.enclose.empty() && one_in(2);
    }
    if (one_in(3)) text.null_string = one_of({"\\N", "NULL", ""});
    if (one_in(3)) text.null_non_string = one_of({"\\N", "NULL", ""});
    return text;
  }

 private:
  int64_t often_extreme(int64_t least, int64_t most) {
    return one_of<int64_t>(
        {least, most, between(std::max<int64_t>(least, 0), 9), between(least, most), between(least, most)});
  }

  Int128 fixed_value(const Column& column) {
    constexpr int64_t kFirstDay = days_from_civil({1, 1, 1});
    constexpr int64_t kLastDay = days_from_civil({9999, 12, 31});
    switch (column.kind) {
      case Kind::kBoolean: return between(0, 1);
      case Kind::kInt32: return often_extreme(INT32_MIN, INT32_MAX);
      case Kind::kFloat: return one_of<int64_t>({0x7F800000, 0x7FC00000, 0x80000000, 1, between(0, UINT32_MAX)});
      case Kind::kDecimal: {
        const Int128 limit = kPowersOfTen.at(column.precision);
        const Int128 any = ((Int128{between(0, INT64_MAX)} << 64) | random_()) % limit;
        return one_of<Int128>({limit - 1, any, any / 1000, 0}) * one_of({1, -1});
      }
      case Kind::kDate: return often_extreme(kFirstDay, kLastDay);
      case Kind::kTime: return often_extreme(0, kMicrosPerDay - 1);
      case Kind::kTimestamp:
      case Kind::kInstant:
        return one_in(5) ? between(-3'000'000, -1'000'001)
                         : often_extreme(kFirstDay * kMicrosPerDay, ((kLastDay + 1) * kMicrosPerDay) - 1);
      default: return often_extreme(INT64_MIN, INT64_MAX);
    }
  }

  std::string bytes_value(const Column& column) {
    if (column.kind == Kind::kNumberText)
      return one_of({"0", "-0.050", "123456789012345678901234567890123456789012345678901.5", "7"});
    std::string value;
    for (int i = one_of({0, 1, 1, 2, 3, 12}); i > 0; --i) {
      if (column.kind == Kind::kBinary || one_in(20)) {
        value += static_cast<char>(between(0, column.kind == Kind::kBinary ? 255 : 127));
      } else {
        value += one_of({"null",   "NULL",
                         "\\N",    "\\",
                         "\"",     "\"",
                         "'",      ",",
                         "\n",     "\r",
                         "\t",     "|",
                         " ",      "§",
                         "¶",      "«",
                         "¦",      "©",
                         "😀",     "😁",
                         "\uFEFF", "a plain stretch that is longer than a vector"});
      }
    }
    return value;
  }

  std::mt19937_64 random_;
};

struct Written {
  Schema stored;
  std::string bytes;
  /// Those for which the writer reported no loss.
  Rows rows;
};

class FormatConformance : public testing::TestWithParam<Variant> {
 protected:
  static bool is_text() { return GetParam().format == FileFormat::kText; }
  std::string path() const { return "/lake/part-m-00000" + make_format(options_)->extension(); }

  static bool lost_nothing(const LossLog& losses) { return !losses.refused() && losses.counts().empty(); }

  // As an import does it. Nothing if a loss was reported.
  std::optional<Written> try_write(const Schema& schema, const std::vector<Batch>& batches) const {
    const auto format = make_format(options_);
    Written written{.stored = format->stored_as(schema)};
    StringOutput file;
    const auto writer = format->open_writer(written.stored, file);
    LossLog before_the_format;
    LossLog losses;
    for (Batch batch : batches) {
      for (size_t i = 0; i < schema.size(); ++i) {
        batch.columns[i] =
            make_converter(schema[i], written.stored[i], Zone(), false)(batch.columns[i], {&before_the_format, i});
      }
      append_rows(written.rows, written.stored, batch);
      writer->write(batch, losses);
    }
    writer->finish();
    written.bytes = std::move(file.bytes);
    label_ = file.label;
    return lost_nothing(losses) ? std::optional(std::move(written)) : std::nullopt;
  }

  Written write(const Schema& schema, const std::vector<Batch>& batches) const {
    auto written = try_write(schema, batches);
    if (!written) throw std::logic_error("the writer reported a loss");
    return std::move(*written);
  }

  // The reader is told no more than a user would tell it.
  template <class Use>
  auto with_reader(const Schema& stored, std::string bytes, Use use) const {
    StringInput file(path(), std::move(bytes), label_);
    const auto format = make_format({.format = options_.format, .text = options_.text});
    return use(*format->open_reader(file, tell_columns_ ? std::optional(stored) : std::nullopt));
  }

  Rows read(const Schema& stored, std::string bytes) const {
    return with_reader(stored, std::move(bytes), [](FileReader& reader) {
      LossLog losses;
      Rows rows = read_rows(reader, losses);
      if (!lost_nothing(losses)) fail(ErrorKind::kData, "A value of part-m-00000 does not fit.");
      return rows;
    });
  }

  Written sample(int64_t rows) const {
    Draw draw(7);
    // The decimal is narrow, since liborc spends seconds rescaling a wide one whose scale is corrupt.
    const Schema schema = {draw.column(1, Kind::kInt64), draw.column(2, Kind::kString),
                           decimal_column("c3", JdbcType::kDecimal, 18, 2), draw.column(4, Kind::kBinary),
                           draw.column(5, Kind::kDate)};
    return write(schema, {draw.batch(schema, rows)});
  }

  FormatOptions options_{.format = GetParam().format, .codec = GetParam().codec};
  bool tell_columns_ = is_text();
  /// Of the file that was last written.
  mutable std::string label_;
};

TEST_P(FormatConformance, RandomTablesReadBackUnlessTheWriterReportsALoss) {
  const auto property = [&] {
    Draw draw(*rc::gen::resize(rc::kNominalSize, rc::gen::noShrink(rc::gen::arbitrary<uint64_t>())));
    options_.types = draw.one_of({TypeSystem::kLogical, TypeSystem::kLogical, TypeSystem::kSqoop});
    options_.record.real_decimals = draw.one_in(2);
    if (is_text()) options_.text = draw.text_options();
    const Schema schema = draw.schema();
    std::vector<Batch> batches;
    for (int i = draw.between(1, 3); i > 0; --i) batches.push_back(draw.batch(schema, draw.one_of({1, 2, 9, 20})));

    const auto written = try_write(schema, batches);
    RC_PRE(written.has_value());
    RC_LOG() << testing::PrintToString(is_text() ? written->bytes : "");
    RC_ASSERT(read(written->stored, written->bytes) == written->rows);
  };
  EXPECT_TRUE(rc::check(property));
}

TEST_P(FormatConformance, ManyBatchesAndBlocksReadBack) {
  const Written written = sample(30'000);
  EXPECT_TRUE(read(written.stored, written.bytes) == written.rows);
}

TEST_P(FormatConformance, AFileWithNoRowsKeepsItsColumns) {
  const Written written = write({{.name = "id", .kind = Kind::kInt64}, {.name = "name"}}, {});
  EXPECT_EQ(read(written.stored, written.bytes), Rows{});
  EXPECT_THAT(with_reader(written.stored, written.bytes, [](FileReader& reader) { return names_of(reader.schema()); }),
              testing::ElementsAre("id", "name"));
}

TEST_P(FormatConformance, AFileIsRecognisedByItsBytes) {
  StringInput file("/lake/renamed", sample(5).bytes);
  EXPECT_EQ(detect_format(file), options_.format);
}

TEST_P(FormatConformance, BatchesStaySmallWhenValuesAreLarge) {
  const Schema schema = {{.name = "body"}};
  ArrayBuilder builder(schema[0], 4);
  for (int64_t row = 0; row < 4; ++row) builder.set_bytes(row, std::string(size_t{256} << 10, 'x'));
  const Written written = write(schema, std::vector(24, Batch{.rows = 4, .columns = {builder.finish()}}));
  with_reader(written.stored, written.bytes, [](FileReader& reader) {
    LossLog losses;
    int64_t rows = 0;
    reader.read(losses, [&](const Batch& batch) {
      rows += batch.rows;
      EXPECT_LE(batch.columns[0].all_bytes().size(), size_t{8} << 20);
    });
    EXPECT_EQ(rows, 96);
  });
}

class DamagedFile : public FormatConformance {};

TEST_P(DamagedFile, TruncationAtAnyPointNamesTheFileAndOffset) {
  const Written written = sample(12);
  const bool has_no_end_mark = options_.format == FileFormat::kAvro || options_.format == FileFormat::kSequence;
  std::set<size_t> unnoticed;
  for (size_t size = 1; size < written.bytes.size(); ++size) {
    Rows rows;
    const std::string error = data_error([&] { rows = read(written.stored, written.bytes.substr(0, size)); });
    if (error.empty() && has_no_end_mark) {
      ASSERT_TRUE(rows.size() < written.rows.size() && std::equal(rows.begin(), rows.end(), written.rows.begin()))
          << size;
      // Only a cut between two blocks or records makes a valid shorter file.
      ASSERT_TRUE(unnoticed.insert(rows.size()).second) << size;
      continue;
    }
    ASSERT_THAT(error, AllOf(HasSubstr(path()), HasSubstr("offset"))) << size << " of " << written.bytes.size();
  }
}

// Most of these formats have no checksum, so a changed byte may just be another value.
TEST_P(DamagedFile, AChangedByteGivesRowsOrADataErrorThatNamesTheFile) {
  const Written written = sample(12);
  tell_columns_ = true;  // A SequenceFile whose metadata is lost looks like one of Sqoop's.
  int located = 0;
  for (size_t at = 0; at < written.bytes.size(); ++at) {
    std::string bytes = written.bytes;
    bytes[at] = static_cast<char>(bytes[at] ^ (at % 2 == 0 ? 0xFF : 0x14));
    const std::string error = data_error([&] { read(written.stored, bytes); });
    ASSERT_TRUE(error.empty() || error.contains("part-m-00000")) << at << ": " << error;
    located += error.contains("offset") ? 1 : 0;
  }
  EXPECT_GT(located, 0);
}

std::vector<Variant> variants_with_structure() {
  std::vector<Variant> variants = all_variants();
  std::erase_if(variants, [](const Variant& v) { return v.format == FileFormat::kText && v.codec == Codec::kNone; });
  return variants;
}

INSTANTIATE_TEST_SUITE_P(Formats, FormatConformance, testing::ValuesIn(all_variants()), variant_name);
INSTANTIATE_TEST_SUITE_P(Formats, DamagedFile, testing::ValuesIn(variants_with_structure()), variant_name);

}  // namespace
}  // namespace ladle::format_test
