#pragma once

#include <stop_token>
#include <string>

#include "connector/table/session.h"
#include "engine/ledger.h"

/// A saved job's commit tokens in its target's database: the table ladle_commits, which gets a row in the very
/// transaction that loads the rows. docs/jobs.md describes it.
namespace ladle {

inline constexpr std::string_view kDatabaseScheme = "database:";

/// Before the load's transaction. Makes the table if need be, and returns the address to promise the commit at. That
/// is kKeepsNoToken, with a warning, if this login can neither make it nor write to it.
std::string open_commit_log(LoadSession& session);

/// Within the transaction.
void add_token(LoadSession& session, const std::string& token);

/// As in CommitLog. `database` must be the one that the promise was made at.
bool has_token(const db::ConnectOptions& database, const Promise& promise, const std::stop_token& stop);
void discard_token(const db::ConnectOptions& database, const Promise& promise);

}  // namespace ladle
