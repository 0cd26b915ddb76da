#pragma once

#include <cstdint>
#include <string>

#include "core/error.h"

namespace ladle {

/// A transient Error that a job may get over by starting again. Any other Error is final. See engine/retry.h.
class Setback : public Error {
 public:
  enum Cause : uint8_t {
    kLost,         // A connection, a snapshot or a file that was in use. What was last asked of it may have been done.
    kConflict,     // With another transaction, so the server refused what was asked.
    kUnreachable,  // No connection was made, which at the start of a job more likely means a wrong address.
  };

  Setback(Cause cause, const std::string& message) : Error(ErrorKind::kTransient, message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Setback::Cause cause, fmt::format_string<Args...> message,
                                                 Args&&... args) {
  throw Setback(cause, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace ladle
