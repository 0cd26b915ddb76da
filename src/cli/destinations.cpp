#include "cli/destinations.h"

#include <array>

#include "core/error.h"

namespace ladle::cli {
namespace {

constexpr std::array<DestinationKind, 0> kDestinationKinds = {};

}  // namespace

const DestinationKind* destination_kind(const Arguments& arguments) {
  const DestinationKind* chosen = nullptr;
  const auto refuse = [&](std::string_view other) {
    fail(ErrorKind::kUsage, "--{} and --{} cannot be used together.", chosen->option, other);
  };
  for (const DestinationKind& kind : kDestinationKinds) {
    if (!arguments.has(kind.option)) continue;
    if (chosen != nullptr) refuse(kind.option);
    chosen = &kind;
  }
  for (const std::string_view other : {"hive-import", "hcatalog-table"}) {
    if (chosen != nullptr && arguments.has(other)) refuse(other);
  }
  return chosen;
}

}  // namespace ladle::cli
