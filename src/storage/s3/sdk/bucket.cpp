#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/identity-management/auth/STSAssumeRoleCredentialsProvider.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadBucketRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <aws/sts/STSClient.h>

#include <cstdlib>

#include "storage/http/client.h"
#include "storage/patience.h"
#include "storage/s3/options.h"
#include "storage/s3/sdk.h"

namespace ladle::s3 {
namespace {

namespace model = Aws::S3::Model;
using Aws::Http::HttpResponseCode;
using Aws::S3::S3Client;
using Credentials = std::shared_ptr<Aws::Auth::AWSCredentialsProvider>;

constexpr long kConnectMilliseconds = 20'000;
constexpr long kIdleMilliseconds = 60'000;

void start_sdk() {
  // It is never shut down: that would only race with the threads that are still alive at exit.
  [[maybe_unused]] static const bool started = (Aws::InitAPI(*new Aws::SDKOptions), true);
}

/// Lets the SDK read or fill our memory.
class Bytes final : public Aws::IOStream {
 public:
  explicit Bytes(std::span<char> bytes)
      : Aws::IOStream(&buffer_), buffer_(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()) {}

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
};

bool environment_names_endpoint() {
  return std::getenv("AWS_ENDPOINT_URL") != nullptr || std::getenv("AWS_ENDPOINT_URL_S3") != nullptr;
}

Aws::S3::S3ClientConfiguration configuration_of(const Options& options) {
  // The instance's own region says nothing of the bucket's, and asking costs seconds off EC2.
  Aws::S3::S3ClientConfiguration configuration(Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  if (!options.region.empty()) configuration.region = options.region;
  if (!options.endpoint.empty()) configuration.endpointOverride = options.endpoint;
  // Stores that are named by the environment seldom have a host name for each bucket.
  const bool named_by_environment = options.endpoint.empty() && environment_names_endpoint();
  configuration.useVirtualAddressing = !options.path_style && !named_by_environment;
  configuration.payloadSigningPolicy = Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Never;
  // Many stores other than Amazon's refuse the newer checksums.
  configuration.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  configuration.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  configuration.disableExpectHeader = true;
  configuration.maxConnections = 64;
  configuration.connectTimeoutMs = kConnectMilliseconds;
  configuration.requestTimeoutMs = kIdleMilliseconds;
  // One more try lets the SDK correct a skewed clock. Patience does the rest.
  configuration.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(1);
  const char* authorities = std::getenv("AWS_CA_BUNDLE");
  configuration.caFile = authorities != nullptr ? authorities : http::system_authorities_file();
  configuration.allowSystemProxy = options.proxy_host.empty();
  configuration.proxyHost = options.proxy_host;
  configuration.proxyPort = options.proxy_port;
  configuration.proxyUserName = options.proxy_user;
  configuration.proxyPassword = options.proxy_password.reveal();
  return configuration;
}

Credentials credentials_of(const Options& options, const Aws::S3::S3ClientConfiguration& configuration,
                           const std::string& root) {
  if (options.anonymous) return std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  Credentials own;
  if (options.access_key) {
    own = std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        options.access_key->reveal(), options.secret_key.reveal(), options.session_token.reveal());
  } else {
    own = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
  }
  if (own->GetAWSCredentials().IsEmpty()) {
    fail(ErrorKind::kUsage,
         "There are no credentials for {}. Set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and "
         "AWS_SECRET_ACCESS_KEY, or use a profile or a role.",
         root);
  }
  if (options.role.empty()) return own;
  Aws::Client::ClientConfiguration sts = configuration;
  sts.endpointOverride.clear();
  Credentials assumed = std::make_shared<Aws::Auth::STSAssumeRoleCredentialsProvider>(
      options.role, options.role_session, options.role_external_id, Aws::Auth::DEFAULT_CREDS_LOAD_FREQ_SECONDS,
      std::make_shared<Aws::STS::STSClient>(own, sts));
  if (assumed->GetAWSCredentials().IsEmpty())
    fail(ErrorKind::kUsage, "Cannot assume the role {} for {}.", options.role, root);
  return assumed;
}

std::unique_ptr<S3Client> connect(const Options& options) {
  start_sdk();
  Aws::S3::S3ClientConfiguration configuration = configuration_of(options);
  const Credentials credentials = credentials_of(options, configuration, options.root);
  auto client = std::make_unique<S3Client>(credentials, nullptr, configuration);
  if (!options.region.empty()) return client;
  // S3 names the bucket's region even when it refuses the request.
  const auto outcome = client->HeadBucket(model::HeadBucketRequest().WithBucket(options.bucket));
  if (outcome.IsSuccess()) return client;
  const auto& headers = outcome.GetError().GetResponseHeaders();
  const auto region = headers.find("x-amz-bucket-region");
  if (region == headers.end() && (!options.endpoint.empty() || environment_names_endpoint())) return client;
  // China, GovCloud and closed subnets get no answer from the usual region. There the instance's own is the likeliest.
  configuration.region = region != headers.end() ? region->second : Aws::Client::ClientConfiguration().region;
  return std::make_unique<S3Client>(credentials, nullptr, configuration);
}

std::string prefix_of(const std::string& directory) { return child_of(directory, "").substr(1); }

class SdkBucket final : public Bucket {
 public:
  SdkBucket(Options options, const Properties& properties)
      : options_(std::move(options)), patience_(properties), client_(connect(options_)) {}

