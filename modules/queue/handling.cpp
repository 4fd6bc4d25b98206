#include "modules/queue/handling.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "context/span.hpp"
#include "io/fiber.hpp"
#include "kernel/failure.hpp"
#include "kernel/host.hpp"
#include "ledger/tree/ids.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::queue {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstPause{50};
constexpr milliseconds kLongestPause{5000};
/// With that of its first delivery, which is not recorded, the process has then died five times.
constexpr std::int64_t kMostDeaths = 4;
constexpr const char* kFatal = "ERR_QUEUE_MESSAGE_FATAL";
constexpr std::size_t kReasonBytes = 1000;
/// The same in each copy of one dead letter, and in no other.
constexpr std::string_view kDeadLetterHeader = "x-ebb-dead-letter";

/// Messages under which a process has died run one at a time. So one that kills it gathers deaths alone.
io::Mutex& turn_of_suspects() {
  static io::Mutex turn;
  return turn;
}

/// The handler has not run, and the cause lies outside the message.
bool is_postponed(const Error& error) {
  return error.code() == "EFFECT_KEY_BUSY" || error.code() == "EFFECT_OVERLOADED" ||
         error.code() == "EFFECT_STORE_UNAVAILABLE";
}

/// An earlier call is still to be undone, or the ledger cannot tell yet whether this one was kept.
bool is_unsettled(const Error& error) {
  const bool is_about_scope = !error.data()["scope"].is_null() && error.data()["receipt"].is_null();
  return error.code() == "EFFECT_KEY_UNSETTLED" ||
         (error.code() == "EFFECT_OUTCOME_AMBIGUOUS" && is_about_scope);
}

/// Unlike a step's retry, this one may follow an unknown outcome: the key holds it back until that is undone.
bool is_worth_retrying(const Handler& handler, const Error& error) {
  if (error.code() == "EFFECT_KEY_MISMATCH" || error.code() == kFatal || handler.retry.forbids(error))
    return false;
  return handler.retry.may_retry(error) || kernel::left_a_change_unsettled(error) ||
         error.code() == kCancelledCode;
}

InvokeContext context_of_message(const Message& message, const CancellationToken& abort) {
  const InvokeContext root = ResourceContext::root_context(abort);
  const Value* header = message.headers.find("traceparent");
  const std::optional<Trace> publisher = header ? Trace::parse(to_text(*header)) : std::nullopt;
  return publisher ? root.with_trace(*publisher) : root;
}

class Handling {
 public:
  Handling(Handler& handler, Delivery& delivery, const CancellationToken& leaving)
      : handler_{handler},
        delivery_{delivery},
        message_{delivery.message()},
        waits_{leaving},
        on_loss_{delivery.on_loss(), [this] { waits_.cancel("The broker has taken the message back"); }} {}

  const CancellationToken& waits() const { return waits_.token(); }

  /// True if the message was handled, and false if it is a dead letter.
  bool see_through() {
    waits().throw_if_cancelled();
    read_message();
    if (call_ && !delivery_.is_redelivered() && !may_have_history()) {
      unrecorded_ = call_handler();
      if (!unrecorded_) return true;
      InvokeContext::current().cancellation().throw_if_cancelled();
    }
    if (!call_ && message_.id.empty()) {
      // Two such messages may be alike and yet be two, so they must not share a history.
      send_dead_letter(verdict_for(*unrecorded_, 0), /*may_be_there=*/false);
      return false;
    }
    return follow_history();
  }

 private:
  void read_message() {
    try {
      if (delivery_.fault()) throw Error{*delivery_.fault()};
      call_ = handler_.reader.read(message_);
    } catch (const Error& fault) {
      unrecorded_ = fault;
    }
    io::run_blocking(
        [&] { content_ = List{first_routing_key(message_), ledger::digest_text(message_.body)}; });
    const Value id = Value::bytes(call_ ? call_->id : message_.id);
    digest_ = ledger::digest_text(to_json(List{handler_.key_prefix, id, content_}));
  }

  /// Another copy of it may have been given up.
  bool may_have_history() {
    bool may_have = true;
    persist("a message's history cannot be read", [&] { may_have = handler_.histories.may_have(digest_); });
    return may_have;
  }

