// What a host asks of Ebb: finding each request its context and a fiber, and answering it.
#include <fmt/core.h>

#include "io/withdrawal.hpp"
#include "kernel/hosts/connection.hpp"
#include "kernel/hosts/hosted_resource.hpp"
#include "kernel/hosts/messages.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

[[noreturn]] void refuse_ended_call() {
  throw Error{"ERR_CALL_ENDED",
              "the call that began this work has ended, and its zones and its boundary with it: wait for the "
              "work before returning, or run it detached"};
}

/// Null also if `number` is no integer.
template <class Entry>
Entry* find_numbered(const std::unordered_map<std::int64_t, Entry*>& entries, const Value& number) {
  const auto found = number.is_int() ? entries.find(number.as_int()) : entries.end();
  return found == entries.end() ? nullptr : found->second;
}

bool is_journaled(const InvokeContext& context) { return context.durable_run() && !context.inside_change(); }

/// Sets `is_taken` until the last copy goes.
std::shared_ptr<void> take_the_turn(std::atomic<bool>& is_taken) {
  if (is_taken.exchange(true)) {
    throw Error{
        "ERR_DURABLE_CONCURRENT_CALLS",
        "a controller made two calls at once inside a durable run, which could not be replayed: wait for "
        "each in turn, or use the `concurrency` of a Run.Iteration"};
  }
  return {&is_taken, [](void* taken) { *static_cast<std::atomic<bool>*>(taken) = false; }};
}

}  // namespace

struct Connection::Incoming {
  // These keep the connection, the call and the resource from ending, so they are the last to go.
  std::shared_ptr<Connection> connection;
  std::shared_ptr<void> waiter{};
  std::shared_ptr<void> use_of_resource{};

  rpc::Request request;
  /// Null if it is for a stream.
  HostedResource* resource = nullptr;
  /// Nothing, for detached work of the resource.
  std::optional<InvokeContext> context{};
  std::size_t loop = 0;
  std::shared_ptr<Failures> failures{};
  std::shared_ptr<void> turn{};
  /// The host's own `cancel`.
  CancellationSource cancellation{};
};

void Connection::route(rpc::Request request) {
  const Value id = request.id;
  const Value method = request.method;
  try {
    if (!is_known(request)) {
      throw Error{
          kProtocolBroken,
          fmt::format("there is no {} `{}`", id.is_null() ? "notification" : "request", method.as_string())};
    }
    require_known_parameters(request);
    id.is_null() ? hear(request) : admit(std::move(request));
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (id.is_null()) log_.warn(fmt::format("a notification of {} was refused", launch_.name), error);
    rpc::Fault fault = fault_from(std::current_exception(), {std::identity{}, nullptr});
    if (!is_known({id, method})) fault.code = rpc::kMethodNotFound;
    peer_.fail(id, fault);
  }
}

void Connection::hear(const rpc::Request& notification) {
  const auto& [no_id, method, params] = notification;
  if (method == "release") return values_.take_back_stream(params["stream"].as_int());
  const ContextScope scope{context_of(params["within"])};
  if (method == "applied") return InvokeContext::current().mark_applied();

  std::unique_lock lock{mutex_};
  if (method == "cancel") {
    const auto found = requests_.find(params["id"].as_int());
    if (found == requests_.end()) return;
    const CancellationSource request = found->second;
    lock.unlock();
    return params["reason"].is_null() ? request.cancel() : request.cancel(to_text(params["reason"]));
  }
  HostedResource* resource = find_numbered(resources_, params["resource"]);
  if (!resource) {
    lock.unlock();
    if (method == "log") write_record(log_, params, values_);
    if (method == "detach") release("body", params["body"]);
    return;
  }
  const std::shared_ptr<void> use = count_in(resource->uses());
  lock.unlock();
  resource->hear(method.as_string(), params);
}

void Connection::admit(rpc::Request request) {
  const std::int64_t id = request.id.as_int();
  const auto incoming =
      std::make_shared<Incoming>(Incoming{.connection = shared_from_this(), .request = std::move(request)});
  place(*incoming);
  const auto work = [incoming] { incoming->connection->answer(*incoming); };
  try {
    incoming->context ? loops_.spawn(incoming->loop, work).detach() : incoming->resource->run_inbound(work);
  } catch (...) {
    forget_request(id);
    throw;
  }
}

