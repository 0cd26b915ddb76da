#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

/// Messages to the user, one line each on standard error. All functions but `configure` are thread-safe.
namespace ladle::log {

enum class Style : uint8_t {
  kPlain,  // The message alone.
  kSqoop,  // Time, level and logger before it, in the layout that scripts grep.
};

void configure(Style style, bool verbose);
Style style();

/// `logger` is the name that Sqoop would have logged the line under.
void error(std::string_view logger, std::string_view message);
void warning(std::string_view message);
void note(std::string_view message);
/// Shown with --verbose.
void debug(std::string_view message);
/// One of Sqoop's own lines, shown only in its style. It is not redacted, so that a password such as "1234" cannot
/// alter a row count: pass nothing that could hold a secret.
void sqoop_line(std::string_view logger, std::string_view message);

/// Runs a step that may fail without failing the job. If it throws, warns with its message and then `consequence`.
void or_warn(std::string_view consequence, const std::function<void()>& step) noexcept;

}  // namespace ladle::log
