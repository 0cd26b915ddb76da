#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connector/table/source.h"

namespace ladle {

/// A TableToRead, with what the options of each shard say.
struct TableOfMany {
  struct Shard {
    TableRead read;
    ReadRequest request;
  };

  std::string name;
  std::vector<Shard> shards;
  Demand demand;
  std::vector<std::string> after;
};

struct AllTablesRead {
  /// Says how to connect to the first server, on how many connections, and whether the tasks are remote.
  TableOfMany::Shard common;
  /// Is called once, with a connection to that server.
  std::function<std::vector<TableOfMany>(db::Connection&)> choose;
  const EachTable& each;
};

/// As Origin::read_all: the largest first, on one pool of connections to each server. Throws only for what concerns
/// them all.
void read_all_tables(const AllTablesRead& all, const RetryPolicy& retry, const std::stop_token& stop,
                     Progress* progress);

}  // namespace ladle
