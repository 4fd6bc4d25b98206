// Ebb's calls of a host, and what becomes of one whose caller is cancelled.
#include <algorithm>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "kernel/hosts/connection.hpp"

namespace ebb::kernel::hosts {
namespace {

constexpr std::size_t kMostOpenCalls = 10'000;
constexpr std::chrono::milliseconds kTimeToHeedCancellation{500};
constexpr std::chrono::seconds kTimeBetweenPings{5};
/// Code that goes on inside a change could send it after the ledger has asked what became of it.
constexpr std::chrono::seconds kTimeToEndAChange{5};
constexpr std::chrono::seconds kTimeWithoutADeadline{5};

/// A caller that has only lost interest, as a client that hangs up, can wait: most calls then end by
/// themselves.
io::Deadline end_of_patience(const InvokeContext& cancelled) {
  const io::Deadline now = io::Clock::now();
  const io::Deadline due =
      holds_scope(cancelled) ? cancelled.cancellation().deadline().value_or(io::kNoDeadline) : now;
  return std::clamp(due, now, now + kTimeWithoutADeadline - kTimeToHeedCancellation) +
         kTimeToHeedCancellation;
}

}  // namespace

/// Requests may name the call while this lives, and have all ended when it goes.
class Connection::Registration {
 public:
  Registration(Connection& connection, std::int64_t id, OpenCall& call, bool must_end)
      : connection_{connection}, id_{id}, call_{call} {
    std::unique_lock lock{connection.mutex_};
    if (!connection.cause_of_end_.empty() || connection.ending_.token().is_cancelled()) {
      lock.unlock();
      connection.gone_.wait();
      throw HostGone{connection.death(false), connection};
    }
    if (connection.calls_.size() >= kMostOpenCalls && !must_end) {
      throw_unsent({"ERR_HOST_OVERLOADED", fmt::format("{} has {} calls under way, which is the limit",
                                                       connection.launch_.name, kMostOpenCalls)});
    }
    connection.calls_.emplace(id, &call);
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  ~Registration() {
    {
      const std::lock_guard lock{connection_.mutex_};
      connection_.calls_.erase(id_);
    }
    call_.requests.wait();
  }

 private:
  Connection& connection_;
  std::int64_t id_;
  OpenCall& call_;
};

Value Connection::call(std::string_view method, Map params, const CallOptions& options) {
  const InvokeContext& context = InvokeContext::current();
  if (!options.must_end) {
    await_start(context.cancellation());
    require_right_to_send(context);
  }
  if (context.inside_change()) params.set("change", true);
  if (is_bound(context)) params.set("bound", true);

  OpenCall call{context, io::loop_index(), options.failures};
  auto sent = std::make_unique<rpc::Peer::Call>(peer_);
  std::optional<Use> use{*this};
  bool is_answered = false;
  {
    const Registration registration{*this, sent->id(), call, options.must_end};
    if (options.inputs) params.set("inputs", values_.write(*options.inputs));
    sent->send(method, params);
    is_answered = await_answer(*sent, call, options.must_end);
  }
  const bool may_change = context.inside_change() && !options.only_reads;
  if (!is_answered) {
    if (launch_.is_replaceable) is_retired_ = true;
    use.reset();
    abandon(std::move(sent), may_change);
  }
  process_->forward_output();
  const rpc::Answer answer = sent->wait();
  // Code that was cut short cannot know what became of its sends, whatever it throws.
  if (answer.fault && may_change && context.cancellation().is_cancelled()) report_answer(Mark::InDoubt);
  return outcome_of(sent->id(), answer, {.failures = call.failures, .script = options.script});
}

void Connection::await_start(const CancellationToken& cancellation) {
  try {
    started_.wait(cancellation);
  } catch (const Error& cancelled) {
    throw_unsent(cancelled);
  }
  if (failure_to_start_) throw_unsent(Error::from(failure_to_start_));
}

bool Connection::await_answer(rpc::Peer::Call& sent, OpenCall& call, bool must_end) {
  try {
    return sent.is_answered_by(io::kNoDeadline, call.context.cancellation());
  } catch (const Error& cancelled) {
    peer_.notify("cancel", Map{{"id", sent.id()}, {"reason", cancelled.message()}});
  }
  if (sent.is_answered_by(end_of_patience(call.context))) return true;
  if (call.requests.count() > 0) {  // it may be waiting for us, as for a rollback
    call.requests.wait();
    if (sent.is_answered_by(io::after(kTimeToHeedCancellation))) return true;
  }
  suspected_.set();
  if (must_end) {
    while (!sent.is_answered_by(io::after(kTimeBetweenPings))) suspected_.set();
    return true;
  }
  const bool cannot_be_stopped = call.context.inside_change() && !launch_.is_replaceable;
  return cannot_be_stopped && sent.is_answered_by(io::after(kTimeToEndAChange));
}

// A retired host is killed once its other calls have ended. A change does not wait for those for long.
void Connection::abandon(std::unique_ptr<rpc::Peer::Call> sent, bool may_change) {
  const InvokeContext& context = InvokeContext::current();
  if (!is_retired_) {
    log_.warn(fmt::format("{} goes on with a call that was cancelled, which is abandoned", launch_.name));
  } else if (may_change && !gone_.wait_until(io::after(kTimeToEndAChange))) {
    kill("was killed, to stop a change that went on after it was cancelled");
  }
  if (ending_.token().is_cancelled()) {
    gone_.wait();
  } else {
    listen_for_late_answer(std::move(sent),
                           may_change && context.sending() ? context.sending()->receipt_id : "");
  }
  throw Error{std::string{kCancelledCode}, context.cancellation().reason(), {.in_doubt = true}};
}

void Connection::listen_for_late_answer(std::shared_ptr<rpc::Peer::Call> sent, std::string receipt) {
  struct Listener {
    std::shared_ptr<Connection> connection;  // first, since the next two lead into it
    std::shared_ptr<void> counted;
    std::shared_ptr<rpc::Peer::Call> sent;
    std::string receipt;

    void operator()() const { connection->hear_late_answer(*sent, receipt); }
  };
  Listener listener{shared_from_this(), count_in(loose_requests_), std::move(sent), std::move(receipt)};
  loops_.spawn(io::loop_index(), std::move(listener)).detach();
}

void Connection::hear_late_answer(rpc::Peer::Call& sent, const std::string& receipt) {
  const rpc::Answer answer = sent.wait();
  if (answer.is_lost || answer.fault) return;
  values_.read(answer.result);  // which releases its streams
  if (receipt.empty()) return;
  log_.error(fmt::format("{} has finished a change after it was abandoned: see that the ledger agrees",
                         launch_.name),
             {{"receipt", receipt}});
}

Value Connection::outcome_of(std::int64_t id, const rpc::Answer& answer, const CallOptions& options) {
  if (answer.is_lost) throw death(true);
  if (!answer.fault) return values_.read(answer.result, options.script);
  const std::exception_ptr error =
      error_from(*answer.fault, {[&](const Value& data) { return values_.read(data, options.script); },
                                 options.failures.get(), options.script.get()});
  if (options.failures) options.failures->add_call(id, error);
  std::rethrow_exception(error);
}

}  // namespace ebb::kernel::hosts
