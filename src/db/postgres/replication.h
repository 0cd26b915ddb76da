#pragma once

#include <memory>
#include <string>
#include <vector>

#include "db/postgres/pgoutput.h"
#include "db/postgres/session.h"

/// What is done on a connection for logical replication.
namespace ladle::db::postgres {

struct WalPosition {
  /// The cluster's identifier, which its standbys share, and its timeline.
  std::string system;
  uint32_t timeline = 0;
  uint64_t lsn = 0;

  std::string text() const { return fmt::format("{} {} {}", system, timeline, lsn_text(lsn)); }
  /// One that is not PostgreSQL's has no `system`.
  static WalPosition of(const std::string& text);
};

class Replication {
 public:
  /// To the very server that `beside` has reached.
  explicit Replication(const Session& beside);

  /// Whether the server's log has all that lies before `position`, which after a failover it may not.
  bool descends_from(const WalPosition& position);

  struct Snapshot {
    std::string name;
    WalPosition position;
  };
  /// Both wait for the transactions that are open. The snapshot lasts as long as this object.
  void create_slot(const std::string& name, bool follows_failover);
  Snapshot export_snapshot();

  /// `name` is that of the slot and of the publication. The reader takes the connection over.
  static std::unique_ptr<LogReader> read(std::unique_ptr<Replication> connection, const std::string& name,
                                         std::vector<PgOutput::Table> tables, uint64_t end);

 private:
  class Reader;

  bool may_copy_slots();
  Row make_slot(const std::string& arguments);

  Session session_;
  /// Where its log ended when this connected.
  WalPosition end_;
};

}  // namespace ladle::db::postgres
