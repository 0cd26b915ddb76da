#pragma once

#include <sqlite3.h>

#include "db/cells.h"

/// How values wait for their decoders: a Storage byte, then the value, which for a number is eight bytes. NULL is
/// empty.
namespace ladle::db::sqlite {

enum class Storage : char { kInteger = 'i', kReal = 'r', kText = 't', kBlob = 'b' };

inline constexpr size_t kNumberCellBytes = 9;

inline char* put_cell(char* to, int64_t value) { return store_little(store_little(to, Storage::kInteger), value); }
inline char* put_cell(char* to, double value) { return store_little(store_little(to, Storage::kReal), value); }
/// `bytes` are padded.
inline char* put_cell(char* to, Storage storage, std::string_view bytes) {
  return put_padded(store_little(to, storage), bytes);
}

inline Cell cell_between(const char* base, const char* start, const char* end) {
  return {.offset = static_cast<uint32_t>(start - base),
          .size = start == end ? Cell::kNull : static_cast<int32_t>(end - start)};
}

inline Cell append_cell(sqlite3_value* value, ByteBuffer& arena) {
  const int type = sqlite3_value_type(value);
  char* start = arena.reserve(kNumberCellBytes);
  char* end = start;
  if (type == SQLITE_INTEGER) {
    end = put_cell(start, int64_t{sqlite3_value_int64(value)});
  } else if (type == SQLITE_FLOAT) {
    end = put_cell(start, sqlite3_value_double(value));
  } else if (type != SQLITE_NULL) {
    const void* bytes = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    const auto size = static_cast<size_t>(sqlite3_value_bytes(value));
    start = arena.reserve(size + 1);
    end = put(store_little(start, type == SQLITE_TEXT ? Storage::kText : Storage::kBlob),
              {static_cast<const char*>(bytes), size});
  }
  arena.commit(end);
  return cell_between(arena.data(), start, end);
}

}  // namespace ladle::db::sqlite
