#include "format/cursor.h"

namespace ladle {
namespace {

constexpr int64_t kReadAhead = int64_t{256} << 10;

}  // namespace

void too_few_bytes(int64_t wanted, int64_t left) {
  if (wanted < 0) malformed("a length is negative");
  malformed("{} more bytes are needed where {} are left", wanted, left);
}

void FileCursor::fill(int64_t bytes) {
  if (bytes < 0 || bytes > left()) too_few_bytes(bytes, left());
  if (bytes > INT32_MAX + kReadAhead) throw PastLimit("a block holds more than 2 GiB");
  buffer_.drop_front(std::exchange(used_, 0));
  const auto held = static_cast<int64_t>(buffer_.size());
  const size_t wanted = std::min(std::max(bytes - held, kReadAhead), left() - held);
  char* to = buffer_.reserve(wanted);
  if (file_.read_at(offset_ + held, {to, wanted}) < wanted) malformed("it became shorter while it was read");
  buffer_.commit(to + wanted);
}

}  // namespace ladle
