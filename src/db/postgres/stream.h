#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <string_view>

#include "core/bytes.h"

struct ssl_st;

namespace ladle::db::postgres {

/// The bytes of a connection on which libpq is idle. libpq would allocate for every row, wake for every 8 KB, and
/// cannot ask for some columns in binary and others as text.
class Stream {
 public:
  explicit Stream(PGconn* connection);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Both return false when the connection is gone.
  bool send(std::string_view bytes);
  /// Adds all that has arrived to `buffer`, up to a size of `limit`. It waits for at least one byte, but for no longer
  /// than any patience that is given.
  bool receive(ByteBuffer& buffer, size_t limit, int patience_millis = -1);

  void close() const;

 private:
  enum class Outcome : uint8_t { kMoved, kBlocked, kClosed };

  static Outcome outcome_of(ssize_t result, size_t& moved);
  Outcome tls_outcome(int result) const;

  int socket_;
  ssl_st* tls_;
  bool drained_ = true;
};

}  // namespace ladle::db::postgres
