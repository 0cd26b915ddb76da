#include "format/lob/lob_file.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/vint.h"
#include "format/sync_marker.h"

namespace ladle::lob {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kMagic = "LOB\0"sv;
constexpr size_t kEntriesPerSegment = 4096;
// Two pairs, each a string and a length-prefixed value: 4096 as a vint, and the word BLOB.
constexpr std::string_view kMetadata = "\2\21EntriesPerSegment\0\0\0\3\x8e\x10\0\15EntryEncoding\0\0\0\4BLOB"sv;
constexpr size_t kTextPieceBytes = size_t{256} << 10;

// In place of an entry's id.
constexpr int64_t kSegment = -1;
constexpr int64_t kTrailer = -2;
constexpr int64_t kIndexTable = -3;

void append_vint(std::string& to, int64_t value) {
  std::array<char, kLongestVint> bytes{};
  to.append(bytes.data(), put_vint(bytes.data(), value));
}

// Zeros stand for whatever the file lacks.
std::string read_padded(InputFile& file, int64_t offset, size_t size) {
  std::string bytes(size, '\0');
  file.read_at(offset, bytes);
  return bytes;
}

}  // namespace

LobFileWriter::LobFileWriter(std::unique_ptr<OutputFile> file, std::string name)
    : file_(std::move(file)), out_(*file_), name_(std::move(name)), mark_(new_sync_marker()) {
  out_.write(std::string(kMagic).append(mark_).append(kMetadata));
}

void LobFileWriter::write_record(std::initializer_list<int64_t> numbers, std::string_view bytes) {
  std::string head = mark_;
  for (const int64_t number : numbers) append_vint(head, number);
  out_.write(head);
  out_.write(bytes);
}

Reference LobFileWriter::add(std::string_view object) {
  starts_.push_back(out_.size());
  write_record({std::ssize(starts_) - 1, std::ssize(object)}, object);
  return {.file = name_, .offset = starts_.back(), .length = std::ssize(object)};
}

int64_t LobFileWriter::close() {
  const size_t count = starts_.size();
  starts_.push_back(out_.size());
  std::string table;
  int64_t segments = 0;
  for (size_t first = 0; first < count; first += kEntriesPerSegment, ++segments) {
    const size_t end = std::min(count, first + kEntriesPerSegment);
    for (const int64_t number : {out_.size(), static_cast<int64_t>(first), starts_[first], starts_[end - 1]})
      append_vint(table, number);
    std::string sizes;
    for (size_t i = first; i < end; ++i) append_vint(sizes, starts_[i + 1] - starts_[i]);
    write_record({kSegment, std::ssize(sizes)}, sizes);
  }
  const int64_t table_offset = out_.size();
  write_record({kIndexTable, segments}, table);
  write_record({kTrailer, table_offset});
  const int64_t size = out_.size();
  out_.flush();
  file_->close();
  return size;
}

LobFileReader::LobFileReader(std::unique_ptr<InputFile> file) : file_(std::move(file)) {
  const std::string header = read_padded(*file_, 0, kMagic.size() + kSyncBytes + kMetadata.size());
  if (!header.starts_with(kMagic))
    fail(ErrorKind::kData, "'{}' is corrupt at offset 0: it is not a LobFile.", file_->path());
  holds_text_ = header.ends_with(replace_all(kMetadata, "BLOB", "CLOB"));
  if (!holds_text_ && !header.ends_with(kMetadata)) {
    fail(ErrorKind::kData, "'{}' has a header at offset {} that is not that of an import's large objects.",
         file_->path(), kMagic.size() + kSyncBytes);
  }
  mark_ = header.substr(kMagic.size(), kSyncBytes);
}

std::optional<int64_t> LobFileReader::bytes_of_text(int64_t start, int64_t chars) {
  int64_t bytes = 0;
  // Each char takes a byte at least, so no piece reaches past the object.
  while (chars > 0 && start + bytes < file_->size()) {
    const std::string piece = read_padded(*file_, start + bytes, std::min<size_t>(chars, kTextPieceBytes));
    size_t at = 0;
    while (at < piece.size() && chars > 0) {
      const int size = std::max(std::countl_one(static_cast<uint8_t>(piece[at])), 1);
      at += size;
      chars -= size == 4 ? 2 : 1;
    }
    bytes += static_cast<int64_t>(at);
  }
  return chars == 0 ? std::optional(bytes) : std::nullopt;
}

std::pair<int64_t, int64_t> LobFileReader::locate(const Reference& reference) {
  const auto fail_because = [&](std::string_view reason) {
    fail(ErrorKind::kData, "'{}' is truncated or corrupt at offset {}: {}.", file_->path(), reference.offset, reason);
  };
  if (reference.offset < 0 || reference.offset >= file_->size()) fail_because("the object starts past the end");
  const std::string head = read_padded(*file_, reference.offset, kSyncBytes + (2 * kLongestVint));
  const size_t length_at = kSyncBytes + vint_size(head[kSyncBytes]);
  if (!head.starts_with(mark_) || load_vint(&head[kSyncBytes]) < 0) fail_because("no object starts there");
  if (reference.length < 0 || load_vint(&head[length_at]) != reference.length)
    fail_because("the object is not as long as its reference says");
  const auto start = static_cast<int64_t>(reference.offset + length_at + vint_size(head[length_at]));
  if (reference.length > file_->size() - start) fail_because("the object ends past the end");
  // The next record's mark shows that no bytes are missing in between.
  const std::optional<int64_t> bytes = holds_text_ ? bytes_of_text(start, reference.length) : reference.length;
  if (!bytes || read_padded(*file_, start + *bytes, kSyncBytes) != mark_)
    fail_because(holds_text_ ? "the object does not end where it should, or is not in UTF-8"
                             : "the object does not end where it should");
  return {start, bytes.value_or(0)};
}

}  // namespace ladle::lob
