#pragma once

#include <memory>

#include "server/gate.h"
#include "server/identity.h"

namespace ladle::server {

struct Serving;

/// Serves HTTP from its construction to its destruction, which waits for the requests under way.
class Listener {
 public:
  /// With an `identity`, it speaks TLS. That and `gate` must outlive it. Throws a usage Error if the port is taken.
  Listener(const Settings& settings, const Identity* identity, const Gate& gate);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

 private:
  std::unique_ptr<Serving> serving_;
};

/// The same for one page of Prometheus metrics, which `page` makes on any thread.
class MetricsListener {
 public:
  /// A `port` of 0 is any that is free. Throws a usage Error if it is taken.
  MetricsListener(const std::string& host, int port, std::function<std::string()> page);
  MetricsListener(const MetricsListener&) = delete;
  MetricsListener& operator=(const MetricsListener&) = delete;
  ~MetricsListener();

  int port() const { return port_; }

 private:
  std::unique_ptr<Serving> serving_;
  int port_ = 0;
};

}  // namespace ladle::server
