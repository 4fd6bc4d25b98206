#include "modules/ai/bound_streams.hpp"

#include <mutex>
#include <set>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "ebb/error.hpp"
#include "io/sync.hpp"

namespace ebb::modules::ai {

struct BoundStreams::Slot {
  /// Returns once the source is destroyed, by whichever caller.
  void empty() {
    const std::lock_guard lock{mutex};
    if (source) source->close();
    source.reset();
  }

  io::Mutex mutex;
  std::unique_ptr<Stream> source;
};

struct BoundStreams::Shared {
  explicit Shared(std::string owner) : owner{std::move(owner)} {}

  std::string owner;
  CancellationSource overdue;
  std::mutex mutex;
  std::set<std::shared_ptr<Slot>> slots;
};

class BoundStreams::Bound final : public Stream {
 public:
  Bound(std::shared_ptr<Shared> shared, std::shared_ptr<Slot> slot)
      : shared_{std::move(shared)}, slot_{std::move(slot)} {}
  ~Bound() override { close(); }

  std::optional<Value> next() override {
    if (!slot_) return std::nullopt;
    const std::lock_guard lock{slot_->mutex};
    if (!slot_->source) {
      throw Error{"ERR_STREAM_OUTLIVED_HANDLER",
                  fmt::format("the stream of '{}' was read after that resource had unwound", shared_->owner)};
    }
    const InvokeContext& reader = InvokeContext::current();
    const CancellationSource read{reader.cancellation()};
    const CancellationCallback on_overdue{shared_->overdue.token(),
                                          [&] { read.cancel("The grace period ended"); }};
    const ContextScope scope{reader.with_cancellation(read.token())};
    return slot_->source->next();
  }

  void close() override {
    if (!slot_) return;
    slot_->empty();
    const std::lock_guard lock{shared_->mutex};
    shared_->slots.erase(std::exchange(slot_, nullptr));
  }

 private:
  std::shared_ptr<Shared> shared_;
  std::shared_ptr<Slot> slot_;
};

BoundStreams::BoundStreams(std::string owner) : shared_{std::make_shared<Shared>(std::move(owner))} {}

Value BoundStreams::bind(std::unique_ptr<Stream> source) {
  auto slot = std::make_shared<Slot>();
  slot->source = std::move(source);
  const std::lock_guard lock{shared_->mutex};
  shared_->slots.insert(slot);
  return Value::object(std::make_shared<Bound>(shared_, std::move(slot)));
}

void BoundStreams::close(std::chrono::milliseconds grace) {
  std::unique_lock lock{shared_->mutex};
  const std::set<std::shared_ptr<Slot>> slots = std::exchange(shared_->slots, {});
  lock.unlock();
  shared_->overdue.cancel_after(grace);
  for (const std::shared_ptr<Slot>& slot : slots) slot->empty();
}

}  // namespace ebb::modules::ai
