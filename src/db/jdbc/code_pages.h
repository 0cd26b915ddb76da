#pragma once

#include "db/jdbc/session.h"
#include "db/loading.h"

namespace ladle::db::jdbc {

/// Makes each column of `target` that is not Unicode refuse the characters that its server would turn into others.
void guard_code_pages(Session& session, Target& target);

}  // namespace ladle::db::jdbc
