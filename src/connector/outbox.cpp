#include "connector/outbox.h"

#include "core/error.h"

namespace ladle {
namespace {

constexpr size_t kOutboxMemory = size_t{16} << 20;
// A spool's records start with a head, of which a block has no need.
constexpr char kBlockHead = 0;

struct SavedBlock {
  uint64_t number;
  uint64_t bytes;
};

}  // namespace

Outbox::Outbox() : spool_(kOutboxMemory) {}

Outbox::Writer::Writer(Outbox& outbox, int task)
    : spool_(outbox.spool_), block_(static_cast<uint64_t>(task) << kTaskShift) {}

void Outbox::Writer::seal() {
  if (records_.size() == 0) return;
  compressor_.append(records_.view(), packed_);
  spool_.add(block_++, kBlockHead, packed_.view());
  spool_.flush();
  records_.clear();
  packed_.clear();
}

ByteBuffer Outbox::read(uint64_t block) const {
  ByteBuffer records;
  spool_.read(block, [&](std::string_view piece) {
    Decompressor(Codec::kSnappy, Wrapping::kParquet).append(piece.substr(sizeof kBlockHead), records);
  });
  return records;
}

void Outbox::save(const Location& file) const {
  const std::unique_ptr<OutputFile> output = file.files->create(file.path);
  for (const uint64_t block : blocks()) {
    spool_.read(block, [&](std::string_view piece) {
      const SavedBlock head{.number = block, .bytes = piece.size() - sizeof kBlockHead};
      output->write({reinterpret_cast<const char*>(&head), sizeof head});
      output->write(piece.substr(sizeof kBlockHead));
    });
  }
  output->close();
}

void Outbox::add_saved(const Location& file) {
  const std::unique_ptr<InputFile> input = file.open();
  Spool::Writer writer(spool_);
  std::string bytes;
  for (int64_t offset = 0; offset < input->size();) {
    const auto take = [&](size_t count) {
      bytes.resize(count);
      if (input->read_at(offset, bytes) != count) fail(ErrorKind::kData, "'{}' is cut short.", file.shown());
      offset += std::ssize(bytes);
      return std::string_view(bytes);
    };
    const auto head = load_little<SavedBlock>(take(sizeof(SavedBlock)).begin());
    writer.add(head.number, kBlockHead, take(head.bytes));
    writer.flush();
  }
}

}  // namespace ladle
