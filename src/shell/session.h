#pragma once

#include <chrono>
#include <optional>

#include "shell/api.h"
#include "shell/console.h"
#include "shell/form.h"
#include "shell/grammar.h"

/// The commands. Each prints its result, or throws an Error.
namespace ladle::shell {

/// What lasts from one command to the next.
struct Session {
  Api api;
  /// Where the present command came from.
  Console* console = nullptr;
  /// False in a script, where inputs come from options alone.
  bool shows_forms = false;

  bool verbose = false;
  /// How often `start job -s` reports progress.
  std::chrono::milliseconds poll_timeout{10'000};
  /// Unset, a command that gives an id is answered as 1.99.6 would, and one that gives a name as 1.99.7 would.
  std::optional<Release> release;

  Release release_for(const Found& found) const {
    return release.value_or(found.by_id ? Release::k1996 : Release::k1997);
  }
};

/// For the nouns connector, link and job.
Entity entity_of(const Statement& statement);

void run_show(Session& session, const Statement& statement);
/// create, update and clone, for a link or job.
void run_edit(Session& session, const Statement& statement);
/// What `run_edit` would start from.
Draft draft_for(Api& api, const Statement& statement);
/// Every command about a role, principal or privilege.
void run_authorization(Session& session, const Statement& statement);

/// Any statement but exit.
void run_statement(Session& session, const Statement& statement);

}  // namespace ladle::shell
