#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "db/change_log.h"
#include "db/event_bytes.h"

/// The messages of PostgreSQL's pgoutput plug-in, version 1 in text, apart from any socket.
namespace ladle::db::postgres {

std::string lsn_text(uint64_t lsn);
/// Throws a data Error unless it is one.
uint64_t lsn_of(std::string_view text);

class PgOutput {
 public:
  struct Table {
    Followed followed;
    /// It has the transactions whose commits start below this.
    uint64_t lsn = 0;
    /// The object ids of itself and its partitions.
    std::vector<uint32_t> members;
  };

  explicit PgOutput(std::vector<Table> tables);

  /// Returns where a transaction ends if this is its commit, and else 0. One that comes again is passed over.
  uint64_t take(std::string_view message, ChangeHandler& handler);
  bool is_in_transaction() const { return commit_ != 0; }
  const std::vector<Table>& tables() const { return tables_; }

 private:
  struct Relation {
    size_t table = 0;
    /// For each cell of a row, the table's column and whether it is part of the replica identity.
    std::vector<std::pair<size_t, bool>> cells;
    /// As ChangeHandler::doubt takes it.
    std::string misfit = "its rows came before their description";
    bool has_key = false;
  };

  void take_relation(EventBytes& bytes);
  void take_row(Change change, EventBytes& bytes, ChangeHandler& handler);
  Values take_tuple(EventBytes& bytes, const Relation& relation, bool only_identity, std::vector<Value>& values) const;
  /// Null unless the transaction is news to it.
  const Relation* wanted(uint32_t id) const;

  std::vector<Table> tables_;
  std::unordered_map<uint32_t, Relation> relations_;
  uint64_t commit_ = 0;
  uint64_t last_end_ = 0;
  std::vector<Value> before_;
  std::vector<Value> after_;
};

/// The Fetch for the text of the values that `copied` is for. `is_unicode` is about the database's encoding.
Fetch fetch_from_text(Fetch copied, bool is_unicode);

}  // namespace ladle::db::postgres
