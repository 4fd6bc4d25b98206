// What a host asks of Ebb: finding each request its context and a fiber, and answering it.
#include <fmt/core.h>

#include "kernel/hosts/connection.hpp"
#include "kernel/hosts/hosted_resource.hpp"
#include "kernel/hosts/messages.hpp"
#include "value/text.hpp"

namespace ebb::kernel::hosts {
namespace {

/// Counts in `group` until the last copy goes.
std::shared_ptr<void> count_in(io::WaitGroup& group) {
  group.add();
  return {&group, [](void* counted) { static_cast<io::WaitGroup*>(counted)->done(); }};
}

}  // namespace

struct Connection::Incoming {
  // These keep the call, the resource or the connection from ending, so they are the last to go.
  std::shared_ptr<void> waiter{};
  std::shared_ptr<void> use_of_resource{};

  rpc::Request request;
  /// Null for the read of a stream.
  HostedResource* resource = nullptr;
  /// Nothing, for detached work of the resource.
  std::optional<InvokeContext> context{};
  std::shared_ptr<Failures> failures{};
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
  const auto found =
      params["resource"].is_int() ? resources_.find(params["resource"].as_int()) : resources_.end();
  if (found == resources_.end()) {
    lock.unlock();
    if (method == "log") write_record(log_, params, values_);
    if (method == "detach") release("body", params["body"]);
    return;
  }
  HostedResource& resource = *found->second;
  const std::shared_ptr<void> use = count_in(resource.uses());
  lock.unlock();
  resource.hear(method.as_string(), params);
}

void Connection::admit(rpc::Request request) {
  const auto incoming = std::make_shared<Incoming>(Incoming{.request = std::move(request)});
  const Value& params = incoming->request.params;
  const bool is_for_a_stream = incoming->request.method.as_string().starts_with("stream.");
  std::size_t loop = is_for_a_stream ? values_.loop_of_stream(params["stream"].as_int()) : io::loop_index();

  std::unique_lock lock{mutex_};
  const auto within = params["within"].is_int() ? calls_.find(params["within"].as_int()) : calls_.end();
  OpenCall* call = within == calls_.end() ? nullptr : within->second;
  if (call && !call->failures) call->failures = std::make_shared<Failures>();
  if (call) incoming->failures = call->failures;
  if (is_for_a_stream && !(call && is_bound(call->context))) {
    // It may be a read ahead for a stream that the call returns, so the call does not wait for it.
    incoming->context = call ? call->context : InvokeContext::root();
    incoming->waiter = count_in(loose_requests_);
  } else if (call) {
    incoming->context = call->context;
    incoming->waiter = count_in(call->requests);
    if (!is_for_a_stream) loop = call->loop;
  } else if (!params["within"].is_null()) {
    throw Error{
        "ERR_CALL_ENDED",
        "the call that began this work has ended, and its zones and its boundary with it: wait for the "
        "work before returning, or run it detached"};
  }
  if (!is_for_a_stream) {
    incoming->resource = &resource_numbered(params["resource"]);
    incoming->use_of_resource = count_in(incoming->resource->uses());
  }
  requests_[incoming->request.id.as_int()] = incoming->cancellation;
  lock.unlock();

  const auto work = [self = shared_from_this(), incoming] { self->answer(*incoming); };
  incoming->context ? loops_.spawn(loop, work).detach() : incoming->resource->run_inbound(work);
}

void Connection::answer(Incoming& incoming) {
  const auto& [id, method, params] = incoming.request;
  try {
    const InvokeContext& base = incoming.context ? *incoming.context : InvokeContext::current();
    const CancellationSource cancellation{base.cancellation()};
    const CancellationToken& by_host = incoming.cancellation.token();
    const CancellationCallback on_cancel{by_host, [&] { cancellation.cancel(by_host.reason()); }};
    const ContextScope scope{base.with_cancellation(cancellation.token())};
    process_->forward_output();
    Value result;
    if (incoming.resource) {
      result = incoming.resource->answer(method.as_string(), params, incoming.failures);
    } else if (method == "stream.next") {
      result = values_.next_of_stream(params["stream"].as_int());
    } else {
      values_.close_stream(params["stream"].as_int());
    }
    peer_.answer(id, result);
  } catch (...) {
    if (incoming.failures) incoming.failures->add_request(id.as_int(), std::current_exception());
    peer_.fail(id, fault_from(std::current_exception(),
                              {[this](const Value& data) { return values_.write_plain(data); },
                               incoming.failures.get()}));
  }
  const std::lock_guard lock{mutex_};
  requests_.erase(id.as_int());
}

InvokeContext Connection::context_of(const Value& within) {
  const std::lock_guard lock{mutex_};
  const auto found = within.is_int() ? calls_.find(within.as_int()) : calls_.end();
  return found == calls_.end() ? InvokeContext::root() : found->second->context;
}

HostedResource& Connection::resource_numbered(const Value& number) {
  const auto found = resources_.find(number.as_int());
  if (found == resources_.end())
    throw Error{"ERR_EFFECT_SCOPE_CLOSED", "the resource has unwound, and is gone"};
  return *found->second;
}

}  // namespace ebb::kernel::hosts
