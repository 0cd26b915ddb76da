#pragma once

#include <memory>
#include <string>

#include "connector/upkeep.h"

namespace ladle {

/// For the tables of one schema, which is empty for the session's own. It connects at once.
std::unique_ptr<Ties> open_ties(db::ConnectOptions database, std::string schema, Ties::Request request);

}  // namespace ladle
