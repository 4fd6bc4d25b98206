#include "ledger/owner/definitions.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "ledger/meters.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

void check_definition(const Definition& definition) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw EffectError{"EFFECT_INVALID", fmt::format("effect '{}': {}", definition.id, rule)};
  };
  const std::string& id = definition.id;
  const auto is_control = [](unsigned char byte) { return byte < 0x20; };
  require(!id.empty() && id.size() <= kMaxNameBytes && is_utf8(id) && std::ranges::none_of(id, is_control),
          "its id must be 1 to 256 bytes of text, without control characters");
  require(definition.version >= 1, "its version must be at least 1");
  const Change& recover = definition.recover;
  require(recover.send || (recover.idempotent.empty() && !recover.verify && !recover.refused),
          "it has safeguards for its recovery, but no `recover`");
  require(definition.unneeded.empty() || !recover.send, "it has a `recover`, but says that none is needed");
  require(!definition.lists_conflicts || (recover.send && definition.resource),
          "it lists conflicts, which takes a `recover` and a resource");
  for (const Change* change : {&definition.execute, &recover})
    require(change->verify || change->verify_after == Millis::zero(),
            "it has `verify_after`, but no `verify`");
}

}  // namespace

void Definitions::add(std::shared_ptr<const Definition> definition) {
  check_definition(*definition);
  declare_action_meters(definition->id);
  std::string key = handler_key(definition->id, definition->version);
  const std::lock_guard lock{mutex_};
  const auto found = by_key_.find(key);
  if (found != by_key_.end() &&
      (!definition->declaration || definition->declaration != found->second->declaration)) {
    throw EffectError{
        "EFFECT_DUPLICATE_ID",
        fmt::format("version {} of effect '{}' is defined twice; give one of them another id or version",
                    definition->version, definition->id)};
  }
  by_key_.emplace(std::move(key), std::move(definition));
}

void Definitions::add_fallback(std::shared_ptr<const Definition> definition) {
  check_definition(*definition);
  declare_action_meters(definition->id);
  std::string key = handler_key(definition->id, definition->version);
  const std::lock_guard lock{mutex_};
  fallbacks_.emplace(std::move(key), std::move(definition));
}

void Definitions::add_fallback_for_irreversible() {
  const std::lock_guard lock{mutex_};
  for_irreversible_ = std::make_shared<const Definition>();
}

void Definitions::remove(const Definition& definition) {
  const std::lock_guard lock{mutex_};
  for (auto* table : {&by_key_, &fallbacks_}) {
    const auto [first, last] = table->equal_range(handler_key(definition.id, definition.version));
    const auto found =
        std::find_if(first, last, [&](const auto& entry) { return entry.second.get() == &definition; });
    if (found != last) table->erase(found);
  }
}

std::shared_ptr<const Definition> Definitions::find(const Receipt& receipt) const {
  if (auto own = receipt.definition.lock()) return own;
  const std::string key = handler_key(receipt.identity());
  const std::lock_guard lock{mutex_};
  for (const auto* table : {&by_key_, &fallbacks_}) {
    const auto found = table->find(key);
    if (found != table->end() && (!receipt.identity().recoverable || found->second->is_recoverable()))
      return found->second;
  }
  return receipt.identity().recoverable || receipt.progress().queued ? nullptr : for_irreversible_;
}

std::vector<std::string> Definitions::keys() const {
  const std::lock_guard lock{mutex_};
  std::set<std::string> keys;
  for (const auto* table : {&by_key_, &fallbacks_}) {
    for (const auto& [key, definition] : *table) keys.insert(key);
  }
  return {keys.begin(), keys.end()};
}

}  // namespace ebb::ledger
