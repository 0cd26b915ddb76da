#include "storage/s3/store.h"

#include <atomic>
#include <deque>
#include <future>

#include "core/bytes.h"
#include "core/error.h"
#include "core/log.h"
#include "core/part.h"
#include "storage/http/client.h"
#include "storage/read_ahead.h"
#include "storage/s3/sdk.h"

namespace ladle::s3 {
namespace {

// A staged object with these two is only a ticket for an upload to its destination. Its body lists the parts' ETags.
constexpr const char* kUploadId = "ladle-upload";
constexpr const char* kDestination = "ladle-destination";
// On an uploaded object, so that a completion whose answer was lost can be recognised.
constexpr const char* kTicket = "ladle-ticket";
constexpr const char* kLabel = "ladle-label";

constexpr int kMostParts = 10'000;
constexpr int kPartsPerDoubling = 1'500;
// A flight is a part that is being uploaded. A file may have two while the process has fewer than this, and otherwise
// one, which bounds memory.
constexpr int kBusyFlights = 4;
constexpr int64_t kCopiedPartBytes = int64_t{512} << 20;

std::atomic<int> flights = 0;

/// An upload that is either completed at once, or left for a ticket's holder to complete.
class Parts {
 public:
  /// It is staged if `path` is not the `destination`.
  Parts(Bucket& bucket, std::string path, const std::string& destination, Metadata metadata)
      : bucket_(bucket), path_(std::move(path)) {
    metadata[kTicket] = http::percent_encode(path_, "/");
    upload_ = bucket.begin(destination, metadata);
    if (is_staged()) write_ticket();
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  ~Parts() {
    try {
      if (!finished_ && !is_staged()) bucket_.abort(upload_);
    } catch (const std::exception& error) {
      log::debug(error.what());
    }
  }

  const Multipart& upload() const { return upload_; }
  void add(std::string etag) { etags_.push_back(std::move(etag)); }

  void finish() {
    is_staged() ? write_ticket() : complete(bucket_, upload_, etags_, path_);
    finished_ = true;
  }

  static void complete(Bucket& bucket, const Multipart& upload, std::span<const std::string> etags,
                       const std::string& ticket) {
    if (bucket.complete(upload, etags)) return;
    if (percent_decode(bucket.head(upload.path).value_or(Head{}).metadata[kTicket]) == ticket) return;
    fail(ErrorKind::kData, "Cannot write '{}{}': its upload was aborted, perhaps by a rule of the bucket.",
         bucket.root(), upload.path);
  }

 private:
  bool is_staged() const { return path_ != upload_.path; }

  void write_ticket() {
    std::string body = join(etags_, "\n");
    bucket_.put(
        path_, body,
        {{kUploadId, http::percent_encode(upload_.id)}, {kDestination, http::percent_encode(upload_.path, "/")}});
  }

  Bucket& bucket_;
  std::string path_;
  Multipart upload_;
  std::vector<std::string> etags_;
  bool finished_ = false;
};

/// A file of one part is simply put at `path`. The parts of a longer one travel while the next is filled.
class Writer final : public OutputFile {
 public:
  Writer(Bucket& bucket, std::string path, std::string destination)
      : bucket_(bucket), path_(std::move(path)), destination_(std::move(destination)) {}

  void write(std::string_view bytes) override {
    size_ += std::ssize(bytes);
    while (!bytes.empty()) {
      if (filling_.size() == part_size()) send_part();
      const std::string_view piece = bytes.substr(0, part_size() - filling_.size());
      // Room that is not written to costs nothing, and growing would copy.
      filling_.reserve(part_size() - filling_.size());
      filling_.append(piece);
      bytes.remove_prefix(piece.size());
    }
  }

  void close() override {
    if (parts_) {
      send_part();
      while (!flying_.empty()) land();
      parts_->finish();
    } else {
      bucket_.put(path_, {filling_.data(), filling_.size()}, metadata_);
    }
    filling_ = {};
  }

  int64_t size() const override { return size_; }
  void set_label(const std::string& label) override { metadata_[kLabel] = label; }

 private:
  struct Flight {
    explicit Flight(ByteBuffer part) : bytes(std::move(part)) { ++flights; }
    Flight(const Flight&) = delete;
    Flight& operator=(const Flight&) = delete;
    ~Flight() { --flights; }

    ByteBuffer bytes;
    std::future<std::string> etag;  // Last, since destroying it waits for the request that reads the bytes.
  };

  // S3 takes only so many parts, and the file's length is not known.
  size_t part_size() const { return bucket_.part_size() << (sent_ / kPartsPerDoubling); }

  void send_part() {
    if (sent_ == kMostParts)
      fail(ErrorKind::kUsage, "'{}{}' is too large for one upload. Use more mappers.", bucket_.root(), destination_);
    if (!parts_) parts_ = std::make_unique<Parts>(bucket_, path_, destination_, metadata_);
    ByteBuffer next;
    while (flying_.size() > (flights < kBusyFlights ? 1 : 0)) next = land();
    Flight& flight = flying_.emplace_back(std::exchange(filling_, std::move(next)));
    flight.etag = std::async(std::launch::async,
                             [this, number = ++sent_, bytes = std::span(flight.bytes.data(), flight.bytes.size())] {
                               return bucket_.put_part(parts_->upload(), number, bytes);
                             });
  }

