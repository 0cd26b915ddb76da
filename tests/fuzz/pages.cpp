// PostgreSQL's pages, as --direct reads them. An input is a page without the zeros in its middle.

#include <array>

#include "core/error.h"
#include "db/postgres/decode.h"
#include "db/postgres/heap_page.h"
#include "targets.h"

namespace ladle::fuzz {
namespace {

using namespace std::string_view_literals;
using db::postgres::kHeapPageBytes;
using db::postgres::kMostTuplesOnPage;

/// The page's header and four line pointers.
constexpr size_t kPageHead = 40;

struct StoredSample {
  uint32_t oid;
  int32_t modifier;
  int16_t length;
  uint8_t alignment;
  std::string_view value;
};

constexpr std::string_view kStoredNumeric = "\x0F\x80\x81\x0C\0\x88\x13"sv;
constexpr uint32_t kSomeEnum = 20'000;
constexpr auto kStoredSamples = std::to_array<StoredSample>({
    {20, -1, 8, 8, "12345678"},
    {1114, -1, 8, 8, "1234567\0"sv},
    {1082, -1, 4, 4, "12\0\0"sv},
    {kSomeEnum, -1, 4, 4, "\7\0\0\0"sv},
    {25, -1, -1, 4, "\x20\0\0\0text"sv},
    {21, -1, 2, 2, "12"},
    {16, -1, 1, 1, "\1"},
    {2950, -1, 16, 1, "0123456789abcdef"},
    {19, -1, 64, 1, "name"},
    {1700, -1, -1, 4, kStoredNumeric},
    {1700, (12 << 16) + 3 + 4, -1, 4, kStoredNumeric},
    {1700, (38 << 16) + 10 + 4, -1, 4, kStoredNumeric},
});

struct StoredTable {
  StoredTable() {
    for (const auto& [oid, modifier, length, alignment, value] : kStoredSamples) {
      const db::ResultColumn source = db::postgres::describe_type("c", oid, modifier, 2);
      const db::Fetch fetch = db::postgres::fetch_for(source, {source.column.kind});
      attributes.push_back({.length = length, .alignment = alignment, .column = schema.size()});
      schema.push_back(fetch.column);
      decoders.push_back(
          db::postgres::stored_decoder(fetch, length, [](uint32_t) { return db::postgres::EnumLabels{{7, "red"}}; }));
    }
  }

  std::vector<db::postgres::HeapAttribute> attributes;
  Schema schema;
  std::vector<db::Decoder> decoders;
};

void parse_page(std::string_view input) {
  static const StoredTable table;
  const std::string_view head = input.substr(0, kPageHead);
  const std::string_view tail = input.substr(head.size(), kHeapPageBytes - kPageHead);
  // With no padding, so that any read past the end shows.
  std::vector<char> page(kHeapPageBytes);
  put(page.data(), head);
  put(page.data() + page.size() - tail.size(), tail);
  std::vector<db::Cell> cells(table.schema.size() * kMostTuplesOnPage);
  const auto rows = db::postgres::locate_heap_values({page.data(), page.size()}, table.attributes,
                                                     {.first = cells.data(), .stride = kMostTuplesOnPage, .origin = 0});
  if (!rows) fail(ErrorKind::kData, "The page is left to the server.");

  page.resize(kHeapPageBytes + kPadding);
  Batch batch{.rows = static_cast<int64_t>(*rows)};
  LossLog losses;
  for (size_t i = 0; i < table.schema.size(); ++i) {
    const auto column = std::span(cells).subspan(i * kMostTuplesOnPage, *rows);
    for (const auto& [offset, size] : column)
      require(size == db::Cell::kNull || (size >= 0 && size_t{offset} + size <= kHeapPageBytes),
              "cells are in the page");
    batch.columns.push_back(table.decoders[i]({page.data(), column}, table.schema[i], {.log = &losses, .column = i}));
  }
  consume(table.schema, batch);
}

Seeds page_seeds() {
  constexpr uint8_t kTupleHeader = 24;
  std::string tuple(kTupleHeader, '\0');
  store_little<uint16_t>(&tuple[18], kStoredSamples.size());
  store_little<uint16_t>(&tuple[20], 0x0902);  // Committed, not deleted, with values of varying length.
  tuple[22] = kTupleHeader;
  for (const StoredSample& sample : kStoredSamples) {
    tuple += sample.value;
    if (sample.length > 0) tuple.resize(tuple.size() - sample.value.size() + sample.length);
  }
  const size_t start = (kHeapPageBytes - tuple.size()) & ~size_t{7};
  std::string head(kPageHead, '\0');
  char* at = &head[10];
  // Visible to all; the ends of the line pointers, the free space and the rows; the size and version.
  for (const size_t number : {size_t{4}, kPageHead, start, kHeapPageBytes, kHeapPageBytes + 4})
    at = store_little<uint16_t>(at, number);
  store_little<uint32_t>(&head[24], start | (1 << 15) | (tuple.size() << 17));
  tuple.resize(kHeapPageBytes - start);
  return {head + tuple};
}

constexpr std::array kPageTargets = {Target{.name = "heap", .parse = parse_page, .seeds = page_seeds}};

}  // namespace

std::span<const Target> page_targets() { return kPageTargets; }

}  // namespace ladle::fuzz
