#pragma once

#include <stop_token>

#include "engine/route.h"

namespace ladle {

struct SplitToRead {
  Reader& reader;
  int lane;
  const Split& split;
  const Route& route;
  std::stop_token stop;
};

/// As Reader::read. When the connection is lost and the reader gets a new one, the split is read again and the rows
/// that were handed on already are passed over. That uses up one of the `reconnections`. If they turn out not to come
/// first again, the loss is thrown after all.
void read_resuming(const SplitToRead& what, int& reconnections, LossLog& losses, const BatchHandler& handler);

}  // namespace ladle
