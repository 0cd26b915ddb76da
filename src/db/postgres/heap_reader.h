#pragma once

#include "db/pages.h"
#include "db/postgres/session.h"

namespace ladle::db::postgres {

/// As PagedConnection::open_pages.
std::unique_ptr<PageReader> open_heap(Session& session, const std::string& table, const std::string& select,
                                      std::span<const Fetch> fetches);

}  // namespace ladle::db::postgres
