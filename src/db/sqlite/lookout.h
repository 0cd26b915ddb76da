#pragma once

#include <memory>

#include "db/connection.h"

/// Without a write-ahead log, no writer can commit while anyone reads.
namespace ladle::db::sqlite {

/// Null for a database whose writers do not wait for readers. Its `end_readers` ends nothing, since only a connection's
/// own thread can. It has later readers in this process read a copy of the file.
std::unique_ptr<Lookout> make_lookout(const ConnectOptions& options);

bool has_held_up_writers(const std::string& path);

}  // namespace ladle::db::sqlite
