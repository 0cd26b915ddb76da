#pragma once

#include <climits>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "db/sharing.h"
#include "engine/endpoint.h"
#include "engine/rejects.h"

/// The further sides of sources and sinks whose tasks can run on other machines.
///
/// The job's own source and sink plan and commit as ever, but see no row. Each task makes a source and a sink from
/// their briefs, runs an ordinary transfer between them, and sends back their receipts. A task may be attempted several
/// times, even at once, and the receipts of only one attempt are adopted. Briefs and receipts are parcels (parcel.h).
namespace ladle {

struct Brief {
  enum Kind : uint8_t { kTableSource, kOverlapSource, kFileSource, kHiveSource, kPartSink, kHiveSink, kTableSink };
  Kind kind = kTableSource;
  std::string details;
};

/// What a task makes its source and sink from, besides their briefs.
struct TaskContext {
  /// Its place among the briefs that the source was divided into.
  int number = 0;
  /// Letters and digits that no other attempt has.
  std::string attempt;
  Properties site;
  /// In the job's snapshot, if the source is a table.
  db::Connection* reader = nullptr;
  /// A folder for files that only the job reads.
  Location outbox;
  std::stop_token stop;
};

class DivisibleSource {
 public:
  virtual ~DivisibleSource() = default;

  /// Before Source::plan.
  virtual void delegate() {}
  /// From one to `tasks` briefs, which together give every row of `plan` once. It may be asked again, for fewer.
  virtual std::vector<Brief> divide(const Plan& plan, int tasks) = 0;
  /// In a task, after its transfer.
  virtual std::string receipt() const { return {}; }
  /// Before Source::finish.
  virtual void adopt(const std::string& /*receipt*/) {}
};

struct SinkTerms {
  Brief brief;
  int most_tasks = INT_MAX;
  /// A task's sink has a commit of its own, for which the job gives leave to one attempt.
  bool commits = false;
  /// That commit shows the rows to the target's readers.
  bool publishes = false;
  /// An attempt that is cut short leaves nothing behind that matters.
  bool repeatable = true;
  /// The class path that a JDBC driver is looked for on.
  std::vector<std::string> jars;
};

class DelegatingSink {
 public:
  virtual ~DelegatingSink() = default;

  /// Before Sink::prepare.
  virtual void delegate() {}
  /// After it.
  virtual SinkTerms terms() = 0;
  /// Takes over what one task staged, before that task has leave to commit.
  virtual void adopt(const std::string& receipt, const Location& outbox) = 0;
};

/// A task's sink. Its `commit` is called only where SinkTerms::commits.
class TaskSink : public Sink {
 public:
  /// For TransferOptions.
  virtual Rejects* rejects() { return nullptr; }
  /// After the transfer.
  virtual std::string receipt() = 0;
  void commit() override {}
};

/// Throws a usage Error that ends in the way to run the job all the same.
[[noreturn]] void refuse_delegation(std::string_view why);

/// These two refuse a file or database that only this machine can reach.
void require_reach(const Location& location);
db::Sharing& sharing_of(db::Connection& connection);

/// As SinkTerms::jars.
std::vector<std::string> jars_of(const db::ConnectOptions& database);

}  // namespace ladle
