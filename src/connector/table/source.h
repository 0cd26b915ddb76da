#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "connector/connector.h"
#include "connector/table/incremental/increments.h"
#include "connector/table/selection.h"
#include "connector/table/snapshot.h"

namespace ladle {

/// What the options say of a table or query to read.
struct TableRead {
  db::ConnectOptions database;
  TableSpec rows;
  std::optional<IncrementalSpec> incremental;
  /// As in SourceFacts.
  std::string identity;
  /// The same for all that one connection can read.
  std::string server;
};

/// It connects and looks the rows up at once, and holds a snapshot from `begin` to `finish`.
std::unique_ptr<Source> open_table_source(TableRead read, const ReadRequest& request, const std::stop_token& stop);

/// The same on some of the `readers` of a snapshot that covers the selection. Both outlive the source, which puts a
/// new connection in place of one that is lost. Any `increments` have planned the selection.
std::unique_ptr<Source> make_table_source(TableRead read, Selection selection, std::unique_ptr<Increments> increments,
                                          Snapshot& snapshot, std::span<db::Connection*> readers);

/// For Increments::look.
Increments::Circumstances circumstances_of(const TableRead& read, const ReadRequest& request, const Demand& demand,
                                           const std::stop_token& stop);

std::unique_ptr<Reader> open_table_reader(const Packed& details, const TaskContext& context);

}  // namespace ladle
