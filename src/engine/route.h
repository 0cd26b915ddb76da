#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/sink.h"

namespace ladle {

using BatchConverter = std::function<Batch(const Batch&, LossLog&)>;

/// The kinds that each column passes through: as the source delivers it, as the user maps it, as the sink stores it.
struct Route {
  /// As in ReadPlan.
  Schema delivered;
  std::vector<size_t> key;
  std::string source_zone;

  /// These three have an entry for each column that reaches the sink.
  std::vector<Wish> wishes;
  Schema mapped;
  Schema stored;
  /// Where calendar fields and instants meet.
  std::string zone;

  /// From delivered to stored, for one thread. Rows that have no origin get their key as one.
  BatchConverter make_converter(const Writer& writer) const;
  /// Why the job cannot go on, for a value of the delivered `batch`.
  std::string explain(const LossLog::Refusal& refusal, const Batch& batch) const;
};

}  // namespace ladle
