#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "db/cells.h"

namespace ladle {
namespace {

// The mapping itself makes a NULL of every seventh row.
RC_GTEST_PROP(Array, MappingKeepsEachValueAndNullInItsRow, (uint32_t seed)) {
  const int rows = *rc::gen::inRange(0, 300);
  const unsigned nulls_in_ten = *rc::gen::element(0U, 1U, 5U, 9U, 10U);
  std::mt19937 random(seed);
  const std::string bytes = "abcdefghij" + std::string(kPadding, '-');
  std::vector<db::Cell> places(rows);
  for (db::Cell& cell : places) {
    cell = {.offset = static_cast<uint32_t>(random() % 5),
            .size = random() % 10 < nulls_in_ten ? db::Cell::kNull : static_cast<int32_t>(random() % 5)};
  }
  const db::Cells cells(bytes.data(), places);

  const Array texts = map_short_bytes({.kind = Kind::kString}, cells, 5, [&](int64_t row, char* to) {
    return row % 7 == 3 ? nullptr : put(to, cells[row]);
  });
  const Array sizes = map_values<int32_t>(
      {.kind = Kind::kInt32}, texts, [&](int64_t row) { return static_cast<int32_t>(texts.bytes(row).size()) + 1; });

  int64_t nulls = 0;
  for (int row = 0; row < rows; ++row) {
    const bool is_null = cells.is_null(row) || row % 7 == 3;
    nulls += static_cast<int>(is_null);
    RC_ASSERT(texts.is_null(row) == is_null);
    RC_ASSERT(sizes.is_null(row) == is_null);
    RC_ASSERT(texts.bytes(row) == (is_null ? "" : cells[row]));
    RC_ASSERT(sizes.get<int32_t>(row) == (is_null ? 0 : places[row].size + 1));
  }
  RC_ASSERT(texts.null_count() == nulls);
  RC_ASSERT(sizes.null_count() == nulls);
}

}  // namespace
}  // namespace ladle
