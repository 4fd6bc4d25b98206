#include <map>
#include <memory>
#include <mutex>

#include <fmt/format.h>

#include "kernel/journal.hpp"
#include "kernel/modules.hpp"
#include "modules/kv-store/claim.hpp"
#include "value/random.hpp"

namespace ebb::modules::lease {
namespace {

/// A lease that we have taken. Destroying it frees the key.
class Tenure {
 public:
  Tenure(kv_store::Claim claim, const Logger& log, Value key)
      : claim_{std::move(claim)}, log_{log}, key_{std::move(key)} {
    log_.debug("lease acquired", {{"lease.key", key_}, {"lease.holder", claim_.holder()}});
  }
  Tenure(const Tenure&) = delete;
  Tenure& operator=(const Tenure&) = delete;

  ~Tenure() {
    try {
      claim_.release();
      log_.debug("lease released", {{"lease.key", key_}, {"lease.holder", claim_.holder()}});
    } catch (...) {
      log_.warn("the lease could not be released, and stays taken until it expires",
                Error::from(std::current_exception()), {{"lease.key", key_}});
    }
  }

 private:
  kv_store::Claim claim_;
  const Logger& log_;
  Value key_;
};

struct DetachedBody {
  Value holder;
  CancellationSource stop;
};

/// What `op: cancel` can reach: the latest body of each key.
class DetachedBodies {
 public:
  void add(const std::string& key, const DetachedBody& body) {
    const std::lock_guard lock{mutex_};
    by_key_.insert_or_assign(key, body);
  }

  /// A body that outlived its lease leaves its successor listed.
  void remove(const std::string& key, const DetachedBody& body) {
    const std::lock_guard lock{mutex_};
    const auto listed = by_key_.find(key);
    if (listed != by_key_.end() && listed->second.stop.token() == body.stop.token()) by_key_.erase(listed);
  }

  std::optional<DetachedBody> find(std::string_view key) const {
    const std::lock_guard lock{mutex_};
    const auto listed = by_key_.find(key);
    if (listed == by_key_.end()) return std::nullopt;
    return listed->second;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, DetachedBody, std::less<>> by_key_;
};

class Critical final : public Controller {
 public:
  explicit Critical(ResourceContext& ctx)
      : store_{ctx.config()["store"].ref().as<kv_store::Store>()},
        ttl_{kv_store::read_ttl(ctx.config()["ttl"])},
        detach_{ctx.config()["detach"].flag()},
        body_{ctx.config()["invoke"].ref()} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value& key = inputs["key"];
    if (key.as_string().empty()) {
      ctx.log().warn("the key is empty, so the body did not run");
      return Map{{"acquired", false}};
    }
    if (inputs["op"] == "cancel") return cancel(ctx, key, inputs["holder"]);

    const auto [holder, is_replayed] = kernel::pin_durably(
        "holder", [&] { return inputs["holder"].is_null() ? Value{uuid_v4()} : inputs["holder"]; });
    kv_store::Claim claim{store_, fmt::format("lease:{}:{}", ctx.name(), key.as_string()), holder};
    if (const auto rival = is_replayed ? claim.take_back(ttl_) : claim.take(ttl_))
      return refuse(ctx, key, *rival);
    auto tenure = std::make_shared<Tenure>(std::move(claim), ctx.log(), key);
    const Value arguments = inputs["inputs"].is_null() ? Value{Map{}} : inputs["inputs"];
    if (!detach_) return Map{{"acquired", true}, {"holder", nullptr}, {"result", run_body(ctx, arguments)}};
    detach_body(ctx, std::string{key.as_string()}, {holder, {}}, arguments, std::move(tenure));
    return Map{{"acquired", true}, {"holder", nullptr}};
  }

 private:
  Value run_body(ResourceContext& ctx, const Value& arguments) const {
    return ctx.with_zone("invoke",
                         [&](const InvokeContext&, const ZoneEntry&) { return body_.invoke(arguments); });
  }

  void detach_body(ResourceContext& ctx, const std::string& key, const DetachedBody& body,
                   const Value& arguments, std::shared_ptr<Tenure> tenure) {
    detached_.add(key, body);
    // The work owns the listing and the lease, so both end with it however it ends.
    const std::shared_ptr<void> listing{nullptr, [this, key, body](void*) { detached_.remove(key, body); }};
    ctx.run_detached([this, &ctx, stop = body.stop, arguments, listing, tenure = std::move(tenure)] {
      const CancellationToken shutdown = InvokeContext::current().cancellation();
      const CancellationCallback on_shutdown{shutdown, [&] { stop.cancel(shutdown.reason()); }};
      const ContextScope scope{ResourceContext::root_context(stop.token())};
      try {
        run_body(ctx, arguments);
      } catch (const Error& error) {
        if (error.code() != kCancelledCode || !stop.token().is_cancelled()) throw;
      }
    });
  }

  static Value refuse(const ResourceContext& ctx, const Value& key, const kv_store::Claim::Rival& rival) {
    if (rival.settled) {
      throw Error{
          "ERR_LEASE_KEY_TAKEN",
          fmt::format("Lease.Critical \"{0}\": another user of the store has settled this lease's key; "
                      "keep its keys from starting with \"lease:{0}:\"",
                      ctx.name())};
    }
    ctx.log().debug("the lease is held, so the body did not run",
                    {{"lease.key", key}, {"lease.holder", rival.holder}});
    return Map{{"acquired", false}, {"holder", rival.holder}};
  }

  Value cancel(const ResourceContext& ctx, const Value& key, const Value& holder) const {
    const std::optional<DetachedBody> body = detached_.find(key.as_string());
    if (!body) {
      ctx.log().debug("no body runs under the key to cancel", {{"lease.key", key}});
      return Map{{"acquired", false}, {"cancelled", false}};
    }
    const bool entitled = holder.is_null() || holder == body->holder;
    ctx.log().info(entitled ? "cancelling the body" : "another holder's body runs, so nothing was cancelled",
                   {{"lease.key", key}, {"lease.holder", body->holder}});
    if (entitled) body->stop.cancel(fmt::format("Lease.Critical \"{}\": cancelled by a caller", ctx.name()));
    return Map{{"acquired", false}, {"cancelled", entitled}, {"holder", body->holder}};
  }

  kv_store::Store& store_;
  std::chrono::milliseconds ttl_;
  bool detach_;
  Ref body_;
  DetachedBodies detached_;
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<Critical>("lease/Critical"); }

}  // namespace ebb::modules::lease
