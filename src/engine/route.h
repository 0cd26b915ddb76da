#pragma once

#include <functional>

#include "engine/endpoint.h"
#include "engine/transfer.h"
#include "types/zone.h"

namespace ladle {

using BatchConverter = std::function<Batch(const Batch&, LossLog&)>;

/// The kinds that each column passes through: as the source delivers it, as the user maps it, as the sink stores it.
class Route {
 public:
  /// Prepares the sink and plans the source.
  Route(Source& source, Sink& sink, const TransferOptions& options);

  const Plan& plan() const { return plan_; }
  const Schema& stored() const { return stored_; }
  /// What the sink was offered.
  const Schema& offered() const { return offered_; }
  /// The number of columns that reach the sink.
  size_t width() const { return stored_.size(); }

  /// From delivered to stored, for one thread. Rows that have no origin get their key as one.
  BatchConverter make_converter() const;

  /// Why the job cannot go on, for a value of the delivered `batch`.
  std::string explain(const LossLog::Refusal& refusal, const Batch& batch) const;

 private:
  const Sink& sink_;
  Zone zone_;
  std::string source_zone_;
  Schema offered_;
  Schema mapped_;
  Schema stored_;
  std::vector<Wish> wishes_;
  Plan plan_;
};

/// Those of the options' mappings that are meant for these columns.
std::vector<JavaMapping> mappings_for(const Schema& schema, const TransferOptions& options);

}  // namespace ladle
