#include "connector/iceberg/deleted_keys.h"

namespace ladle::iceberg {

class DeletedKeys::Lane final : public LaneWriter {
 public:
  Lane(DeletedKeys& keys, std::vector<size_t> places) : keys_(keys), places_(std::move(places)), spool_(keys.spool_) {}

  void write(const Batch& batch, LossLog& /*losses*/) override {
    Batch key{.rows = batch.rows};
    for (const size_t place : places_) key.columns.push_back(batch.columns[place]);
    records_.clear();
    for (int64_t row = 0; row < key.rows; ++row) {
      keys_.packed_.pack(key, row, records_);
      for (size_t i = 0; i < places_.size(); ++i)
        keys_.ranges_[i].add(value_at(keys_.columns_[i], key.columns[i], row));
    }
    spool_.add_bytes(0, records_.view());
  }

  TaskResult close() override {
    spool_.flush();
    return {};
  }

 private:
  DeletedKeys& keys_;
  std::vector<size_t> places_;
  Spool::Writer spool_;
  ByteBuffer records_;
};

std::unique_ptr<LaneWriter> DeletedKeys::open_writer(std::vector<size_t> places) {
  return std::make_unique<Lane>(*this, std::move(places));
}

void DeletedKeys::read(const BatchHandler& handler) const {
  spool_.read(0, [&](std::string_view records) { handler(packed_.unpack(records)); });
}

}  // namespace ladle::iceberg
