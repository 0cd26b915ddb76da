#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What each connector asks for, declared once. The API's replies, the checks and the shell's forms all come from here.
namespace ladle::sqoop2 {

enum class InputType : uint8_t { kString, kInteger, kBoolean, kEnum, kDateTime, kList, kMap, kLong };

enum class Role : uint8_t {
  kPlain,
  kSecret,
  /// It says where a link leads, and so who would be sent its secrets. A URL or a map may hold some itself.
  kAddress,
};

struct Input {
  /// With its config's: linkConfig.username.
  std::string_view name;
  InputType type;
  std::string_view label;
  std::string_view help;
  /// Sqoop's limit on a string, which its clients expect to be told. Ours is kLongestValue.
  int size = -1;
  bool required = false;
  Role role = Role::kPlain;
  /// With commas between them: an enum's choices, or the words that make a map's key that of a secret.
  std::string_view words;
  /// The option that it gives, if it stands for just that.
  std::string_view option;
};

inline constexpr size_t kLongestValue = size_t{64} << 10;

struct Config {
  std::string_view name;
  std::string_view label;
  std::vector<Input> inputs;
};

using Form = std::vector<Config>;

/// As Connector::number in connector/connector.h. Sqoop's own have those that its tutorials show.
// NOLINTNEXTLINE(performance-enum-size): a plug-in's is far larger.
enum class ConnectorId : int32_t { kJdbc = 1, kKite = 2, kHdfs = 3, kKafka = 4, kFtp = 5, kSftp = 6, kOracle = 7 };

struct Connector {
  ConnectorId id;
  std::string_view name;
  std::string_view java_class;
  /// The name of the connector in job/registry.h.
  std::string_view carried_out_by;
  Form link;
  /// Empty for a direction that it does not have.
  Form from;
  Form to;
};

std::span<const Connector> all_connectors();
/// That of a plug-in which is no longer installed has no inputs, and cannot run.
const Connector& connector_of(ConnectorId id);
/// By name or by id; null if there is none.
const Connector* find_connector(std::string_view name);

/// Those of a link that say where Hadoop's settings are.
std::vector<Input> hadoop_inputs();

/// The inputs that end every job.
const Form& driver_form();

/// Null if the form has none of that name.
const Input* find_input(const Form& form, std::string_view name);

}  // namespace ladle::sqoop2
