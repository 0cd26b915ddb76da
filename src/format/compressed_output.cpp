#include <zstd.h>

#include <atomic>
#include <deque>
#include <future>
#include <thread>

#include "core/scoped.h"
#include "format/compressed_stream.h"
#include "format/compressor.h"
#include "format/piecewise.h"

namespace ladle {
namespace {

/// Counts what all the files of the process have taken of the cores.
class Cores {
 public:
  static int count() {
    static const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    return cores;
  }
  bool try_take() {
    if (++taken_ <= count()) return true;
    give_back();
    return false;
  }
  void give_back() { --taken_; }

 private:
  std::atomic<int> taken_ = 0;
};

class PlainOutput final : public OutputFile {
 public:
  explicit PlainOutput(OutputFile& file) : file_(file) {}

  void write(std::string_view bytes) override { file_.write(bytes); }
  void close() override {}
  int64_t size() const override { return file_.size(); }

 private:
  OutputFile& file_;
};

/// A piece gets a thread while there is a core for one, and is otherwise compressed by the caller.
class PiecewiseOutput final : public OutputFile {
 public:
  PiecewiseOutput(OutputFile& file, const FormatOptions& options) : file_(file), stream_(make_piecewise(options)) {
    stream_->start(joined_);
  }

  void write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (plain_.size() == stream_->piece_bytes()) send_piece();
      const std::string_view part = bytes.substr(0, stream_->piece_bytes() - plain_.size());
      plain_.append(part);
      bytes.remove_prefix(part.size());
    }
  }
  void close() override {
    if (plain_.size() > 0) compress_here();
    while (!pieces_.empty()) join_first();
    stream_->end(joined_);
    file_.write(joined_.view());
  }
  int64_t size() const override { return file_.size(); }

 private:
  void send_piece() {
    static Cores cores;
    if (cores.try_take()) {
      // The thread may also fail to start.
      std::shared_ptr<Cores> core(&cores, std::mem_fn(&Cores::give_back));
      pieces_.push_back(
          std::async(std::launch::async, [this, plain = std::exchange(plain_, {}), core = std::move(core)] mutable {
            const ScopeExit done([&] { core.reset(); });
            return stream_->compress(plain.view());
          }));
      plain_.reserve(stream_->piece_bytes());
    } else {
      compress_here();
    }
    const auto is_ready = [&] {
      return pieces_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    while (!pieces_.empty() && (std::ssize(pieces_) > Cores::count() + 1 || is_ready())) join_first();
  }

  void compress_here() {
    std::promise<Piecewise::Piece> piece;
    piece.set_value(stream_->compress(plain_.view()));
    pieces_.push_back(piece.get_future());
    plain_.clear();
  }

  void join_first() {
    std::future<Piecewise::Piece> first = std::move(pieces_.front());
    pieces_.pop_front();
    stream_->join(first.get(), joined_);
    file_.write(joined_.view());
    joined_.clear();
  }

  OutputFile& file_;
  std::unique_ptr<Piecewise> stream_;
  ByteBuffer plain_;
  ByteBuffer joined_;
  /// Last, since it waits for the threads that use `stream_`.
  std::deque<std::future<Piecewise::Piece>> pieces_;
};

/// The library has threads of its own, and makes one frame with them. They hold megabytes, so only as many files get
/// them as there are cores.
class ZstdOutput final : public OutputFile {
 public:
  explicit ZstdOutput(OutputFile& file) : file_(file), has_workers_(files_with_workers.try_take()) {
    if (stream_ == nullptr) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(stream_, ZSTD_c_compressionLevel, kZstdLevel);
    ZSTD_CCtx_setParameter(stream_, ZSTD_c_jobSize, 1 << 20);
    if (has_workers_) ZSTD_CCtx_setParameter(stream_, ZSTD_c_nbWorkers, std::min(Cores::count(), kMostWorkers));
  }
  ~ZstdOutput() override {
    ZSTD_freeCCtx(stream_);
    if (has_workers_) files_with_workers.give_back();
  }

  void write(std::string_view bytes) override {
    for (ZSTD_inBuffer input{.src = bytes.begin(), .size = bytes.size()}; input.pos < input.size;)
      step(input, ZSTD_e_continue);
  }
  void close() override {
    for (ZSTD_inBuffer none{}; step(none, ZSTD_e_end) > 0;) continue;
  }
  int64_t size() const override { return file_.size(); }

 private:
  // More would outrun any database.
  static constexpr int kMostWorkers = 3;
  static constexpr size_t kStep = size_t{256} << 10;
  static inline Cores files_with_workers;

  // Returns 0 once the frame is complete.
  size_t step(ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
    ZSTD_outBuffer output{.dst = packed_.reserve(kStep), .size = kStep};
    const size_t left = zstd_result(ZSTD_compressStream2(stream_, &output, &input, directive));
    if (output.pos > 0) file_.write({packed_.data(), output.pos});
    return left;
  }

  OutputFile& file_;
  bool has_workers_;
  ZSTD_CCtx* stream_ = ZSTD_createCCtx();
  ByteBuffer packed_;
};

}  // namespace

std::unique_ptr<OutputFile> compressed_output(OutputFile& file, const FormatOptions& options) {
  if (options.codec == Codec::kNone) return std::make_unique<PlainOutput>(file);
  if (options.codec == Codec::kZstd) return std::make_unique<ZstdOutput>(file);
  return std::make_unique<PiecewiseOutput>(file, options);
}

}  // namespace ladle
