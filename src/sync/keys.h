#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "option/option.h"

/// The keys of a sync file: its own, and the options of the command line without their dashes.
namespace ladle::sync {

/// `to` takes all that the top does, but its `connect` and login are the target's.
enum class Place : uint8_t { kTop, kFrom, kTo, kTable };

struct Key {
  std::string_view name;
  /// Its own name may be another.
  const Option* option;
};

std::span<const Key> keys_at(Place place);
/// Whether it is no option of the command line.
bool is_own_key(std::string_view name);
/// Its value may be written as a list.
inline bool takes_list(const Option& option) { return option.argument == "LIST" || option.argument == "KINDS"; }

inline constexpr std::string_view kMasks = "sha256 hmac-sha256 null none";

/// The file's JSON Schema.
std::string json_schema();

}  // namespace ladle::sync
