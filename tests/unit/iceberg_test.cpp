#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "catalog/iceberg/transform.h"
#include "core/error.h"
#include "core/strings.h"
#include "types/utf8.h"

namespace ladle::iceberg {
namespace {

Type iceberg_type(std::string_view name) { return parse_type(name).value_or(Type{}); }

Value transformed(std::string_view name, std::string_view type_name, const Value& value) {
  const Transform transform = Transform::parse(name).value_or(Transform{});
  const Type type = iceberg_type(type_name);
  return value_at(transform.result(type).column(""), transform.apply(type, repeated(type.column(""), value, 1)), 0);
}

// The hashes are those of the specification's appendix.
TEST(IcebergTransform, BucketsByTheHashesOfTheSpecification) {
  const auto expect_hash = [](std::string_view type, const Value& value, int32_t hash) {
    EXPECT_TRUE(transformed("bucket[2147483647]", type, value) == Value(Int128{hash & INT32_MAX})) << type;
  };
  expect_hash("int", Int128{34}, 2017239379);
  expect_hash("long", Int128{34}, 2017239379);
  expect_hash("decimal(4,2)", Int128{1420}, -500754589);
  expect_hash("decimal(38,2)", Int128{1420}, -500754589);
  expect_hash("date", Int128{17486}, -653330422);
  expect_hash("time", Int128{81'068'000'000}, -662762989);
  expect_hash("timestamptz", Int128{1'510'871'468'000'001}, -1207196810);
  expect_hash("string", std::string("iceberg"), 1210000089);
  expect_hash("binary", std::string("\0\1\2\3", 4), -188683207);
}

TEST(IcebergTransform, RoundsDownBeforeZero) {
  for (const char* period : {"year", "month", "day", "hour"})
    EXPECT_TRUE(transformed(period, "timestamp", Int128{-1}) == Value(Int128{-1})) << period;
  EXPECT_TRUE(transformed("truncate[10]", "int", Int128{-1}) == Value(Int128{-10}));
}

TEST(IcebergTransform, RefusesAResultThatItsTypeCannotHold) {
  EXPECT_THROW(transformed("truncate[10]", "int", Int128{INT32_MIN}), Error);
  EXPECT_THROW(transformed("truncate[50]", "decimal(3,2)", Int128{-999}), Error);
  EXPECT_THROW(transformed("hour", "timestamp", Int128{INT64_MAX - 1}), Error);
}

TEST(IcebergBounds, OfAPromotedColumnKeepTheirValue) {
  EXPECT_TRUE(from_bytes(iceberg_type("long"), to_bytes(iceberg_type("int"), Int128{-7})) == Value(Int128{-7}));
  EXPECT_TRUE(from_bytes(iceberg_type("double"), to_bytes(iceberg_type("float"), 0.5)) == Value(0.5));
  EXPECT_TRUE(from_bytes(iceberg_type("timestamp"), "four") == Value());
}

RC_GTEST_PROP(IcebergBounds, OfADecimalReadBack, (int64_t high, uint8_t shift)) {
  const Value value = Int128{high} * (Int128{1} << (shift % 63));
  const Type type = iceberg_type("decimal(38,0)");
  RC_ASSERT(static_cast<bool>(from_bytes(type, to_bytes(type, value)) == value));
}

RC_GTEST_PROP(IcebergBounds, ThatAreCutShortStillEncloseTheString, ()) {
  const auto edges = rc::gen::element<uint32_t>('a', 0x7F, 0x7FF, 0xD7FF, 0xFFFF, 0x10FFFF);
  std::string text;
  for (const uint32_t point : *rc::gen::container<std::vector<uint32_t>>(edges)) append_utf8(text, point);
  const Type type = iceberg_type("string");
  const std::string lower(prefix_of(type, text, 2));
  RC_ASSERT(is_utf8(lower) && lower <= text);
  if (const auto upper = short_upper_bound(type, text, 2)) {
    RC_ASSERT(is_utf8(*upper) && *upper >= text && prefix_of(type, *upper, 2) == *upper);
  } else {
    RC_ASSERT(lower == "\U0010FFFF\U0010FFFF");
  }
}

}  // namespace
}  // namespace ladle::iceberg
