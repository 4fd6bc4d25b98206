#include "modules/mcp-server/stdio_server.hpp"

#include "kernel/host.hpp"
#include "manifest/graph.hpp"
#include "value/random.hpp"

namespace ebb::modules::mcp_server {
namespace {

constexpr std::size_t kMostRequestsInHand = 1000;
constexpr std::chrono::seconds kPatienceForLastAnswers{1};

bool is_target_of_application(ResourceContext& ctx) {
  const manifest::Node* targets = kernel::Host::of(ctx).graph().root->targets;
  return targets && std::ranges::any_of(targets->children, [&](const manifest::Node* target) {
           return target->reference.target == &kernel::declaration_of(ctx);
         });
}

}  // namespace

StdioServer::StdioServer(ResourceContext& ctx) : service_{ctx}, session_{uuid_v4()} {}

// A server that is sure to run takes the streams before an earlier target can print. Any other leaves them
// alone until it does run.
Chain StdioServer::init(ResourceContext& ctx) {
  if (!is_target_of_application(ctx)) return {};
  return ctx.effect("take the standard streams", [this] { return take_streams(); });
}

Chain StdioServer::run(ResourceContext& ctx) {
  return ctx.effect("take the standard streams", [this] { return streams_ ? Done<>{} : take_streams(); })
      .effect("serve", [this, &ctx] {
        // The hold ends with the input, which may be long before this is undone.
        return Done{ctx.spawn([this, &ctx, release = ctx.acquire_hold()] {
          const std::shared_ptr<void> hold{nullptr, [&](void*) { release(); }};
          serve(ctx);
        })};
      });
}

Done<> StdioServer::take_streams() {
  streams_.emplace();
  return {[this] {
    streams_->flush(io::after(kPatienceForLastAnswers));
    streams_.reset();
  }};
}

void StdioServer::serve(ResourceContext& ctx) {
  const CancellationToken& stop = InvokeContext::current().cancellation();
  try {
    while (const std::optional<std::string_view> line = streams_->receive(stop)) {
      take(*line);
      // Requests that do not wait end here, and are not counted as in hand.
      io::yield();
      streams_->wait_for_room(stop);
      stop.throw_if_cancelled();
    }
  } catch (...) {
    finish_requests(ctx.grace());
    throw;
  }
  finish_requests(ctx.grace());
  streams_->flush(io::kNoDeadline, stop);
}

void StdioServer::take(std::string_view line) {
  Value id;
  try {
    if (line.starts_with('[')) throw Rejection{{rpc::kInvalidRequest, "Batches are taken only over HTTP"}};
    mcp::Message message = std::move(parse_messages(std::string{line}).front());
    if (!message.is_request()) return session_.take(message);
    id = message.id();
    start(std::move(message));
  } catch (const Rejection& rejection) {
    streams_->send(Reply::rejecting(id, rejection).message.text(), InvokeContext::current().cancellation());
  }
}

void StdioServer::start(mcp::Message request) {
  if (session_.requests_in_hand() >= kMostRequestsInHand) {
    throw Rejection{{rpc::kServerError, fmt::format("The server has {} requests in hand, which is its limit",
                                                    kMostRequestsInHand)}};
  }
  auto in_hand = std::make_shared<Session::InHand>(session_, request.id(), out_of_grace_.token());
  io::spawn([this, request = std::move(request), in_hand = std::move(in_hand)]() mutable {
    const CancellationToken cancellation = in_hand->cancellation();
    const Send send = [&](const mcp::Message& message) { streams_->send(message.text(), cancellation); };
    const std::optional<Reply> reply = service_.answer({request, session_, send, cancellation});
    in_hand.reset();
    if (reply) send(reply->message);
    requests_.done();
  }).detach();
  requests_.add();
}

void StdioServer::finish_requests(std::chrono::milliseconds grace) {
  session_.expect_no_answers();
  out_of_grace_.cancel_after(grace, "The grace period is over");
  requests_.wait();
}

}  // namespace ebb::modules::mcp_server
