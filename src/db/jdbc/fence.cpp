#include "db/jdbc/fence.h"

namespace ladle::db::jdbc {
namespace {

class JdbcFence final : public Fence {
 public:
  JdbcFence(Connection& connection, const Vendor& vendor) : connection_(connection), vendor_(vendor) {}

  // Nothing is known of the writers' zones, so the clock alone never moves a last value past the newest row.
  Clock read_clock(bool for_instants) override {
    const auto& clocks = for_instants ? vendor_.instant_clocks : vendor_.local_clocks;
    for (size_t i = 0;; ++i) {
      try {
        return {.now = first_value(connection_.query(std::string(clocks.at(i))))};
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kUsage || i + 1 == clocks.size()) throw;
      }
    }
  }

  Clearance wait(const FenceRequest& /*request*/) override {
    return {.blind_spot = "JDBC does not show which transactions are open"};
  }

 private:
  Connection& connection_;
  const Vendor& vendor_;
};

}  // namespace

std::unique_ptr<Fence> make_fence(Connection& connection, const Vendor& vendor) {
  return std::make_unique<JdbcFence>(connection, vendor);
}

}  // namespace ladle::db::jdbc
