#include "format/lines/json_lines.h"

#include <simdjson.h>
#include <simdutf.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/strings.h"
#include "format/limits.h"
#include "format/text/splitter.h"

namespace ladle::lines {
namespace {

namespace json = simdjson::ondemand;

constexpr size_t kJsonReadBytes = size_t{256} << 10;
// With so many values in a batch, short lines for a wide table take no more memory than long ones.
constexpr size_t kMostJsonValues = size_t{1} << 18;
constexpr int kDeepestJson = 200;
constexpr Misfit kMalformedLine{.loss = Loss::kInvalid};
constexpr Misfit kNoBase64{.loss = Loss::kInvalid, .problem = "is not bytes in Base64"};

/// Completes "the line ...".
class BadLine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The library would have to convert a number in order to check it, and not every number fits.
bool is_json_number(std::string_view text) {
  const auto take = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.contains(text.front());
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto take_digits = [&] {
    const auto count = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(count);
    return count > 0;
  };
  take("-");
  if ((!take("0") && !take_digits()) || (take(".") && !take_digits())) return false;
  if (!take("eE")) return text.empty();
  take("+-");
  return take_digits() && text.empty();
}

// Python writes the last three, which are not JSON.
std::string_view literal_of(json::value value) {
  const std::string_view text = trim(value.raw_json_token());
  if (is_json_number(text) || text == "null" || text == "true" || text == "false" || text == "NaN" ||
      text == "Infinity" || text == "-Infinity")
    return text;
  throw BadLine("is not JSON: a value is neither a number, a string in quotes, true, false nor null");
}

char first_byte(json::value& value) { return *value.raw_json_token().data(); }

void check_nested(json::value value, int depth) {
  if (depth > kDeepestJson) throw BadLine(fmt::format("is nested more than {} deep", kDeepestJson));
  switch (first_byte(value)) {
    case '{':
      for (json::field member : value.get_object()) {
        member.unescaped_key().value();
        check_nested(member.value(), depth + 1);
      }
      break;
    case '[':
      for (json::value item : value.get_array()) check_nested(item, depth + 1);
      break;
    case '"': value.get_string().value(); break;
    default: literal_of(value);
  }
}

}  // namespace

class JsonLines::State {
 public:
  State(ByteSource& source, std::string path) : source_(source), path_(std::move(path)) {
    read_more();
    if (input_.view().starts_with(kByteOrderMark)) used_ = kByteOrderMark.size();
    text::refuse_wide_text(input_.view(), {}, path_);
    split(1);
    if (lines.empty()) return;
    const std::string_view first = trim(lines.front().text);
    if (first.starts_with('[') || first == "{") {
      fail(ErrorKind::kData, "{} must have one JSON object on each line. This converts it: jq -c '{}'", path_,
           first == "{" ? "." : ".[]");
    }
  }

  std::vector<std::string> first_names() try {
    std::vector<std::string> names;
    if (!lines.empty())
      for_each_member(lines.front().text,
                      [&](std::string_view name, json::value, json::document&) { names.emplace_back(name); });
    check_name_count(names.size());
    return names;
  } catch (const BadLine& error) {
    fail(ErrorKind::kData, "{}, line {}: the line {}.", path_, lines.front().number, error.what());
  }

  std::optional<Batch> next(LossLog& losses) {
    if (std::exchange(has_begun_, true))
      split(std::max<size_t>(kMostJsonValues / std::max<size_t>(columns.size(), 1), 1));
    if (lines.empty()) return std::nullopt;
    Batch batch{.rows = std::ssize(lines)};
    std::vector<ArrayBuilder> builders;
    builders.reserve(columns.size());
    for (const Column& column : columns) builders.emplace_back(column, batch.rows, 8 * batch.rows);
    std::vector<int64_t> filled(columns.size(), -1);
    for (int64_t row = 0; row < batch.rows; ++row) {
      size_t place = 0;
      try {
        for_each_member(lines[row].text, [&](std::string_view name, json::value value, json::document& document) {
          const std::optional<size_t> column = column_at(place++, name);
          if (column && filled[*column] == row)
            throw BadLine(fmt::format("has two members for '{}'", columns[*column].name));
          const std::optional<std::string_view> text = text_of(value, document, column);
          if (!column || !text) return;
          filled[*column] = row;
          store(builders[*column], row, *text, {.log = &losses, .column = *column});
        });
      } catch (const BadLine& error) {
        losses.report(0, row, kMalformedLine, fmt::format("the line {}.", error.what()));
      }
      for (size_t i = 0; i < columns.size(); ++i) {
        if (filled[i] != row) builders[i].set_null(row);
      }
    }
    for (ArrayBuilder& builder : builders) batch.columns.push_back(builder.finish());
    return batch;
  }

  Schema columns;
  std::function<std::optional<size_t>(const std::string&)> column_of;
  std::vector<Forms> forms;
  std::vector<Line> lines;

 private:
  using Names = std::map<std::string, std::optional<size_t>, std::less<>>;

  void check_name_count(size_t names) const {
    if (names > kMostColumns)
      fail(ErrorKind::kData, "{} has members of more than the limit of {} names.", path_, with_commas(kMostColumns));
  }

