#pragma once

#include <memory>
#include <stop_token>

#include "connector/table_target.h"
#include "engine/endpoint.h"
#include "engine/rejects.h"

namespace ladle {

/// Rows into a table or procedure. Tasks check and encode them, and connections of the sink's own load them meanwhile:
/// one, in one transaction, unless a staging table or per-task commits allow more. Each task's rows stay in order.
class TableSink : public Sink {
 public:
  /// The columns that a source should offer, by name and in the order of a text file's fields; kString or kBinary where
  /// a mapping says so. Nothing if the table is yet to be created from what is offered.
  virtual std::optional<Schema> expected() const = 0;
  /// For a table that is yet to be created. Before `prepare`.
  virtual void set_model(TableModel model) = 0;
  /// As in db::Loading.
  virtual bool has_type(const db::TargetColumn& column) = 0;

  /// Waits until the server has taken every row, and throws if it has not. Only `commit` is then left.
  virtual void flush() = 0;
  /// After `flush`.
  virtual db::LoadCounts counts() const = 0;
  /// After `flush`: as from db::Loading::follow_ids.
  virtual std::string remarks() const = 0;
};

/// Connects, and throws a usage Error if the target does not exist or could not be left as it was after a failure.
/// `rejects` may be null.
std::unique_ptr<TableSink> make_table_sink(db::ConnectOptions database, TargetSpec spec, int connections,
                                           Rejects* rejects, const std::stop_token& stop);

/// Checks values as that sink would, for a table that exists, and sends nothing.
std::unique_ptr<TableSink> make_table_rehearsal(db::ConnectOptions database, TargetSpec spec,
                                                const std::stop_token& stop);

/// The one of a task on another machine (load_task.h), which loads in one transaction. With a staging table, it leaves
/// the emptying and the moving to the job's own sink.
std::unique_ptr<TableSink> make_table_sink_of_task(db::ConnectOptions database, TargetSpec spec, Rejects* rejects,
                                                   const std::stop_token& stop);

}  // namespace ladle
