#include "job/verify.h"

#include <algorithm>

#include "connector/file_columns.h"
#include "job/check.h"
#include "option/settings.h"
#include "option/values.h"

namespace ladle {
namespace {

std::vector<size_t> key_among(const Schema& columns, const std::vector<std::string>& names) {
  const std::vector<std::string> all = names_of(columns);
  std::vector<size_t> key;
  for (const auto place : match_names(names, all)) {
    const std::string& name = names[key.size()];
    if (!place) fail(ErrorKind::kUsage, "--key names '{}', which is no column.{}", name, did_you_mean(name, all));
    key.push_back(*place);
  }
  return key;
}

// Those of the side that says more about them.
Schema common_columns(Source& left, Source& right, const std::array<std::string, 2>& names) {
  const std::array declared = {left.declared(), right.declared()};
  const auto [poorer, richer] = std::ranges::minmax(declared[0], declared[1], {}, &Declared::detail);
  if (poorer.detail > 1 && poorer.columns.size() != richer.columns.size()) {
    fail(ErrorKind::kData, "'{}' has the columns ({}), and '{}' has ({}).", names[0],
         join(names_of(declared[0].columns), ", "), names[1], join(names_of(declared[1].columns), ", "));
  }
  return richer.columns;
}

ReadRequest request_to_compare(const JobSpec& spec) {
  return {.readers = mappers(spec.options), .keeps_instants = spec.keeps_instants(), .rereads = true};
}

Comparison compare_ends(const JobSpec& spec, Source& left, const std::string& shown, const Origin& second,
                        const RunContext& context) {
  TransferOptions options = transfer_options(spec.options);
  options.mappings_may_miss |= spec.takes_all_tables;
  ReadRequest request = request_to_compare(spec);
  const SourceFacts facts = left.facts();
  Schema columns = facts.is_database ? options.mapped(left.schema()) : Schema();
  request.columns = names_of(columns);
  const std::unique_ptr<Source> right = second.open(request, context.stop);
  if (!facts.is_database) columns = common_columns(left, *right, {shown, second.shown()});
  if (columns.empty()) return {.equal = true};

  std::vector<std::string> key = parse_list(spec.options.text("key"));
  const auto is_compared = [&](const std::string& name) { return std::ranges::contains(columns, name, &Column::name); };
  if (key.empty() && std::ranges::all_of(facts.primary_key, is_compared)) key = facts.primary_key;
  const std::vector<size_t> places = key_among(columns, key);
  // The second side first, so that a mistake there costs the source no snapshot.
  const SourceFacts other = right->facts();
  for (Source* side : {right.get(), &left}) side->begin({.columns = columns, .is_parallel = true});
  // The mappings and allowed losses apply to a database, as they did to its import.
  const TransferOptions as_stored{.zone = options.zone};
  return compare({ComparedSide{.source = left,
                               .options = facts.is_database ? options : as_stored,
                               .is_stored = !facts.is_database,
                               .hive_replacement = facts.is_database ? other.hive_replacement : std::nullopt},
                  ComparedSide{.source = *right, .options = as_stored, .is_stored = !other.is_database}},
                 columns, places, context.stop, context.progress);
}

}  // namespace

std::unique_ptr<Origin> target_as_origin(const JobSpec& spec) {
  Situation situation = spec.situation();
  situation.is_target = true;
  const JobSpec reversed{.from = spec.to, .to = spec.from, .options = spec.options};
  return reversed.source().make(spec.to.options, situation);
}

Verdict verify(const JobSpec& spec, const RunContext& context) {
  check_job(spec);
  warn_of_odd_mappers(spec.options);
  const std::unique_ptr<Origin> first = spec.source().make(spec.from.options, spec.situation());
  const std::unique_ptr<Origin> second = target_as_origin(spec);
  RetryPolicy retry = transfer_options(spec.options).retry;
  retry.on_retry = context.on_retry;
  return {.names = {first->shown(), second->shown()},
          .comparison = with_retries(retry, context.stop, context.progress, [&](Attempt&) {
            return compare_ends(spec, *first->open(request_to_compare(spec), context.stop), first->shown(), *second,
                                context);
          })};
}

Comparison compare_with_target(const JobSpec& spec, Source& left, const RunContext& context) {
  return compare_ends(spec, left, spec.table, *target_as_origin(spec), context);
}

}  // namespace ladle
