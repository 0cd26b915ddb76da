#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

#include "core/error.h"

namespace ladle {

/// Turns a failure that Arrow returns into an Error of `kind`.
inline void check(const arrow::Status& status, ErrorKind kind = ErrorKind::kInternal) {
  if (!status.ok()) fail(status.IsOutOfMemory() ? ErrorKind::kTransient : kind, "{}", status.message());
}

template <class T>
T unwrap(arrow::Result<T> result, ErrorKind kind = ErrorKind::kInternal) {
  check(result.status(), kind);
  return std::move(result).ValueUnsafe();
}

}  // namespace ladle
