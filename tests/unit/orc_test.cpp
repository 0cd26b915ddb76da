// What we write, as liborc reads it when it goes by the index.

#include <gtest/gtest.h>

#include <fstream>
#include <orc/OrcFile.hh>
#include <random>

#include "core/random_name.h"
#include "format/orc/format.h"
#include "format_support.h"
#include "types/utf8.h"

namespace ladle::orc_test {
namespace {

using format_test::Rows;

constexpr int64_t kRows = 43'211;

// Stretches that are constant, rise, fall, jump to the extremes or are NULL, of lengths that ignore runs and groups.
std::vector<std::optional<int64_t>> stretches(std::mt19937_64& random) {
  std::vector<std::optional<int64_t>> values;
  while (values.size() < kRows) {
    const uint64_t manner = random() % 7;
    const auto bits = static_cast<int>(random() % 64);
    uint64_t value = static_cast<int64_t>(random()) >> (random() % 64);
    for (uint64_t left = manner == 6 ? random() % 12'000 : random() % 1500; left > 0; --left) {
      const uint64_t noise = random() >> bits;
      if (manner == 1) value += bits;
      if (manner == 2) value += noise >> 12;
      if (manner == 3) value -= noise >> 12;
      if (manner == 4 || manner == 5) value = noise;
      const bool is_null = manner == 6 || (manner == 5 && random() % 3 == 0);
      values.push_back(is_null ? std::nullopt : std::optional(static_cast<int64_t>(value)));
    }
  }
  values.resize(kRows);
  return values;
}

std::unique_ptr<orc::Reader> written(const Schema& schema, const Rows& rows, Codec codec) {
  LossLog losses;
  const std::string path = testing::TempDir() + "ladle-" + random_name();
  std::ofstream(path) << format_test::write_rows(*orc_format::make_format({.format = FileFormat::kOrc, .codec = codec}),
                                                 schema, rows, losses);
  auto reader = orc::createReader(orc::readLocalFile(path), {});
  std::remove(path.c_str());
  return reader;
}

template <class Vector>
const Vector& field(const orc::ColumnVectorBatch& batch, size_t column) {
  return dynamic_cast<const Vector&>(*dynamic_cast<const orc::StructVectorBatch&>(batch).fields[column]);
}

template <class Statistics>
const Statistics& as(const orc::ColumnStatistics* statistics) {
  return dynamic_cast<const Statistics&>(*statistics);
}

TEST(Orc, ASeekToAnyGroupFindsItsRowsWithinItsBounds) {
  const Schema schema{{.name = "n", .kind = Kind::kInt64},
                      {.name = "is_odd", .kind = Kind::kBoolean},
                      {.name = "text"},
                      decimal_column("exact", JdbcType::kDecimal, 20, 0)};
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::mt19937_64 random(seed);
    const auto values = stretches(random);
    Rows rows;
    for (const auto& value : values) {
      const auto text = value.transform([](int64_t n) { return std::to_string(n); });
      rows.push_back({text, value.transform([](int64_t n) { return fmt::to_string(n % 2 != 0); }), text, text});
    }
    const auto reader = written(schema, rows, seed % 2 == 0 ? Codec::kNone : Codec::kSnappy);
    const auto cursor = reader->createRowReader();
    const auto index = reader->getStripeStatistics(0);
    const auto batch = cursor->createRowBatch(10'000);
    for (const uint32_t group : {3, 1, 4, 0, 2}) {
      cursor->seekToRow(uint64_t{10'000} * group);
      ASSERT_TRUE(cursor->next(*batch));
      std::vector<int64_t> present;
      for (size_t row = 0; row < batch->numElements; ++row) {
        const auto& value = values[(size_t{10'000} * group) + row];
        for (size_t column = 0; column < schema.size(); ++column) {
          const auto& vector = field<orc::ColumnVectorBatch>(*batch, column);
          ASSERT_EQ(!vector.hasNulls || vector.notNull.data()[row] != 0, value.has_value()) << seed;
        }
        if (!value) continue;
        present.push_back(*value);
        const auto& texts = field<orc::StringVectorBatch>(*batch, 2);
        ASSERT_EQ(field<orc::LongVectorBatch>(*batch, 0).data.data()[row], *value) << seed;
        ASSERT_EQ(field<orc::LongVectorBatch>(*batch, 1).data.data()[row], *value & 1) << seed;
        ASSERT_EQ(std::string(texts.data.data()[row], texts.length.data()[row]), std::to_string(*value)) << seed;
        ASSERT_EQ(field<orc::Decimal128VectorBatch>(*batch, 3).values.data()[row], *value) << seed;
      }
      const auto& counts = *index->getRowIndexStatistics(1, group);
      EXPECT_EQ(counts.getNumberOfValues(), present.size());
      EXPECT_EQ(counts.hasNull(), present.size() < batch->numElements);
      if (present.empty()) continue;
      const auto& bounds = as<orc::IntegerColumnStatistics>(&counts);
      EXPECT_EQ(bounds.getMinimum(), std::ranges::min(present));
      EXPECT_EQ(bounds.getMaximum(), std::ranges::max(present));
    }
  }
}

TEST(Orc, TheBoundsOfLongTextAreShortAndStillHoldIt) {
  for (const std::string letter : {"a", "\x7F", "é", "ÿ", "数", "😀"}) {
    std::string text = letter == "é" ? "x" : "";
    while (text.size() < 100'000) text += letter;
    const auto statistics = written({{.name = "text"}}, {{text}}, Codec::kNone)->getColumnStatistics(1);
    const auto& bounds = as<orc::StringColumnStatistics>(statistics.get());
    EXPECT_TRUE(bounds.getMinimum() < text && text < bounds.getMaximum()) << letter;
    for (const std::string& bound : {bounds.getMinimum(), bounds.getMaximum()})
      EXPECT_TRUE(bound.size() < 1100 && is_utf8(bound)) << letter;
  }
}

}  // namespace
}  // namespace ladle::orc_test
