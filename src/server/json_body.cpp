#include "server/json_body.h"

#include "core/log.h"
#include "core/secret.h"

namespace ladle::server {
namespace {

class BodyPastLimit : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace

Json parse_body(const Request& request) {
  try {
    return sqoop2::parse_json(request.body);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kData) throw BodyPastLimit(error.what());
    throw;
  }
}

Response json_response(const Json& json) {
  return {.body = sqoop2::json_text(json), .headers = {{"sqoop-error-code", "1000"}, {"sqoop-error-message", "OK"}}};
}

Response error_response(int status, sqoop2::Code code, std::string_view message) {
  return {.status = status,
          .body = sqoop2::json_text({{"class", "org.apache.sqoop.common.SqoopException"},
                                     {"message", redact(message)},
                                     {"error-code", code.name},
                                     {"error-code-message", code.meaning},
                                     {"stack-trace", Json::array()}}),
          .headers = {{"sqoop-error-code", "2000"},
                      {"sqoop-error-message", "ERROR"},
                      {"sqoop-internal-error-code", std::string(code.name)},
                      {"sqoop-internal-error-message", std::string(code.meaning)}}};
}

// Sqoop's client shows the message of no other status than 500.
Response failure_response() {
  try {
    throw;
  } catch (const BodyPastLimit& error) {
    return error_response(400, sqoop2::kInvalidRequest, error.what());
  } catch (const sqoop2::Refusal& refusal) {
    return error_response(500, refusal.code(), refusal.what());
  } catch (const Json::exception&) {
    // The library's messages quote the request, which may hold a password.
    return error_response(500, sqoop2::kWrongType, "The request lacks a key, or has a value of the wrong type.");
  } catch (const std::exception& error) {
    log::warning(error.what());
    return error_response(500, sqoop2::kOtherFailure, error.what());
  }
}

}  // namespace ladle::server
