#pragma once

#include "db/mysql/session.h"
#include "db/sharing.h"

/// db::Sharing for MySQL, whose sessions can only take their snapshots while no write commits.
///
/// The host and its guests signal to each other through the server's named locks. That takes a round trip where files
/// would take a good part of a second, for which the tables may have to be locked.
///
/// In each round, a guest holds its lock "ready", which tells the host the id of its session, and waits for its lock
/// "gate", which the host holds. Once through, it takes a snapshot and moves on to the "ready" of the next round. The
/// rounds end when the host gives up the lock "aligning".
namespace ladle::db::mysql {

/// After the host's own snapshot has begun.
Invitation invite_guests(Session& host, const Scope& scope, int wanted);
Alignment align_guests(Session& host, const Invitation& invitation, int guests);
std::string join_as_guest(Session& session, const Invitation& invitation, int guest);

}  // namespace ladle::db::mysql
