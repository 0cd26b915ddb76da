#pragma once

namespace ladle::db {

/// Blocks until `socket` has much to read, or has had something for a moment, or is closed.
/// Servers send rows 8 or 16 KB at a time, and waking for each piece would cost more than decoding it.
/// Returns false if nothing has come within any patience that is given.
bool wait_for_rows(int socket, int patience_millis = -1);

/// Blocks until `socket` can be written to, or is closed.
void wait_for_room(int socket);

/// Has the kernel probe a silent peer, so that a dropped network ends a read with an error within minutes.
void keep_alive(int socket);

}  // namespace ladle::db
