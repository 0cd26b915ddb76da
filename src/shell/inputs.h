#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shell/api.h"

/// A link or job that is being made, changed or shown, as a list of inputs.
namespace ladle::shell {

enum class InputType : uint8_t { kString, kNumber, kBoolean, kEnum, kDateTime, kList, kMap };

struct Input {
  /// Such as "linkConfig.username".
  std::string name;
  std::string label;
  InputType type = InputType::kString;
  bool secret = false;
  std::vector<std::string> choices;
  /// Null if unset. Otherwise an array of strings for a list, an object for a map, and else plain text.
  Json value;
  /// As the server declared it.
  Json declared;

  /// The value as an option gives it.
  std::string text() const;
  /// Takes what an option or an answer gives; "" unsets. Throws a usage Error that does not quote it.
  void assign(const std::string& given);
  /// For a list that is written with commas.
  void assign_names(const std::string& given);
};

struct Config {
  /// link, from, to or driver.
  std::string part;
  std::string name;
  std::string label;
  std::vector<Input> inputs;

  /// Such as "link-linkConfig-username".
  std::string option_of(const Input& input) const;
};

/// The configs of one of Sqoop's ConfigLists, labelled from the resources of `owner`: a connector, or the driver.
std::vector<Config> read_configs(std::string_view part, const Json& list, const Json& owner);

struct Draft {
  Entity kind = Entity::kLink;
  /// As the server gave it, or what says where a new one belongs.
  Json entity;
  std::string name;
  std::vector<Config> configs;

  /// The body of the request that saves it.
  Json request() const;
  /// With their dashes.
  std::vector<std::string> options() const;
  /// Throws a usage Error for an option that names no input, or a value that does not suit it.
  void apply(const std::map<std::string, std::optional<std::string>>& given);
};

Draft new_link(const Json& connector);
/// Throws a usage Error if a link cannot be used in its direction.
Draft new_job(Api& api, const Json& from_link, const Json& to_link);
Draft draft_of(Api& api, Entity kind, const Json& entity);

}  // namespace ladle::shell