  // A line that is cut off is searched again from its start, so the buffer doubles to keep the time linear.
  void read_more() {
    dropped_ += static_cast<int64_t>(used_);
    input_.drop_front(std::exchange(used_, 0));
    if (input_.size() > text::kLargestRecord)
      fail(ErrorKind::kData, "{}, line {}: the line is longer than 1 GiB.", path_, line_);
    source_.check_record(dropped_, input_.size());
    const size_t wanted = std::max(kJsonReadBytes, input_.size());
    char* to = input_.reserve(wanted + simdjson::SIMDJSON_PADDING);
    const size_t got = source_.read({to, wanted});
    std::fill_n(to + got, simdjson::SIMDJSON_PADDING, ' ');
    input_.commit(to + got);
    at_end_ = got < wanted;
  }

  void split(size_t most) {
    lines.clear();
    while (lines.size() < most) {
      const std::string_view rest = input_.view().substr(used_);
      const size_t end = rest.find('\n');
      if (end == std::string_view::npos && !at_end_ && lines.empty()) {
        read_more();
        continue;
      }
      if (rest.empty() || (end == std::string_view::npos && !at_end_)) return;
      const std::string_view line = rest.substr(0, end);
      if (!trim(line).empty()) lines.push_back({.number = line_, .text = line});
      used_ += std::min(line.size() + 1, rest.size());
      ++line_;
    }
  }

  template <class Take>
  void for_each_member(std::string_view line, const Take& take) try {
    json::document document = parser_.iterate(line.data(), line.size(), line.size() + simdjson::SIMDJSON_PADDING);
    if (!trim(line).starts_with('{')) throw BadLine("is no JSON object");
    for (json::field member : document.get_object()) {
      const std::string_view name = member.unescaped_key();
      take(name, member.value(), document);
    }
    if (!document.at_end()) throw BadLine("has more after its object");
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR)
      throw BadLine("is not UTF-8. Give the file's character set with --input-encoding, such as windows-1252");
    const std::string_view why = error.what();
    throw BadLine(fmt::format("is not one JSON object ({})", trim(why.substr(why.find(':') + 1))));
  }

  // Most lines have the members of the line before, in the same order.
  std::optional<size_t> column_at(size_t place, std::string_view name) {
    if (place < usual_.size() && usual_[place]->first == name) return usual_[place]->second;
    auto known = names_.find(name);
    if (known == names_.end()) {
      check_name_count(names_.size() + 1);
      known = names_.emplace(name, column_of(std::string(name))).first;
    }
    usual_.resize(std::max(usual_.size(), place + 1));
    usual_[place] = known;
    return known->second;
  }

  std::optional<std::string_view> text_of(json::value value, json::document& document, std::optional<size_t> column) {
    Forms unasked;
    Forms& seen = column ? forms[*column] : unasked;
    const char* start = value.raw_json_token().data();
    if (*start == '"') {
      seen.strings = true;
      return value.get_string().value();
    }
    if (*start == '{' || *start == '[') {
      check_nested(value, 1);
      seen.others = true;
      return trim({start, document.current_location().value()});
    }
    const std::string_view text = literal_of(value);
    if (text == "null") return std::nullopt;
    seen.others = true;
    return text;
  }

  void store(ArrayBuilder& builder, int64_t row, std::string_view text, ColumnLosses losses) const {
    if (columns[losses.column].kind != Kind::kBinary) {
      builder.set_bytes(row, text);
      return;
    }
    char* to = builder.begin_value(row, text.size());
    const simdutf::result decoded = simdutf::base64_to_binary(text.data(), text.size(), to, simdutf::base64_default,
                                                              simdutf::last_chunk_handling_options::strict);
    if (decoded.error != simdutf::SUCCESS) losses.report(row, kNoBase64);
    builder.end_value(row, to + (decoded.error == simdutf::SUCCESS ? decoded.count : 0));
  }

  ByteSource& source_;
  std::string path_;
  ByteBuffer input_;
  size_t used_ = 0;
  int64_t dropped_ = 0;
  bool at_end_ = false;
  int64_t line_ = 1;
  bool has_begun_ = false;

  json::parser parser_;
  Names names_;
  std::vector<Names::const_iterator> usual_;
};

JsonLines::JsonLines(ByteSource& source, std::string path) : state_(std::make_unique<State>(source, std::move(path))) {}
JsonLines::~JsonLines() = default;

bool JsonLines::is_empty() const { return state_->lines.empty(); }
std::vector<std::string> JsonLines::first_names() { return state_->first_names(); }

void JsonLines::expect(Schema columns, std::function<std::optional<size_t>(const std::string&)> column_of) {
  for (Column& column : columns) {
    if (column.kind != Kind::kBinary) column.kind = Kind::kString;
  }
  state_->forms.resize(columns.size());
  state_->columns = std::move(columns);
  state_->column_of = std::move(column_of);
}

std::optional<Batch> JsonLines::next(LossLog& losses) { return state_->next(losses); }
std::span<const JsonLines::Line> JsonLines::lines() const { return state_->lines; }
JsonLines::Forms JsonLines::forms_of(size_t column) const { return state_->forms[column]; }

}  // namespace ladle::lines
