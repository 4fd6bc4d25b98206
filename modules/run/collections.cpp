// Run.Iteration and Run.Projection: the same steps for each item of a collection.
#include <cmath>

#include <fmt/core.h>

#include "ebb/stream.hpp"
#include "kernel/journal.hpp"
#include "modules/run/catches.hpp"
#include "modules/run/controllers.hpp"
#include "modules/run/fan_out.hpp"
#include "value/text.hpp"

namespace ebb::modules::run {
namespace {

/// What the two kinds share.
class ItemSteps {
 public:
  /// Is told what one item's steps came to.
  using Finish = std::function<void(const Value& item, std::int64_t index, const Value& steps)>;

  explicit ItemSteps(const ResourceContext& ctx)
      : owner_{ctx.name()},
        collection_{ctx.config()["collection"].formula({"inputs"})},
        concurrency_{ctx.config()["concurrency"].formula({"inputs"})},
        max_in_flight_{ctx.config()["maxInFlight"].formula({"inputs"})},
        steps_{ctx.config()["steps"].steps({"inputs", "item", "index", "items"})} {}

  Value collection(const Value& inputs, bool allow_stream) const {
    Value found = kernel::decide("collection", [&] { return collection_(inputs); });
    if (found.is_list() || (allow_stream && found.object_if<Stream>())) return found;
    throw Error{"INVALID_COLLECTION",
                fmt::format("the collection of '{}' did not resolve to an array{}, but to a value of type {}",
                            owner_, allow_stream ? " or a stream" : "", found.type_name()),
                {.data = Map{{"value", found.is_object() ? Value{} : found}}}};
  }

  void run(const Value& inputs, const Value& collection, const Finish& finish) const {
    auto* stream = collection.object_if<Stream>();
    std::size_t taken = 0;
    const auto next = [&]() -> std::optional<Value> {
      if (stream) return stream->next();
      const List& items = collection.as_list();
      return taken < items.size() ? std::optional{items[taken++]} : std::nullopt;
    };
    const kernel::JournalSegment items{"items"};
    FanOutOptions options{.needs_results = static_cast<bool>(finish)};
    if (concurrency_) options.concurrency = std::min(limit("concurrency", concurrency_(inputs)), kMostAtOnce);
    if (max_in_flight_) options.max_in_flight = limit("maxInFlight", max_in_flight_(inputs));
    fan_out(next, options, [&](const Value& item, std::int64_t position) {
      const Value index = position;
      // Steps that were handed the stream itself could drain it.
      const Value steps = steps_.run(std::array{&inputs, &item, &index, stream ? nullptr : &collection});
      if (finish) finish(item, position, steps);
    });
  }

 private:
  std::int64_t limit(std::string_view field, const Value& limit) const {
    constexpr double kAsGoodAsNone = 1e15;
    const double number = limit.is_number() ? limit.as_double() : 0;
    if (number >= 1 && std::trunc(number) == number)
      return static_cast<std::int64_t>(std::min(number, kAsGoodAsNone));
    throw Error{"INVALID_CONCURRENCY", fmt::format("the {} of '{}' must resolve to an integer >= 1, not {}",
                                                   field, owner_, to_text(limit))};
  }

  static constexpr std::int64_t kMostAtOnce = 10'000;
  std::string owner_;
  Formula collection_;
  Formula concurrency_;
  Formula max_in_flight_;
  StepList steps_;
};

class Iteration final : public InvokedRunnable {
 public:
  explicit Iteration(ResourceContext& ctx) : each_{ctx}, catches_{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const kernel::JournalSegment body;
    return catches_.around(inputs, [&] {
      each_.run(inputs, each_.collection(inputs, /*allow_stream=*/true), {});
      return Value{};
    });
  }

 private:
  ItemSteps each_;
  Catches catches_;
};

class Projection final : public Controller {
 public:
  explicit Projection(ResourceContext& ctx)
      : each_{ctx},
        outputs_{ctx.config()["outputs"].formula({"inputs", "item", "index", "items", "steps"})},
        catches_{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const kernel::JournalSegment body;
    return catches_.around(inputs, [&] {
      const Value items = each_.collection(inputs, /*allow_stream=*/false);
      List results = items.as_list();
      each_.run(inputs, items, [&](const Value& item, std::int64_t index, const Value& steps) {
        results.set(index, outputs_ ? outputs_(inputs, item, Value{index}, items, steps) : steps);
      });
      return Value{std::move(results)};
    });
  }

 private:
  ItemSteps each_;
  Formula outputs_;
  Catches catches_;
};

}  // namespace

void add_collections(Registry& registry) {
  registry.add_controller<Iteration>("run/Iteration");
  registry.add_controller<Projection>("run/Projection");
}

}  // namespace ebb::modules::run
