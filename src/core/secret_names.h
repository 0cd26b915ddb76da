#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Finds secrets by the names that they go under, in options, properties and URLs.
namespace ladle {

inline constexpr std::string_view kMasked = "********";
/// A property that holds no secret, despite its name.
inline constexpr std::string_view kRecordPassword = "sqoop.metastore.client.record.password";

/// The one rule for what is never shown, saved or passed on. It goes by the name's words: `fs.azure.account.key.HOST`
/// and `MY_PASSWORD` are secrets, and `password-file` is none.
bool is_secret_name(std::string_view name);
bool is_url(std::string_view value);

/// Puts `mask` in place of each secret in a URL or, if that is empty, takes them out. Returns their names.
std::vector<std::string> hide_in_url(std::string& url, std::string_view mask);

/// The value of an option or property as it may be shown.
std::string masked(std::string_view name, const std::string& value);

}  // namespace ladle
