#include <algorithm>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "kernel/journal.hpp"
#include "kernel/modules.hpp"
#include "modules/kv-store/claim.hpp"
#include "value/random.hpp"

namespace ebb::modules::idempotency {
namespace {

/// Renews a claim for as long as it lives. Nobody else may use the claim meanwhile.
class Heartbeat {
 public:
  Heartbeat(kv_store::Claim& claim, std::chrono::milliseconds ttl, const Logger& log, const Value& key)
      : beating_{io::spawn([this, &claim, ttl, &log, &key] { beat(claim, ttl, log, key); })} {}
  ~Heartbeat() { stop_.cancel(); }

 private:
  void beat(kv_store::Claim& claim, std::chrono::milliseconds ttl, const Logger& log,
            const Value& key) const {
    const ContextScope scope{ResourceContext::root_context(stop_.token())};
    // A third leaves time for another try after a failed renewal.
    const auto period = std::max(ttl / 3, std::chrono::milliseconds{1});
    while (!io::wait_for_cancellation(stop_.token(), io::after(period))) {
      try {
        if (!claim.renew(ttl)) return;
      } catch (...) {
        if (stop_.token().is_cancelled()) return;
        log.warn("the claim could not be renewed", Error::from(std::current_exception()),
                 {{"idempotency.key", key}});
      }
    }
  }

  CancellationSource stop_;
  io::Task beating_;
};

class Once final : public Controller {
 public:
  explicit Once(ResourceContext& ctx)
      : store_{ctx.config()["store"].ref().as<kv_store::Store>()},
        claim_ttl_{kv_store::read_ttl(ctx.config()["claimTtl"])},
        result_ttl_{kv_store::read_ttl(ctx.config()["ttl"])},
        body_{ctx.config()["invoke"].ref()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value& key = inputs["key"];
    const auto [holder, is_replayed] = kernel::pin_durably("holder", [] { return uuid_v4(); });
    kv_store::Claim claim{store_, std::string{key.as_string()}, holder};
    if (const auto rival = is_replayed ? claim.take_back(claim_ttl_) : claim.take(claim_ttl_)) {
      return rival->settled && rival->holder == holder ? executed(rival->result)
                                                       : defer_to(*rival, ctx.log(), key);
    }

    const Value result = run_or_release(ctx, claim, inputs);
    // The work is done, so the key is not freed even if this fails: a retry would do the work again.
    if (!claim.settle(result, result_ttl_)) {
      ctx.log().error("the body ran, but its claim was lost", {{"idempotency.key", key}});
      throw Error{
          "ERR_CLAIM_LOST",
          fmt::format("Idempotency.Once \"{}\": the body ran, but its claim had expired, so its result "
                      "is not recorded and a later call may run it again; raise `claimTtl`",
                      ctx.name())};
    }
    ctx.log().debug("the body ran, and its result is recorded", {{"idempotency.key", key}});
    return executed(result);
  }

 private:
  static Value executed(const Value& result) {
    return Map{{"executed", true}, {"state", "fresh"}, {"result", result}};
  }

  static Value defer_to(const kv_store::Claim::Rival& rival, const Logger& log, const Value& key) {
    if (rival.settled) {
      log.info("replayed the recorded result", {{"idempotency.key", key}});
      return Map{{"executed", false}, {"state", "replayed"}, {"result", rival.result}};
    }
    log.info("another call is running the body",
             {{"idempotency.key", key}, {"idempotency.holder", rival.holder}});
    return Map{{"executed", false}, {"state", "in-flight"}, {"holder", rival.holder}};
  }

  Value run_or_release(ResourceContext& ctx, kv_store::Claim& claim, const Value& inputs) const {
    const Value arguments = inputs["inputs"].is_null() ? Value{Map{}} : inputs["inputs"];
    try {
      const Heartbeat heartbeat{claim, claim_ttl_, ctx.log(), inputs["key"]};
      return ctx.with_zone("invoke",
                           [&](const InvokeContext&, const ZoneEntry&) { return body_.invoke(arguments); });
    } catch (...) {
      release(claim, ctx.log(), inputs["key"]);
      throw;
    }
  }

  /// Never throws, so that the caller gets the body's own error.
  static void release(kv_store::Claim& claim, const Logger& log, const Value& key) {
    try {
      claim.release();
      log.debug("the body failed, so the key is free for a retry", {{"idempotency.key", key}});
    } catch (...) {
      log.warn("the claim could not be released, and stays until it expires",
               Error::from(std::current_exception()), {{"idempotency.key", key}});
    }
  }

  kv_store::Store& store_;
  std::chrono::milliseconds claim_ttl_;
  std::chrono::milliseconds result_ttl_;
  Ref body_;
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<Once>("idempotency/Once"); }

}  // namespace ebb::modules::idempotency
