#include "engine/spool.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <system_error>

#include "core/environment.h"
#include "core/error.h"
#include "core/random_name.h"
#include "core/scoped.h"

namespace ladle {
namespace {

[[noreturn]] void fail_to(std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::kTransient, "Cannot {} a temporary file in '{}': {}. TMPDIR names another folder.", action,
       temporary_root(), reason);
}

Descriptor open_nameless_file() {
  std::string path = temporary_root() + "/ladle-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) fail_to("create");
  unlink(path.c_str());
  return file;
}

}  // namespace

Spool::Spool(size_t memory, bool secret) : memory_(memory), key_(secret ? random_token() : "") {}

// Counter mode undoes itself, and each piece counts from its own offset.
void Spool::turn_if_secret(std::span<char> piece, int64_t offset) const {
  if (key_.empty()) return;
  std::array<unsigned char, 16> counter{};
  std::memcpy(counter.data(), &offset, sizeof offset);
  const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  auto* const bytes = reinterpret_cast<unsigned char*>(piece.data());
  int size = static_cast<int>(piece.size());
  if (EVP_EncryptInit(cipher.get(), EVP_aes_256_ctr(), reinterpret_cast<const unsigned char*>(key_.data()),
                      counter.data()) != 1 ||
      EVP_EncryptUpdate(cipher.get(), bytes, &size, bytes, size) != 1)
    fail(ErrorKind::kInternal, "OpenSSL cannot encrypt a temporary file.");
}

void Spool::Writer::flush() {
  const std::scoped_lock lock(spool_.mutex_);
  size_t capacity = 0;
  for (auto& [bucket, buffer] : buffers_) {
    capacity += buffer.capacity();
    if (buffer.size() == 0) continue;
    Bucket& own = spool_.buckets_[bucket];
    // Once there is a file, a large piece gains nothing by waiting for it.
    if (spool_.file_.is_open() && own.held.empty() && buffer.size() >= kPieceBytes / 2) {
      spool_.write(own, {buffer.data(), buffer.size()});
    } else {
      own.held.emplace_back(buffer.view());
      spool_.held_bytes_ += buffer.size() + sizeof(std::string);
    }
    buffer.clear();
  }
  if (capacity > 4 * kPieceBytes) buffers_.clear();
  bytes_ = 0;
  if (spool_.held_bytes_ > spool_.memory_) spool_.spill();
}

void Spool::spill() {
  if (!file_.is_open()) file_ = open_nameless_file();
  std::string joined;
  for (auto& [number, bucket] : buckets_) {
    const std::vector<std::string> pieces = std::exchange(bucket.held, {});
    for (const std::string& piece : pieces) {
      joined += piece;
      if (joined.size() < kPieceBytes && &piece != &pieces.back()) continue;
      write(bucket, joined);
      joined.clear();
    }
  }
  held_bytes_ = 0;
}

void Spool::write(Bucket& bucket, std::span<char> piece) {
  bucket.spilled.emplace_back(file_size_, piece.size());
  turn_if_secret(piece, file_size_);
  for (std::string_view bytes(piece); !bytes.empty();) {
    const ssize_t written = pwrite(file_.get(), bytes.begin(), bytes.size(), file_size_);
    if (written < 0) fail_to("write");
    file_size_ += written;
    bytes.remove_prefix(written);
  }
}

std::vector<uint64_t> Spool::buckets(uint64_t first, uint64_t end) const {
  std::vector<uint64_t> numbers;
  for (auto at = buckets_.lower_bound(first); at != buckets_.end() && at->first < end; ++at)
    numbers.push_back(at->first);
  return numbers;
}

void Spool::read(uint64_t bucket, const std::function<void(std::string_view)>& handler) const {
  std::string piece;
  for (const auto& [offset, size] : buckets_.at(bucket).spilled) {
    piece.resize(size);
    for (size_t done = 0; done < size;) {
      const ssize_t got = pread(file_.get(), piece.data() + done, size - done, offset + static_cast<int64_t>(done));
      if (got <= 0) fail_to("read");
      done += got;
    }
    turn_if_secret(piece, offset);
    handler(piece);
  }
  for (const std::string& held : buckets_.at(bucket).held) handler(held);
}

}  // namespace ladle
