#include "engine/route.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "types/convert.h"
#include "types/origin.h"

namespace ladle {
namespace {

constexpr size_t kLongestKeyShown = 80;

std::string name_row(const Schema& schema, const std::vector<size_t>& key, const Batch& batch, int64_t row,
                     size_t misfit_column) {
  // Without a key, the first other column is the likeliest to be one.
  const size_t stand_in = misfit_column == 0 ? 1 : 0;
  if (key.empty() && stand_in >= batch.columns.size()) return "a row";
  std::vector<std::string> parts;
  for (const size_t i : key.empty() ? std::vector{stand_in} : key) {
    parts.push_back(fmt::format("{}={:.{}}", schema[i].name,
                                value_text(schema[i], batch.columns[i], row).value_or("NULL"), kLongestKeyShown));
  }
  return fmt::format("{} row with {}", key.empty() ? "a" : "the", join(parts, ", "));
}

}  // namespace

std::vector<JavaMapping> mappings_for(const Schema& schema, const TransferOptions& options) {
  std::vector<JavaMapping> mappings = options.mappings;
  if (options.mappings_may_miss) {
    std::erase_if(mappings, [&](const JavaMapping& mapping) {
      return !std::ranges::contains(schema, mapping.column, &Column::name);
    });
  }
  return mappings;
}

Route::Route(Source& source, Sink& sink, const TransferOptions& options)
    : sink_(sink),
      zone_(options.zone),
      source_zone_(options.source_zone),
      offered_(apply_mappings(source.schema(), mappings_for(source.schema(), options))),
      mapped_(offered_),
      stored_(sink.prepare(offered_)) {
  const std::vector<JavaMapping> named = mappings_for(offered_, options);
  const std::vector<const JavaMapping*> mappings = match_mappings(offered_, named);
  for (size_t i = 0; i < mapped_.size(); ++i) {
    // Digits go straight from the source to a sink that wants digits, which spares work and lets NaN through.
    const bool has_digits =
        mapped_[i].kind == Kind::kDecimal || (mappings[i] == nullptr && is_finer_than_micros(mapped_[i]));
    if (stored_[i].kind == Kind::kNumberText && has_digits) mapped_[i].kind = Kind::kNumberText;
    wishes_.push_back({.kind = mapped_[i].kind, .named = mappings[i] != nullptr});
  }
  plan_ = source.plan(wishes_);
}

BatchConverter Route::make_converter() const {
  std::vector<std::pair<Converter, Converter>> steps;
  steps.reserve(width());
  for (size_t i = 0; i < width(); ++i) {
    steps.emplace_back(ladle::make_converter(plan_.delivered[i], mapped_[i], zone_, wishes_[i].named),
                       sink_.converter(i, mapped_[i], stored_[i], zone_));
    if (source_zone_.empty() || plan_.delivered[i].kind != Kind::kTimestamp) continue;
    steps.back().first = [move = make_reclocker(plan_.delivered[i], Zone(source_zone_), zone_),
                          convert = steps.back().first](const Array& values, ColumnLosses losses) {
      return convert(move(values, losses), losses);
    };
  }
  const auto schema = std::make_shared<const Schema>(plan_.delivered);
  const auto place = [schema, key = plan_.key](const Batch& batch, int64_t row) {
    return name_row(*schema, key, batch, row, SIZE_MAX);
  };
  const auto written =
      std::make_shared<const Schema>(schema->begin(), schema->begin() + static_cast<ptrdiff_t>(width()));
  return [written, place, steps = std::move(steps)](const Batch& batch, LossLog& log) {
    Batch converted{.rows = batch.rows, .origin = batch.origin ? batch.origin : make_origin(written, batch, place)};
    converted.columns.reserve(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      const ColumnLosses losses{.log = &log, .column = i};
      converted.columns.push_back(steps[i].second(steps[i].first(batch.columns[i], losses), losses));
    }
    return converted;
  };
}

std::string Route::explain(const LossLog::Refusal& refusal, const Batch& batch) const {
  const Misfit& misfit = refusal.misfit;
  const std::string& name = plan_.delivered[refusal.column].name;
  const std::string place = batch.origin ? batch.origin->place(refusal.row)
                                         : name_row(plan_.delivered, plan_.key, batch, refusal.row, refusal.column);
  // A header or a stray line is a short record too, and must not be let in by following advice.
  const std::string consent = misfit.loss == Loss::kMissingFields ? "" : consent_to(misfit.loss);
  if (!refusal.detail.empty()) {
    return fmt::format("In {}{}: {}{}", place, misfit.problem.empty() ? "" : fmt::format(", column '{}'", name),
                       refusal.detail, consent);
  }
  return fmt::format("The value of column '{}' in {} {}. To keep it, use {}.{}", name, place, misfit.problem,
                     replace_all(misfit.remedy, "{}", name), consent);
}

}  // namespace ladle
