#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

/// Connectors that are programs of their own. docs/plugins.md states the protocol.
namespace ladle::plugin {

using Json = nlohmann::json;

inline constexpr int kProtocol = 1;

/// The form in which a sink wants its values.
enum class Values : uint8_t { kArrow, kText, kJson };

/// What a plug-in says of itself, with the options that Ladle adds for it.
struct Description {
  struct Option {
    std::string name;
    std::string argument;
    std::string help;
    /// With spaces between.
    std::string choices;
    /// It says where the service is or who logs in, and so can be set for a whole site or link.
    bool is_setting = false;
    bool is_required = false;
    /// Ladle acts on it, and does not pass it on.
    bool is_ours = false;
  };

  struct Sink {
    bool is_atomic = true;
    bool is_keyed = false;
    bool replaces = false;
    bool merges = false;
    bool keeps_tokens = false;
    Values values = Values::kArrow;
    /// The flags that a sync sets, with spaces between.
    std::string sync_sets;
  };

  /// Throws a usage Error that says what is wrong with `said`.
  static Description of(std::string name, std::string program, const Json& said);

  std::string name;
  std::string program;
  std::string title;
  /// The first chooses the plug-in.
  std::vector<Option> options;
  /// Matches the values of --connect that are its own. Empty for none.
  std::string connect;
  /// Sqoop had these options, and passed over others.
  bool was_in_sqoop = false;
  bool is_source = false;
  std::optional<Sink> sink;
};

}  // namespace ladle::plugin
