#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/loading.h"
#include "db/sharing.h"
#include "engine/pack.h"
#include "engine/position.h"
#include "engine/task_context.h"
#include "types/convert.h"

/// Where rows come from. A Source plans in the job's process, and a Reader reads in a task's.
namespace ladle {

/// A timestamp whose `scale` says that its source holds more digits than we do. A sink that only prints it may ask for
/// kNumberText, and gets them all.
inline bool is_finer_than_micros(const Column& column) { return column.kind == Kind::kTimestamp && column.scale > 6; }

/// What a sink may know of its source before any row is read.
struct SourceFacts {
  /// As the source spells it. Empty if there is none.
  std::vector<std::string> primary_key;
  std::string split_by;
  /// The same text in every run of one job, and another for any other job.
  std::string identity;
  /// Those that hold the rows, as far as they are known.
  std::vector<Location> files;
  /// False for a pipe.
  bool can_be_read_again = true;
  /// An incremental source has found at once that there is nothing to do.
  bool has_nothing_new = false;
  /// Its rows are the lines or the bytes of files, in one column, and RowOrigin::file names those.
  bool names_files = false;
  /// It is a database, whose decimals may be NaN and whose instants are not text.
  bool is_database = false;
  /// For a table that a native driver reads: that driver's name, and how the catalog declares the table, with one
  /// column for each of the source's.
  std::string driver;
  std::function<db::Target()> declarations;
  /// What took the place of Hive's delimiters in the strings, when an import with the same options wrote them.
  std::optional<std::string> hive_replacement;
  /// Under ReadRequest::needs_log_position: the point in the database's log that its rows are of.
  std::string log_position;
};

/// What a sink asks of its source.
struct Demand {
  /// The columns that a source should offer if it cannot tell its own: by name, and in the order of a text's fields.
  std::optional<Schema> columns;
  /// Of the rows with one key the last must win, which it does if they come on one lane.
  bool in_order = false;
  /// The sink outpaces one reader, so it pays for several to share a file.
  bool is_parallel = false;
  /// RowOrigin::record may be asked.
  bool keeps_records = false;
  /// A line of Sqoop 2's text may come as it is.
  bool takes_lines = false;
  /// A row that is delivered twice replaces itself. Then `starts_empty` tells whether there are no rows to replace.
  bool merges = false;
  std::function<bool()> starts_empty;
  /// As Destination::shown.
  std::string target;
  /// The file that the sink writes in place, if any.
  std::optional<Location> file;
};

/// A part of a source's rows, in a form that only that source understands.
struct Split {
  std::string text;
};

/// One task's part of the reading.
struct Share {
  Packed details;
  /// At least one.
  std::vector<Split> splits;
};

class Reader {
 public:
  virtual ~Reader() = default;

  /// Each `lane`, from 0 to TaskContext::lanes - 1, belongs to one thread.
  virtual void read(int lane, const Split& split, LossLog& losses, const BatchHandler& handler) = 0;
  /// From any thread: makes the reads under way end soon, with an error.
  virtual void interrupt() noexcept {}

  /// Whether `reconnect` could succeed for that split.
  virtual bool may_reconnect(const Split& /*split*/) const { return false; }
  /// After a lane has lost its connection. Returns whether it has a new one that sees the very same rows.
  virtual bool reconnect(int /*lane*/) { return false; }

  /// After the last read: for Source::adopt.
  virtual Packed close() { return {}; }
};

using OpenReader = std::function<std::unique_ptr<Reader>(const Packed& details, const TaskContext&)>;

/// A database's snapshot, which tasks in other processes are to join.
struct HostedSnapshot {
  db::Sharing* host = nullptr;
  db::Invitation invitation;
};

struct ReadPlan {
  /// The columns of each batch: the source's schema in the kinds that it will deliver, then any that only name a row.
  Schema delivered;
  /// The delivered columns that identify a row in a message. Empty if there is no key.
  std::vector<size_t> key;
  /// The most lanes that could have something to read.
  int readers = 1;
  /// If set, the timestamps are taken to be in this zone, and are moved to the job's.
  std::string zone;

  /// For a task in the job's own process, to which it may lend what cannot be packed, such as connections. Another
  /// process has its connector's function instead.
  OpenReader open;
  /// Why only such a task can read these rows; empty if any can.
  std::string why_local;
  std::optional<HostedSnapshot> snapshot;
  /// Is requested when the readers have had to give way to another session.
  std::stop_token given_way;
};

/// How far one run of an incremental source goes.
struct Advance {
  std::string check_column;
  Position from;
  Position next;
  /// Otherwise a run that finds no rows commits nothing.
  bool commits_without_rows = false;
};

/// What stored rows say about their own columns.
struct Declared {
  /// Empty if they say nothing.
  Schema columns;
  /// How much they say: 1 for the number of columns alone, and more for each thing that is known of their types.
  int64_t detail = 0;
};

/// The job calls these in the order of their declarations.
class Source {
 public:
  virtual ~Source() = default;

  virtual SourceFacts facts() { return {}; }
  /// For comparing two sources.
  virtual Declared declared() { return {}; }

  /// Fixes which rows there are.
  virtual void begin(const Demand& /*demand*/) {}
  /// No row will be read, so no cluster need be troubled.
  virtual bool is_idle() const { return false; }
  virtual Schema schema() = 0;

  /// There is a wish for each column. A source grants those that it can do cheaper or better than a conversion.
  /// Under ReadRequest::rereads, all from here on may be repeated, and gives the same rows.
  virtual ReadPlan plan(std::span<const Wish> wishes) = 0;
  /// A guess, for showing progress.
  virtual std::optional<int64_t> expected_rows() { return std::nullopt; }
  /// From one to `tasks` shares, which together give every row once. It may be asked again, for fewer.
  virtual std::vector<Share> divide(int tasks) = 0;

  /// Takes what one attempt at each task got from Reader::close.
  virtual void adopt(const Packed& /*result*/) {}
  /// Throws if what was read turns out not to be one consistent whole, and else lets go of the source's locks.
  virtual void finish() {}

  /// Nothing unless it is incremental. It is complete after `finish`.
  virtual std::optional<Advance> advance() const { return std::nullopt; }
};

/// For a reader that has a list of `count` things to read: their numbers, or one empty split if there are none.
inline std::vector<Split> numbered_splits(size_t count) {
  std::vector<Split> splits(std::max<size_t>(count, 1));
  for (size_t i = 0; i < count; ++i) splits[i].text = std::to_string(i);
  return splits;
}

/// Dealt out in turn, since neighbours tend to be alike in size. There is at least one hand, which may be empty.
template <class Item>
std::vector<std::vector<Item>> deal(std::span<const Item> items, int tasks) {
  std::vector<std::vector<Item>> hands(std::clamp<size_t>(items.size(), 1, tasks));
  for (size_t i = 0; i < items.size(); ++i) hands[i % hands.size()].push_back(items[i]);
  return hands;
}

}  // namespace ladle
