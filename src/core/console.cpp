#include "core/console.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/error.h"

namespace ladle {
namespace {

[[noreturn]] void fail_to_print() {
  if (errno == EPIPE) throw Error(ErrorKind::kCancelled, "");
  fail(ErrorKind::kTransient, "Cannot write to standard output: {}.", std::generic_category().message(errno));
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.begin(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

}  // namespace ladle
