#include "db/sqlite/btree.h"

#include "core/error.h"

namespace ladle::db::sqlite {
namespace {

constexpr char kInteriorPage = 5;
constexpr char kLeafPage = 13;
constexpr size_t kInteriorHeaderBytes = 12;
constexpr size_t kLeafHeaderBytes = 8;
// SQLite's own limits.
constexpr int kDeepestTree = 20;
constexpr uint64_t kLongestRecord = 0x7FFF'FFFF;
// Pages that follow each other in the file are read together, up to this many bytes.
constexpr size_t kRunBytes = size_t{128} << 10;

/// Calls `take` with the page from the start of each cell on.
template <class Take>
void for_each_cell(std::string_view page, size_t header_bytes, Take take) {
  const size_t content = header_bytes + (2 * size_t{load_big<uint16_t>(&page[3])});
  if (content > page.size()) fail_damaged();
  for (size_t pointer = header_bytes; pointer < content; pointer += 2) {
    const size_t offset = load_big<uint16_t>(&page[pointer]);
    if (offset < content || offset + 4 > page.size()) fail_damaged();
    take(page.substr(offset));
  }
}

void append_children(std::string_view page, std::vector<uint32_t>& children) {
  if (page.front() != kInteriorPage) fail_damaged();
  for_each_cell(page, kInteriorHeaderBytes,
                [&](std::string_view cell) { children.push_back(load_big<uint32_t>(cell.begin())); });
  children.push_back(load_big<uint32_t>(&page[8]));
}

}  // namespace

void fail_damaged() {
  fail(ErrorKind::kData, "The SQLite database is malformed. PRAGMA integrity_check lists the damage.");
}

uint64_t take_long_varint(std::string_view& from) {
  uint64_t value = 0;
  for (size_t i = 0; i < from.size(); ++i) {
    const auto byte = static_cast<uint8_t>(from[i]);
    value = i == 8 ? (value << 8) | byte : (value << 7) | (byte & 0x7F);
    if (i == 8 || byte < 0x80) {
      from.remove_prefix(i + 1);
      return value;
    }
  }
  fail_damaged();
}

void TableTree::load(uint32_t first, size_t count, ByteBuffer& to) const {
  // The first page is the schema's.
  if (first < 2 || first + count - 1 > file_.pages) fail_damaged();
  to.clear();
  const std::span<char> room(to.reserve(count * file_.page_bytes), count * file_.page_bytes);
  file_.read(static_cast<int64_t>((first - 1) * file_.page_bytes), room);
  to.commit(room.data() + room.size());
}

std::vector<uint32_t> TableTree::branches(uint32_t root, size_t enough) {
  std::vector<uint32_t> level = {root};
  ByteBuffer page;
  for (int depth = 0; level.size() < enough; ++depth) {
    if (depth == kDeepestTree) fail_damaged();
    std::vector<uint32_t> below;
    for (const uint32_t number : level) {
      load(number, 1, page);
      // All leaves are equally deep.
      if (below.empty() && page.view().front() == kLeafPage) return level;
      append_children(page.view().substr(0, file_.usable_bytes), below);
    }
    level = std::move(below);
  }
  return level;
}

void TableTree::scan(std::span<const uint32_t> branches, const RowHandler& handler) {
  last_rowid_ = Int128{INT64_MIN} - 1;
  scan_level(branches, 0, handler);
}

void TableTree::scan_level(std::span<const uint32_t> pages, int depth, const RowHandler& handler) {
  if (depth == kDeepestTree) fail_damaged();
  ByteBuffer run;
  while (!pages.empty()) {
    const size_t most = std::min(pages.size(), kRunBytes / file_.page_bytes);
    size_t count = 1;
    while (count < most && pages[count] == pages.front() + count) ++count;
    load(pages.front(), count, run);
    for (size_t i = 0; i < count; ++i) {
      const std::string_view page = run.view().substr(i * file_.page_bytes, file_.usable_bytes);
      if (page.front() == kLeafPage) {
        // Only a root may be empty.
        if (depth > 0 && load_big<uint16_t>(&page[3]) == 0) fail_damaged();
        scan_leaf(page, handler);
      } else {
        std::vector<uint32_t> children;
        append_children(page, children);
        scan_level(children, depth + 1, handler);
      }
    }
    pages = pages.subspan(count);
  }
}

void TableTree::scan_leaf(std::string_view page, const RowHandler& handler) {
  for_each_cell(page, kLeafHeaderBytes, [&](std::string_view cell) {
    const uint64_t size = take_varint(cell);
    const auto rowid = static_cast<int64_t>(take_varint(cell));
    if (rowid <= std::exchange(last_rowid_, rowid)) fail_damaged();
    const bool overflows = size > file_.usable_bytes - 35;
    if (!overflows && size > cell.size()) fail_damaged();
    handler(rowid, overflows ? gather_record(cell, size) : cell.substr(0, size));
  });
}

// The cell has the record's start and the number of a page with more, which begins with the number of the next.
std::string_view TableTree::gather_record(std::string_view cell, uint64_t size) {
  const size_t per_page = file_.usable_bytes - 4;
  if (size > kLongestRecord || size / per_page > file_.pages) fail_damaged();
  const size_t least = ((file_.usable_bytes - 12) * 32 / 255) - 23;
  const size_t filling_last_page = least + ((size - least) % per_page);
  const size_t here = filling_last_page <= file_.usable_bytes - 35 ? filling_last_page : least;
  if (here + 4 > cell.size()) fail_damaged();

  gathered_.clear();
  gathered_.reserve(size);
  gathered_.append(cell.substr(0, here));
  for (auto next = load_big<uint32_t>(&cell[here]); gathered_.size() < size;) {
    load(next, 1, overflow_page_);
    next = load_big<uint32_t>(overflow_page_.data());
    gathered_.append(overflow_page_.view().substr(4, std::min(per_page, size - gathered_.size())));
  }
  return gathered_.view();
}

}  // namespace ladle::db::sqlite
