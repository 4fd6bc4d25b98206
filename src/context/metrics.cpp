#include "context/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>
#include <variant>

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::metrics {
namespace {

std::atomic<bool> metrics_enabled{false};

std::string escape(std::string_view text, bool quotes) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '\n' || (quotes && c == '"')) escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

std::string print_labels(Labels labels) {
  std::ranges::sort(labels);
  std::string text;
  for (const auto& [name, value] : labels) {
    text += fmt::format("{}{}=\"{}\"", text.empty() ? "" : ",", name, escape(value, true));
  }
  return text;
}

std::string print_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  return fmt::to_string(number);
}

std::string sample(std::string_view name, std::string_view labels, std::string_view value) {
  return labels.empty() ? fmt::format("{} {}\n", name, value)
                        : fmt::format("{}{{{}}} {}\n", name, labels, value);
}

std::string print_series(const std::string& name, const std::string& labels, const Counter& counter) {
  return sample(name, labels, std::to_string(counter.value()));
}

std::string print_series(const std::string& name, const std::string& labels, const Gauge& gauge) {
  return sample(name, labels, print_number(gauge.value()));
}

std::string print_series(const std::string& name, const std::string& labels, const Histogram& histogram) {
  std::string text;
  const auto counts = histogram.cumulative_counts();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto bound = i < histogram.bounds().size() ? print_number(histogram.bounds()[i]) : "+Inf";
    const auto with_bound = fmt::format("{}{}le=\"{}\"", labels, labels.empty() ? "" : ",", bound);
    text += sample(name + "_bucket", with_bound, std::to_string(counts[i]));
  }
  text += sample(name + "_sum", labels, print_number(histogram.sum()));
  return text + sample(name + "_count", labels, std::to_string(counts.back()));
}

}  // namespace

bool is_enabled() { return metrics_enabled.load(std::memory_order_relaxed); }
void enable() { metrics_enabled = true; }

Histogram::Histogram(std::span<const double> bounds)
    : bounds_(bounds.begin(), bounds.end()), buckets_(bounds.size() + 1) {}

void Histogram::observe(double value) {
  buckets_[std::ranges::lower_bound(bounds_, value) - bounds_.begin()].add();
  sum_.add(value);
}

std::vector<std::uint64_t> Histogram::cumulative_counts() const {
  std::vector<std::uint64_t> counts;
  counts.reserve(buckets_.size());
  std::uint64_t total = 0;
  for (const auto& bucket : buckets_) {
    total += bucket.value();
    counts.push_back(total);
  }
  return counts;
}

std::span<const double> latency_seconds() {
  static constexpr std::array kBounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                      0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   5.0,  10.0};
  return kBounds;
}

struct Registry::Families {
  using Series = std::variant<Counter, Gauge, Histogram>;

  struct Family {
    std::string_view type;
    std::string help;
    /// By their labels as printed: `a="1",b="2"`.
    std::map<std::string, Series> series;
  };

  std::mutex mutex;
  std::map<std::string, Family> by_name;

  template <class Metric, class... Arguments>
  Metric& find(std::string_view type, std::string_view name, std::string_view help, const Labels& labels,
               Arguments... arguments) {
    const std::lock_guard lock{mutex};
    auto [position, added] = by_name.try_emplace(std::string{name});
    Family& family = position->second;
    if (added) {
      family.type = type;
      family.help = help;
    }
    if (family.type != type) {
      throw Error{"ERR_METRIC_CONFLICT",
                  fmt::format("The metric '{}' is a {}; give the {} another name", name, family.type, type)};
    }
    auto series = family.series.try_emplace(print_labels(labels), std::in_place_type<Metric>, arguments...);
    return std::get<Metric>(series.first->second);
  }
};

Registry::Registry() : families_{std::make_unique<Families>()} {}
Registry::~Registry() = default;

Registry& Registry::global() {
  static auto* registry = new Registry;
  return *registry;
}

Counter& Registry::counter(std::string_view name, std::string_view help, const Labels& labels) {
  return families_->find<Counter>("counter", name, help, labels);
}

Gauge& Registry::gauge(std::string_view name, std::string_view help, const Labels& labels) {
  return families_->find<Gauge>("gauge", name, help, labels);
}

Histogram& Registry::histogram(std::string_view name, std::string_view help, const Labels& labels,
                               std::span<const double> bounds) {
  return families_->find<Histogram>("histogram", name, help, labels, bounds);
}

std::string Registry::to_text() const {
  const std::lock_guard lock{families_->mutex};
  std::string text;
  for (const auto& [name, family] : families_->by_name) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escape(family.help, false), family.type);
    for (const auto& [labels, series] : family.series) {
      const auto print = [&name = name, &labels = labels](const auto& metric) {
        return print_series(name, labels, metric);
      };
      text += std::visit(print, series);
    }
  }
  return text;
}

}  // namespace ebb::metrics
