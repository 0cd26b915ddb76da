#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/secret_names.h"
#include "core/strings.h"
#include "core/visible_text.h"
#include "shell/session.h"

namespace ladle::shell {
namespace {

struct Opening {
  Draft draft;
  /// What the command named first.
  Found subject;
  /// For a new job.
  Found to_link;
};

Opening open_draft(Api& api, const Statement& statement) {
  const Entity kind = entity_of(statement);
  if (statement.verb != "create") {
    const Found found = api.find(kind, statement.value("name"));
    return {.draft = draft_of(api, kind, found.entity), .subject = found};
  }
  if (kind == Entity::kLink) {
    const Found connector = api.find(Entity::kConnector, statement.value("connector"));
    return {.draft = new_link(connector.entity), .subject = connector};
  }
  const Found from = api.find(Entity::kLink, statement.value("from"));
  const Found to = api.find(Entity::kLink, statement.value("to"));
  return {.draft = new_job(api, from.entity, to.entity), .subject = from, .to_link = to};
}

std::string reference_to(const Json& entity, Release release) {
  const std::string key = release == Release::k1996 ? "id" : "name";
  return fmt::format("{} {}", key, visible(text_at(entity, key)));
}

std::string introduction(const Statement& statement, const Opening& opening, Release release) {
  const std::string subject = reference_to(opening.subject.entity, release);
  if (statement.verb != "create")
    return fmt::format("{} {} with {}\n", statement.verb == "clone" ? "Cloning" : "Updating", statement.noun, subject);
  if (statement.noun == "link") return fmt::format("Creating link for connector with {}\n", subject);
  return fmt::format("Creating job for links with from {} and to {}\n", subject,
                     reference_to(opening.to_link.entity, release));
}

std::vector<Remark> remarks_in(const Json& validation, Entity kind) {
  constexpr std::array kJobParts = {"from", "to", "driver"};
  std::vector<Remark> remarks;
  size_t index = 0;
  for (const Json& result : validation.at("validation-result")) {
    const std::string part = kind == Entity::kLink ? "link" : kJobParts.at(index++);
    for (const auto& [key, messages] : result.items()) {
      for (const Json& message : messages) {
        if (message.at("status") == "OK") continue;
        remarks.push_back({.part = part,
                           .key = key,
                           .is_error = message.at("status") == "ERROR",
                           .message = text_at(message, "message")});
      }
    }
  }
  return remarks;
}

// With the option that it is about.
std::string remark_text(const Remark& remark) {
  if (!remark.key.contains('.')) return remark.message;
  return fmt::format("--{}-{}: {}", remark.part, replace_all(remark.key, ".", "-"), remark.message);
}

[[noreturn]] void fail_validation(const Statement& statement, const std::vector<Remark>& remarks) {
  std::vector<std::string> errors;
  for (const Remark& remark : remarks) {
    if (remark.is_error) errors.push_back(remark_text(remark));
  }
  fail(ErrorKind::kUsage, "The {} was not saved. {}", statement.noun, join(errors, " "));
}

}  // namespace

Draft draft_for(Api& api, const Statement& statement) { return open_draft(api, statement).draft; }

void run_edit(Session& session, const Statement& statement) {
  Opening opening = open_draft(session.api, statement);
  Draft& draft = opening.draft;
  const Release release = session.release_for(opening.subject);
  say(introduction(statement, opening, release));

  const bool is_new = statement.verb != "update";
  const std::string path = is_new ? fmt::format("v1/{}/", statement.noun) : path_of(draft.kind, draft.name);
  if (is_new) {
    draft.entity["id"] = -1;
    draft.name.clear();
  }
  draft.name = statement.new_name.value_or(draft.name);
  draft.apply(statement.inputs);

  const bool asks = session.shows_forms && statement.inputs.empty();
  if (asks) {
    say(statement.verb == "create"
            ? fmt::format("Please fill following values to create new {} object\n", statement.noun)
            : fmt::format("Please update {}:\n", statement.noun));
  }
  std::vector<Remark> remarks;
  Json validation;
  while (true) {
    if (asks) fill_form(*session.console, draft, release, !statement.new_name || !remarks.empty(), remarks);
    validation = session.api.call(is_new ? "POST" : "PUT", path, draft.request());
    remarks = remarks_in(validation, draft.kind);
    if (std::ranges::none_of(remarks, &Remark::is_error)) break;
    if (!asks) fail_validation(statement, remarks);
    say("\nThere are issues with entered data, please revise your input:\n");
  }

  for (const Remark& remark : remarks) say(fmt::format("Warning message: {}\n", visible(remark_text(remark))));
  const auto is_secret = [](const auto& input) { return is_secret_name(input.first); };
  if (statement.verb == "clone" && draft.kind == Entity::kLink && !asks &&
      std::ranges::none_of(statement.inputs, is_secret))
    say("A link's passwords and keys are not copied. If it needs any, give them with 'update link'.\n");
  const std::string_view status = remarks.empty() ? "OK" : "WARNING";
  if (!is_new) {
    say(fmt::format("{} was successfully updated with status {}\n", draft.kind == Entity::kLink ? "link" : "Job",
                    status));
    return;
  }
  // The second blank after a job's status is Sqoop's.
  say(fmt::format("New {} was successfully created with validation status {}{} and {}{}\n", statement.noun, status,
                  draft.kind == Entity::kJob ? " " : "", release == Release::k1996 ? "persistent " : "",
                  reference_to(validation, release)));
}

}  // namespace ladle::shell
