#include <memory>
#include <mutex>

#include "io/sync.hpp"
#include "modules/record-stream/controllers.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::record_stream {
namespace {

/// A stream may outlive its resource, and a Ref may not. So streams reach the handler through this.
class CompletionHandler {
 public:
  explicit CompletionHandler(const Ref& target) : target_{target} {}

  void call(const stream::Input& input, const Value& inputs) {
    const Ref target = enter();
    if (!target) {
      throw input.failure("ERR_STREAM_OUTLIVED_HANDLER", "its stream ended after the resource had unwound");
    }
    try {
      const InvokeContext& reader = InvokeContext::current();
      const CancellationSource call{reader.cancellation()};
      const CancellationCallback on_overdue{overdue_.token(), [&] { call.cancel("The grace period ended"); }};
      target.invoke(inputs, reader.with_cancellation(call.token()));
    } catch (...) {
      calls_.done();
      throw;
    }
    calls_.done();
  }

  /// Refuses later calls, and waits for those in hand, which it cancels after `grace`.
  void close(std::chrono::milliseconds grace) {
    std::unique_lock lock{mutex_};
    target_ = {};
    lock.unlock();
    if (!calls_.wait_until(io::after(grace))) overdue_.cancel();
    calls_.wait();
  }

 private:
  Ref enter() {
    const std::lock_guard lock{mutex_};
    if (target_) calls_.add();
    return target_;
  }

  std::mutex mutex_;
  Ref target_;
  io::WaitGroup calls_;
  CancellationSource overdue_;
};

class WatchedStream final : public Stream {
 public:
  WatchedStream(stream::Input input, Map for_handler, std::shared_ptr<CompletionHandler> handler)
      : input_{std::move(input)}, for_handler_{std::move(for_handler)}, handler_{std::move(handler)} {}

  std::optional<Value> next() override {
    // Put back only with an item, so that the handler runs at most once, and never after a failure.
    std::shared_ptr<CompletionHandler> handler = std::move(handler_);
    if (!handler) return std::nullopt;
    std::optional<Value> item = input_.next();
    if (!item) {
      for_handler_.set("records", std::move(records_));
      handler->call(input_, std::move(for_handler_));
      return std::nullopt;
    }
    bytes_ += stream::footprint(*item);
    if (bytes_ > stream::kMaxGatheredBytes) throw input_.too_large();
    records_.push_back(*item);
    handler_ = std::move(handler);
    return item;
  }

  void close() override {
    handler_.reset();
    records_ = {};
    input_.close();
  }

 private:
  stream::Input input_;
  Map for_handler_;
  std::shared_ptr<CompletionHandler> handler_;
  List records_;
  std::size_t bytes_ = 0;
};

class OnComplete final : public Controller {
 public:
  explicit OnComplete(ResourceContext& ctx)
      : handler_{std::make_shared<CompletionHandler>(ctx.config()["handler"].ref())} {}

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("let streams call the handler",
                      [this, &ctx] { return Done<>{[this, &ctx] { handler_->close(ctx.grace()); }}; });
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"RecordStream.OnComplete", ctx, inputs};
    // No `context` stays none, as null would break a handler's contract for an optional one.
    Map for_handler = inputs.as_map();
    for_handler.erase("input");
    return Map{{"output", Value::object(std::make_shared<WatchedStream>(input, for_handler, handler_))}};
  }

 private:
  std::shared_ptr<CompletionHandler> handler_;
};

}  // namespace

void add_on_complete(Registry& registry) { registry.add_controller<OnComplete>("record-stream/OnComplete"); }

}  // namespace ebb::modules::record_stream
