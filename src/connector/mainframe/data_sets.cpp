#include "connector/mainframe/data_sets.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "core/log.h"
#include "core/strings.h"
#include "core/visible_text.h"

namespace ladle::mainframe {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kLongestName = 44;

std::vector<Words> words_by_line(const std::string& text) {
  std::vector<Words> lines;
  for (const std::string& line : split(text, '\n')) {
    std::istringstream stream(line);
    if (Words words(std::istream_iterator<std::string>(stream), {}); !words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

// A data set that is on tape or migrated shows no organization.
bool may_be_sequential(const Words& entry) {
  return entry.size() > 1 && (entry[entry.size() - 2].starts_with("PS") || entry[0] == "Migrated" ||
                              entry[0] == "ARCIVE" || entry[1] == "Tape");
}

bool is_generation(const std::string& name) {
  static const std::regex form(R"(G\d{4}V\d\d)");
  return std::regex_match(name, form);
}

bool sets_type(const std::string& command) { return lower(command).starts_with("type "); }

// The asterisk tells libcurl to go on if the server refuses the command.
std::string optional_command(const std::string& command) { return "*" + command; }

}  // namespace

DataSets::DataSets(const Spec& spec, int connections, const std::stop_token& stop)
    : spec_(spec),
      prefix_(spec.organization == Organization::kSequential ? spec.data_set.substr(0, spec.data_set.rfind('.'))
                                                             : spec.data_set),
      client_(spec.server, connections) {
  list(stop);
  if (spec.organization == Organization::kGenerations && !names_.empty()) names_ = {names_.back()};
  if (names_.empty()) {
    fail(ErrorKind::kUsage,
         "No datasets retrieved from {}. --datasettype is p for a partitioned data set, s for a sequential one and g "
         "for a generation group.",
         spec.data_set);
  }
}

void DataSets::list(const std::stop_token& stop) {
  std::string text;
  perform("No datasets retrieved from", spec_.data_set,
          {.receive = [&](std::string_view more) { text += more; }, .stop = stop});
  const std::vector<Words> lines = words_by_line(text);
  // The heading of members starts with their name, and that of data sets with their volume.
  has_members_ =
      spec_.organization == Organization::kPartitioned && !lines.empty() && lines.front().front() != "Volume";
  for (const Words& entry : lines) {
    if (&entry == &lines.front() && (entry.front() == "Name" || entry.front() == "Volume")) continue;
    const std::string& name = has_members_ ? entry.front() : entry.back();
    if (name.size() > kLongestName) continue;
    bool is_wanted = has_members_ || may_be_sequential(entry);
    if (spec_.organization == Organization::kGenerations) is_wanted = is_generation(name);
    if (spec_.organization == Organization::kSequential)
      is_wanted = equal_ignoring_case(prefix_ + "." + name, spec_.data_set);
    if (is_wanted && (name.contains('/') || name.starts_with('.') || name.starts_with('_')))
      fail(ErrorKind::kData, "The server lists '{}', which is no name of z/OS.", visible(name));
    if (is_wanted) names_.push_back(name);
  }
}

std::string DataSets::full_name(const std::string& name) const {
  return has_members_ ? fmt::format("{}({})", prefix_, name) : prefix_ + "." + name;
}

void DataSets::fetch(const std::string& name, const std::function<void(std::string_view)>& receive,
                     const std::stop_token& stop) {
  ftp::Request request{.path = name, .receive = receive, .is_text = !spec_.is_binary, .skips_size = true, .stop = stop};
  // The user's choice of type must come after ours.
  for (const std::string& command : spec_.commands) {
    if (sets_type(command)) request.late_commands.push_back(optional_command(command));
  }
  perform("Cannot read", full_name(name), std::move(request));
}

void DataSets::perform(std::string_view action, const std::string& subject, ftp::Request request) {
  for (const std::string& command : spec_.commands) {
    if (!sets_type(command)) request.commands.push_back(optional_command(command));
  }
  request.commands.push_back(fmt::format("CWD '{}'", prefix_));
  request.overhear = std::bind_front(&DataSets::overhear, this);
  try {
    client_.perform(request);
  } catch (const ftp::Refusal& refusal) {
    fail(ErrorKind::kUsage, "{} {}: {}", action, subject, refusal.what());
  }
}

void DataSets::overhear(std::string_view command, std::string_view reply) {
  const std::scoped_lock lock(mutex_);
  if (!std::ranges::contains(spec_.commands, command) || !answered_.emplace(command).second) return;
  (reply.starts_with('2') ? log::note
                          : log::warning)(fmt::format("The server answers '{}' with: {}", command, visible(reply)));
}

}  // namespace ladle::mainframe
