#include "connector/outbox.h"

namespace ladle {
namespace {

constexpr size_t kOutboxMemory = size_t{16} << 20;
// A spool's records start with a head, of which a parcel has no need.
constexpr char kParcelHead = 0;

}  // namespace

Outbox::Outbox() : spool_(kOutboxMemory) {}

Outbox::Writer::Writer(Outbox& outbox, int task)
    : spool_(outbox.spool_), parcel_(static_cast<uint64_t>(task) << kTaskShift) {}

void Outbox::Writer::seal() {
  if (records_.size() == 0) return;
  compressor_.append(records_.view(), packed_);
  spool_.add(parcel_++, kParcelHead, packed_.view());
  spool_.flush();
  records_.clear();
  packed_.clear();
}

ByteBuffer Outbox::read(uint64_t parcel) const {
  ByteBuffer records;
  spool_.read(parcel, [&](std::string_view piece) {
    Decompressor(Codec::kSnappy, Wrapping::kParquet).append(piece.substr(sizeof kParcelHead), records);
  });
  return records;
}

}  // namespace ladle
