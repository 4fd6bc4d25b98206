// Counters, gauges and histograms, and their Prometheus text. Any thread may use them.
//
// Looking a series up takes a lock; updating it does not. So look it up once and keep the reference,
// which lasts as long as the registry. Label values must come from a small set: series are never dropped.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ebb::metrics {

using Labels = std::vector<std::pair<std::string, std::string>>;

/// Code on a hot path measures itself only in a process that has called enable(), before it loaded anything.
bool is_enabled();
void enable();

class Counter {
 public:
  void add(std::uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  std::uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

class Gauge {
 public:
  void set(double value) { value_.store(value, std::memory_order_relaxed); }
  void add(double amount) { value_.fetch_add(amount, std::memory_order_relaxed); }
  double value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<double> value_{0};
};

class Histogram {
 public:
  /// `bounds` are the buckets' inclusive upper ends, ascending.
  explicit Histogram(std::span<const double> bounds);

  void observe(double value);
  const std::vector<double>& bounds() const { return bounds_; }
  /// How many observations were at most each bound, then how many there were in all.
  std::vector<std::uint64_t> cumulative_counts() const;
  double sum() const { return sum_.value(); }

 private:
  std::vector<double> bounds_;
  std::vector<Counter> buckets_;
  Gauge sum_;
};

/// From 100 microseconds to 10 seconds.
std::span<const double> latency_seconds();

class Registry {
 public:
  Registry();
  ~Registry();
  /// The process's own, which is never destroyed.
  static Registry& global();

  // Each finds or makes a series. They throw ERR_METRIC_CONFLICT if `name` has another type already.
  Counter& counter(std::string_view name, std::string_view help, const Labels& labels = {});
  Gauge& gauge(std::string_view name, std::string_view help, const Labels& labels = {});
  Histogram& histogram(std::string_view name, std::string_view help, const Labels& labels = {},
                       std::span<const double> bounds = latency_seconds());

  /// Prometheus's text format 0.0.4, sorted by name and labels.
  std::string to_text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ebb::metrics