  const std::string& root() const override { return options_.root; }
  size_t part_size() const override { return options_.part_size; }

  std::optional<Head> head(const std::string& path) override {
    const auto request = on_object<model::HeadObjectRequest>(path);
    // A refusal has no body here, so a listing is left to give the reason. It also tells of a missing bucket.
    const auto outcome = send("reach", path, [&] { return client_->HeadObject(request); },
                              {HttpResponseCode::NOT_FOUND, HttpResponseCode::FORBIDDEN});
    if (outcome.IsSuccess()) {
      const model::HeadObjectResult& found = outcome.GetResult();
      return Head{.size = found.GetContentLength(),
                  .modified = found.GetLastModified().Millis(),
                  .etag = found.GetETag(),
                  .metadata = found.GetMetadata()};
    }
    if (outcome.GetError().GetResponseCode() == HttpResponseCode::FORBIDDEN && !has_any_below(path) && is_listed(path))
      throw Denied(fmt::format("Cannot reach '{}{}': access is denied.", root(), path));
    return std::nullopt;
  }

  std::vector<FileInfo> list(const std::string& directory, bool deep) override {
    const std::string prefix = prefix_of(directory);
    auto request = on_bucket<model::ListObjectsV2Request>().WithPrefix(prefix);
    if (!deep) request.SetDelimiter("/");
    std::vector<FileInfo> entries;
    while (true) {
      const auto outcome = send("list", directory, [&] { return client_->ListObjectsV2(request); });
      const model::ListObjectsV2Result& page = outcome.GetResult();
      for (const model::Object& object : page.GetContents()) {
        entries.push_back({.name = object.GetKey().substr(prefix.size()),
                           .size = object.GetSize(),
                           .modified = object.GetLastModified().Millis(),
                           .version = version_of(object.GetETag(), object.GetSize())});
      }
      for (const model::CommonPrefix& below : page.GetCommonPrefixes()) {
        const std::string name = below.GetPrefix().substr(prefix.size());
        entries.push_back({.name = name.substr(0, name.size() - 1), .is_directory = true});
      }
      if (!page.GetIsTruncated()) return entries;
      if (page.GetNextContinuationToken().empty())
        fail(ErrorKind::kUsage, "{} does not list objects as S3 does.", root());
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  bool has_any_below(const std::string& directory) override {
    auto request = on_bucket<model::ListObjectsV2Request>().WithPrefix(prefix_of(directory)).WithMaxKeys(1);
    while (true) {
      const auto outcome = send("reach", directory, [&] { return client_->ListObjectsV2(request); });
      const model::ListObjectsV2Result& page = outcome.GetResult();
      if (!page.GetContents().empty()) return true;
      // A bucket with versions can answer with a page that held only deleted objects.
      if (!page.GetIsTruncated() || page.GetNextContinuationToken().empty()) return false;
      request.WithMaxKeys(1000).SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  void get(const std::string& path, const std::string& etag, int64_t offset, std::span<char> to) override {
    auto request = on_object<model::GetObjectRequest>(path).WithIfMatch(etag).WithRange(
        fmt::format("bytes={}-{}", offset, offset + std::ssize(to) - 1));
    // The body of a refusal comes the same way, and would not fit in place of a few bytes.
    constexpr size_t kSmall = 16 << 10;
    if (to.size() > kSmall) request.SetResponseStreamFactory([to] { return Aws::New<Bytes>("ladle", to); });
    const auto outcome = send("read", path, [&] { return client_->GetObject(request); },
                              {HttpResponseCode::PRECONDITION_FAILED, HttpResponseCode::NOT_FOUND});
    if (!outcome.IsSuccess() || outcome.GetResult().GetContentLength() != std::ssize(to))
      fail_as_changed(root() + path);
    if (to.size() <= kSmall) outcome.GetResult().GetBody().read(to.data(), std::ssize(to));
  }

  void put(const std::string& path, std::span<char> bytes, const Metadata& metadata) override {
    auto request = making<model::PutObjectRequest>(path).WithMetadata(metadata);
    request.SetContentType("application/octet-stream");
    send("write", path, [&] { return client_->PutObject(with_body(request, bytes)); });
  }

  void copy(const std::string& from, const std::string& to) override {
    const auto request = making<model::CopyObjectRequest>(to).WithCopySource(options_.bucket + from);
    send("write", to, [&] { return client_->CopyObject(request); });
  }

  void remove(const std::string& path) override {
    const auto request = on_object<model::DeleteObjectRequest>(path);
    send("remove", path, [&] { return client_->DeleteObject(request); }, {HttpResponseCode::NOT_FOUND});
  }

  Multipart begin(const std::string& path, const Metadata& metadata) override {
    const auto request = making<model::CreateMultipartUploadRequest>(path).WithMetadata(metadata).WithContentType(
        "application/octet-stream");
    return {
        .path = path,
        .id = send("write", path, [&] { return client_->CreateMultipartUpload(request); }).GetResult().GetUploadId()};
  }

  std::string put_part(const Multipart& upload, int number, std::span<char> bytes) override {
    auto request = on_upload<model::UploadPartRequest>(upload).WithPartNumber(number);
    return send("write", upload.path, [&] { return client_->UploadPart(with_body(request, bytes)); })
        .GetResult()
        .GetETag();
  }

  std::string copy_part(const Multipart& upload, int number, const std::string& from, int64_t offset,
                        int64_t size) override {
    const auto request = on_upload<model::UploadPartCopyRequest>(upload)
                             .WithPartNumber(number)
                             .WithCopySource(options_.bucket + from)
                             .WithCopySourceRange(fmt::format("bytes={}-{}", offset, offset + size - 1));
    return send("write", upload.path, [&] { return client_->UploadPartCopy(request); })
        .GetResult()
        .GetCopyPartResult()
        .GetETag();
  }

  bool complete(const Multipart& upload, std::span<const std::string> etags) override {
    model::CompletedMultipartUpload parts;
    int number = 0;
    for (const std::string& etag : etags)
      parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(etag));
    const auto request = on_upload<model::CompleteMultipartUploadRequest>(upload).WithMultipartUpload(parts);
    return send("write", upload.path, [&] { return client_->CompleteMultipartUpload(request); },
                {HttpResponseCode::NOT_FOUND})
        .IsSuccess();
  }

  void abort(const Multipart& upload) override {
    const auto request = on_upload<model::AbortMultipartUploadRequest>(upload);
    send("end the upload to", upload.path, [&] { return client_->AbortMultipartUpload(request); },
         {HttpResponseCode::NOT_FOUND});
  }

 private:
  // A login that may list only one prefix is refused a missing object in the same way as a closed one.
  bool is_listed(const std::string& path) {
    const auto request = on_bucket<model::ListObjectsV2Request>().WithPrefix(path.substr(1)).WithMaxKeys(1);
    const auto outcome = send("reach", path, [&] { return client_->ListObjectsV2(request); });
    return std::ranges::contains(outcome.GetResult().GetContents(), path.substr(1), &model::Object::GetKey);
  }

  template <class Request>
  Request on_bucket() const {
    Request request;
    request.SetBucket(options_.bucket);
    for (const auto& [name, value] : options_.headers) request.SetAdditionalCustomHeaderValue(name, value);
    return request;
  }

  template <class Request>
  Request on_object(const std::string& path) const {
    return on_bucket<Request>().WithKey(path.substr(1));
  }

  template <class Request>
  Request on_upload(const Multipart& upload) const {
    return on_object<Request>(upload.path).WithUploadId(upload.id);
  }

  template <class Request>
  Request making(const std::string& path) const {
    auto request = on_object<Request>(path);
    for (const auto& [name, value] : options_.creation_headers) request.SetAdditionalCustomHeaderValue(name, value);
    return request;
  }

  template <class Request>
  static const Request& with_body(Request& request, std::span<char> bytes) {
    request.SetBody(std::make_shared<Bytes>(bytes));
    request.SetContentLength(std::ssize(bytes));
    return request;
  }

  /// Returns a success, or a failure with one of the `expected` statuses.
  template <class Send>
  std::invoke_result_t<Send> send(std::string_view action, const std::string& path, Send attempt,
                                  std::initializer_list<HttpResponseCode> expected = {}) {
    return patience_.retry([&] {
      auto outcome = attempt();
      if (outcome.IsSuccess() || outcome.GetError().GetResponseCode() != HttpResponseCode::REQUEST_NOT_MADE)
        patience_.note_answer();
      if (!outcome.IsSuccess() && !std::ranges::contains(expected, outcome.GetError().GetResponseCode()))
        fail_to(action, path, outcome.GetError());
      return outcome;
    });
  }

  [[noreturn]] void fail_to(std::string_view action, const std::string& path, const Aws::S3::S3Error& error) const {
    const auto status = static_cast<int>(error.GetResponseCode());
    std::string reason = replace_all(trim(error.GetMessage()), "\n", " ");
    if (reason.ends_with('.')) reason.pop_back();
    if (!error.GetExceptionName().empty()) reason += fmt::format(" ({})", error.GetExceptionName());
    if (status < 0 && !options_.endpoint.empty())
      reason = fmt::format("no answer from {}: {}", options_.endpoint, reason);
    // S3 can report a failed copy or completion inside a 200.
    const bool passing = error.ShouldRetry() || status >= 500 || status / 100 == 2 ||
                         error.GetResponseCode() == HttpResponseCode::TOO_MANY_REQUESTS;
    const std::string message = fmt::format("Cannot {} '{}{}': {}.", action, root(), path, reason);
    if (error.GetErrorType() == Aws::S3::S3Errors::ACCESS_DENIED) throw Denied(message);
    throw Error(passing ? ErrorKind::kTransient : ErrorKind::kUsage, message);
  }

  Options options_;
  Patience patience_;
  std::unique_ptr<S3Client> client_;
};

std::unique_ptr<Bucket> open_bucket(const std::string& scheme, const std::string& name, const StoreSettings& settings) {
  return std::make_unique<SdkBucket>(read_options(scheme, name, settings), settings.properties);
}

Login find_login(const StoreSettings& settings, const std::string& region, const std::string& service) {
  start_sdk();
  Options options = read_options("s3a", "", settings);
  if (!region.empty()) options.region = region;
  if (options.region.empty()) options.region = Aws::Client::ClientConfiguration().region;
  return {.region = options.region, .keys = [provider = credentials_of(options, configuration_of(options), service)] {
            const Aws::Auth::AWSCredentials now = provider->GetAWSCredentials();
            return AccessKeys{now.GetAWSAccessKeyId(), Secret(now.GetAWSSecretKey()), Secret(now.GetSessionToken())};
          }};
}

}  // namespace

extern "C" const void* ladle_part() {
  static constexpr Sdk kFunctions{open_bucket, find_login};
  return &kFunctions;
}

}  // namespace ladle::s3
