#include "cli/destinations.h"

#include <array>

#include "cli/hbase_options.h"
#include "cli/iceberg_options.h"
#include "cli/kafka_options.h"
#include "core/error.h"

namespace ladle::cli {
namespace {

constexpr DestinationKind iceberg_kind(std::string_view option) {
  return {.option = option,
          .check = check_iceberg_options,
          .make = iceberg_destination,
          .differences = iceberg_differences,
          .always_merges = true,
          .keeps_instants = true,
          .validates = true};
}

constexpr auto kDestinationKinds = std::to_array<DestinationKind>({
    iceberg_kind("iceberg-table"),
    iceberg_kind("iceberg-namespace"),
    {.option = "hbase-table",
     .check = check_hbase_options,
     .make = hbase_destination,
     .differences = hbase_differences},
    {.option = "kafka-topic",
     .check = check_kafka_options,
     .make = kafka_destination,
     .differences = kafka_differences},
});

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
  if (chosen != nullptr && !chosen->validates && arguments.has("validate")) {
    fail(ErrorKind::kUsage, "--validate cannot be used with --{}, whose rows are not read back. Leave it out.",
         chosen->option);
  }
  return chosen;
}

}  // namespace ladle::cli
