#include "actor.hpp"

namespace actor {
namespace {

using ebb::Value;

ebb::Inverse inverse_of(const Scene& scene, const Value& step, const Value& result) {
  if (step["undo"].is_null()) return {};
  return [scene, undo = step["undo"], result] { scene.play(undo, result); };
}

auto single_form(const Scene& scene, const Value& step) {
  return [scene, step](const Value& previous) {
    const Value result = scene.play(step["script"], previous);
    return ebb::Done{result, inverse_of(scene, step, result)};
  };
}

auto iterator_form(const Scene& scene, const Value& iterator) {
  return [scene, iterator](Value value, ebb::Steps& steps) {
    const auto play_steps = [&] {
      for (const Value& step : iterator["steps"].as_list()) {
        value = scene.play(step["script"], value);
        if (ebb::Inverse inverse = inverse_of(scene, step, value)) steps.yield(std::move(inverse));
      }
      return value;
    };
    return scene.play_then(play_steps, iterator["always"]);
  };
}

class Actor final : public ebb::Controller {
 public:
  explicit Actor(ebb::ResourceContext& ctx) : scene_{ctx, memory_} { scene_.play(field("create")); }

  ebb::Chain init(ebb::ResourceContext&) override { return chain_in("init"); }
  ebb::Chain run(ebb::ResourceContext&) override { return chain_in("run"); }
  Value invoke(ebb::ResourceContext&, const Value& inputs) override {
    Scene scene = scene_;
    scene.contexts["invoke"] = ebb::InvokeContext::current();
    return scene.play(field("invoke"), inputs);
  }
  Value provide(ebb::ResourceContext&) override { return scene_.play(field("provide")); }
  ebb::Map snapshot() const override {
    return field("published").is_null() ? ebb::Map{} : field("published").into_map();
  }
  int teardown_priority() const override {
    return static_cast<int>(scene_.ctx.config()["priority"].integer());
  }

 private:
  Value field(std::string_view name) const { return scene_.ctx.config()[name].value(); }
  ebb::Chain chain_in(std::string_view name) const {
    if (field(name).is_null()) return {};
    return scene_.chain(field(name));
  }

  Memory memory_;
  Scene scene_;
};

class Outdated final : public ebb::Controller {
 public:
  explicit Outdated(ebb::ResourceContext& ctx) : log_{ctx.log()} {}
  [[maybe_unused]] void teardown() const { log_.info("note", {{"json", R"("teardown")"}}); }

 private:
  ebb::Logger log_;
};

}  // namespace

Value Scene::play(const Value& script, Value value) const {
  if (script.is_null()) return value;
  for (const Value& act : script.as_list()) value = play_act(*this, act, value);
  return value;
}

Value Scene::play_then(const std::function<Value()>& work, const Value& always) const {
  Value result;
  std::exception_ptr failure;
  try {
    result = work();
  } catch (...) {
    failure = std::current_exception();
  }
  play(always);
  if (failure) std::rethrow_exception(failure);
  return result;
}

ebb::ChainOf<Value> Scene::chain(const Value& steps) const {
  auto chain = ctx.effect("begin", [] { return Value{}; });
  for (const Value& step : steps.as_list()) {
    const std::string reason{step["reason"].as_string()};
    chain = step["steps"].is_null() ? std::move(chain).effect(reason, single_form(*this, step))
                                    : std::move(chain).effect(reason, iterator_form(*this, step));
  }
  return chain;
}

void add_controllers(ebb::Registry& registry) {
  registry.add_controller<Actor>("Actor");
  registry.add_controller<Outdated>("Outdated");
}

}  // namespace actor
