#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "db/postgres/heap_page.h"
#include "db/postgres/session.h"

namespace ladle::db::postgres {

/// What the catalog says about a table whose pages can be decoded.
struct HeapTable {
  /// The condition that its name still means this table.
  std::string keeps_its_name;
  /// A query for the `image` of each page from number $1 to before $2.
  std::string page_images;
  /// It cannot shrink meanwhile, since vacuum truncates only under a lock that the snapshot's lock excludes.
  int64_t pages = 0;
  std::vector<HeapAttribute> attributes;
  /// For each Fetch.
  std::vector<Decoder> decoders;
};

/// Returns the reason instead if anything about the server, the role, the table or a wanted column is unusual. The
/// session must hold a snapshot that covers `table`, which is quoted. This changes nothing in the database.
std::expected<HeapTable, std::string> inspect_heap(Session& session, const std::string& table,
                                                   std::span<const Fetch> fetches);

}  // namespace ladle::db::postgres
