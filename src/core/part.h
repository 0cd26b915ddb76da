#pragma once

#include <string_view>

/// A part is a shared library of ours that is loaded when a job first needs it, since loading its libraries would cost
/// several times as much as a small job. It may call anything in the program. The program reaches it through one
/// structure of functions, which names the part in `kPart` and which the part's `extern "C"` function `ladle_part`
/// returns.
namespace ladle {

/// Throws a usage Error if the part's file is missing or cannot be loaded.
const void* load_part(std::string_view name);

template <class Functions>
const Functions& from_part() {
  static const auto* functions = static_cast<const Functions*>(load_part(Functions::kPart));
  return *functions;
}

}  // namespace ladle
