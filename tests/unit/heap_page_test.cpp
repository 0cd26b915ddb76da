#include "db/postgres/heap_page.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "core/error.h"
#include "db/postgres/decode.h"
#include "types/convert.h"

namespace ladle::db::postgres {
namespace {

using namespace std::string_literals;

using HeapValues = std::vector<std::optional<std::string>>;

// smallint, text, an unwanted bigint, and text.
constexpr std::array<HeapAttribute, 4> kSampleAttributes = {{{2, 2, 0}, {-1, 4, 1}, {8, 8, {}}, {-1, 4, 2}}};

/// A page as the server would write it, with a redirecting, a dead and an unused line pointer among the normal ones.
struct SampleHeapPage {
  SampleHeapPage() {
    set<uint16_t>(10, 0x0005);
    set<uint16_t>(16, 8192);
    set<uint16_t>(18, 0x2004);
    add_line(2 | (2 << 15));
    first_tuple = add_tuple(0, "\1\0\7ab\0\0\0"s + "12345678" + "\3");
    add_line(3 << 15);
    add_tuple(0b1001, "\2\0\0\0\x30\2\0\0"s + std::string(136, 'x'));
    add_line(0);
  }

  template <class T>
  void set(size_t at, T value) {
    store_little(&bytes[at], value);
  }

  void add_line(uint32_t pointer) {
    set(lower, pointer);
    set<uint16_t>(12, lower += 4);
  }

  size_t add_tuple(uint8_t present, const std::string& data) {
    upper = (upper - 24 - data.size()) & ~size_t{7};
    set<uint16_t>(14, upper);
    set<uint16_t>(upper + 18, 0x8004);
    set<uint16_t>(upper + 20, present == 0 ? 0x0902 : 0x0903);
    set<uint16_t>(upper + 22, 24 | (present << 8));
    put(&bytes[upper + 24], data);
    add_line(upper | (1 << 15) | ((24 + data.size()) << 17));
    return upper;
  }

  /// Column by column.
  std::optional<HeapValues> located() const {
    std::vector<Cell> cells(3 * kMostTuplesOnPage);
    const auto rows = locate_heap_values({bytes.data(), bytes.size()}, kSampleAttributes,
                                         {.first = cells.data(), .stride = kMostTuplesOnPage, .origin = 0});
    if (!rows) return std::nullopt;
    HeapValues values;
    for (size_t column = 0; column < 3; ++column) {
      for (const Cell& cell : std::span(cells).subspan(column * kMostTuplesOnPage, *rows)) {
        if (cell.size == Cell::kNull) {
          values.emplace_back();
          continue;
        }
        if (cell.size < 0 || size_t{cell.offset} + cell.size > bytes.size()) throw std::out_of_range("cell");
        values.emplace_back(std::string(bytes.data() + cell.offset, cell.size));
      }
    }
    return values;
  }

  // With no padding, so that a sanitizer sees any read past the end.
  std::vector<char> bytes = std::vector<char>(kHeapPageBytes);
  size_t lower = 24;
  size_t upper = kHeapPageBytes;
  size_t first_tuple = 0;
};

TEST(HeapPage, ValuesAreFoundPastNullsPaddingAndBothKindsOfHeader) {
  EXPECT_EQ(SampleHeapPage().located(), (HeapValues{"\1\0"s, "\2\0"s, "ab", std::nullopt, "", std::string(136, 'x')}));
}

TEST(HeapPage, AnythingUnusualIsLeftToTheServer) {
  const size_t first = SampleHeapPage().first_tuple;
  const size_t second = SampleHeapPage().upper;
  const std::vector<std::tuple<std::string_view, size_t, uint8_t>> changes = {
      {"not all-visible", 10, 0x01},
      {"an unknown flag", 10, 0x0C},
      {"a special area", 17, 0x1F},
      {"another version", 18, 5},
      {"another size", 19, 0x40},
      {"an attribute fewer", first + 18, 3},
      {"an attribute more", first + 18, 5},
      {"marked as having TOAST", first + 20, 0x06},
      {"a longer header", first + 22, 32},
      {"a TOAST pointer", first + 26, 1},
      {"a value past the end", first + 40, 5},
      {"a compressed value", second + 28, 0x32},
      {"bytes after the last value", second + 28, 0x2C},
  };
  for (const auto& [what, at, byte] : changes) {
    SampleHeapPage page;
    page.set(at, byte);
    EXPECT_EQ(page.located(), std::nullopt) << what;
  }
  SampleHeapPage page;
  page.bytes.pop_back();
  EXPECT_EQ(page.located(), std::nullopt);
}

RC_GTEST_PROP(HeapPage, NoCellOfADamagedPageLiesOutsideIt, ()) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    SampleHeapPage page;
    for (int changes = *rc::gen::inRange(1, 4); changes > 0; --changes) {
      const size_t base = *rc::gen::element(size_t{4}, page.first_tuple, page.upper);
      page.set(base + *rc::gen::resize(100, rc::gen::inRange(6, 41)),
               *rc::gen::resize(100, rc::gen::arbitrary<char>()));
    }
    RC_ASSERT(page.located().value_or(HeapValues()).size() <= 3 * kMostTuplesOnPage);
  }
}

std::string stored_numeric_text(const std::string& value, Kind kind) {
  const Fetch fetch = fetch_for(describe_type("n", kNumericOid, (12 << 16) + 3 + 4, 0), {kind});
  const std::string padded = value + std::string(kPadding, '\0');
  const Cell cell{.offset = 0, .size = static_cast<int32_t>(value.size())};
  LossLog losses;
  const Array values = stored_decoder(fetch, -1, {})({padded.data(), {&cell, 1}}, fetch.column, {&losses, 0});
  return value_text(fetch.column, values, 0).value_or("NULL");
}

TEST(HeapPage, NumericsDecodeInTheShortAndTheLongForm) {
  for (const Kind kind : {Kind::kDecimal, Kind::kNumberText}) {
    EXPECT_EQ(stored_numeric_text("\x80\x81"s, kind), "0.000");
    EXPECT_EQ(stored_numeric_text("\xFF\xA1\x0A\x00"s, kind), "-0.001");
    // A cluster that was upgraded from before version 9.1 has even small numbers in the long form.
    EXPECT_EQ(stored_numeric_text("\x03\x40\x01\x00\x02\x00"s, kind), "-20000.000");
    for (const std::string& cut : {""s, "\x80"s, "\x03\x00"s, "\x80\x81\x01"s})
      EXPECT_THROW(stored_numeric_text(cut, kind), Error);
  }
  EXPECT_EQ(stored_numeric_text("\x00\xF0"s, Kind::kNumberText), "-Infinity");
}

}  // namespace
}  // namespace ladle::db::postgres