  /// Gives its failure.
  std::optional<Error> call_handler(const Error* instead_of_running = nullptr) {
    telemetry::Span span{"process", handler_.queue};
    span.set("messaging.message.id", call_->id);
    const io::Deadline started = io::Clock::now();
    std::optional<Error> failure;
    try {
      handler_.target.invoke({handler_.key_prefix + call_->id, &content_, instead_of_running}, call_->inputs);
    } catch (...) {
      span.fail(std::current_exception());
      failure = Error::from(std::current_exception());
    }
    handler_.meters.attempt_duration.observe(
        std::chrono::duration<double>{io::Clock::now() - started}.count());
    return failure;
  }

  bool follow_history() {
    bool is_handled = false;
    const auto follow = [&](History& history, const Histories::Save& save) {
      if (is_moved_back(history)) history = {};
      is_handled = bring_to_an_end(history, save);
    };
    persist("a message's history cannot be kept",
            [&] { handler_.histories.with_history(digest_, waits(), follow); });
    return is_handled;
  }

  /// Only the dead letter itself lifts a verdict. Any other copy would be handled beside it.
  bool is_moved_back(const History& history) const {
    const Value* name = message_.headers.find(kDeadLetterHeader);
    return name && !history.verdict.is_null() && *name == history.verdict[kDeadLetterHeader];
  }

  /// True if it was handled.
  bool bring_to_an_end(History& history, const Histories::Save& save) {
    const bool was_given_up = !history.verdict.is_null();
    if (!was_given_up) {
      catch_up(history);
      save();
    }
    while (history.verdict.is_null()) {
      if (attempt(history, save)) return true;
    }
    send_dead_letter(history.verdict, /*may_be_there=*/was_given_up);
    return false;
  }

  /// Adds what has happened since the history was saved.
  void catch_up(History& history) {
    if (std::exchange(history.is_running, false)) ++history.deaths;
    if (!call_) {
      history.verdict = verdict_for(*unrecorded_, 0);
    } else if (unrecorded_) {
      add_failure(history, *std::exchange(unrecorded_, std::nullopt));
    }
  }

  /// True if it succeeded. After too many deaths it only asks whether the last call was kept.
  bool attempt(History& history, const Histories::Save& save) {
    io::sleep_for(history.retry_at - kernel::wall_clock(), waits());
    std::unique_lock turn{turn_of_suspects(), std::defer_lock};
    if (history.deaths > 0) {
      turn_of_suspects().lock(waits());
      turn = std::unique_lock{turn_of_suspects(), std::adopt_lock};
    }
    waits().throw_if_cancelled();
    history.is_running = true;
    save();
    const Error fatal{kFatal, "The process has died again and again while it handled this message."};
    const std::optional<Error> failure = call_handler(history.deaths >= kMostDeaths ? &fatal : nullptr);
    history.is_running = false;
    if (!failure) {
      history = {};
    } else if (!InvokeContext::current().cancellation().is_cancelled()) {
      add_failure(history, *failure);
    }
    save();
    return !failure;
  }

  /// Sets either the time of the next attempt or the verdict.
  void add_failure(History& history, const Error& error) {
    const WallTime now = kernel::wall_clock();
    if (is_postponed(error)) {
      history.retry_at = now + next_pause();
    } else if (is_unsettled(error)) {
      if (history.unsettled_since == WallTime{}) history.unsettled_since = now;
      history.retry_at = now + next_pause();
      if (now - history.unsettled_since >= handler_.settle_timeout)
        history.verdict = verdict_for(error, history.failures + history.deaths);
    } else {
      handler_.meters.failed_attempts.add();
      history.unsettled_since = {};
      if (++history.failures > handler_.retry.retries() || !is_worth_retrying(handler_, error)) {
        history.verdict = verdict_for(error, history.failures + history.deaths);
        return;
      }
      history.retry_at = now + handler_.retry.delay(history.failures);
      handler_.log.warn("a message failed, and will be tried again", error,
                        {{"messaging.message.id", call_->id}, {"attempts", history.failures}});
    }
  }

