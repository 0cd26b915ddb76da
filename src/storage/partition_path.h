#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

/// Folders named KEY=VALUE, as Hive and Spark name their partitions.
namespace ladle {

/// The value of a key that is NULL.
inline constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

inline std::string partition_folder(std::string_view key, std::string_view value) {
  constexpr std::string_view kEscaped = "\"#%'*/:=?\\\x7F{[]^";
  const auto escaped = [&](std::string_view text) {
    std::string name;
    for (const char c : text) {
      const bool plain = static_cast<uint8_t>(c) >= ' ' && !kEscaped.contains(c);
      name += plain ? std::string{c} : fmt::format("%{:02X}", c);
    }
    return name;
  };
  return escaped(key) + "=" + escaped(value);
}

}  // namespace ladle
