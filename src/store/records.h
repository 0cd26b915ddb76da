#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "store/store.h"

/// The values that saved jobs, syncs and the server's jobs keep alike.
namespace ladle::store {

/// Throws a usage Error for a name that cannot be listed on a line. `owner` is such as "A job's".
void check_name(const std::string& name, std::string_view owner);

/// The columns progress, promise_token, promise_target and promise_progress, as literals and from their values.
std::array<std::string, 4> checkpoint_values(Database& database, const Checkpoint& checkpoint);
Checkpoint checkpoint_in(std::span<const std::optional<std::string>> values);

/// A message may quote any bytes, and PostgreSQL takes only UTF-8. These two put U+FFFD in place of the others.
std::string as_utf8(const std::string& text);
std::string ascii_json(const nlohmann::json& json);
/// An empty object unless the text is one. What is only shown must not keep a job from running if it is damaged.
nlohmann::json object_in(const std::string& text);

/// In this release's format. Without `create`, null if there is no store there.
std::unique_ptr<Database> open_database(const db::Url& url, bool create);
/// For watching: the same, but throws a usage Error in place of upgrading a store that older releases may be using.
std::unique_ptr<Database> open_unchanged(const db::Url& url);

}  // namespace ladle::store
