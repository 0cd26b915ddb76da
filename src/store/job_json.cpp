#include "store/job_json.h"

#include "store/run_json.h"

namespace ladle::store {
namespace {

template <class Value>
std::optional<Value> optional_at(const nlohmann::json& object, const char* key) {
  const nlohmann::json& value = object.at(key);
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

}  // namespace

void to_json(nlohmann::json& object, const Job& job) {
  object = {{"name", job.name}, {"command", to_text(job.command)}, {"position", to_text(job.position)}};
  if (!job.promise) return;
  const auto next = job.promise->next.transform([](const Position& position) { return to_text(position); });
  object["promise"] = {{"token", job.promise->token}, {"target", job.promise->target}, {"next", next}};
}

void from_json(const nlohmann::json& object, Job& job) {
  job = {.name = object.at("name"),
         .command = command_from_text(object.at("command")),
         .position = position_from_text(object.at("position"))};
  if (!object.contains("promise")) return;
  const nlohmann::json& promise = object.at("promise");
  job.promise = Promise{.token = promise.at("token"),
                        .target = promise.at("target"),
                        .next = optional_at<std::string>(promise, "next").transform(position_from_text)};
}

void to_json(nlohmann::json& object, const Run& run) {
  object = {{"number", run.number}, {"started", run.started},       {"ended", run.ended},     {"outcome", run.outcome},
            {"rows", run.rows},     {"last-value", run.last_value}, {"message", run.message}, {"details", run.details}};
}

void from_json(const nlohmann::json& object, Run& run) {
  run = {.number = object.at("number"),
         .started = object.at("started"),
         .ended = optional_at<int64_t>(object, "ended"),
         .outcome = object.at("outcome"),
         .rows = optional_at<int64_t>(object, "rows"),
         .last_value = optional_at<std::string>(object, "last-value"),
         .message = object.at("message"),
         .details = object.value("details", RunDetails())};
}

}  // namespace ladle::store
