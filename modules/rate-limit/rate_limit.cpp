#include <limits>

#include <fmt/format.h>

#include "ebb/controller.hpp"
#include "modules/cache/store.hpp"

namespace ebb::modules::rate_limit {
namespace {

/// What the two kinds share.
class Limiter : public Controller {
 public:
  explicit Limiter(ResourceContext& ctx)
      : counters_{ctx.config()["store"].ref().as<cache::Store>().counters()},
        quota_{ctx.config()["limit"].integer(), ctx.config()["window"].duration()} {
    if (quota_.window.count() <= 0) throw ctx.config()["window"].invalid("must be longer than zero");
  }

 protected:
  /// Refuses an empty key, which would put all the callers that lack one on a single count.
  template <std::invocable<const std::string&> Count>
  cache::Tally tally(const ResourceContext& ctx, const Value& key, Count count) const {
    if (key.as_string().empty()) {
      ctx.log().warn("A call was refused because its key is empty");
      return {.frees_in = quota_.window};
    }
    const cache::Tally tally = count(fmt::format("{}:{}", ctx.name(), key.as_string()));
    ctx.log().debug(tally.is_counted ? "A call was counted" : "A call was refused", {{"ratelimit.key", key}});
    return tally;
  }

  Map verdict(const cache::Tally& tally) const {
    if (tally.is_counted)
      return {{"allowed", true}, {"remaining", quota_.limit - tally.total}, {"retryAfter", 0}};
    const auto wait = std::chrono::ceil<std::chrono::seconds>(tally.frees_in);
    return {{"allowed", false}, {"remaining", 0}, {"retryAfter", wait.count()}};
  }

  cache::Counters& counters_;
  cache::Quota quota_;
};

/// It leaves no mark in an action: an attempt counts whether or not it succeeds.
class Guard final : public Limiter {
 public:
  using Limiter::Limiter;

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const auto count = [&](const std::string& key) { return counters_.count_event(key, quota_); };
    return verdict(tally(ctx, inputs["key"], count));
  }
};

class Budget final : public Limiter {
 public:
  using Limiter::Limiter;

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    return inputs["op"] == "reserve" ? reserve(ctx, inputs) : settle(ctx, inputs);
  }

 private:
  Map reserve(const ResourceContext& ctx, const Value& inputs) const {
    const std::int64_t amount = inputs["amount"].as_int();
    return reservation(add(ctx, inputs["key"], amount, quota_), amount);
  }

  Map reservation(const cache::Tally& spent, std::int64_t amount) const {
    Map result = verdict(spent);
    result.set("reserved", spent.is_counted ? amount : 0);
    return result;
  }

  /// The work is done, so its cost counts even past the limit.
  Map settle(const ResourceContext& ctx, const Value& inputs) const {
    if (inputs["reserved"].is_null()) {
      throw Error{
          "ERR_INVALID_INPUT",
          fmt::format("RateLimit.Budget '{}': 'settle' needs 'reserved', which 'reserve' gave", ctx.name())};
    }
    const std::int64_t reserved = inputs["reserved"].as_int();
    const cache::Quota unlimited{std::numeric_limits<std::int64_t>::max(), quota_.window};
    const cache::Tally spent = add(ctx, inputs["key"], inputs["amount"].as_int() - reserved, unlimited);
    if (spent.is_counted) return {{"settled", true}, {"total", spent.total}};
    Map refusal = reservation(spent, 0);
    refusal.set("settled", false);
    return refusal;
  }

  cache::Tally add(const ResourceContext& ctx, const Value& key, std::int64_t amount,
                   cache::Quota quota) const {
    const cache::Tally spent =
        tally(ctx, key, [&](const std::string& own) { return counters_.add_amount(own, amount, quota); });
    if (spent.is_counted) InvokeContext::current().mark_applied();
    return spent;
  }
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<Guard>("rate-limit/Guard");
  registry.add_controller<Budget>("rate-limit/Budget");
}

}  // namespace ebb::modules::rate_limit
