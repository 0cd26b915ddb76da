#pragma once

#include <functional>
#include <span>
#include <string>

#include "db/mysql/session.h"

namespace ladle::db::mysql {

/// Starts a transaction with a snapshot in each session, and has each hold off changes to the schema of `tables`.
/// MySQL cannot share a snapshot, so the sessions take theirs while no write commits. Returns "" if all see the same
/// point in time. Otherwise only the first may be used, and the result says why.
///
/// `start_others`, if given, starts the snapshots of further sessions. It is called between the first session's start
/// and the second's, perhaps many times, and the server ends any lock that it keeps waiting for a second.
std::string begin_snapshots(std::span<Session* const> sessions, std::span<const std::string> tables,
                            const std::function<void()>& start_others = {});

/// The same at an exact position of the log, which `note_position` is called to find out, perhaps many times. Throws a
/// transient Error if there is no way to.
std::string begin_snapshots_at_position(std::span<Session* const> sessions, std::span<const std::string> tables,
                                        const std::function<void()>& note_position);

/// An expression that opens a table and reads no row.
std::string touch(const std::string& table);

enum class TableLock : uint8_t { kGranted, kDenied, kBusy };

/// Waits for up to a second until no open transaction has written to the table, and then keeps its writers out while
/// `meanwhile` runs. They pass the lock while it is waited for, and the server ends it after a second of our silence.
///
/// Two tables are never locked together: a transaction that has written to the second and goes on to the first would
/// be rolled back as a deadlock.
TableLock lock_briefly(Session& holder, const std::string& table, const std::function<void()>& meanwhile = {});

/// The two steps of `begin_snapshots` for a session which is not the first. `hold_tables` returns false if a change to
/// the schema is already waiting.
void start_snapshot(Session& session);
bool hold_tables(Session& session, std::span<const std::string> tables);

/// As Aurora's readers are. Neither their locks nor their GTIDs say anything of the writer.
bool is_written_from_outside(Session& session);

}  // namespace ladle::db::mysql
