#pragma once

#include <memory>

#include "db/fence.h"

namespace ladle::db::postgres {

/// The application_name of sessions that only read, which no fence need wait for.
inline constexpr std::string_view kReaderName = "ladle import";

std::unique_ptr<Fence> make_fence(Connection& connection, const std::stop_token& stop);

}  // namespace ladle::db::postgres
