#include "shell/session.h"

#include <algorithm>
#include <cstdlib>

#include "core/error.h"
#include "core/process.h"
#include "core/strings.h"
#include "core/visible_text.h"
#include "shell/display.h"
#include "storage/http/trust_store.h"
#include "storage/local.h"

namespace ladle::shell {
namespace {

constexpr std::chrono::milliseconds kFirstPause{20};
constexpr std::chrono::milliseconds kLongestPause{500};

void set_server(Api& api, const Statement& statement) {
  if (statement.options.empty())
    fail(ErrorKind::kUsage, "'set server' needs --host, --port, --webapp, --url or --tls.");
  store::ServerAddress address = api.address();
  std::string webapp = statement.has("webapp") ? statement.value("webapp") : api.webapp();
  if (statement.has("url")) {
    const std::string url = statement.value("url");
    address.tls = url.starts_with("https://");
    if (!address.tls && !url.starts_with("http://"))
      fail(ErrorKind::kUsage, "--url takes an address such as http://localhost:12000/sqoop.");
    const std::string rest = url.substr(url.find("//") + 2);
    const size_t slash = std::min(rest.find('/'), rest.size());
    address.set_authority(rest.substr(0, slash), address.port);
    if (const size_t last = rest.find_last_not_of('/'); last > slash && slash < rest.size())
      webapp = rest.substr(slash + 1, last - slash);
  } else {
    if (statement.has("host")) address.set_authority(statement.value("host"), address.port);
    if (statement.has("port")) address.port = store::parse_port(statement.value("port"));
    if (statement.has("tls")) address.tls = true;
  }
  api.move_to(address, http::percent_encode(webapp, "/"));
  say("Server is set successfully\n");
}

void set_option(Session& session, const std::string& name, const std::string& value) {
  if (name == "verbose") {
    session.verbose = value == "1" || is_java_true(value);
    say(fmt::format("Verbose option was changed to {}\n", session.verbose));
  } else if (name == "poll-timeout") {
    const auto millis = parse_integer<uint32_t>(value);
    if (!millis) fail(ErrorKind::kUsage, "poll-timeout takes a number of milliseconds.");
    session.poll_timeout = std::chrono::milliseconds(*millis);
    say(fmt::format("Poll timeout option has been changed to {}\n", *millis));
  } else {
    if (value != "1.99.6" && value != "1.99.7" && value != "auto")
      fail(ErrorKind::kUsage, "version takes 1.99.6, 1.99.7 or auto.");
    session.release.reset();
    if (value != "auto") session.release = value == "1.99.6" ? Release::k1996 : Release::k1997;
    say(fmt::format("Version option was changed to {}\n", value));
  }
}

Secret generated_password(const std::string& command) {
  const TemporaryFolder folder("ladle-shell");
  const std::filesystem::path output = folder.path() / "output";
  if (!run_command({.words = {"/bin/sh", "-c", command}, .output = output, .errors = "/dev/null"}))
    fail(ErrorKind::kUsage, "The command of --truststore-password-generator failed.");
  const std::string printed = read_local_file(output);
  return Secret(printed.substr(0, printed.find_first_of("\r\n")));
}

void set_trust_store(Api& api, const Statement& statement) {
  const Secret password = statement.has("truststore-password-generator") && !statement.has("truststore-password")
                              ? generated_password(statement.value("truststore-password-generator"))
                              : Secret(statement.value("truststore-password"));
  api.trust(http::read_trust_store(statement.value("truststore"), password));
  say("Truststore set successfully\n");
}

// It asks often, so that a short job is over at once, and reports at Sqoop's pace.
Json await_end(Session& session, const std::string& path, Json submission) {
  auto reported = std::chrono::steady_clock::now();
  for (auto pause = kFirstPause; is_running(submission); pause = std::min(pause * 3 / 2, kLongestPause)) {
    if (!session.console->pause(std::clamp(session.poll_timeout, kFirstPause, pause)))
      fail(ErrorKind::kCancelled, "No longer waiting. The job goes on until 'stop job'.");
    const Json before = std::exchange(submission, session.api.call("GET", path + "/status").at("submissions").at(0));
    if (const std::string id = text_at(submission, "external-id"); id != text_at(before, "external-id"))
      say(fmt::format("External ID: {}\n\t{}\n", visible(id), visible(text_at(submission, "external-link"))));
    const auto now = std::chrono::steady_clock::now();
    if (submission.at("status") == before.at("status") && now - reported < session.poll_timeout) continue;
    say(submission_state(submission, session.verbose));
    reported = now;
  }
  return submission;
}

void control_job(Session& session, const Statement& statement) {
  const Found job = session.api.find(Entity::kJob, statement.value("name"));
  const std::string path = path_of(Entity::kJob, job.name());
  Json submission =
      session.api.call(statement.verb == "status" ? "GET" : "PUT", path + "/" + statement.verb).at("submissions").at(0);
  say(submission_header(submission, session.api.url(), session.release_for(job)) +
      submission_state(submission, session.verbose));
  if (statement.verb != "start") return;
  if (statement.has("synchronous")) submission = await_end(session, path, submission);
  if (!is_running(submission) && submission.at("status") != "SUCCEEDED")
    fail(ErrorKind::kData, "Job {} failed. {}", job.name(), text_at(submission, "error-summary"));
}

void change_entity(Api& api, const Statement& statement) {
  const Entity kind = entity_of(statement);
  const std::string path = path_of(kind, api.find(kind, statement.value("name")).name());
  if (statement.verb == "delete") {
    api.call("DELETE", path);
  } else {
    api.call("PUT", path + "/" + statement.verb);
  }
}

}  // namespace

Entity entity_of(const Statement& statement) {
  if (statement.noun == "connector") return Entity::kConnector;
  return statement.noun == "link" ? Entity::kLink : Entity::kJob;
}

void run_statement(Session& session, const Statement& statement) {
  const std::string& verb = statement.verb;
  const std::string& noun = statement.noun;
  if (verb.empty()) return;
  if (verb == "help") {
    say(help_text(noun));
  } else if (verb == "history") {
    int number = 0;
    for (const std::string& line : session.console->history()) say(fmt::format("{:>5}  {}\n", ++number, line));
  } else if (noun == "role" || noun == "principal" || noun == "privilege") {
    run_authorization(session, statement);
  } else if (verb == "show") {
    run_show(session, statement);
  } else if (noun == "server") {
    set_server(session.api, statement);
  } else if (noun == "option") {
    set_option(session, statement.value("name"), statement.value("value"));
  } else if (noun == "truststore") {
    set_trust_store(session.api, statement);
  } else if (find_syntax(verb, noun)->has_form) {
    run_edit(session, statement);
  } else if (verb == "start" || verb == "stop" || verb == "status") {
    control_job(session, statement);
  } else {
    change_entity(session.api, statement);
  }
}

}  // namespace ladle::shell
