#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "core/error.h"
#include "sqoop2/connectors.h"
#include "store/run.h"

/// Sqoop 2's links, jobs and runs. Times are milliseconds since 1970, and 0 where there is none.
namespace ladle::sqoop2 {

using Json = nlohmann::json;

/// JSON text, in which U+FFFD replaces bytes that are not UTF-8.
std::string json_text(const Json& json);
/// Throws a data Error, which quotes none of the text, if it is no JSON or is nested more than 64 deep.
Json parse_json(std::string_view text);

/// The inputs of one form that are set, by their full names. A list is an array of strings, a map an object of strings,
/// and any other value a string.
struct Values {
  Json entries = Json::object();

  bool has(std::string_view name) const { return entries.contains(name); }
  /// These four give an unset input as empty or false.
  std::string text(std::string_view name) const { return entries.value(name, ""); }
  bool flag(std::string_view name) const { return text(name) == "true"; }
  std::vector<std::string> list(std::string_view name) const;
  std::map<std::string, std::string> map(std::string_view name) const;
  std::optional<int64_t> integer(std::string_view name) const;
};

struct Entity {
  /// 0 until it is saved. No id is given twice.
  int64_t id = 0;
  std::string name;
  bool enabled = true;
  std::string creation_user;
  int64_t creation_date = 0;
  std::string update_user;
  int64_t update_date = 0;
};

struct Link : Entity {
  ConnectorId connector = ConnectorId::kJdbc;
  /// As anybody may see them, once `seal` has moved the secrets to `sealed`.
  Values values;
  std::string sealed;
};

struct Job : Entity {
  int64_t from_link = 0;
  int64_t to_link = 0;
  Values from;
  Values to;
  Values driver;

  /// The input of `from` that each run moves on; empty if the job is not incremental.
  std::string_view position_input() const;
};

/// The table, folder or topic that a job's form names.
std::string place_of(const Values& values);

enum class State : uint8_t { kQueued, kRunning, kSucceeded, kFailed, kStopped };
std::string_view name_of(State state);

/// What Sqoop calls a submission.
struct Run {
  int64_t id = 0;
  int64_t job = 0;
  State state = State::kQueued;
  std::string user;
  /// Who asked it to stop, if anybody did.
  std::string stopped_by;
  int64_t created = 0;
  int64_t started = 0;
  int64_t ended = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t files = 0;
  std::string error;
  /// Where it left an incremental job.
  std::string last_value;
  /// Only its progress, its counts, its changed values and its job on a cluster.
  store::RunDetails details;

  bool is_over() const { return state > State::kRunning; }
  /// Ends it now, as stopped if somebody asked for that and else as failed. No row has then arrived.
  void end_badly(std::string why);
  /// For one that was stopped, or that the server did not see to its end.
  std::string why_interrupted() const;
  /// From 0 to 1.
  std::optional<double> progress() const;
  /// Up to now, if it is still running.
  double seconds() const;
};

/// The forms that the store keeps, and which every later release must read.
void to_json(Json& json, const Link& link);
void from_json(const Json& json, Link& link);
void to_json(Json& json, const Job& job);
void from_json(const Json& json, Job& job);
void to_json(Json& json, const Run& run);
void from_json(const Json& json, Run& run);

/// What is wrong with the inputs of one form.
class Problems {
 public:
  /// `key` is an input's name, a config's, or "" for the whole form. An error keeps the form from being saved.
  void error(std::string_view key, const std::string& message);
  void warning(std::string_view key, const std::string& message);

  /// Empty if there is none.
  const std::string& first_error() const { return first_error_; }
  bool has_error() const { return !first_error_.empty(); }
  /// As one element of Sqoop's validation-result.
  const Json& json() const { return found_; }

 private:
  Json found_ = Json::object();
  std::string first_error_;
};

/// Those of a job's from, to and driver forms.
using JobProblems = std::array<Problems, 3>;
/// Empty if there is none.
std::string first_error_of(std::span<const Problems> problems);

/// One of Sqoop's codes for a request that cannot be met.
struct Code {
  std::string_view name;
  std::string_view meaning;
};

inline constexpr Code kOtherFailure{"CORE_0000", "An unknown error has occurred"};
inline constexpr Code kWrongMethod{"SERVER_0002", "Unsupported HTTP method"};
inline constexpr Code kInvalidRequest{"SERVER_0003", "Invalid HTTP request"};
inline constexpr Code kInvalidArgument{"SERVER_0004", "Invalid argument in HTTP request"};
inline constexpr Code kNoSuchEntity{"SERVER_0006", "Entity requested doesn't exist"};
inline constexpr Code kUnparsable{"SERIALIZATION_002", "Invalid JSON"};
inline constexpr Code kMissingKey{"SERIALIZATION_003", "A key is missing in the JSON"};
inline constexpr Code kWrongType{"SERIALIZATION_004", "A value in the JSON has the wrong type"};
inline constexpr Code kAlreadyRunning{"DRIVER_0002", "Given job is already running"};
inline constexpr Code kNotRunning{"DRIVER_0003", "Given job is not running"};
inline constexpr Code kJobDisabled{"DRIVER_0009", "Job has been disabled. Cannot submit this job"};
inline constexpr Code kLinkDisabled{"DRIVER_0010", "Link for this job has been disabled. Cannot submit this job"};

class Refusal : public Error {
 public:
  Refusal(Code code, const std::string& message) : Error(ErrorKind::kUsage, message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

template <class... Args>
[[noreturn]] void refuse(Code code, fmt::format_string<Args...> message, Args&&... args) {
  throw Refusal(code, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace ladle::sqoop2
