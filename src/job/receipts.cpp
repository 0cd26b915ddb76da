#include "job/receipts.h"

#include <algorithm>
#include <array>

#include "catalog/iceberg/receipts.h"
#include "connector/kafka/destination.h"
#include "engine/staged_directory.h"
#include "storage/locator/locate.h"

namespace ladle {
namespace {

/// A kind of destination that keeps its receipts with its data, where they need no discarding.
struct ReceiptKeeper {
  std::string_view scheme;
  decltype(&ladle::was_published) was_published;
};

constexpr auto kReceiptKeepers = std::to_array<ReceiptKeeper>({
    {iceberg::kReceiptScheme, iceberg::was_published},
    {kafka::kScheme, kafka::was_published},
});

const ReceiptKeeper* keeper_of(const std::string& address) {
  const auto* found =
      std::ranges::find_if(kReceiptKeepers, [&](const auto& keeper) { return address.starts_with(keeper.scheme); });
  return found == kReceiptKeepers.end() ? nullptr : found;
}

}  // namespace

bool was_published(const std::string& address, const std::string& token, const Properties& properties,
                   const std::stop_token& stop) {
  if (const ReceiptKeeper* keeper = keeper_of(address)) return keeper->was_published(address, token, properties, stop);
  return StagedDirectory::was_published(locate(address, properties), token, stop);
}

void discard_receipt(const std::string& address, const std::string& token, const Properties& properties) {
  if (keeper_of(address) == nullptr) StagedDirectory::discard_receipt(locate(address, properties), token);
}

}  // namespace ladle
