#include "context/metrics.hpp"

#include <array>

#include <gtest/gtest.h>

#include "tests/support/errors.hpp"

namespace ebb::metrics {
namespace {

TEST(Metrics, PrintsPrometheusText) {
  Registry registry;
  registry.counter("calls_total", "Calls.", {{"b", "x\"\n\\"}, {"a", "1"}}).add(2);
  registry.counter("calls_total", "Calls.", {{"a", "1"}, {"b", "x\"\n\\"}}).add();
  registry.gauge("open", "Two\nlines.").set(-1.5);
  auto& waits = registry.histogram("wait", "Waits.", {{"k", "v"}}, std::array{1.0, 2.5});
  for (const double seconds : {1.0, 2.0, 9.0}) waits.observe(seconds);
  EXPECT_EQ(registry.to_text(), R"(# HELP calls_total Calls.
# TYPE calls_total counter
calls_total{a="1",b="x\"\n\\"} 3
# HELP open Two\nlines.
# TYPE open gauge
open -1.5
# HELP wait Waits.
# TYPE wait histogram
wait_bucket{k="v",le="1"} 1
wait_bucket{k="v",le="2.5"} 2
wait_bucket{k="v",le="+Inf"} 3
wait_sum{k="v"} 12
wait_count{k="v"} 3
)");
}

TEST(Metrics, ANameHasOneType) {
  Registry registry;
  registry.counter("n", "");
  EXPECT_EQ(testing::error_of([&] { registry.gauge("n", ""); }).code(), "ERR_METRIC_CONFLICT");
}

}  // namespace
}  // namespace ebb::metrics
