#include "server/openapi.h"

#include <array>

#include "core/version.h"

namespace ladle::server {
namespace {

struct Shape {
  const char* name;
  const char* description;
  /// KEY:TYPE, with spaces between them. A type is one of JSON's or another shape, with [] after it for a list, or ?
  /// for one that may be null; or else a|b for those strings.
  const char* members;
};

constexpr auto kShapes = std::to_array<Shape>({
    {"Version", "The version of Sqoop whose API this is.",
     "build-version:string source-revision:string build-date:string user:string source-url:string "
     "api-versions:string[]"},
    {"Input",
     "One value of a form. A STRING is form-encoded, a LIST is such strings joined by &, a DATETIME is milliseconds "
     "since 1970 and a MAP is an object. A request needs only the name and the value. Replies leave out what is "
     "sensitive.",
     "id:integer name:string type:STRING|INTEGER|LONG|BOOLEAN|ENUM|DATETIME|LIST|MAP value:any sensitive:boolean "
     "editable:string overrides:string validators:object[] size:integer values:string sensitive-pattern:string"},
    {"Config", "A group of inputs.", "id:integer name:string type:LINK|JOB validators:object[] inputs:Input[]"},
    {"ConfigList", "A form.", "configs:Config[] validators:object[]"},
    {"Directions", "A connector's form for each direction that it has.", "FROM:ConfigList TO:ConfigList"},
    {"Connector", "A kind of endpoint. Its resources are the labels and help of its inputs.",
     "id:integer name:string class:string version:string link-config:ConfigList job-config:Directions "
     "all-config-resources:object"},
    {"Connectors", "Some connectors.", "connectors:Connector[]"},
    {"Driver", "The inputs that every job has.",
     "id:integer version:string job-config:ConfigList all-config-resources:object"},
    {"Link", "A place to connect to. A request names its connector by name or by id.",
     "id:integer name:string enabled:boolean creation-user:string creation-date:integer update-user:string "
     "update-date:integer connector-name:string connector-id:integer link-config-values:ConfigList"},
    {"Links", "Some links; in a request, one.", "links:Link[]"},
    {"Job", "A transfer from one link to another. A request names them by name or by id.",
     "id:integer name:string enabled:boolean creation-user:string creation-date:integer update-user:string "
     "update-date:integer from-link-name:string to-link-name:string from-link-id:integer to-link-id:integer "
     "from-connector-name:string to-connector-name:string from-connector-id:integer to-connector-id:integer "
     "from-config-values:ConfigList to-config-values:ConfigList driver-config-values:ConfigList"},
    {"Jobs", "Some jobs; in a request, one.", "jobs:Job[]"},
    {"Validation",
     "For each form, the lists of {status, message} by input, by config, or under an empty key. After an ERROR nothing "
     "was saved, and there is no id.",
     "id:integer name:string validation-result:object[]"},
    {"Submission", "A run as Sqoop shows it. Its progress is from 0 to 1, or -1 if unknown.",
     "id:integer job:integer job-name:string status:NEVER_EXECUTED|BOOTING|RUNNING|SUCCEEDED|FAILED progress:number "
     "creation-user:string creation-date:integer last-udpate-user:string last-update-date:integer external-id:string "
     "external-link:string error-summary:string error-details:string counters:object"},
    {"Submissions", "Some runs.", "submissions:Submission[]"},
    {"Run", "A run. Its times are milliseconds since 1970.",
     "id:integer job-id:integer job-name:string state:queued|running|succeeded|failed|stopped user:string "
     "created:integer started:integer? ended:integer? seconds:number? rows:integer rows-read:integer "
     "changed-values:integer expected-rows:integer? progress:number? bytes:integer? files:integer? "
     "rows-per-second:number? error:string? external-id:string external-link:string? last-value:string?"},
    {"Runs", "A page of runs. Give `next` as `before` for the one after it.", "runs:Run[] next:integer?"},
    {"JobSummary", "A job with its latest run.",
     "id:integer name:string enabled:boolean from-link:string to-link:string from-connector:string to-connector:string "
     "from:string to:string run:Run?"},
    {"Overview", "All jobs.", "concurrency:integer jobs:JobSummary[]"},
    {"Error", "Why a request was refused.",
     "class:string message:string error-code:string error-code-message:string stack-trace:object[]"},
});

Json schema_of(std::string_view type) {
  const bool is_list = type.ends_with("[]");
  const bool may_be_null = type.ends_with('?');
  type = type.substr(0, type.find_first_of("[?"));
  Json schema = Json::object();
  if (type.contains('|')) {
    schema = {{"type", "string"}, {"enum", split(type, '|')}};
  } else if (lower(type) != type) {
    schema["$ref"] = fmt::format("#/components/schemas/{}", type);
  } else if (type != "any") {
    schema["type"] = type;
  }
  if (is_list) return {{"type", "array"}, {"items", schema}};
  return may_be_null ? Json{{"anyOf", Json::array({schema, {{"type", "null"}}})}} : schema;
}

Json body_of(std::string_view description, std::string_view type) {
  Json body = {{"description", description}};
  if (!type.empty()) body["content"]["application/json"]["schema"] = schema_of(type);
  return body;
}

Json operation_of(const Route& route) {
  Json parameters = Json::array();
  for (const std::string& step : split(route.pattern, '/')) {
    if (!step.starts_with('{')) continue;
    parameters.push_back({{"name", step.substr(1, step.size() - 2)},
                          {"in", "path"},
                          {"required", true},
                          {"schema", schema_of("string")}});
  }
  for (const std::string& name : route.parameters)
    parameters.push_back({{"name", name}, {"in", "query"}, {"schema", schema_of("string")}});
  Json operation = {
      {"summary", route.summary},
      {"parameters", std::move(parameters)},
      {"responses", {{"200", body_of("Done", route.reply_schema)}, {"default", body_of("Refused", "Error")}}}};
  if (!route.request_schema.empty()) operation["requestBody"] = body_of("Up to 1 MB", route.request_schema);
  if (route.access == Access::kPublic) operation["security"] = Json::array();
  return operation;
}

}  // namespace

Json describe_api(std::span<const Route> routes) {
  Json api = {{"openapi", "3.1.0"},
              {"info",
               {{"title", "Ladle's server"},
                {"version", version()},
                {"description", "The API of Sqoop 1.99.7. A connector, link or job is given by its name or its id."}}}};
  api["security"] = Json::array({Json::object({{"token", Json::array()}})});
  api["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
  for (const Shape& shape : kShapes) {
    Json& schema = api["components"]["schemas"][shape.name] = {{"type", "object"}, {"description", shape.description}};
    for (const std::string& member : split(shape.members, ' '))
      schema["properties"][member.substr(0, member.find(':'))] = schema_of(member.substr(member.find(':') + 1));
  }
  for (const Route& route : routes) {
    if (!route.summary.empty()) api["paths"][route.pattern][lower(route.method)] = operation_of(route);
  }
  return api;
}

}  // namespace ladle::server
