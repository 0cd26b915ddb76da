#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/server_client.h"
#include "store/store.h"

namespace ladle::store {

inline constexpr int kMetastorePort = 16000;
inline constexpr std::string_view kMetastorePath = "/sqoop/v1/metastore/";

/// The jobs that `sqoop metastore` serves. Jobs still run in this process.
///
/// A lock is a hold that the server keeps while a thread here watches it, and the server takes a job's changes only
/// from its present holder. A job's secrets reach the server sealed.
std::unique_ptr<Store> open_remote_store(const ServerAddress& address, const std::string& authorities,
                                         const std::optional<Secret>& token);

/// If the command has secrets: one without them, that carries the whole of it encrypted under the server's token. So a
/// password cannot be led to another address by whoever alters the store. Throws a usage Error if there is no token.
Command sealed_command(const Command& command, const std::optional<Secret>& token);

}  // namespace ladle::store
