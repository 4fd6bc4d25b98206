#include <array>
#include <deque>
#include <memory>
#include <mutex>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "modules/record-stream/controllers.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::record_stream {
namespace {

/// One source with two readers, 0 and 1, which may be on different threads. The one in front asks for
/// each item, which stays in the other's backlog. It cannot wait for the other, which may be a later step.
///
/// A task of its own reads the source, so that cancelling one reader does not end the other's stream.
class SharedSource {
 public:
  explicit SharedSource(stream::Input input) : input_{std::move(input)} {}
  ~SharedSource() { abandon(); }

  std::optional<Value> next(std::size_t reader) {
    const CancellationToken& cancellation = InvokeContext::current().cancellation();
    cancellation.throw_if_cancelled();
    Backlog& own = backlogs_[reader];
    const auto has_answer = [&] { return !own.items.empty() || has_ended_; };
    io::Task earlier_pull;
    std::unique_lock lock{mutex_};
    if (!own.is_wanted) return std::nullopt;
    if (!has_answer() && !is_pulling_) earlier_pull = start_pulling();
    pulled_.wait(lock, has_answer, cancellation);
    if (!own.items.empty()) return own.take();
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }

  /// True if this call leaves it with no reader.
  bool leave(std::size_t reader) {
    Backlog dropped{.is_wanted = false};  // destroyed outside the lock, as an item may hold a stream
    const std::lock_guard lock{mutex_};
    std::swap(dropped, backlogs_[reader]);
    return dropped.is_wanted && !backlogs_[1 - reader].is_wanted;
  }

  /// Only once both readers have left.
  void close() {
    abandon();
    pulling_ = {};
    input_.close();
  }

 private:
  void abandon() const { abandoned_.cancel("Nobody reads the stream any more"); }

  struct Backlog {
    std::deque<Value> items{};
    std::size_t bytes = 0;
    bool is_wanted = true;

    void add(const Value& item) {
      if (!is_wanted) return;
      bytes += stream::footprint(item);
      items.push_back(item);
    }

    Value take() {
      Value item = std::move(items.front());
      items.pop_front();
      bytes -= stream::footprint(item);
      return item;
    }
  };

  /// Needs the mutex. Gives the task of the pull before, for the caller to destroy outside it.
  io::Task start_pulling() {
    if (backlogs_[0].bytes + backlogs_[1].bytes > stream::kMaxGatheredBytes) throw input_.too_large();
    io::Task task =
        io::spawn([this, context = InvokeContext::current().with_cancellation(abandoned_.token())] {
          const ContextScope scope{context};
          pull();
        });
    is_pulling_ = true;
    return std::exchange(pulling_, std::move(task));
  }

  void pull() {
    std::optional<Value> item;
    std::exception_ptr failure;
    try {
      item = input_.next();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock{mutex_};
    is_pulling_ = false;
    has_ended_ = !item;
    failure_ = failure;
    for (Backlog& backlog : backlogs_) {
      if (item) backlog.add(*item);
    }
    pulled_.notify_all();
  }

  stream::Input input_;
  std::mutex mutex_;
  io::ConditionVariable pulled_;
  std::array<Backlog, 2> backlogs_;
  bool is_pulling_ = false;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  CancellationSource abandoned_;
  io::Task pulling_;  // last, so that it ends before the members that it uses
};

class Branch final : public Stream {
 public:
  Branch(std::shared_ptr<SharedSource> source, std::size_t reader)
      : source_{std::move(source)}, reader_{reader} {}
  ~Branch() override { source_->leave(reader_); }

  std::optional<Value> next() override { return source_->next(reader_); }

  void close() override {
    if (source_->leave(reader_)) source_->close();
  }

 private:
  std::shared_ptr<SharedSource> source_;
  std::size_t reader_;
};

class Tee final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const auto source = std::make_shared<SharedSource>(stream::Input{"RecordStream.Tee", ctx, inputs});
    return Map{{"outputA", Value::object(std::make_shared<Branch>(source, 0))},
               {"outputB", Value::object(std::make_shared<Branch>(source, 1))}};
  }
};

}  // namespace

void add_tee(Registry& registry) { registry.add_controller<Tee>("record-stream/Tee"); }

}  // namespace ebb::modules::record_stream
