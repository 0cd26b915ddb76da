#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/invocation.h"
#include "connector/destination.h"

namespace ladle::cli {

/// A kind of destination other than a directory or Hive. None of its functions opens a connection.
struct DestinationKind {
  /// The option that chooses it.
  std::string_view option;
  /// Throws a usage Error for options that are missing, malformed or contradict each other.
  void (*check)(const Invocation&);
  /// For the rows of the database's `table`, which is empty for a query.
  std::shared_ptr<const Destination> (*make)(const Invocation&, const std::string& table);
  /// What `check` lists as differing from Sqoop, in place of its remarks on files. May be null.
  std::vector<std::string> (*differences)(const Invocation&) = nullptr;
  /// --merge-key counts in any import, and not only with --incremental lastmodified.
  bool always_merges = false;
  /// It stores an instant as such. Any other gets the session's calendar fields when the program runs as sqoop.
  bool keeps_instants = false;
  /// It reads back what it has written, as --validate asks.
  bool validates = false;
};

/// Null for a directory or Hive. Throws a usage Error if the command names two destinations.
const DestinationKind* destination_kind(const Arguments& arguments);

}  // namespace ladle::cli
