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

/// The two steps of that for a session which is not the first. `hold_tables` returns false if a change to the schema
/// is already waiting.
void start_snapshot(Session& session);
bool hold_tables(Session& session, std::span<const std::string> tables);

}  // namespace ladle::db::mysql
