#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/upkeep.h"
#include "engine/ledger.h"
#include "engine/staging/publisher.h"
#include "engine/transfer.h"
#include "option/arguments.h"

/// The contract between a job and its two ends. docs/architecture.md shows how to write one.
namespace ladle {

/// What is known about a job before anything is opened.
struct Situation {
  /// The name of the table that the rows come from, for a target that is named after it. Empty if they have none.
  std::string table;
  /// The job takes every table of its source, so `table` is one of many, or empty while they are unknown.
  bool takes_all_tables = false;
  /// Its tasks run on a cluster.
  bool is_remote = false;
  /// For `verify`: a source is given the options of its connector's sink, and is to read what that wrote.
  bool is_target = false;
};

struct ReadRequest {
  /// The most lanes.
  int readers = 1;
  bool is_remote = false;
  /// The other end stores an instant as such. Otherwise it gets calendar fields when the program runs as sqoop.
  bool keeps_instants = false;
  AllowedLosses allowed_losses;
  /// Set for a saved job, which keeps the whole position and not just its last value.
  std::optional<Position> position;
  /// The rows are compared, and may be read several times. All count, whatever the options say of increments.
  bool rereads = false;
  /// For the second side of a comparison: the first's columns.
  std::vector<std::string> columns;
  /// Only rows that have one of these texts in each of these columns are of interest. A source may give others too.
  std::map<std::string, std::vector<std::string>> sought;
  /// For Origin::read_together: the snapshot must be at a known point of the database's log.
  bool needs_log_position = false;
};

struct WriteRequest {
  TargetMode mode = TargetMode::kCreate;
  /// If there are any, rows replace those of the target that have the same values in these columns.
  std::vector<std::string> key;
  /// The most lanes.
  int writers = 1;
  /// Read back what was staged, before the commit.
  bool validate = false;
  /// Report the values that could not be held, but change nothing, even on `commit`.
  bool is_rehearsal = false;
  AllowedLosses allowed_losses;
  SourceFacts source;
  /// As Source::expected_rows, from Sink::prepare on. May be empty.
  std::function<std::optional<int64_t>()> expected_rows;

  /// Empty unless the source is incremental. It may be called once the source has finished.
  std::function<Advance()> advance;
  IssueToken issue_token;
  /// Set by a sync.
  std::optional<Upkeep> upkeep;
};

/// For `check --live`: tries what a job needs of one service, and moves no row.
struct Trial {
  std::string subject;
  /// Returns what it found, or throws the Error that the job would end with.
  std::function<std::string()> run;
};

struct TableOutcome {
  std::string table;
  /// Empty unless the table failed, and its target is as it was.
  std::string error;
  double seconds = 0;
  /// Counts from 1. Tables with the same number were read as of the same moment.
  int snapshot = 1;
};

/// What a job does with each of many tables.
struct EachTable {
  /// Is shown the tables that will be read, and may throw.
  std::function<void(std::span<const std::string>)> approve;
  /// Moves one's rows and commits them, given a source for each of its shards. It is called on several threads at once,
  /// unless the tasks are remote.
  std::function<void(const std::string& table, std::span<Source* const> shards, Attempt&)> move;
  /// Remote tasks stay from one table to the next, in one snapshot. This is called before that ends.
  std::function<void()> on_snapshot_end;
  /// Called as each table ends, by one thread at a time.
  std::function<void(const TableOutcome&)> on_done;
};

class Origin;

/// Rows that go to one target together.
struct TableToRead {
  struct Shard {
    const Origin* origin;
    ReadRequest request;
  };

  std::string name;
  std::vector<Shard> shards;
  /// As for Source::begin, which comes too late for the snapshot.
  Demand demand;
  /// The tables that must have ended before its turn.
  std::vector<std::string> after;
};

/// A source whose options have been read. It is immutable, and is opened anew for each attempt at a job.
class Origin {
 public:
  virtual ~Origin() = default;

  /// For messages.
  virtual std::string shown() const = 0;
  virtual std::unique_ptr<Source> open(const ReadRequest& request, const std::stop_token& stop) const = 0;
  /// It must not outlive the origin.
  virtual Trial trial(const ReadRequest& request, const std::stop_token& stop) const = 0;

  /// These two are for a source that lists tables. They are read as of one snapshot, and one that fails does not stop
  /// the others. After a Setback, those that are left start over in a new snapshot.
  virtual std::vector<std::string> list_tables(const std::stop_token& /*stop*/) const { return {}; }
  virtual void read_all(const ReadRequest& /*request*/, const EachTable& /*each*/, const RetryPolicy& /*retry*/,
                        const std::stop_token& /*stop*/, Progress* /*progress*/) const {}
  /// The same for tables with origins of their own, which are of this one's connector. Each server has one snapshot.
  virtual void read_together(std::span<const TableToRead> /*tables*/, const EachTable& /*each*/,
                             const RetryPolicy& /*retry*/, const std::stop_token& /*stop*/,
                             Progress* /*progress*/) const {}
};

/// A sink whose options have been read. Like an Origin, it is immutable and is opened anew for each attempt.
class Destination {
 public:
  virtual ~Destination() = default;

