#include "db/fence.h"

#include <algorithm>
#include <thread>

#include "core/error.h"

namespace ladle::db {

bool poll(std::chrono::milliseconds patience, const std::stop_token& stop, const std::function<bool()>& done) {
  using std::chrono::milliseconds;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (milliseconds pause(2); !done(); pause = std::min(pause * 2, milliseconds(100))) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
    throw_if_stopped(stop);
  }
  return true;
}

void retry(std::chrono::milliseconds patience, const std::function<void()>& work,
           const std::function<bool(const Error&)>& may_pass) {
  const auto has_worked = [&] {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (!may_pass(error)) throw;
      return false;
    }
  };
  if (!poll(patience, {}, has_worked)) work();
}

}  // namespace ladle::db
