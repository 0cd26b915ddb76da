#include "storage/hdfs/upload.h"

#include <algorithm>
#include <atomic>

#include "core/setback.h"

namespace ladle::hdfs {
namespace {

// Bytes are lost with a connection only while they lie in the two sockets' buffers, which Linux holds to 10 MB.
constexpr size_t kTailBytes = size_t{12} << 20;
// Files that are written beyond this many at once keep less, so that memory stays bounded.
constexpr int kMostLongTails = 8;
// A file is not sent before it has this much, so small files hold no connection.
constexpr size_t kShortTailBytes = size_t{1} << 20;
constexpr size_t kPieceBytes = size_t{256} << 10;

std::atomic<int> tails = 0;

/// The last bytes of a file.
class Tail {
 public:
  Tail()
      : capacity_(++tails <= kMostLongTails ? kTailBytes : kShortTailBytes + kPieceBytes),
        ring_(std::make_unique_for_overwrite<char[]>(capacity_)) {}
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;
  ~Tail() { --tails; }

  size_t start() const { return end_ - std::min(end_, capacity_); }
  size_t end() const { return end_; }

  /// Takes a first piece of `bytes`, and returns its size.
  size_t append(std::string_view bytes) {
    const size_t at = end_ % capacity_;
    const size_t count = bytes.copy(&ring_[at], std::min(capacity_ - at, kPieceBytes));
    end_ += count;
    return count;
  }

  std::string_view piece_at(size_t offset) const {
    const size_t at = offset % capacity_;
    return {&ring_[at], std::min(capacity_ - at, end_ - offset)};
  }

 private:
  size_t capacity_;
  std::unique_ptr<char[]> ring_;
  size_t end_ = 0;
};

class Upload final : public OutputFile {
 public:
  Upload(std::shared_ptr<Session> session, Call create, std::function<int64_t()> stored_size)
      : session_(std::move(session)), create_(std::move(create)), stored_size_(std::move(stored_size)) {}

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      bytes.remove_prefix(tail_->append(bytes));
      size_ = tail_->end();
      if (size_ >= kShortTailBytes) persist([this] { send(); });
    }
  }

  void close() override {
    if (size_ > 0) {
      persist([this] {
        send();
        session_->check(create_, stream_->finish());
      });
      stream_.reset();
      if (const size_t stored = stored_size_(); stored != size_) give_up(stored);
    }
    tail_.reset();
  }

  int64_t size() const override { return static_cast<int64_t>(size_); }

 private:
  template <class Step>
  void persist(Step step) {
    session_->patience().retry([&] {
      try {
        step();
      } catch (const Error&) {
        stream_.reset();
        throw;
      }
    });
  }

  void send() {
    if (!stream_) connect();
    while (sent_ < size_) {
      const std::string_view piece = tail_->piece_at(sent_);
      if (!stream_->write(piece)) {
        session_->check(create_, stream_->finish());
        session_->fail_to(create_, ErrorKind::kTransient, "the DataNode stopped reading.");
      }
      sent_ += piece.size();
    }
  }

  void connect() {
    if (tail_->start() == 0) {
      sent_ = 0;
      stream_ = session_->start_upload(create_);
      return;
    }
    // The length may grow until the DataNode has closed the broken stream, and until then it refuses an append.
    const Call append{.method = "POST", .operation = "APPEND", .path = create_.path, .action = "resume writing"};
    session_->transfer(append);
    sent_ = stored_size_();
    if (sent_ < tail_->start() || sent_ > size_) give_up(sent_);
    stream_ = session_->start_upload(append);
  }

  [[noreturn]] void give_up(size_t stored) const {
    fail(Setback::kLost, "Cannot write '{}{}': HDFS has {} bytes of it where {} were sent.", session_->root(),
         create_.path, stored, size_);
  }

  std::shared_ptr<Session> session_;
  Call create_;
  std::function<int64_t()> stored_size_;
  std::unique_ptr<Tail> tail_ = std::make_unique<Tail>();
  size_t size_ = 0;
  size_t sent_ = 0;
  std::unique_ptr<http::Upload> stream_;
};

}  // namespace

std::unique_ptr<OutputFile> upload_to(std::shared_ptr<Session> session, Call create,
                                      std::function<int64_t()> stored_size) {
  create.operation += "&overwrite=true";
  create.action = "write";
  return std::make_unique<Upload>(std::move(session), std::move(create), std::move(stored_size));
}

}  // namespace ladle::hdfs
