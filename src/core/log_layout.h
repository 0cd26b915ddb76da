#pragma once

namespace ladle::log {

/// From now on each message is a JSON object on one line, in either Style. Not thread-safe.
void use_json();
bool is_json();

}  // namespace ladle::log
