#include "modules/durable-local/deploys/changed_steps.hpp"

#include <algorithm>

#include "ledger/tree/storable.hpp"
#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

ChangedSteps ChangedSteps::of(const History& history) {
  const auto found = history.find(kChangedStepsPath);
  if (found == history.end()) return {};
  const Value note = decode_from_journal(found->second.bytes)["value"];
  ChangedSteps changed{.given_up = text_or_empty(note["givenUp"]), .reason = text_or_empty(note["reason"])};
  for (const Value& version : note["earlier"].as_list()) changed.earlier.emplace_back(version.as_string());
  return changed;
}

void ChangedSteps::move(const std::string& from, const std::string& to) {
  earlier.push_back(from);
  earlier.erase(std::ranges::find(earlier, to), earlier.end());
}

Value ChangedSteps::encode() const {
  List versions;
  for (const std::string& version : earlier) versions.push_back(version);
  const Map note{{"earlier", versions}, {"givenUp", given_up}, {"reason", ledger::storable_text(reason)}};
  return encode_for_journal(Map{{"value", note}}, kChangedStepsPath);
}

}  // namespace ebb::modules::durable_local
