#include "connector/connector.h"

namespace ladle {

std::vector<Trial> Destination::trials(const Prepare& prepare, const std::stop_token& /*stop*/) const {
  const auto run = [prepare, target = shown()] {
    prepare(true);
    return target + " takes these columns.";
  };
  return {{.subject = "Target", .run = run}};
}

Trial Destination::writing_trial(const Prepare& prepare) const {
  const auto run = [prepare, target = shown()] {
    prepare(false);
    return target + " can be written.";
  };
  return {.subject = "Target", .run = run};
}

}  // namespace ladle
