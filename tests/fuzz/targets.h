#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/array.h"

/// An entry point for each parser that we wrote. `./dev fuzz` gives them to libFuzzer, and the unit tests replay their
/// seeds and the inputs in kept/, which once showed a fault.
namespace ladle::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Throws an Error for input that the parser refuses.
  void (*parse)(std::string_view input);
  /// Inputs that it accepts.
  Seeds (*seeds)();
};

std::span<const Target> command_targets();
std::span<const Target> file_targets();
std::span<const Target> log_targets();
std::span<const Target> page_targets();
std::span<const Target> wire_targets();
std::vector<Target> all_targets();

/// Returns whether the input was accepted. Whatever is not a plain refusal passes through, and is a fault.
bool accepts(const Target& target, std::string_view input);

/// Throws std::logic_error unless `holds`.
void require(bool holds, const char* what);

/// Removes the first byte of `input`, which chooses among the ways to parse the rest.
size_t take_choice(std::string_view& input, size_t choices);

/// Checks what every reader promises of a batch, and prints each value as a text file's writer would.
void consume(const Schema& schema, const Batch& batch);

}  // namespace ladle::fuzz
