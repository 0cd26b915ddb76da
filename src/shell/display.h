#pragma once

#include <string>
#include <vector>

#include "shell/form.h"
#include "shell/inputs.h"

/// What the shell prints, in Sqoop's layouts. Control characters in names, values and errors are shown as escapes.
namespace ladle::shell {

using Cells = std::vector<std::string>;

/// The first row is the header.
std::string table_text(const std::vector<Cells>& rows);

/// In the local zone. "" if the object lacks the key.
std::string date_at(const Json& object, const std::string& key);

/// Such as "FROM/TO".
std::string directions_of(const Json& connector);
/// A connector's inputs, or the driver's, each with its option.
std::string declaration_text(const std::vector<Config>& configs, const Json& owner);
/// A link or job with its values.
std::string draft_text(const Draft& draft);

/// The lines from "Submission details" to the external link.
std::string submission_header(const Json& submission, const std::string& server_url, Release release);
/// The line of progress, or how the run ended.
std::string submission_state(const Json& submission, bool verbose);
bool is_running(const Json& submission);

}  // namespace ladle::shell
