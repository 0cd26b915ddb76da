#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "core/log.h"
#include "core/pause.h"

namespace ladle {

/// Calls `step` at that interval until the thread is destroyed. It is for telling others how a run is going, so a step
/// that fails is logged only under --verbose, and is tried again.
[[nodiscard]] inline std::jthread start_ticker(std::chrono::milliseconds interval, std::function<void()> step) {
  return std::jthread([interval, step = std::move(step)](const std::stop_token& stop) {
    while (pause_for(interval, stop)) {
      try {
        step();
      } catch (const std::exception& error) {
        log::debug(error.what());
      }
    }
  });
}

}  // namespace ladle
