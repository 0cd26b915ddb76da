#include "engine/position.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {
namespace {

using nlohmann::json;

constexpr size_t kDigestDigits = 16;

template <class Integer>
Integer number_in(std::string_view text, int base) {
  const auto number = parse_integer<Integer>(text, base);
  if (!number) fail(ErrorKind::kData, "The job's saved position is damaged: '{}' is no number.", text);
  return *number;
}

// The distance of each gap from the one before, and its width: far shorter than the ids themselves.
std::string steps_of(std::span<const Gap> gaps) {
  std::string steps;
  Int128 at = 0;
  for (const Gap& gap : gaps) {
    steps += fmt::format("{}{} {}", steps.empty() ? "" : " ", gap.first - at, gap.last - gap.first);
    at = gap.last;
  }
  return steps;
}

std::vector<Gap> gaps_of(const std::string& text) {
  const std::vector<std::string> steps = split(text, ' ');
  if (steps.size() % 2 != 0) fail(ErrorKind::kData, "The job's saved position is damaged: a gap has no width.");
  std::vector<Gap> gaps;
  Int128 at = 0;
  const auto step = [&](size_t i) {
    if (__builtin_add_overflow(at, number_in<Int128>(steps[i], 10), &at))
      fail(ErrorKind::kData, "The job's saved position is damaged: '{}' is too large.", steps[i]);
    return at;
  };
  for (size_t i = 0; i < steps.size(); i += 2) gaps.push_back({.first = step(i), .last = step(i + 1)});
  return gaps;
}

}  // namespace

std::string to_text(const Position& position) {
  json object = json::object();
  if (position.last_value) object["last_value"] = *position.last_value;
  if (!position.exact.empty()) object["exact"] = position.exact;
  if (!position.gaps.empty()) object["gap_steps"] = steps_of(position.gaps);
  if (const auto& overlap = position.overlap) {
    std::string digests;
    for (const uint64_t digest : overlap->delivered) digests += fmt::format("{:016x}", digest);
    object["overlap"] = {{"from", overlap->from},
                         {"undated", overlap->has_undated},
                         {"columns", overlap->columns},
                         {"delivered", digests}};
    if (const auto& tally = overlap->tally)
      object["overlap"]["tally"] = {{"rows", tally->rows}, {"greatest_key", tally->greatest_key}};
  }
  if (!position.merged_into.empty()) object["merged_into"] = position.merged_into;
  if (!position.shards.empty()) object["shards"] = position.shards;
  if (const auto& awaited = position.awaited)
    object["awaited"] = {{"transactions", awaited->transactions}, {"bound", awaited->bound}};
  return object.dump(-1, ' ', true, json::error_handler_t::replace);
}

Position position_from_text(const std::string& text) try {
  const json object = json::parse(text);
  Position position{.exact = object.value("exact", ""),
                    .gaps = gaps_of(object.value("gap_steps", "")),
                    .merged_into = object.value("merged_into", ""),
                    .shards = object.value("shards", std::map<std::string, std::string>())};
  if (object.contains("last_value")) position.last_value = object.at("last_value").get<std::string>();
  // As the first two releases stored them.
  for (const json& gap : object.value("gaps", json::array())) {
    position.gaps.push_back({.first = number_in<Int128>(gap.at(0).get<std::string>(), 10),
                             .last = number_in<Int128>(gap.at(1).get<std::string>(), 10)});
  }
  if (const auto found = object.find("overlap"); found != object.end()) {
    Overlap overlap{
        .from = found->at("from"), .columns = found->at("columns"), .has_undated = found->value("undated", false)};
    if (const auto tally = found->find("tally"); tally != found->end())
      overlap.tally = Tally{.rows = tally->at("rows"), .greatest_key = tally->at("greatest_key")};
    const std::string digests = found->at("delivered");
    for (size_t at = 0; at < digests.size(); at += kDigestDigits)
      overlap.delivered.push_back(number_in<uint64_t>(std::string_view(digests).substr(at, kDigestDigits), 16));
    position.overlap = std::move(overlap);
  }
  if (const auto found = object.find("awaited"); found != object.end())
    position.awaited = Awaited{.transactions = found->at("transactions"), .bound = found->at("bound")};
  return position;
} catch (const json::exception& error) {
  fail(ErrorKind::kData, "The job's saved position is damaged: {}.", error.what());
}

}  // namespace ladle
