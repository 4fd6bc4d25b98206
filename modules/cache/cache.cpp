#include <memory>
#include <mutex>
#include <set>

#include "ebb/controller.hpp"
#include "ebb/work.hpp"
#include "modules/cache/store.hpp"

namespace ebb::modules::cache {
namespace {

Store& store_of(const Config& config) { return config["store"].ref().as<Store>(); }

Lifetime lifetime_of(const Config& config) {
  return {config["ttl"].duration(), config["staleTtl"].duration()};
}

Value outcome(std::string_view state, const Value& value, const Value& age) {
  return Map{{"state", state}, {"value", value}, {"age", age}};
}

Value outcome(const Hit& hit) { return outcome(hit.fresh ? "fresh" : "stale", hit.value, hit.age.count()); }

class Lookup final : public Controller {
 public:
  explicit Lookup(ResourceContext& ctx) : store_{store_of(ctx.config())} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::optional<Hit> hit = store_.get(inputs["key"].as_string());
    return hit ? outcome(*hit) : outcome("miss", nullptr, nullptr);
  }

 private:
  Store& store_;
};

class Entry final : public Controller {
 public:
  explicit Entry(ResourceContext& ctx)
      : store_{store_of(ctx.config())}, lifetime_{lifetime_of(ctx.config())} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    store_.set(inputs["key"].as_string(), inputs["value"], lifetime_);
    InvokeContext::current().mark_applied();
    return Map{{"key", inputs["key"]}};
  }

 private:
  Store& store_;
  Lifetime lifetime_;
};

class View final : public Controller {
 public:
  explicit View(ResourceContext& ctx)
      : store_{store_of(ctx.config())},
        lifetime_{lifetime_of(ctx.config())},
        source_{ctx.config()["invoke"].ref()},
        revalidate_{ctx.config()["revalidate"].text()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value& key = inputs["key"];
    const std::optional<Hit> hit = store_.get(key.as_string());
    if (!hit || (!hit->fresh && revalidate_ == "off")) {
      const Value loaded = load(inputs);
      ctx.log().debug("called through", {{"cache.key", key}});
      return outcome("miss", loaded, 0);
    }
    const auto note = [&](std::string_view action) {
      ctx.log().debug(action, {{"cache.key", key}, {"cache.age", hit->age.count()}});
    };
    if (hit->fresh) {
      note("served from cache");
    } else if (revalidate_ == "background") {
      note("served stale, revalidating in the background");
      refresh_in_background(ctx, inputs);
    } else if (const std::optional<Value> loaded = try_refresh(ctx, inputs)) {
      note("revalidated before returning");
      return outcome("stale", *loaded, 0);
    }
    return outcome(*hit);
  }

 private:
  Value load(const Value& inputs) {
    Value value = source_.invoke(inputs);
    store_.set(inputs["key"].as_string(), value, lifetime_);
    return value;
  }

  /// Nothing if the source fails: the stale value serves on.
  std::optional<Value> try_refresh(const ResourceContext& ctx, const Value& inputs) {
    try {
      return load(inputs);
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      if (!may_be_handled(error) || InvokeContext::current().cancellation().is_cancelled()) throw;
      ctx.log().warn("revalidation failed; serving the stale value", error, {{"cache.key", inputs["key"]}});
      return std::nullopt;
    }
  }

  /// At most one refresh of a key runs at a time.
  void refresh_in_background(ResourceContext& ctx, const Value& inputs) {
    const std::string key{inputs["key"].as_string()};
    if (const std::lock_guard lock{mutex_}; !refreshing_.insert(key).second) return;
    const auto end_turn = [this, key](void*) {
      const std::lock_guard lock{mutex_};
      refreshing_.erase(key);
    };
    const std::shared_ptr<void> turn{nullptr, end_turn};
    ctx.run_detached([this, &ctx, inputs, turn] { try_refresh(ctx, inputs); });
  }

  Store& store_;
  Lifetime lifetime_;
  Ref source_;
  std::string revalidate_;
  std::mutex mutex_;
  std::set<std::string> refreshing_;
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<Lookup>("cache/Lookup");
  registry.add_controller<Entry>("cache/Entry");
  registry.add_controller<View>("cache/View");
}

}  // namespace ebb::modules::cache
