#include "connector/row_keys.h"

#include "connector/text_columns.h"
#include "core/log.h"
#include "core/visible_text.h"
#include "option/settings.h"
#include "option/values.h"

namespace ladle {
namespace {

constexpr char kKeySeparator = '_';
constexpr size_t kLongestKeyShown = 80;
constexpr size_t kContestMemory = size_t{128} << 20;

constexpr Misfit kNoRowKey{.loss = Loss::kInvalid};
constexpr Misfit kNullKey{.loss = Loss::kInvalid, .problem = "does not fit"};
constexpr Misfit kAmbiguousKey{.loss = Loss::kDelimiters, .problem = "holds the separator"};

std::vector<std::string> usual_key(const std::vector<std::string>& columns, const SourceFacts& source,
                                   std::string_view prefix) {
  const std::vector<std::string>& primary = source.primary_key;
  const auto is_imported = [&](const std::string& name) { return std::ranges::contains(columns, name); };
  // In a query, the split column may be given with its table.
  const std::string split_by =
      is_imported(source.split_by) ? source.split_by : source.split_by.substr(source.split_by.rfind('.') + 1);
  if (primary.empty() || !std::ranges::all_of(primary, is_imported)) {
    if (!split_by.empty()) return {split_by};
    fail(ErrorKind::kUsage, "Could not determine the row-key column, since {}. Use --{}-row-key.",
         primary.empty() ? "the rows have no primary key" : "--columns leaves out part of the primary key", prefix);
  }
  if (!split_by.empty() && (primary.size() > 1 || !equal_ignoring_case(primary.front(), split_by))) {
    log::warning(fmt::format("The row key is the primary key, {}. For Sqoop's choice, add --{}-row-key {}.",
                             join(primary, ","), prefix, split_by));
  }
  return primary;
}

}  // namespace

RowKeys::Rules RowKeys::Rules::of(std::string store, std::string prefix, const Arguments& arguments) {
  Rules rules{.store = std::move(store), .prefix = std::move(prefix)};
  rules.columns = parse_list(arguments.text(rules.prefix + "-row-key"));
  rules.allows_duplicates = arguments.has(rules.prefix + "-allow-duplicates") ||
                            (kAllLosses & ~transfer_options(arguments).allowed_losses).none();
  return rules;
}

RowKeys::RowKeys(Rules rules, const Schema& stored, const WriteRequest& request)
    : rules_(std::move(rules)), lanes_(request.writers), contest_(lanes_, 0, Repeats::kLastFileWins, kContestMemory) {
  if (rules_.columns.empty()) rules_.columns = usual_key(names_of(stored), request.source, rules_.prefix);
  columns_ = named_columns(stored, rules_.columns, "The row key");
  // An incremental run does not see the rows that it could overwrite. A key can be taken apart again if only one of its
  // parts may hold the separator, and the last part of text gets that right.
  if (!request.advance || rules_.allows_duplicates) return;
  for (const size_t i : columns_) {
    if (stored[i].kind == Kind::kString || (stored[i].kind == Kind::kBinary && rules_.has_raw_bytes))
      plain_parts_.push_back(i);
  }
  if (!plain_parts_.empty()) plain_parts_.pop_back();
}

std::optional<std::string_view> RowKeys::Lane::take(std::span<const Array> texts, int64_t row, LossLog& losses) {
  const Rules& rules = keys_.rules_;
  key_.clear();
  for (const size_t i : keys_.columns_) {
    if (texts[i].is_null(row)) {
      losses.report(
          i, row, kNullKey,
          fmt::format("it is NULL, which no part of a row key in {} may be. Leave such rows out with --where.",
                      rules.store));
      return std::nullopt;
    }
    (key_ += texts[i].bytes(row)) += kKeySeparator;
  }
  key_.pop_back();
  for (const size_t i : keys_.plain_parts_) {
    if (!texts[i].bytes(row).contains(kKeySeparator)) continue;
    losses.report(i, row, kAmbiguousKey,
                  "it holds the '_' that joins the row key's parts, so the row could overwrite another that an "
                  "earlier run wrote. Join the parts with another character in a --query.");
  }
  if (key_.empty() || key_.size() > rules.longest) {
    const std::string lengths =
        rules.longest == SIZE_MAX ? "at least 1" : "1 to " + with_commas(static_cast<int64_t>(rules.longest));
    losses.report(
        keys_.columns_.front(), row, kNoRowKey,
        fmt::format("the row key has {} bytes, and {} takes {}.", with_commas(std::ssize(key_)), rules.store, lengths));
    return std::nullopt;
  }
  // The place says where the key can be found again, and one digest for all rows means that none ties.
  ByteBuffer& block = seen_.records();
  entrance_.enter(key_,
                  {.file = static_cast<uint32_t>(number_),
                   .size = static_cast<uint32_t>(block.size()),
                   .start = static_cast<int64_t>(seen_.block()),
                   .row = rows_++},
                  1);
  const std::string_view shown = std::string_view(key_).substr(0, kLongestKeyShown);
  block.commit(put(store_little<uint8_t>(block.reserve(1 + shown.size()), shown.size()), shown));
  seen_.end_record();
  return key_;
}

void RowKeys::Lane::close() {
  seen_.seal();
  entrance_.flush();
}

bool RowKeys::settle_duplicates(const std::stop_token& stop) {
  contest_.decide(lanes_, stop);
  int64_t rows = 0;
  std::string example;
  for (int lane = 0; lane < lanes_; ++lane) {
    rows += contest_.losers_in(lane);
    KeyContest::Losers losers(contest_, lane);
    const RowPlace* place = example.empty() ? losers.peek() : nullptr;
    if (place == nullptr) continue;
    const ByteBuffer block = seen_.read(place->start);
    example = block.view().substr(place->size + 1, block.view()[place->size]);
  }
  if (rows == 0) return false;
  const std::string finding =
      fmt::format("Several rows have the same row key, such as '{}' from {}, which loses {} of them", visible(example),
                  join(rules_.columns, ","), with_commas(rows));
  if (!rules_.allows_duplicates) {
    fail(ErrorKind::kData,
         "{0}. Nothing was written. Give a --{1}-row-key that tells them apart or, to accept the loss, "
         "--{1}-allow-duplicates.",
         finding, rules_.prefix);
  }
  log::warning(finding + ".");
  return true;
}

}  // namespace ladle
