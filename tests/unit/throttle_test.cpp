#include "engine/throttle.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "core/error.h"

namespace ladle {
namespace {

/// Rows of 100 counted bytes go through a throttle whose clock moves only when told to.
struct PacedRows {
  explicit PacedRows(RateLimits limits)
      : throttle(limits, {.now = [this] { return now; },
                          .sleep = [this](double until, const std::stop_token&) { now = until + oversleep; }}) {
    throttle.start();
  }

  Batch batch_of(int64_t rows) {
    ArrayBuilder ids(schema[0], rows);
    ArrayBuilder texts(schema[1], rows);
    for (int64_t row = 0; row < rows; ++row) {
      store_little(ids.values() + (8 * row), made++);
      texts.set_bytes(row, std::string(90, 'x'));
    }
    return {.rows = rows, .columns = {ids.finish(), texts.finish()}};
  }

  void send(int64_t rows) {
    throttle.pass(schema, batch_of(rows), {}, [this](const Batch& part) {
      for (int64_t row = 0; row < part.rows; ++row) {
        EXPECT_EQ(part.columns[0].get<int64_t>(row), std::ssize(arrivals));
        arrivals.push_back(now);
      }
    });
  }

  Schema schema = {{.name = "id", .kind = Kind::kInt64}, {.name = "text", .kind = Kind::kString}};
  double now = 0;
  double oversleep = 0;
  int64_t made = 0;
  std::vector<double> arrivals;
  Throttle throttle;
};

TEST(Throttle, NoRowIsEarlyOrMoreThanATenthOfASecondLate) {
  for (const double rate : {0.25, 1.0, 7.0, 1000.0, 1e6}) {
    for (const RateLimits limits :
         {RateLimits{.rows = rate}, RateLimits{.bytes = 100 * rate}, RateLimits{.rows = rate, .bytes = 500 * rate},
          RateLimits{.rows = 5 * rate, .bytes = 100 * rate}}) {
      PacedRows paced(limits);
      for (const int64_t rows : {1, 0, 3, 2000, 17}) paced.send(rows);
      ASSERT_EQ(paced.arrivals.size(), 2021);
      for (size_t row = 0; row < paced.arrivals.size(); ++row)
        ASSERT_NEAR(paced.arrivals[row], (static_cast<double>(row + 1) / rate) + 0.05, 0.050001) << rate;
      EXPECT_NEAR(paced.now * rate, 2021, 1e-3);
    }
  }
}

TEST(Throttle, WorkAndLateWakingDoNotAddUp) {
  PacedRows paced({.rows = 1000});
  paced.oversleep = 0.004;
  for (int batch = 0; batch < 1000; ++batch) {
    paced.now += batch % 200 == 50 ? 0.5 : 0.002;
    paced.send(10);
  }
  EXPECT_NEAR(paced.now, 10, 0.01);
}

TEST(Throttle, ALongStallEarnsOnlyASecondOfRows) {
  PacedRows paced({.rows = 100});
  paced.now = 60;
  paced.throttle.start();
  paced.send(1000);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(paced.arrivals, 60.0)), 100, 10);
  EXPECT_NEAR(paced.now, 69, 1e-6);
}

TEST(Throttle, WithoutLimitsNothingWaits) {
  PacedRows paced({});
  paced.send(5000);
  EXPECT_EQ(paced.arrivals, std::vector(5000, 0.0));
}

TEST(Throttle, ARequestToStopEndsAWaitOfYears) {
  PacedRows rows({});
  Throttle throttle({.bytes = 1e-9});
  const std::jthread waiting([&](const std::stop_token& stop) {
    EXPECT_THROW(throttle.pass(rows.schema, rows.batch_of(2), stop, [](const Batch&) { FAIL(); }), Error);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace
}  // namespace ladle
