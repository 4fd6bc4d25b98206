#include "ledger/calls/keys.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "ledger/calls/position.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"
#include "value/encoding.hpp"

namespace ebb::ledger {
namespace {

/// Keeps a time plus a lifetime within 64 bits.
constexpr Millis kLongestKeyLifetime = std::chrono::years{1000};

/// Values that are equal get the same bytes: members in any order, and a number of any type.
void put_canonical(ValueEncoder& out, const Value& value) {
  if (value.is_list()) {
    out.open_list(value.as_list().size());
    for (const Value& item : value.as_list()) put_canonical(out, item);
  } else if (value.is_map()) {
    std::map<std::string, const Value*> in_order;
    for (const auto& [key, member] : value.as_map()) in_order.emplace(to_json(key), &member);
    out.put(Map{{"members", in_order.size()}});
    for (const auto& [key, member] : in_order) {
      out.put_string(key);
      put_canonical(out, *member);
    }
  } else if (value.is_number() && std::isfinite(value.as_double())) {
    out.put(Map{{"number", to_json(value)}});
  } else {
    out.put(value);
  }
}

std::string digest_of_value(const Value& value) {
  ValueEncoder out;
  put_canonical(out, value);
  return digest_text(out.bytes());
}

void check_key(const NewScope& wanted) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw EffectError{"EFFECT_INVALID", rule};
  };
  const ScopeKey& key = *wanted.key;
  require(!key.key.empty(), "a scope's key must not be empty");
  require(key.lifetime > Millis::zero(), "a key's lifetime must be longer than zero");
  require(wanted.kind != ScopeKind::Passive || key.inputs.is_null(),
          "a passive scope is joined whatever its inputs, so its key takes none");
  require_within_limits(key.inputs, kMaxInputBytes, "the boundary's inputs");
  require(is_storable(key.inputs), "the inputs of a boundary with a key must be data that can be stored");
}

bool has_changed_nothing(const Tree& tree) {
  return std::ranges::none_of(tree.receipts(), may_stand, own_facts);
}

std::string digest_of_key(const Core& core, const NewScope& wanted) {
  const bool joins = wanted.kind == ScopeKind::Passive;
  return digest_of_value(List{core.options().name_space, joins, wanted.path, wanted.label, wanted.key->key});
}

class KeyedCall {
 public:
  KeyedCall(Core& core, const NewScope& wanted)
      : core_{core},
        wanted_{wanted},
        key_{digest_of_key(core, wanted)},
        inputs_{digest_of_value(wanted.key->inputs)} {}

  std::variant<Hold, Value> follow() {
    // It goes round again only when another caller has bound the key meanwhile.
    for (;;) {
      const std::optional<KeyBinding> bound = core_.store().find_key(key_);
      const std::optional<StoredTree> first = bound ? load_unless_forgotten(*bound) : std::nullopt;
      if (first && joins()) {
        if (Hold hold = hold_to_join(*bound)) return hold;
      } else if (first) {
        if (std::optional<Value> result = result_of(*first, *bound)) return *std::move(result);
      }
      if (Hold hold = begin_in_place_of(bound ? bound->tree : "")) return hold;
    }
  }

 private:
  bool joins() const { return wanted_.kind == ScopeKind::Passive; }
  Millis lifetime() const { return std::min(wanted_.key->lifetime, kLongestKeyLifetime); }

  std::optional<StoredTree> load_unless_forgotten(const KeyBinding& bound) const {
    // A scope to join is read once it is held.
    std::optional<StoredTree> stored = core_.store().load_from(bound.tree, joins() ? INT64_MAX : 0);
    if (!stored || stored->head.pruned) return std::nullopt;
    core_.lease().owner();  // for the store's time
    const Head& head = stored->head;
    if (head.is_at_rest() && head.updated_at + bound.lifetime <= core_.now()) stored.reset();
    return stored;
  }

  Hold hold_to_join(const KeyBinding& bound) const {
    Hold hold = core_.hold(bound.tree);
    if (!hold) return hold;
    if (const Lock lock = hold->lock(); hold->tree().root().identity().strict_order != wanted_.strict_order) {
      throw EffectError{"EFFECT_INVALID",
                        fmt::format("scope {} has this key, and was begun with another `order`", bound.tree)};
    }
    if (lifetime() > bound.lifetime)
      core_.store().bind_key(key_, {bound.tree, inputs_, lifetime()}, bound.tree);
    return hold;
  }

  /// Nothing if the boundary may run anew.
  std::optional<Value> result_of(const StoredTree& first, const KeyBinding& bound) const {
    const Head& head = first.head;
    if (bound.inputs != inputs_) refuse("EFFECT_KEY_MISMATCH", head, "was given other inputs");
    Tree tree{head.id};
    tree.read(first);
    if (const std::optional<Value>& kept = tree.root().payloads()[Slot::Output]) return kept;

    const bool has_ended = tree.root().progress().exited.has_value();
    if (!has_ended && !head.owner.empty() && !(head.summary.attention & kOwnerLost))
      refuse("EFFECT_KEY_BUSY", head, "is still running");
    if (head.summary.attention != 0 || !has_ended)
      refuse("EFFECT_KEY_UNSETTLED", head, "is neither kept nor wholly undone yet");
    if (!has_changed_nothing(tree))
      refuse("EFFECT_KEY_UNSETTLED", head, "was dismissed with a change that may stand");
    return std::nullopt;
  }

  /// The message leaves the key out, since it may be a secret.
  [[noreturn]] static void refuse(const char* code, const Head& head, std::string_view why) {
    throw EffectError{
        code,
        fmt::format("scope {0} has this key, and {1}; see `ebb effects show {0}`", head.id, why),
        {.data = Map{{"scope", to_value(ScopeRef{head.id, head.id})}}}};
  }

  /// Empty if another caller was quicker.
  Hold begin_in_place_of(const std::string& replaced) {
    Hold hold = core_.begin(wanted_);
    const auto close_unless_joined = [&] {
      const Lock lock = hold->lock();
      if (hold->tree().root().joined == 0) close_scope(*hold, hold->tree().root());
    };
    try {
      Lock lock = hold->lock();
      hold->save(lock);
      lock.unlock();
      if (core_.store().bind_key(key_, {hold->id(), inputs_, lifetime()}, replaced)) return hold;
    } catch (...) {
      close_unless_joined();
      throw;
    }
    close_unless_joined();
    return {};
  }

  Core& core_;
  const NewScope& wanted_;
  std::string key_;
  std::string inputs_;
};

}  // namespace

std::variant<Hold, Value> follow_key(Core& core, const NewScope& wanted) {
  check_key(wanted);
  return KeyedCall{core, wanted}.follow();
}

bool may_be_in_use(Core& core, const NewScope& wanted) {
  return core.store().find_key(digest_of_key(core, wanted)).has_value();
}

}  // namespace ebb::ledger