void Connection::place(Incoming& incoming) {
  const std::string_view method = incoming.request.method.as_string();
  const Value& params = incoming.request.params;
  const bool is_for_a_stream = method.starts_with("stream.");
  if (is_for_a_stream) incoming.loop = values_.loop_of_stream(params["stream"].as_int());

  const std::lock_guard lock{mutex_};
  OpenCall* call = find_numbered(calls_, params["within"]);
  if (call) {
    if (!call->failures) call->failures = std::make_shared<Failures>();
    incoming.failures = call->failures;
    incoming.context = call->context;
  }
  if (is_for_a_stream) {
    // It may be a read ahead for a stream that the call returns, so a call waits for it only if it must.
    incoming.waiter = count_in(call && is_bound(call->context) ? call->requests : loose_requests_);
    if (!call) incoming.context = InvokeContext::root();
  } else {
    if (!call && !params["within"].is_null()) refuse_ended_call();
    incoming.resource = &resource_numbered(params["resource"]);
    if (call) {
      incoming.waiter = count_in(call->requests);
      incoming.loop = call->loop;
      if (is_journaled(call->context) && incoming.resource->is_dispatch(method, params))
        incoming.turn = take_the_turn(call->is_dispatching);
    } else {
      incoming.resource->require_context(method, params);
    }
    incoming.use_of_resource = count_in(incoming.resource->uses());
  }
  requests_[incoming.request.id.as_int()] = incoming.cancellation;
}

void Connection::answer(Incoming& incoming) {
  const std::int64_t id = incoming.request.id.as_int();
  rpc::Answer answer;
  try {
    answer.result = result_of(incoming);
  } catch (...) {
    if (incoming.failures) incoming.failures->add_request(id, std::current_exception());
    answer.fault = fault_from(std::current_exception(), {Values::write_plain, incoming.failures.get()});
  }
  // Before the answer, upon which the host may ask again.
  incoming.turn.reset();
  forget_request(id);
  answer.fault ? peer_.fail(id, *answer.fault) : peer_.answer(id, answer.result);
}

Value Connection::result_of(const Incoming& incoming) {
  const auto& [id, method, params] = incoming.request;
  const InvokeContext& base = incoming.context ? *incoming.context : InvokeContext::current();
  const CancellationSource cancellation{base.cancellation()};
  const CancellationToken& by_host = incoming.cancellation.token();
  const CancellationCallback on_cancel{by_host, [&] {
                                         // After a withdrawal the host only passes that on, which must not
                                         // cut a change short.
                                         if (!io::is_withdrawn(base.cancellation()))
                                           cancellation.cancel(by_host.reason());
                                       }};
  const ContextScope scope{base.with_cancellation(cancellation.token())};
  process_->forward_output();
  if (incoming.turn) incoming.failures->throw_if_parked();
  if (incoming.resource) return incoming.resource->answer(method.as_string(), params, incoming.failures);
  if (method == "stream.next") return values_.next_of_stream(params["stream"].as_int());
  values_.close_stream(params["stream"].as_int());
  return {};
}

void Connection::forget_request(std::int64_t id) {
  const std::lock_guard lock{mutex_};
  requests_.erase(id);
}

void Connection::cancel_requests() {
  std::unique_lock lock{mutex_};
  const auto requests = std::exchange(requests_, {});
  lock.unlock();
  for (const auto& [id, request] : requests) request.cancel("The host that asked for this has gone");
}

InvokeContext Connection::context_of(const Value& within) {
  const std::lock_guard lock{mutex_};
  const OpenCall* call = find_numbered(calls_, within);
  return call ? call->context : InvokeContext::root();
}

HostedResource& Connection::resource_numbered(const Value& number) {
  const auto found = resources_.find(number.as_int());
  if (found == resources_.end())
    throw Error{"ERR_EFFECT_SCOPE_CLOSED", "the resource has unwound, and is gone"};
  return *found->second;
}

}  // namespace ebb::kernel::hosts
