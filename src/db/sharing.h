#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "db/connection.h"

/// One point in time for connections in other processes, which are called guests here.
namespace ladle::db {

/// How near a guest comes to the snapshot of the connection that invited it.
enum class Fit : uint8_t {
  kExact,    // The very same, however late or often it joins.
  kAligned,  // A later one, which only the guests that were aligned together have in common.
  kOwn,      // A later one of its own, from Connection::begin_snapshot.
};

struct Invitation {
  ConnectOptions database;
  Scope scope;
  Fit fit = Fit::kOwn;
  /// The driver's name for the snapshot.
  std::string token;
  /// How many may come and, if that is fewer than were wanted, why.
  int guests = 1;
  std::string shortfall;
};

struct Alignment {
  /// For each guest, what Sharing::accept returns to it. Empty for one that has not come.
  std::vector<std::string> session_names;
  /// Why they do not see the same rows; empty if they do.
  std::string shortfall;
};

/// The further side of a Connection to a server that other machines can reach.
class Sharing {
 public:
  virtual ~Sharing() = default;

  /// What another machine needs to log in to the very same server.
  virtual ConnectOptions address() const = 0;

  /// In place of Connection::begin_snapshot. The invitation holds for as long as this connection lives.
  virtual Invitation invite(const Scope& scope, int wanted) = 0;
  /// For Fit::kAligned, once: has the first `guests` start together. Until then, all guests wait in `accept`.
  virtual Alignment align(const Invitation& /*invitation*/, int /*guests*/) { return {}; }

  /// On the connection of the guest with that number, in place of Connection::begin_snapshot. Not for Fit::kOwn. For
  /// Fit::kAligned it returns a name for this guest's session.
  virtual std::string accept(const Invitation& invitation, int guest) = 0;
};

}  // namespace ladle::db
