#pragma once

#include "engine/sink.h"

namespace ladle {

/// The writer of a rehearsal, which keeps nothing.
class RowCounter final : public LaneWriter {
 public:
  void write(const Batch& batch, LossLog& /*losses*/) override { result_.rows += batch.rows; }
  TaskResult close() override { return result_; }

 private:
  TaskResult result_;
};

}  // namespace ladle
