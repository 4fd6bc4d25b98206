#include "modules/durable-local/deploys/overrides.hpp"

#include <algorithm>

#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::string_view kUsedOverridePath = "overridden/";

}  // namespace

std::vector<std::string> unused_overrides(const History& history) {
  std::vector<std::string> unused;
  for (const auto& [path, note] : notes_of(history, kOverridePath)) {
    std::string use = std::string{kUsedOverridePath}.append(last_label(path));
    if (!history.contains(use)) unused.push_back(std::move(use));
  }
  return unused;
}

bool was_overridden_for(const History& history, std::string_view version) {
  const Value use = encode_use_of_override(version);
  return std::ranges::any_of(notes_of(history, kUsedOverridePath),
                             [&](const auto& note) { return note.second.bytes == use; });
}

Value encode_use_of_override(std::string_view version) {
  return encode_for_journal(Map{{"value", version}}, kUsedOverridePath);
}

}  // namespace ebb::modules::durable_local
