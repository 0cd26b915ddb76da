#pragma once

#include <memory>

#include "server/gate.h"
#include "server/identity.h"

namespace ladle::server {

/// Serves HTTP from its construction to its destruction, which waits for the requests under way.
class Listener {
 public:
  /// With an `identity`, it speaks TLS. That and `gate` must outlive it. Throws a usage Error if the port is taken.
  Listener(const Settings& settings, const Identity* identity, const Gate& gate);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  struct Serving;
  std::unique_ptr<Serving> serving_;
};

}  // namespace ladle::server