  /// Such as "the Iceberg table sales.orders". Positions keep it, so it must stay the same in every release.
  virtual std::string shown() const = 0;
  /// The same for two names that are one place, and different for two places with one name. Syncs keep it too.
  virtual std::string address() const { return shown(); }
  /// Several tables may add their rows to it.
  virtual bool can_be_shared() const { return false; }
  virtual std::unique_ptr<Sink> open(WriteRequest request, const std::stop_token& stop) const = 0;

  /// The statement that an administrator has to run before that request can succeed, if there is one and it is known.
  virtual std::string missing_grant(const WriteRequest& /*request*/, const std::stop_token& /*stop*/) const {
    return "";
  }

  /// `prepare` opens a sink, as a rehearsal or not, and has it prepare for the source's columns.
  using Prepare = std::function<void(bool is_rehearsal)>;
  virtual std::vector<Trial> trials(const Prepare& prepare, const std::stop_token& stop) const;

 protected:
  /// A trial that prepares a real sink, which is then dropped without a commit.
  Trial writing_trial(const Prepare& prepare) const;
};

/// What one connector does at one end of a job. None of its functions but `make` may prompt, or open anything.
struct Role {
  /// The options that choose it, with spaces between.
  std::string_view chosen_by;
  /// The options that it takes besides its connector's own: whole sets, and single ones with spaces between.
  std::vector<const OptionSet*> takes;
  std::string_view also_takes;
  /// Sqoop had it, and passed over the options that it did not take. Those of Sqoop's then only draw a warning.
  bool was_in_sqoop = false;
  bool runs_on_yarn = false;

  /// Throws a usage Error for options that are missing, malformed or contradict each other. May be null.
  std::function<void(const Arguments&, const Situation&)> check;
  /// What `check` lists as differing from Sqoop. May be null.
  std::vector<std::string> (*differences)(const Arguments&, const Situation&) = nullptr;
};

struct SourceRole {
  Role role;
  bool is_incremental = false;
  bool lists_tables = false;

  std::function<std::unique_ptr<Origin>(const Arguments&, const Situation&)> make;
  std::unique_ptr<Reader> (*open_reader)(const Packed&, const TaskContext&) = nullptr;
};

/// When --merge-key counts.
enum class Merging : uint8_t { kNever, kLastModified, kAlways };

/// How a sink's commit is tied to a saved job's position.
struct TokenKeeping {
  /// What its addresses start with. An address that starts with no sink's is a directory's.
  std::string_view scheme;
  /// As in CommitLog, given the options of the job's sink. `discard` may be null.
  std::function<bool(const Arguments&, const Promise&, const std::stop_token&)> was_committed;
  void (*discard)(const Arguments&, const Promise&) = nullptr;
};

/// How a sync uses a sink. The texts are names of options, with spaces between.
struct Syncing {
  /// Those that choose it too, and the flags that are then set.
  std::string_view chosen_by;
  std::string_view implies;
  /// For a sink whose tables have declarations and foreign keys.
  std::unique_ptr<Ties> (*open_ties)(const Arguments&, Ties::Request) = nullptr;
  /// Under the mode log it always gets a history, in order, and is never read back.
  bool takes_events = false;
  /// A commit of a few rows costs little, and leaves nothing behind.
  bool commits_cheaply = false;
};

struct SinkRole {
  Role role;
  /// The option that has it replace the target's rows. If there is one, it takes --replace and --delete-target-dir too.
  std::string_view replaced_by;
  /// Whether it takes --merge-key and --validate. Every sink takes --append.
  Merging merging = Merging::kNever;
  bool validates = false;
  /// Otherwise a failure can leave some of the rows, and running the job again completes it.
  bool is_atomic = true;
  /// Without a way to keep them, a run that is killed just after its commit delivers its rows again.
  TokenKeeping tokens;
  Syncing syncing;
  /// As in ReadRequest. Null if it never does.
  bool (*keeps_instants)(const Arguments&) = nullptr;

  std::function<std::unique_ptr<Destination>(const Arguments&, const Situation&)> make;
  std::unique_ptr<Writer> (*open_writer)(const Packed&, const TaskContext&) = nullptr;
};

/// The lowest Connector::number of a plug-in, whose number comes from its name.
inline constexpr int kFirstPluginNumber = 1000;

/// Each is one folder and one line in job/registry.cpp, or else a plug-in.
struct Connector {
  std::string_view name;
  /// For messages and the manual, such as "Iceberg".
  std::string_view title;
  /// Its id in the Sqoop 2 server, whose links keep it. 0 if the server does not have it.
  int number = 0;
  std::vector<OptionSet> options;
  std::optional<SourceRole> source;
  std::optional<SinkRole> sink;
  /// Set for a plug-in, which can take the database's place in import and export: whether --connect is its address.
  std::function<bool(const Arguments&)> claims;
};

/// For a role's `make`.
template <class Made, class Base>
std::unique_ptr<Base> make_as(const Arguments& arguments, const Situation& situation) {
  return std::make_unique<Made>(arguments, situation);
}

/// For SinkRole::keeps_instants.
inline bool always(const Arguments& /*arguments*/) { return true; }

}  // namespace ladle
