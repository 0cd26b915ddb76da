#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "connector/connector.h"

namespace ladle::capture {

/// Gives `values`, of that column, with its holes filled. Throws NeedsCopy if it cannot.
using FillHoles = std::function<Array(const Column& column, const Array& values, std::span<const Hole> holes)>;

struct Lookup {
  /// The rows whose keys are looked up, in the order in which holes number them.
  Source& keys;
  std::vector<std::string> key;
  TransferOptions options;

  /// A column that it does not have yet is NULL. Of a history's events with one key, the last counts.
  const Origin& target;
  Schema columns;
  bool is_history = false;
};

/// Reads the target's rows with those keys at once, and holds them. Throws NeedsCopy if one is missing, or if they are
/// too many.
FillHoles fill_from_target(const Lookup& lookup, const std::stop_token& stop);

/// With Debezium's placeholder, for a target that cannot be read.
Array fill_with_placeholder(const Column& column, const Array& values, std::span<const Hole> holes);

}  // namespace ladle::capture
