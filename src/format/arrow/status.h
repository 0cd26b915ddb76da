#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

#include "format/cursor.h"

namespace ladle {

/// Throws Malformed for a failure that Arrow returns, since its readers fail on bytes that they cannot decode.
inline void or_malformed(const arrow::Status& status) {
  if (!status.ok()) malformed("{}", status.message().substr(0, status.message().find('\n')));
}
template <class T>
T or_malformed(arrow::Result<T> result) {
  or_malformed(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace ladle
