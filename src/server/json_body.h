#pragma once

#include "server/http.h"
#include "sqoop2/model.h"

namespace ladle::server {

using sqoop2::Json;

/// Whatever type the request declares, since Sqoop's client calls its JSON a form.
Json parse_body(const Request& request);

/// With the headers that Sqoop's clients look for.
Response json_response(const Json& json);
Response error_response(int status, sqoop2::Code code, std::string_view message);
/// For the exception that is being handled.
Response failure_response();

}  // namespace ladle::server
