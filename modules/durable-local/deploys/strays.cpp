#include "modules/durable-local/deploys/strays.hpp"

#include <fmt/core.h>

#include "modules/durable-local/journal/reading.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

const Recorded* Strays::reach(const std::string& path) {
  const auto found = history_.find(path);
  if (found == history_.end()) return nullptr;
  reached_.insert(&found->second);
  return &found->second;
}

void Strays::reach_inside(const std::string& attempt) {
  for (const auto& [path, recorded] : entries_inside(history_, attempt)) {
    if (!std::string_view{path}.substr(attempt.size()).starts_with("/~")) reached_.insert(&recorded);
  }
}

std::optional<std::string> Strays::before_decision(const std::string& branch, const std::string& step) const {
  const std::optional<Stray> stray = earliest(branch);
  if (!stray) return std::nullopt;
  if (is_under(stray->step, step))
    return fmt::format("{}, but the manifest has given {} another form", stray->describe(), step);
  return fmt::format("{}, but the manifest has {} before that", stray->describe(), step);
}

std::optional<std::string> Strays::before_entering(const std::string& branch, const std::string& path) const {
  const std::optional<Stray> stray = earliest(branch, path);
  if (!stray) return std::nullopt;
  return fmt::format("{}, but the manifest has {} before that", stray->describe(), path);
}

std::optional<std::string> Strays::at_end(const std::string& branch, const std::string& failed_step) const {
  const std::optional<Stray> stray = earliest(branch);
  if (!stray) return std::nullopt;
  if (failed_step.empty())
    return fmt::format("{}, but the manifest does not come to that", stray->describe());
  return fmt::format("{}, but the manifest stops at the failure of {}", stray->describe(), failed_step);
}

std::string Strays::Stray::describe() const {
  return fmt::format("it has {} {}", is_in_hand ? "reached" : "passed", step);
}

std::optional<Strays::Stray> Strays::earliest(const std::string& branch,
                                              const std::string& except_inside) const {
  const History::value_type* first = nullptr;
  const auto search = [&](History::const_iterator begin, History::const_iterator end) {
    for (const auto& entry : std::ranges::subrange{begin, end}) {
      if (reached_.contains(&entry.second) || !must_be_replayed(entry.first)) continue;
      if (!first || entry.second.at < first->second.at) first = &entry;
    }
  };
  const auto all = entries_inside(history_, branch);
  if (except_inside.empty()) {
    search(all.begin(), all.end());
  } else {
    const auto skipped = entries_inside(history_, except_inside);
    search(all.begin(), skipped.begin());
    search(skipped.end(), all.end());
  }
  if (!first) return std::nullopt;

  const auto& [path, recorded] = *first;
  if (!decode_from_journal(recorded.bytes)["target"].is_null()) return Stray{path};
  const std::string step = path.substr(0, path.rfind('/'));
  return Stray{step, history_.contains(step + "/inputs") && !history_.contains(step)};
}

}  // namespace ebb::modules::durable_local
