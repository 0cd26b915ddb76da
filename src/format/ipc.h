#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "core/part.h"
#include "types/array.h"
#include "types/loss.h"

/// Arrow's IPC streams, in which rows pass to and from plug-ins. What `send` and `receive` throw passes through.
namespace ladle::ipc {

class StreamWriter {
 public:
  virtual ~StreamWriter() = default;
  /// Its dates and times must be `within_calendar`.
  virtual void write(const Batch& batch) = 0;
  virtual void finish() = 0;
};

/// Bytes that are no such stream, and a column of a type that no Kind holds, throw Malformed.
class StreamReader {
 public:
  virtual ~StreamReader() = default;
  virtual const Schema& schema() const = 0;
  /// Hands on the next record batch, in pieces if it is large. Returns false at the stream's end.
  virtual bool read(LossLog& losses, const BatchHandler& handler) = 0;
};

using Send = std::function<void(std::string_view)>;
/// Fills all of it.
using Receive = std::function<void(std::span<char>)>;

/// The functions of the folder `ipc`, which is loaded when first needed (core/part.h).
struct Streams {
  static constexpr std::string_view kPart = "format_ipc";

  std::unique_ptr<StreamWriter> (*open_writer)(const Schema&, Send);
  std::unique_ptr<StreamReader> (*open_reader)(Receive);
};

}  // namespace ladle::ipc
