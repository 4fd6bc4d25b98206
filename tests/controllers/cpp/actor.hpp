// The Actor in C++: it plays the scripts and chains of its config. ../acts.py says what each act means.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "ebb/controller.hpp"

namespace actor {

/// What one instance keeps from act to act.
template <class Key, class Item>
class Shelf {
 public:
  void put(const Key& key, Item item) {
    const std::lock_guard lock{mutex_};
    items_[key] = std::move(item);
  }
  std::optional<Item> get(const Key& key) const {
    const std::lock_guard lock{mutex_};
    const auto found = items_.find(key);
    return found == items_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  mutable std::mutex mutex_;
  std::map<Key, Item> items_;
};

struct Memory {
  Shelf<std::string, ebb::Inverse> disposals;
  Shelf<const ebb::ZoneEntry*, ebb::Value> sessions;
};

/// Where a script is played.
struct Scene {
  ebb::ResourceContext& ctx;
  Memory& memory;
  /// By the names that an act's `on` has for them.
  std::map<std::string, ebb::InvokeContext> contexts{};

  ebb::Value play(const ebb::Value& script, ebb::Value value = {}) const;
  ebb::Value play_then(const std::function<ebb::Value()>& work, const ebb::Value& always) const;
  ebb::ChainOf<ebb::Value> chain(const ebb::Value& steps) const;
};

/// Gives the value for the next act.
ebb::Value play_act(const Scene& scene, const ebb::Value& act, const ebb::Value& value);

void add_controllers(ebb::Registry& registry);

}  // namespace actor