  /// Waits for the oldest flight, and returns its buffer for reuse.
  ByteBuffer land() {
    parts_->add(flying_.front().etag.get());
    ByteBuffer spent = std::move(flying_.front().bytes);
    flying_.pop_front();
    spent.clear();
    return spent;
  }

  Bucket& bucket_;
  std::string path_;
  std::string destination_;
  Metadata metadata_;
  int64_t size_ = 0;
  int sent_ = 0;
  ByteBuffer filling_;
  std::unique_ptr<Parts> parts_;
  std::deque<Flight> flying_;
};

std::optional<Multipart> upload_in(Head staged) {
  if (!staged.metadata.contains(kUploadId)) return std::nullopt;
  return Multipart{.path = percent_decode(staged.metadata[kDestination]),
                   .id = percent_decode(staged.metadata[kUploadId])};
}

class Store final : public ObjectStore {
 public:
  explicit Store(std::unique_ptr<Bucket> bucket) : bucket_(std::move(bucket)) {}

  std::string root() const override { return bucket_->root(); }

  std::optional<FileInfo> stat(const std::string& path) override {
    // Some stores answer a HEAD of a directory, so an empty object is a file only if nothing lies below it.
    const std::optional<Head> head = bucket_->head(path);
    if ((!head || head->size == 0) && bucket_->has_any_below(path))
      return FileInfo{.name = name_of(path), .is_directory = true};
    return head.transform([&](const Head& file) {
      return FileInfo{.name = name_of(path),
                      .size = file.size,
                      .modified = file.modified,
                      .version = version_of(file.etag, file.size)};
    });
  }

  std::vector<FileInfo> children(const std::string& directory) override {
    std::vector<FileInfo> entries = bucket_->list(directory, false);
    // Markers of directories: Hadoop's has no name of its own, and EMR's lies beside the directory.
    std::erase_if(entries,
                  [](const FileInfo& entry) { return entry.name.empty() || entry.name.ends_with("_$folder$"); });
    return entries;
  }

  std::vector<std::string> descendants(const std::string& directory) override {
    std::vector<std::string> names;
    for (FileInfo& entry : bucket_->list(directory, true)) names.push_back(std::move(entry.name));
    return names;
  }

  std::unique_ptr<InputFile> open(const std::string& path) override {
    Head head = require(path);
    return read_ahead({.shown_path = root() + path,
                       .size = head.size,
                       .version = version_of(head.etag, head.size),
                       .read = [bucket = bucket_, path, etag = head.etag](
                                   int64_t offset, std::span<char> to) { bucket->get(path, etag, offset, to); },
                       .label = [label = head.metadata[kLabel]] { return label; }});
  }

  std::unique_ptr<OutputFile> write(const std::string& path) override { return stage(path, path); }
  void remove(const std::string& path) override { bucket_->remove(path); }

  std::unique_ptr<OutputFile> stage(const std::string& path, const std::string& destination) override {
    return std::make_unique<Writer>(*bucket_, path, destination);
  }

  void stage_copy(const std::string& original, const std::string& path, const std::string& destination) override {
    const Head head = require(original);
    const int64_t size = head.size;
    if (std::cmp_less_equal(size, bucket_->part_size())) {
      bucket_->copy(original, path);
      return;
    }
    Parts parts(*bucket_, path, destination, head.metadata);
    int number = 0;
    for (int64_t offset = 0; offset < size; offset += kCopiedPartBytes)
      parts.add(
          bucket_->copy_part(parts.upload(), ++number, original, offset, std::min(kCopiedPartBytes, size - offset)));
    parts.finish();
  }

  void promote(const std::string& path, const std::string& destination) override {
    const Head staged = require(path);
    const std::optional<Multipart> upload = upload_in(staged);
    if (!upload) {
      bucket_->copy(path, destination);
      return;
    }
    if (staged.size == 0 || upload->path != destination)
      fail(ErrorKind::kInternal, "'{}{}' is not ready to be published.", root(), path);
    std::string etags(staged.size, '\0');
    bucket_->get(path, staged.etag, 0, etags);
    Parts::complete(*bucket_, *upload, split(etags, '\n'), path);
  }

  void discard(const std::string& path) override {
    if (const auto upload = bucket_->head(path).and_then(upload_in)) bucket_->abort(*upload);
    bucket_->remove(path);
  }

 private:
  Head require(const std::string& path) {
    std::optional<Head> head = bucket_->head(path);
    if (!head)
      fail(ErrorKind::kUsage, "Cannot read '{}{}': {}.", root(), path,
           stat(path) ? "it is a directory" : "it does not exist");
    return std::move(*head);
  }

  std::shared_ptr<Bucket> bucket_;
};

}  // namespace

std::unique_ptr<ObjectStore> open_store(const std::string& scheme, const std::string& bucket,
                                        const StoreSettings& settings) {
  // Hadoop 2 took KEY:SECRET@BUCKET. As a bucket's name it would reach every message, and the name server.
  if (bucket.find_first_of(":@") != std::string::npos) {
    fail(ErrorKind::kUsage,
         "An S3 path takes a bucket's name alone. Give its keys as fs.s3a.access.key and fs.s3a.secret.key, and a host "
         "as fs.s3a.endpoint.");
  }
  return std::make_unique<Store>(from_part<Sdk>().open_bucket(scheme, bucket, settings));
}

}  // namespace ladle::s3
