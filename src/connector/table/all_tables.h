#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connector/table/source.h"

namespace ladle {

struct AllTablesRead {
  /// Given "", it says how to connect.
  std::function<TableRead(const std::string& table)> read_of;
  /// Says which of the listed tables to take.
  std::function<std::vector<std::string>(std::vector<std::string> listed)> choose;
  const ReadRequest& request;
  const EachTable& each;
};

/// As Origin::read_all: the largest first, on one pool of connections. Throws only for what concerns them all.
void read_all_tables(const AllTablesRead& all, const RetryPolicy& retry, const std::stop_token& stop,
                     Progress* progress);

}  // namespace ladle
