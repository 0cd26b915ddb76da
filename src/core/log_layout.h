#pragma once

namespace ladle::log {

/// From now on each message is a JSON object on one line, in either Style. Not thread-safe.
void use_json();
bool is_json();

/// In place of standard error. Not thread-safe.
void use_standard_output();

}  // namespace ladle::log
