// The kinds that stand inside a durable run, whichever module runs it.
#include <fmt/core.h>

#include "kernel/modules.hpp"
#include "modules/durable/times.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable {
namespace {

kernel::JournalPlace& place_in_run(ResourceContext& ctx) {
  ctx.require_zone("");
  if (kernel::JournalPlace* place = kernel::JournalPlace::current()) return *place;
  throw Error{
      "ERR_DURABLE_NO_RUN",
      fmt::format("'{}' must be a step of a durable run, and not part of an action's change", ctx.name())};
}

class Idempotent final : public Controller {
 public:
  explicit Idempotent(ResourceContext& ctx)
      : reason_{ctx.config()["reason"].value()},
        inputs_{ctx.config()["inputs"].formula({"inputs"})},
        steps_{ctx.config()["steps"].steps({"inputs"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return ctx.with_zone("steps", [&](const InvokeContext&, const ZoneEntry&) {
      return Map{{"steps", steps_(inputs_ ? inputs_(inputs) : inputs)}};
    });
  }

  Map snapshot() const override { return {{"reason", reason_}}; }

 private:
  Value reason_;
  Formula inputs_;
  StepList steps_;
};

class PinnedValue final : public Controller {
 public:
  explicit PinnedValue(ResourceContext& ctx) : value_{ctx.config()["value"].formula({"inputs"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    kernel::JournalPlace& place = place_in_run(ctx);
    Value pinned = place.pin("value", [&] { return value_(inputs); });
    // In a collapsed region no later step would write it before acting on it.
    if (place.collapsed) place.journal.flush();
    return pinned;
  }

 private:
  Formula value_;
};

class Sleep final : public Controller {
 public:
  explicit Sleep(ResourceContext& ctx)
      : length_{ctx.config()["for"].formula({"inputs"})}, until_{ctx.config()["until"].formula({"inputs"})} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    kernel::JournalPlace& place = place_in_run(ctx);
    const kernel::JournalTime time = place.journal.time();
    // A date is kept by the wall clock, and the end of a length by the journal's.
    const kernel::WallTime pinned = from_epoch_millis(place.pin("wakeAt", [&] {
      return epoch_millis(until_ ? read_instant(until_(inputs), "ERR_DURABLE_SLEEP_INVALID")
                                 : time_after(time.now, length_(inputs)));
    }));
    const kernel::WallTime wake = until_ ? later_by(pinned, time.ahead) : pinned;
    place.wait({.path = place.path, .resource = ctx.name(), .until = wake});
    return Map{{"wokeAt", epoch_millis(wake - time.ahead)}};
  }

 private:
  Formula length_;
  Formula until_;
};

class Await final : public Controller {
 public:
  explicit Await(ResourceContext& ctx)
      : token_{ctx.config()["token"].formula({"inputs"})}, timeout_{ctx.config()["timeout"].value()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    kernel::JournalPlace& place = place_in_run(ctx);
    const kernel::JournalTime time = place.journal.time();
    const Value terms = place.pin("terms", [&] { return terms_of(ctx, inputs, time.now); });
    kernel::Wait wait{.path = place.path,
                      .resource = ctx.name(),
                      .token = to_text(terms["token"]),
                      .delivery_path = place.next("delivery")};
    if (auto delivered = place.journal.recorded(wait.delivery_path)) return *std::move(delivered);
    if (!terms["until"].is_null()) wait.until = from_epoch_millis(terms["until"]);
    place.wait(wait);
    // Recorded where a delivery would be, so that only one of the two can happen.
    const auto time_out = [&]() -> Value {
      throw Error{
          "ERR_DURABLE_AWAIT_TIMEOUT",
          fmt::format("nothing was delivered to '{}' in time", ctx.name()),
          {.data = Map{{"resource", ctx.name()}, {"deadline", epoch_millis(*wait.until - time.ahead)}}}};
    };
    return place.journal.decide(place, wait.delivery_path, time_out, {});
  }

 private:
  Value terms_of(const ResourceContext& ctx, const Value& inputs, kernel::WallTime now) const {
    const Value token = token_ ? token_(inputs) : uuid_v4();
    if (!token.is_string() || token.as_string().empty()) {
      throw Error{"ERR_DURABLE_TOKEN_REQUIRED",
                  fmt::format("the `token` of '{}' must give text", ctx.name())};
    }
    const Value& timeout = inputs["timeout"].is_null() ? timeout_ : inputs["timeout"];
    return Map{{"token", token},
               {"until", timeout.is_null() ? Value{} : epoch_millis(time_after(now, timeout))}};
  }

  Formula token_;
  Value timeout_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Idempotent>("durable/Idempotent");
  modules.add_controller<PinnedValue>("durable/Value");
  modules.add_controller<Sleep>("durable/Sleep");
  modules.add_controller<Await>("durable/Await");
}

}  // namespace ebb::modules::durable
