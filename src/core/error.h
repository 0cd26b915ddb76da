#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

namespace ladle {

enum class ErrorKind : uint8_t {
  kUsage,      // The command, or something that it names, has to change.
  kData,       // A value or a file cannot be carried as asked.
  kTransient,  // The same command may succeed later.
  kInternal,   // Our own fault.
  kCancelled,
};

/// Every expected failure. The message is one line for the user: the cause and, where known, the way out.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// A usage Error for something that this user may not do, where the caller may have another way.
class Denied : public Error {
 public:
  explicit Denied(const std::string& message) : Error(ErrorKind::kUsage, message) {}
};

/// A target cannot be given its source's changes, and has to be copied again. The message is a phrase that says why.
class NeedsCopy : public Error {
 public:
  explicit NeedsCopy(const std::string& why) : Error(ErrorKind::kUsage, why) {}
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) fail(ErrorKind::kCancelled, "Cancelled.");
}

}  // namespace ladle
