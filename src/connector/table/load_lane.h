#pragma once

#include <memory>
#include <vector>

#include "db/connection.h"
#include "db/loading.h"
#include "engine/staging/rejects.h"

namespace ladle {

/// Encoded rows on their way to a loading connection, with the means to say where each came from.
struct LoadChunk {
  ByteBuffer bytes;
  /// As in db::EncodedRows.
  std::vector<size_t> starts{0};
  /// Each batch's first row in the chunk, and its origin.
  std::vector<std::pair<size_t, std::shared_ptr<const RowOrigin>>> origins;

  bool deletes = false;

  size_t rows() const { return starts.size() - 1; }
};

/// One connection's transaction. When the server refuses a chunk, it finds the very rows by halving the chunk under
/// savepoints, and either sets them aside or fails with the first one's place.
class LoadLane {
 public:
  /// The transaction must have begun. `rejects` may be null.
  LoadLane(db::Connection& connection, db::Loading& loading, const db::Load& load, Rejects* rejects);

  const db::Loader& loader() const { return *loader_; }
  const db::LoadCounts& counts() const { return counts_; }

  void load(const LoadChunk& chunk);
  void finish() { loader_->finish(); }

 private:
  void load_or_halve(const LoadChunk& chunk, size_t first, size_t end);

  db::Connection& connection_;
  std::unique_ptr<db::Loader> loader_;
  Rejects* rejects_;
  bool can_roll_back_;
  int chunks_ = 0;
  db::LoadCounts counts_;
};

}  // namespace ladle
