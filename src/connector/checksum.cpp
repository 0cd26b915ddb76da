#include "connector/checksum.h"

#include "types/epoch_millis.h"
#include "types/value_hash.h"

namespace ladle {

void Checksums::operator+=(const Checksums& other) {
  rows += other.rows;
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (size_t i = 0; i < other.columns.size(); ++i) columns[i] += other.columns[i];
}

RowHasher::RowHasher(const Schema& given, const Schema& common, std::vector<size_t> key, const Zone& zone)
    : common_(common), key_(std::move(key)), values_(common.size()) {
  checksums_.columns.resize(common.size());
  for (size_t i = 0; i < common.size(); ++i) {
    // A number has one hash in any of its forms.
    if (common[i].kind == Kind::kNumberText && given[i].kind == Kind::kDecimal) common_[i] = given[i];
    const bool is_ready = common[i].kind == Kind::kNumberText && given[i].kind == Kind::kString;
    const bool are_millis = given[i].kind == Kind::kEpochMillis && common[i].is_temporal();
    converters_.push_back(are_millis ? make_millis_reader(common[i], zone)
                                     : make_converter(given[i], is_ready ? given[i] : common_[i], zone, false));
  }
}

void RowHasher::hash_column(size_t column, const Batch& batch) {
  LossLog misfits;
  std::vector<uint64_t>& hashes = values_[column];
  hashes.resize(batch.rows);
  hash_values(common_[column], converters_[column](batch.columns[column], {.log = &misfits, .column = 0}), hashes);
  // Older Javas print some floats with needless digits.
  const bool is_real = common_[column].kind == Kind::kFloat || common_[column].kind == Kind::kDouble;
  for (const LossLog::Refusal& refusal : misfits.take_refusals()) {
    if (!is_real || refusal.misfit.loss != Loss::kPrecision)
      hashes[refusal.row] = combine_hashes(1, hashes[refusal.row]);
  }
}

void RowHasher::add(const Batch& batch) {
  for (size_t column = 0; column < common_.size(); ++column) hash_column(column, batch);
  keys_.assign(batch.rows, 1);
  rows_.assign(batch.rows, 0);
  for (const size_t column : key_) {
    for (int64_t row = 0; row < batch.rows; ++row) keys_[row] = combine_hashes(keys_[row], values_[column][row]);
  }
  for (size_t column = 0; column < common_.size(); ++column) {
    uint64_t sum = 0;
    for (int64_t row = 0; row < batch.rows; ++row) {
      const uint64_t hash = values_[column][row] = combine_hashes(keys_[row], values_[column][row]);
      rows_[row] = combine_hashes(rows_[row], hash);
      sum += hash;
    }
    checksums_.columns[column] += sum;
  }
  checksums_.rows += batch.rows;
}

}  // namespace ladle
