// Assert.Events. Each event is judged as it happens, so none is kept.
#include <algorithm>
#include <mutex>
#include <optional>

#include <fmt/format.h>

#include "modules/assert/assertion.hpp"

namespace ebb::modules::assert {
namespace {

/// Alone, `*` stands for any name; otherwise for one of the parts between dots.
bool name_matches(std::string_view pattern, std::string_view name) {
  if (pattern == "*") return true;
  while (true) {
    const std::size_t pattern_dot = pattern.find('.');
    const std::size_t name_dot = name.find('.');
    const std::string_view part = pattern.substr(0, pattern_dot);
    if (part != "*" && part != name.substr(0, name_dot)) return false;
    if (pattern_dot == std::string_view::npos || name_dot == std::string_view::npos) {
      return pattern_dot == name_dot;
    }
    pattern.remove_prefix(pattern_dot + 1);
    name.remove_prefix(name_dot + 1);
  }
}

/// A map may have more members than are expected, and a list more items at its end.
bool covers(const Value& actual, const Value& expected) {
  if (expected.is_map()) {
    return std::ranges::all_of(expected.as_map(), [&actual](const Map::Entry& member) {
      const Value* found = actual.is_map() ? actual.as_map().find_key(member.key) : nullptr;
      return found && covers(*found, member.value);
    });
  }
  if (!expected.is_list()) return actual == expected;
  if (!actual.is_list() || actual.as_list().size() < expected.as_list().size()) return false;
  const Value* start = actual.as_list().begin();
  return std::equal(start, start + expected.as_list().size(), expected.as_list().begin(), covers);
}

struct EventPattern {
  std::string name;
  /// Null for any.
  Value payload;

  bool accepts(const Value& actual) const { return payload.is_null() || covers(actual, payload); }
  std::string describe() const { return payload.is_null() ? name : name + " with " + show(payload); }
};

struct EventCount {
  EventPattern pattern;
  std::int64_t expected = 0;
  std::int64_t seen = 0;
};

class Events final : public DeclaredAssertion {
 public:
  explicit Events(ResourceContext& ctx) {
    const Config& config = ctx.config();
    for (const Config& filter : config["filter"].items()) filters_.push_back(filter["type"].text());
    if (!config["filter"]) filters_.emplace_back("*");
    for (const Config& entry : config["expect"].items()) {
      EventPattern pattern{entry["event"].text(), entry["payload"].value()};
      if (entry["times"]) {
        counts_.push_back({std::move(pattern), entry["times"].integer()});
      } else {
        sequence_.push_back(std::move(pattern));
      }
    }
  }

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("listen to events", [this, &ctx] {
      return Done{
          ctx.subscribe([this](const std::string& name, const Value& payload) { see(name, payload); })};
    });
  }

 private:
  void see(const std::string& name, const Value& payload) {
    const auto names_it = [&name](const std::string& pattern) { return name_matches(pattern, name); };
    if (std::ranges::none_of(filters_, names_it)) return;
    const std::lock_guard lock{mutex_};
    for (EventCount& count : counts_) {
      if (names_it(count.pattern.name) && count.pattern.accepts(payload)) ++count.seen;
    }
    if (reached_ == sequence_.size() || !names_it(sequence_[reached_].name)) return;
    const EventPattern& awaited = sequence_[reached_++];
    if (awaited.accepts(payload)) return;
    mismatches_.push_back(
        fmt::format("expected {}, got {} with {}", awaited.describe(), name, show(payload)));
  }

  Faults judge(ResourceContext&) const override {
    const std::lock_guard lock{mutex_};
    Faults faults = mismatches_;
    for (std::size_t index = reached_; index < sequence_.size(); ++index) {
      faults.push_back(fmt::format("expected {}, which was not found", sequence_[index].describe()));
    }
    for (const auto& [pattern, expected, seen] : counts_) {
      if (seen == expected) continue;
      faults.push_back(fmt::format("expected {} of {}, got {}", expected, pattern.describe(), seen));
    }
    return faults;
  }

  std::vector<std::string> filters_;
  std::vector<EventPattern> sequence_;
  mutable std::mutex mutex_;
  std::vector<EventCount> counts_;
  std::size_t reached_ = 0;
  Faults mismatches_;
};

}  // namespace

void add_events(Registry& registry) { registry.add_controller<Events>("assert/Events"); }

}  // namespace ebb::modules::assert
