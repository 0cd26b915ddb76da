#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "db/connection.h"

namespace ladle::db::mysql {

/// `server` is a row of kWhichServer from the readers' server, and `readers` are their connection ids.
std::unique_ptr<Lookout> make_lookout(ConnectOptions options, std::span<const std::string> tables, Row server,
                                      std::vector<std::string> readers);

/// One address may lead to several servers, and an id means another session on each.
inline constexpr std::string_view kWhichServer = "@@hostname, @@port";

}  // namespace ladle::db::mysql