  Map verdict_for(const Error& error, std::int64_t attempts) const {
    handler_.log.error(
        "a message is given up as a dead letter", error,
        {{"messaging.message.id", call_ ? call_->id : repair_utf8(message_.id)}, {"attempts", attempts}});
    const auto fit = [](const std::string& text) {
      return std::string{cut_utf8(repair_utf8(redact_secrets(text)), kReasonBytes)};
    };
    return Map{{"x-ebb-error-code", fit(error.code())},
               {"x-ebb-error-message", fit(error.message())},
               {"x-ebb-attempts", attempts},
               {"x-ebb-queue", handler_.queue},
               {kRoutingKeyHeader, fit(first_routing_key(message_))},
               {kDeadLetterHeader, uuid_v4()}};
  }

  void send_dead_letter(const Value& verdict, bool may_be_there) {
    const std::string_view name = verdict[kDeadLetterHeader].as_string();
    persist("a dead letter cannot be sent", [&] {
      waits().throw_if_cancelled();
      if (may_be_there && delivery_.find_dead_letter(kDeadLetterHeader, name, waits())) return;
      try {
        // Only the abort cuts it short, since that leaves doubt.
        delivery_.copy_to_dead_letters(verdict.as_map(), InvokeContext::current().cancellation());
      } catch (const Error& error) {
        may_be_there = may_be_there || error.in_doubt();
        throw;
      }
    });
  }

  /// For work that the ledger or the broker must do. The message waits for as long as they fail.
  void persist(std::string_view complaint, const std::function<void()>& work) {
    for (;;) {
      try {
        return work();
      } catch (const Error& error) {
        waits().throw_if_cancelled();
        if (error.code() != "EFFECT_SCOPE_BUSY") handler_.log.warn(complaint, error);
      }
      io::sleep_for(next_pause(), waits());
    }
  }

  milliseconds next_pause() { return std::exchange(pause_, std::min(2 * pause_, kLongestPause)); }

  Handler& handler_;
  Delivery& delivery_;
  const Message& message_;
  CancellationSource waits_;
  CancellationCallback on_loss_;

  /// Absent if the message cannot be read.
  std::optional<HandlerCall> call_;
  /// What two copies under one id must share; and with that id, what names their history.
  Value content_;
  std::string digest_;
  /// Why there is no call, or the failure of the first call until the history has it.
  std::optional<Error> unrecorded_;
  milliseconds pause_ = kFirstPause;
};

class [[nodiscard]] Place {
 public:
  Place(io::Semaphore& places, const CancellationToken& cancellation) : places_{places} {
    places_.acquire(cancellation);
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() { places_.release(); }

 private:
  io::Semaphore& places_;
};

ledger::Core& ledger_of(ResourceContext& ctx) {
  return kernel::Host::of(ctx).builtin_resource("effect", "ledger").as<effect::LedgerResource>().core();
}

}  // namespace

Handler::Handler(ResourceContext& ctx)
    : log{ctx.log()},
      queue{ctx.config()["queue"].text()},
      key_prefix{to_json(List{"queue", queue})},
      reader{ctx},
      target{ctx.config()["handler"]},
      retry{ctx.config()["retry"]},
      settle_timeout{ctx.config()["settleTimeout"].duration()},
      histories{ledger_of(ctx), fmt::format("message of {}", queue), "Queue.Consumer"},
      meters{queue},
      places{static_cast<std::size_t>(ctx.config()["prefetch"].integer())} {}

void handle_delivery(Handler& handler, Delivery& delivery, const CancellationToken& leaving,
                     const CancellationToken& abort) {
  const ContextScope inbound{context_of_message(delivery.message(), abort)};
  Handling handling{handler, delivery, leaving};
  try {
    const Place place{handler.places, handling.waits()};
    const bool is_handled = handling.see_through();
    delivery.acknowledge();
    (is_handled ? handler.meters.handled : handler.meters.dead_lettered).add();
  } catch (...) {
    handler.meters.returned.add();
    if (!handling.waits().is_cancelled())
      handler.log.error("a message goes back to its queue", Error::from(std::current_exception()));
  }
}

}  // namespace ebb::modules::queue
