#include "storage/read_ahead.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "core/bytes.h"

namespace ladle {
namespace {

constexpr int64_t kFirstWindow = int64_t{512} << 10;
constexpr int64_t kLargestWindow = int64_t{8} << 20;
constexpr int64_t kKeptBytes = int64_t{16} << 20;

struct Window {
  int64_t start = 0;
  int64_t end = 0;
  ByteBuffer bytes;
};

/// Keeps a window for each place that is being read, as Parquet's columns are, and widens those that are read on.
class ReadAhead final : public InputFile {
 public:
  explicit ReadAhead(RemoteFile file) : file_(std::move(file)) {}

  const std::string& path() const override { return file_.shown_path; }
  int64_t size() const override { return file_.size; }
  std::string version() const override { return file_.version; }
  std::string label() override { return file_.label ? file_.label() : ""; }

  size_t read_at(int64_t offset, std::span<char> to) override {
    if (offset < 0 || offset >= file_.size) return 0;
    const size_t count = std::min<size_t>(to.size(), file_.size - offset);
    for (std::span<char> rest = to.first(count); !rest.empty();) {
      size_t done = copy_kept(offset, rest);
      if (done == 0) done = fetch(offset, rest);
      offset += static_cast<int64_t>(done);
      rest = rest.subspan(done);
    }
    return count;
  }

 private:
  static size_t copy(const Window& window, int64_t offset, std::span<char> to) {
    return window.bytes.view().copy(to.data(), to.size(), offset - window.start);
  }

  size_t copy_kept(int64_t offset, std::span<char> to) {
    const std::scoped_lock lock(mutex_);
    const auto found =
        std::ranges::find_if(windows_, [&](const Window& kept) { return kept.start <= offset && offset < kept.end; });
    if (found == windows_.end()) return 0;
    windows_.splice(windows_.begin(), windows_, found);
    return copy(*found, offset, to);
  }

  size_t fetch(int64_t offset, std::span<char> to) {
    if (std::ssize(to) >= kLargestWindow) {
      file_.read(offset, to);
      return to.size();
    }
    Window window = take_window_before(offset);
    const int64_t width =
        std::clamp(std::max(2 * (window.end - window.start), std::ssize(to)), kFirstWindow, kLargestWindow);
    // A footer is read from its end backwards.
    window.start = window.end == 0 ? std::clamp<int64_t>(file_.size - width, 0, offset) : offset;
    window.end = std::min(window.start + width, file_.size);
    window.bytes.clear();
    const std::span room(window.bytes.reserve(window.end - window.start), window.end - window.start);
    file_.read(window.start, room);
    window.bytes.commit(std::to_address(room.end()));
    const size_t count = copy(window, offset, to);
    keep(std::move(window));
    return count;
  }

  Window take_window_before(int64_t offset) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(windows_, offset, &Window::end);
    if (found == windows_.end()) return {};
    Window window = std::move(*found);
    windows_.erase(found);
    return window;
  }

  void keep(Window window) {
    const std::scoped_lock lock(mutex_);
    windows_.push_front(std::move(window));
    int64_t total = 0;
    windows_.remove_if([&](const Window& kept) { return (total += kept.end - kept.start) > kKeptBytes; });
  }

  RemoteFile file_;
  std::mutex mutex_;
  std::list<Window> windows_;  // The last used is first.
};

}  // namespace

std::unique_ptr<InputFile> read_ahead(RemoteFile file) { return std::make_unique<ReadAhead>(std::move(file)); }

}  // namespace ladle
