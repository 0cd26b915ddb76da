#pragma once

#include <string_view>

#include "db/postgres/session.h"
#include "db/postgres/stream.h"

namespace ladle::db::postgres {

/// The messages of a session on which libpq is idle. A lost connection is a Setback, and the server's errors are
/// thrown.
class Conversation {
 public:
  struct Message {
    /// NUL if none has come for a moment.
    char type = '\0';
    /// It lasts until the next is asked for.
    std::string_view body;
  };

  /// `session` must outlive it.
  explicit Conversation(Session& session) : stream_(session.stream()) {}

  void send(char type, std::string_view body);
  void ask(std::string_view statements);
  Message next();
  void close() const { stream_.close(); }

 private:
  Stream stream_;
  ByteBuffer received_;
  size_t taken_ = 0;
};

}  // namespace ladle::db::postgres
