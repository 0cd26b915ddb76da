#pragma once

#include <map>
#include <string>
#include <vector>

#include "shell/console.h"
#include "shell/inputs.h"

namespace ladle::shell {

/// Whose forms and wording to follow. Scripts that pipe their answers in depend on the order of the questions.
enum class Release : uint8_t { k1996, k1997 };

/// One of the server's remarks on a link or job.
struct Remark {
  /// link, from, to or driver.
  std::string part;
  /// The name of an input or of a config, or "" for the whole.
  std::string key;
  bool is_error = false;
  std::string message;
};

/// Asks for each input that the release had, starting from its present value, and shows each remark at its input.
/// Throws an Error of kind kCancelled if the input ends first.
void fill_form(Console& console, Draft& draft, Release release, bool ask_name, const std::vector<Remark>& remarks);

}  // namespace ladle::shell
