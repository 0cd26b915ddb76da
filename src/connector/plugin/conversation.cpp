#include "connector/plugin/conversation.h"

#include <fcntl.h>
#include <poll.h>

#include "core/setback.h"
#include "core/stopwatch.h"
#include "core/strings.h"
#include "core/visible_text.h"
#include "format/cursor.h"

namespace ladle::plugin {
namespace {

constexpr size_t kPipeBytes = size_t{1} << 20;
constexpr size_t kLongestReply = size_t{64} << 20;
constexpr size_t kLongestShown = 60;
constexpr size_t kLongestError = 2000;
constexpr int kDeepestReply = 64;
constexpr int kPollMilliseconds = 100;
// Each of Arrow's messages starts with it.
constexpr char kStreamMark = '\xFF';

Descriptor as_our_end(Descriptor end) {
  fcntl(end.get(), F_SETFL, O_NONBLOCK);
  fcntl(end.get(), F_SETPIPE_SZ, kPipeBytes);
  return end;
}

}  // namespace

Conversation::Conversation(Launch launch, std::stop_token stop) : launch_(std::move(launch)), stop_(std::move(stop)) {
  Pipe calls;
  Pipe replies;
  helper_ = std::make_unique<Helper>(std::vector{launch_.program}, calls.reading.get(), replies.writing.get());
  input_ = as_our_end(std::move(calls.writing));
  output_ = as_our_end(std::move(replies.reading));
}

Conversation::~Conversation() {
  input_ = Descriptor();
  output_ = Descriptor();
}

void Conversation::call(std::string_view name, Json arguments) {
  arguments.update({{"protocol", kProtocol}, {"call", name}, {"options", launch_.options}});
  try {
    send(arguments.dump() + "\n");
  } catch (const Json::type_error&) {
    fail(ErrorKind::kUsage, "The options and column names for the plug-in {} must be UTF-8.", launch_.name);
  }
}

void Conversation::reply(const std::function<void(const Json&)>& take) {
  if (next_byte() != '{')
    fail_as_malformed(fmt::format("'{}' is no JSON object", visible(unread_.substr(0, kLongestShown))));
  std::string line;
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string_view::npos) {
    line += std::exchange(unread_, {});
    if (line.size() > kLongestReply) fail_as_malformed("a reply is longer than 64 MB");
    fill();
  }
  line += unread_.substr(0, end);
  unread_.remove_prefix(end + 1);
  try {
    const Json said = Json::parse(line, [this](int depth, Json::parse_event_t, Json&) {
      if (depth > kDeepestReply) fail_as_malformed("a reply is nested too deeply");
      return true;
    });
    if (!said.contains("error")) {
      take(said);
      return;
    }
    const std::string words = visible(said.at("error").get<std::string>().substr(0, kLongestError));
    const std::string message = fmt::format("{}: {}{}", launch_.name, words, words.ends_with('.') ? "" : ".");
    const std::string kind = said.value("kind", "data");
    if (kind == "transient") throw Setback(Setback::kLost, message);
    throw Error(kind == "usage" ? ErrorKind::kUsage : ErrorKind::kData, message);
  } catch (const Json::exception& error) {
    fail_as_malformed(error.what());
  }
}

void Conversation::reply() {
  reply([](const Json& /*said*/) {});
}

void Conversation::confirm_rows(int64_t rows) {
  reply([&](const Json& said) {
    if (const int64_t counted = said.at("rows"); counted != rows)
      fail(ErrorKind::kData, "The plug-in {} counts {} rows, and Ladle {}.", launch_.name, with_commas(counted),
           with_commas(rows));
  });
}

void Conversation::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write(input_.get(), bytes.data(), bytes.size());
    if (sent >= 0) {
      bytes.remove_prefix(sent);
      continue;
    }
    const bool has_left = errno == EPIPE;
    if (!has_left && !has_spoken() && wait(true)) fill();
    if (!has_left && !has_spoken()) continue;
    reply();
    fail_as_malformed("it replied before it had read all that it was sent");
  }
}

Schema Conversation::receive_rows(const std::function<void(const Schema&)>& approve, LossLog& losses,
                                  const BatchHandler& handler) try {
  expect_stream();
  const auto stream = from_part<ipc::Streams>().open_reader([this](std::span<char> to) { receive(to); });
  approve(stream->schema());
  do {
    expect_stream();
  } while (stream->read(losses, handler));
  return stream->schema();
} catch (const Malformed& problem) {
  fail_as_malformed(fmt::format("in its Arrow stream, {}", problem.what()));
}

bool Conversation::wait(bool for_sending) {
  std::array<pollfd, 2> ends{{{.fd = output_.get(), .events = POLLIN}, {.fd = input_.get(), .events = POLLOUT}}};
  for (const Stopwatch silence; silence.seconds() < static_cast<double>(launch_.patience.count());) {
    throw_if_stopped(stop_);
    if (is_interrupted_) fail(ErrorKind::kCancelled, "Cancelled.");
    if (poll(ends.data(), for_sending ? 2 : 1, kPollMilliseconds) > 0) return ends[0].revents != 0;
  }
  helper_->kill();
  fail(ErrorKind::kData,
       "The plug-in {} was silent for {} s. If it needs longer, raise -D ladle.plugin.timeout-seconds.", launch_.name,
       launch_.patience.count());
}

void Conversation::fill() {
  char* const room = received_.reserve(kPipeBytes);
  ssize_t count = 0;
  while ((count = read(output_.get(), room, kPipeBytes)) < 0) wait(false);
  if (count == 0)
    fail(ErrorKind::kData, "Before its work was done, the plug-in {} ended{}", launch_.name, helper_->ending());
  unread_ = {room, static_cast<size_t>(count)};
}

bool Conversation::has_spoken() {
  unread_.remove_prefix(std::min(unread_.find_first_not_of("\r\n"), unread_.size()));
  return !unread_.empty();
}

char Conversation::next_byte() {
  while (!has_spoken()) {
    throw_if_stopped(stop_);
    fill();
  }
  return unread_.front();
}

void Conversation::receive(std::span<char> to) {
  while (!to.empty()) {
    if (unread_.empty()) fill();
    const size_t count = unread_.copy(to.data(), to.size());
    unread_.remove_prefix(count);
    to = to.subspan(count);
  }
}

// An error may take the place of any of a stream's messages.
void Conversation::expect_stream() {
  if (next_byte() == kStreamMark) return;
  reply();
  fail_as_malformed("it sent JSON in place of an Arrow stream");
}

void Conversation::fail_as_malformed(std::string_view how) {
  fail(ErrorKind::kData, "The plug-in {} does not keep to the protocol: {}.", launch_.name, how);
}

}  // namespace ladle::plugin
