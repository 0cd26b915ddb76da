#pragma once

#include "engine/endpoint.h"

namespace ladle {

/// A further side of a Sink whose tasks leave rows with it, to be staged together.
class Gathering {
 public:
  virtual ~Gathering() = default;
  /// Called once every writer is closed. Stages those rows, which no task has counted.
  virtual TaskResult stage_gathered() = 0;
};

}  // namespace ladle
