#include "types/loss.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {

std::string consent_to(Loss loss, std::string_view option) {
  if (loss == Loss::kInvalid) return {};
  return fmt::format(" To accept the loss, use {} {}.", option, name_of(loss));
}

AllowedLosses parse_allowed_losses(std::string_view list) {
  AllowedLosses allowed;
  for (const std::string& item : split(list, ',')) {
    const std::string_view name = trim(item);
    const auto* found = std::ranges::find(kLossNames, name);
    if (name == "all") {
      allowed |= kAllLosses;
    } else if (name == "sqoop") {
      // Sqoop never looked for these. Of the other kinds, it went on with only some values.
      for (const Loss loss : {Loss::kDelimiters, Loss::kNullText, Loss::kTinyint1, Loss::kMissingFields,
                              Loss::kLateRows, Loss::kSkippedRows})
        allowed.set(std::to_underlying(loss));
      allowed.set(kLossNames.size());
    } else if (found != kLossNames.end()) {
      allowed.set(found - kLossNames.begin());
    } else {
      fail(ErrorKind::kUsage, "--allow-loss does not know '{}'. It takes sqoop, all, or any of {}.", name,
           fmt::join(kLossNames, ", "));
    }
  }
  return allowed;
}

void LossLog::report(size_t column, int64_t row, const Misfit& misfit, std::string detail) {
  if (column >= columns_) return;
  if (misfit.requested || allows(misfit)) {
    ++counts_[{column, misfit.loss}];
  } else {
    refused_.push_back({.column = column, .row = row, .misfit = misfit, .detail = std::move(detail)});
  }
}

void LossLog::take_from(LossLog& other, std::span<const size_t> columns) {
  for (Refusal& refusal : other.take_refusals())
    report(columns[refusal.column], refusal.row, refusal.misfit, std::move(refusal.detail));
  for (const auto& [where, values] : std::exchange(other.counts_, {}))
    add({{{columns[where.first], where.second}, values}});
}

void LossLog::add(const LossCounts& counts) {
  for (const auto& [where, values] : counts) {
    if (where.first < columns_) counts_[where] += values;
  }
}

std::optional<LossLog::Refusal> LossLog::refused() const {
  if (refused_.empty()) return std::nullopt;
  return std::ranges::min(refused_, {}, &Refusal::row);
}

std::vector<LossLog::Refusal> LossLog::take_refusals() {
  std::vector<Refusal> refusals = std::exchange(refused_, {});
  std::ranges::stable_sort(refusals, {}, &Refusal::row);
  return refusals;
}

}  // namespace ladle
