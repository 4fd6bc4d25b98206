#include "modules/mcp-server/http_endpoint.hpp"

#include "mcp/revisions.hpp"
#include "value/text.hpp"

namespace ebb::modules::mcp_server {
namespace {

using http_server::Visit;

/// A session keeps much of it.
constexpr std::size_t kLongestInitialize = std::size_t{64} << 10;

std::vector<mcp::Message> read_messages(Visit& visit) {
  // A form of another site can send any body, but not under this type.
  if (http::media_type(visit.request().headers["content-type"]) != "application/json") {
    throw Rejection{{rpc::kServerError, "The Content-Type must be application/json"}, 415};
  }
  try {
    return parse_messages(std::string{without_byte_order_mark(visit.read_body())});
  } catch (const http::Refusal& refusal) {
    throw Rejection{{rpc::kServerError, refusal.what()}, refusal.status()};
  }
}

}  // namespace

HttpEndpoint::HttpEndpoint(ResourceContext& ctx) : service_{ctx}, guard_{ctx.config()} {
  const Config& config = ctx.config();
  if (!config["stateful"].flag()) return;
  sessions_ =
      std::make_unique<Sessions>(config["maxSessions"].integer(), config["sessionTimeout"].duration());
  speaks_modern_ = !service_.reads_session();
}

void HttpEndpoint::attach(http_server::MountPoint& point) const {
  for (const std::string& path : {point.prefix(), point.prefix() + '/'}) {
    if (path.empty()) continue;
    for (const auto* method : {"POST", "GET", "DELETE"})
      point.add(method, path, [this](Visit& visit) { serve(visit); });
  }
}

void HttpEndpoint::serve(Visit& visit) const {
  const std::string& method = visit.request().method;
  Value id;
  try {
    guard_.admit(visit);
    if (method == "POST") {
      const std::vector<mcp::Message> messages = read_messages(visit);
      if (messages.size() == 1 && messages.front().is_request()) id = messages.front().id();
      serve_messages(visit, messages);
    } else if (method == "DELETE" && sessions_) {
      sessions_->end(*session_named_by(visit));
      visit.respond({});
    } else {
      // GET is for what a server says unasked, and ours says nothing.
      visit.common_headers.set("allow", sessions_ ? "POST, DELETE" : "POST");
      throw Rejection{{rpc::kServerError, "Method not allowed"}, 405};
    }
  } catch (const Rejection& rejection) {
    respond_with_json(visit, Reply::rejecting(id, rejection));
  }
}

// The requests of a batch run in turn, and each answer is an event.
void HttpEndpoint::serve_messages(Visit& visit, const std::vector<mcp::Message>& messages) const {
  const std::shared_ptr<Session> session = session_for(visit, messages.front());
  for (const mcp::Message& message : messages) session->take(message);
  if (std::ranges::none_of(messages, &mcp::Message::is_request)) return visit.respond({.status = 202});

  HttpReply response{visit};
  std::optional<Reply> latest;
  for (const mcp::Message& message : messages) {
    if (!message.is_request()) continue;
    if (latest) response.send_ahead(latest->message);
    latest = answer(visit, *session, message, response);
  }
  response.finish(latest);
}

std::optional<Reply> HttpEndpoint::answer(const Visit& visit, Session& session, const mcp::Message& request,
                                          HttpReply& response) const {
  try {
    const Session::InHand in_hand{session, request.id(), visit.cancellation()};
    const Send send = [&response](const mcp::Message& ahead) { response.send_ahead(ahead); };
    std::optional<Reply> reply =
        service_.answer({request, session, send, in_hand.cancellation(), &visit.request().headers});
    if (sessions_) sessions_->renew(session);
    return reply;
  } catch (const Rejection& rejection) {
    return Reply::rejecting(request.id(), rejection);
  }
}

std::shared_ptr<Session> HttpEndpoint::session_for(Visit& visit, const mcp::Message& message) const {
  const bool is_modern = is_modern_request(message, &visit.request().headers);
  if (!sessions_ || (is_modern && speaks_modern_)) return std::make_shared<Session>();
  if (is_modern) {
    throw Rejection{
        {rpc::kServerError, fmt::format("This server needs a session: send `initialize`, in revision {}",
                                        mcp::kLatestLegacyRevision)},
        400};
  }
  if (!message.is_request() || message.method() != "initialize") return session_named_by(visit);
  if (message.text().size() > kLongestInitialize) {
    throw Rejection{
        {rpc::kInvalidParams, fmt::format("`initialize` may have at most {} bytes", kLongestInitialize)},
        413};
  }
  std::shared_ptr<Session> session = sessions_->open();
  visit.common_headers.set(mcp::header::kSessionId, session->id());
  return session;
}

std::shared_ptr<Session> HttpEndpoint::session_named_by(const Visit& visit) const {
  const std::string* id = visit.request().headers.find(mcp::header::kSessionId);
  if (!id)
    throw Rejection{{rpc::kServerError, "The request has no Mcp-Session-Id: send `initialize` first"}, 400};
  std::shared_ptr<Session> session = sessions_->find(*id);
  if (!session) throw Rejection{{mcp::kSessionNotFound, "Session not found"}, 404};
  return session;
}

}  // namespace ebb::modules::mcp_server
