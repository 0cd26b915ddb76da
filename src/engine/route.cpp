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

BatchConverter Route::make_converter(const Writer& writer) const {
  const Zone job_zone(zone);
  std::vector<std::pair<Converter, Converter>> steps;
  steps.reserve(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    steps.emplace_back(ladle::make_converter(delivered[i], mapped[i], job_zone, wishes[i].named),
                       writer.converter(i, mapped[i], stored[i], job_zone));
    if (source_zone.empty() || delivered[i].kind != Kind::kTimestamp) continue;
    steps.back().first = [move = make_reclocker(delivered[i], Zone(source_zone), job_zone),
                          convert = steps.back().first](const Array& values, ColumnLosses losses) {
      return convert(move(values, losses), losses);
    };
  }
  const auto schema = std::make_shared<const Schema>(delivered);
  const auto place = [schema, columns = key](const Batch& batch, int64_t row) {
    return name_row(*schema, columns, batch, row, SIZE_MAX);
  };
  const auto written =
      std::make_shared<const Schema>(schema->begin(), schema->begin() + static_cast<ptrdiff_t>(stored.size()));
  return [written, place, steps = std::move(steps)](const Batch& batch, LossLog& log) {
    Batch converted{.rows = batch.rows,
                    .origin = batch.origin ? batch.origin : make_origin(written, batch, place),
                    .deletes = batch.deletes};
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
  const std::string& name = delivered[refusal.column].name;
  const std::string place =
      batch.origin ? batch.origin->place(refusal.row) : name_row(delivered, key, batch, refusal.row, refusal.column);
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
