#include "db/mysql/binlog_position.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace ladle::db::mysql {
namespace {

// A file's number stands above its offsets.
constexpr int kOffsetBits = 40;

uint64_t position_number(std::string_view digits, int base = 10) {
  const auto number = parse_integer<uint64_t>(digits, base);
  if (!number || *number == UINT64_MAX)
    fail(ErrorKind::kData, "'{}' is no part of a position in a binary log.", digits);
  return *number;
}

void append_word(std::string& bytes, uint64_t word) { bytes.append(reinterpret_cast<const char*>(&word), sizeof word); }

}  // namespace

void BinlogPosition::Numbers::add(uint64_t first, uint64_t last) {
  const auto from = std::ranges::find_if(ranges, [&](const auto& range) { return range.second + 1 >= first; });
  const auto to = std::find_if(from, ranges.end(), [&](const auto& range) { return range.first > last + 1; });
  const std::pair joined = from == to ? std::pair(first, last)
                                      : std::pair(std::min(first, from->first), std::max(last, std::prev(to)->second));
  ranges.insert(ranges.erase(from, to), joined);
}

BinlogPosition BinlogPosition::of_gtids(std::string_view executed) {
  BinlogPosition position;
  for (const std::string& part : split(executed, ',')) {
    const std::vector<std::string> pieces = split(lower(trim(part)), ':');
    for (std::string source; const std::string& piece : pieces) {
      if (source.empty() || piece.empty() || !is_digit(piece.front())) {
        source = source.empty() ? piece : fmt::format("{}:{}", pieces.front(), piece);
        continue;
      }
      const size_t dash = piece.find('-');
      position.sources_[source].add(position_number(piece.substr(0, dash)), position_number(piece.substr(dash + 1)));
    }
  }
  return position;
}

BinlogPosition BinlogPosition::of_domains(std::string_view last_gtids) {
  BinlogPosition position;
  position.form_ = Form::kDomains;
  for (const std::string& gtid : split(last_gtids, ',')) {
    std::vector<std::string> parts = split(trim(gtid), '-');
    parts.resize(3);
    position.sources_[std::to_string(position_number(parts[0]))] = {.ranges = {{0, position_number(parts[2])}},
                                                                    .note = std::to_string(position_number(parts[1]))};
  }
  return position;
}

BinlogPosition BinlogPosition::of_file(const std::string& server, std::string_view file, uint64_t offset) {
  BinlogPosition position;
  position.form_ = Form::kFile;
  const size_t dot = file.rfind('.');
  position.sources_[server] = {.ranges = {{0, (position_number(file.substr(dot + 1)) << kOffsetBits) | offset}},
                               .note = std::string(file.substr(0, dot))};
  return position;
}

BinlogPosition BinlogPosition::of_text(std::string_view text) {
  const std::string_view rest = text.substr(text.find(' ') + 1);
  if (text.starts_with("gtids ")) return of_gtids(rest);
  if (text.starts_with("domains ")) return of_domains(rest);
  const size_t space = rest.find(' ');
  const size_t colon = rest.rfind(':');
  if (!text.starts_with("file ") || space == std::string_view::npos || colon < space)
    fail(ErrorKind::kData, "'{}' is no position in a binary log.", text);
  return of_file(std::string(rest.substr(0, space)), rest.substr(space + 1, colon - space - 1),
                 position_number(rest.substr(colon + 1)));
}

std::string BinlogPosition::text() const {
  if (form_ == Form::kDomains) return "domains " + last_gtids();
  if (form_ == Form::kFile) return fmt::format("file {} {}:{}", server(), file(), offset());
  std::vector<std::string> parts;
  for (const auto& [source, numbers] : sources_) {
    std::string& part = parts.emplace_back(source);
    for (const auto& [first, last] : numbers.ranges) part += fmt::format(":{}-{}", first, last);
  }
  return "gtids " + join(parts, ",");
}

// With tags, the count of sources stands between two bytes that say so, and each source has the doubled length of one.
std::string BinlogPosition::encoded_gtids() const {
  const bool has_tags = std::ranges::any_of(sources_, [](const auto& source) { return source.first.contains(':'); });
  std::string bytes;
  append_word(bytes, has_tags ? (uint64_t{1} << 56) | (sources_.size() << 8) | 1 : sources_.size());
  for (const auto& [source, numbers] : sources_) {
    const size_t colon = std::min(source.find(':'), source.size());
    const std::string digits = replace_all(source.substr(0, colon), "-", "");
    for (size_t i = 0; i < digits.size(); i += 2) bytes += static_cast<char>(position_number(digits.substr(i, 2), 16));
    const std::string tag = source.substr(std::min(colon + 1, source.size()));
    if (has_tags) bytes.append(1, static_cast<char>(2 * tag.size())).append(tag);
    append_word(bytes, numbers.ranges.size());
    for (const auto& [first, last] : numbers.ranges) {
      append_word(bytes, first);
      append_word(bytes, last + 1);
    }
  }
  return bytes;
}

std::string BinlogPosition::last_gtids() const {
  std::vector<std::string> gtids;
  gtids.reserve(sources_.size());
  for (const auto& [domain, numbers] : sources_)
    gtids.push_back(fmt::format("{}-{}-{}", domain, numbers.note, numbers.last()));
  return join(gtids, ",");
}

std::string BinlogPosition::file() const {
  const Numbers& bytes = sources_.begin()->second;
  return fmt::format("{}.{:06}", bytes.note, bytes.last() >> kOffsetBits);
}

uint64_t BinlogPosition::offset() const { return sources_.begin()->second.last() & ((uint64_t{1} << kOffsetBits) - 1); }

void BinlogPosition::add(const std::string& source, uint64_t number) { sources_[source].add(number, number); }

bool BinlogPosition::covers(const BinlogPosition& other) const {
  return std::ranges::all_of(other.sources_, [&](const auto& theirs) {
    const auto ours = sources_.find(theirs.first);
    return ours != sources_.end() && std::ranges::all_of(theirs.second.ranges, [&](const auto& range) {
             return std::ranges::any_of(ours->second.ranges, [&](const auto& own) {
               return own.first <= range.first && range.second <= own.second;
             });
           });
  });
}

void BinlogPosition::unite(const BinlogPosition& other) {
  for (const auto& [source, theirs] : other.sources_) {
    Numbers& ours = sources_[source];
    if (theirs.last() >= ours.last()) ours.note = theirs.note;
    for (const auto& [first, last] : theirs.ranges) ours.add(first, last);
  }
}

void BinlogPosition::intersect(const BinlogPosition& other) {
  for (auto& [source, ours] : std::exchange(sources_, {})) {
    const auto theirs = other.sources_.find(source);
    if (theirs == other.sources_.end()) continue;
    Numbers common{.note = ours.last() <= theirs->second.last() ? ours.note : theirs->second.note};
    for (const auto& a : ours.ranges) {
      for (const auto& b : theirs->second.ranges) {
        if (a.first <= b.second && b.first <= a.second)
          common.add(std::max(a.first, b.first), std::min(a.second, b.second));
      }
    }
    if (!common.ranges.empty()) sources_[source] = std::move(common);
  }
}

}  // namespace ladle::db::mysql
