#include "connector/table/load_lane.h"

#include <algorithm>

#include "core/error.h"

namespace ladle {
namespace {

std::pair<const RowOrigin&, int64_t> origin_of(const LoadChunk& chunk, size_t row) {
  const auto batch =
      std::ranges::upper_bound(chunk.origins, row, {}, [](const auto& entry) { return entry.first; }) - 1;
  return {*batch->second, row - batch->first};
}

std::string place_of(const LoadChunk& chunk, size_t row) {
  const auto [origin, index] = origin_of(chunk, row);
  return origin.place(index);
}

[[noreturn]] void fail_between(const LoadChunk& chunk, size_t first, size_t end, std::string_view refusal) {
  fail(ErrorKind::kData, "Between {} and {}: {}", place_of(chunk, first), place_of(chunk, end - 1), refusal);
}

db::EncodedRows rows_of(const LoadChunk& chunk) { return {.bytes = chunk.bytes.view(), .starts = chunk.starts}; }

}  // namespace

LoadLane::LoadLane(db::Connection& connection, db::Loading& loading, const db::Load& load, Rejects* rejects)
    : connection_(connection),
      loader_(loading.open_loader(load)),
      rejects_(rejects),
      can_roll_back_(load.target.can_roll_back && connection.dialect().has_savepoints) {}

void LoadLane::load(const LoadChunk& chunk) {
  if (can_roll_back_ && (rejects_ != nullptr || ++chunks_ <= connection_.dialect().most_savepoints)) {
    load_or_halve(chunk, 0, chunk.rows());
    return;
  }
  try {
    counts_ += loader_->load(rows_of(chunk));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    fail_between(chunk, 0, chunk.rows(), error.what());
  }
}

void LoadLane::load_or_halve(const LoadChunk& chunk, size_t first, size_t end) {
  connection_.transact(db::Step::kSetSavepoint);
  std::string refusal;
  try {
    counts_ += loader_->load(rows_of(chunk).part(first, end));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData) throw;
    refusal = error.what();
  }
  try {
    if (!refusal.empty()) connection_.transact(db::Step::kReturnToSavepoint);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    // Some refusals end the whole transaction.
    fail_between(chunk, first, end, error.kind() == ErrorKind::kData ? refusal + " " + error.what() : refusal);
  }
  connection_.transact(db::Step::kReleaseSavepoint);
  if (refusal.empty()) return;
  if (end - first > 1) {
    const size_t middle = first + ((end - first) / 2);
    load_or_halve(chunk, first, middle);
    load_or_halve(chunk, middle, end);
    return;
  }
  const auto [origin, row] = origin_of(chunk, first);
  const std::string reason = fmt::format("In {}: {}", origin.place(row), refusal);
  if (rejects_ == nullptr) throw Error(ErrorKind::kData, reason);
  rejects_->add(origin, row, reason);
}

}  // namespace ladle
