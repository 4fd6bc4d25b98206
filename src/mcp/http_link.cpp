// The Streamable HTTP transport: a fiber for each message, and the session that legacy ones share.
#include <algorithm>
#include <list>

#include <fmt/format.h>

#include "mcp/endpoint.hpp"
#include "mcp/link.hpp"
#include "mcp/mailbox.hpp"
#include "mcp/mirrored_headers.hpp"
#include "mcp/revisions.hpp"

namespace ebb::mcp {
namespace {

constexpr std::chrono::seconds kTimeToEndSession{1};
constexpr int kMostPagesToSearch = 100;

class HttpLink final : public Link {
 public:
  HttpLink(http::Url url, http::Headers headers, Listener listener)
      : listener_{std::move(listener)},
        endpoint_{std::move(url), std::move(headers),
                  [this](Message message) { deliver(std::move(message)); }, listener_.log},
        dispatcher_{io::spawn([this] {
          while (std::optional<Outgoing> outgoing = outbox_.take()) start(std::move(*outgoing));
        })} {}

  ~HttpLink() override {
    is_silent_ = true;
    outbox_.close();
    stop_all();
  }

  void close(std::chrono::milliseconds grace) override {
    const io::Deadline deadline = io::after(grace);
    outbox_.close();
    dispatcher_.join();
    for (const Outgoing& outgoing : in_hand_) {
      if (outgoing.message.method() == "subscriptions/listen") outgoing.stop.cancel();
    }
    unsettled_.wait_until(deadline);
    stop_all();
    end_session(std::max(deadline, io::after(kTimeToEndSession)));
  }

 private:
  struct Outgoing {
    Message message;
    SendOptions options;
    CancellationSource stop;
    /// Its sender has cancelled it, and wants no report.
    bool is_withdrawn = false;
  };

  struct Session {
    /// Each is empty if the server has named none.
    std::string id;
    std::string revision;
  };

  void carry(const Message& message, SendOptions options) override {
    outbox_.put({message, std::move(options), CancellationSource{closing_.token()}});
  }

  void start(Outgoing next) {
    const auto outgoing = in_hand_.insert(in_hand_.end(), std::move(next));
    try {
      io::spawn([this, outgoing] {
        see_through(*outgoing);
        in_hand_.erase(outgoing);
        fibers_.done();
      }).detach();
      fibers_.add();
      unsettled_.add();
    } catch (const Error& error) {
      report(*outgoing, {kTransportError, error.message()});
      in_hand_.erase(outgoing);
    }
  }

  void see_through(const Outgoing& outgoing) {
    std::optional<Endpoint::Reply> reply;
    try {
      if (outgoing.message.is_request()) {
        reply = ask(outgoing);
        deliver(std::move(reply->answer));
      } else {
        tell(outgoing);
      }
    } catch (const Error& error) {
      report(outgoing, error);
    } catch (const std::exception& failure) {
      report(outgoing, {kTransportError, failure.what(), {.in_doubt = true}});
    }
    unsettled_.done();
    if (reply) reply->finish(outgoing.stop.token());
  }

  Endpoint::Reply ask(const Outgoing& outgoing) {
    const Message& request = outgoing.message;
    if (request.revision().is_string()) return ask_modern(outgoing);
    std::unique_lock turn = wait_for_turn(outgoing);
    if (request.method() == "initialize") return initialize(request, outgoing.stop.token());
    turn.unlock();

    const Endpoint::Errand errand = errand_for(outgoing);
    try {
      return endpoint_.ask(request, errand);
    } catch (const Error& error) {
      if (error.code() != kSessionInvalid || !outgoing.options.session_id.empty()) throw;
    }
    renew_session(errand.headers[header::kSessionId], outgoing);
    return endpoint_.ask(request, errand_for(outgoing));
  }

  Endpoint::Reply ask_modern(const Outgoing& outgoing) {
    const Message& request = outgoing.message;
    latest_modern_revision_ = request.revision().as_string();
    Endpoint::Reply reply = endpoint_.ask(request, errand_for(outgoing));
    if (request.method() == "tools/list")
      reply.answer = mirrored_.learn(std::move(reply.answer), listener_.log);

    const bool may_lack_headers = request.method() == "tools/call" && reply.answer.is_refusal() &&
                                  reply.answer.error()["code"] == kHeaderMismatch;
    if (may_lack_headers && learn_tools(outgoing)) return endpoint_.ask(request, errand_for(outgoing));
    return reply;
  }

  /// False if they cannot be listed.
  bool learn_tools(const Outgoing& call) {
    Map meta = call.message.params()["_meta"].as_map();
    meta.erase(meta::kProgressToken);
    Map params{{"_meta", std::move(meta)}};
    try {
      for (int page = 0; page < kMostPagesToSearch; ++page) {
        const Outgoing list{Message::request(own_id(), "tools/list", params), {}, call.stop};
        const Value cursor = ask_modern(list).answer.result()["nextCursor"];
        if (!cursor.is_string()) break;
        params.set("cursor", cursor);
      }
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void tell(const Outgoing& outgoing) {
    const Message& message = outgoing.message;
    outgoing.stop.cancel_after(outgoing.options.patience, "The MCP server did not take it in time");
    if (message.method() == "notifications/cancelled") return cancel(outgoing);
    // The server may be waiting for an answer before it finishes the handshake.
    std::unique_lock turn = message.is_answer() ? std::unique_lock<io::Mutex>{} : wait_for_turn(outgoing);
    const bool ends_handshake = message.method() == "notifications/initialized";
    if (turn && !ends_handshake) turn.unlock();
    endpoint_.tell(message, errand_for(outgoing));
    if (ends_handshake) start_listening();
  }

  // To a modern server, closing the request's stream says it. A legacy one must be told.
  void cancel(const Outgoing& notice) {
    bool is_legacy = !session_.revision.empty() || !notice.options.session_id.empty();
    for (Outgoing& outgoing : in_hand_) {
      if (!outgoing.message.is_request() || outgoing.message.id() != notice.message.params()["requestId"])
        continue;
      is_legacy = !outgoing.message.revision().is_string();
      outgoing.is_withdrawn = true;
      outgoing.stop.cancel();
    }
    if (is_legacy) endpoint_.tell(notice.message, errand_for(notice));
  }

  /// A step of the handshake keeps the turn until it is done, so nothing overtakes it.
  std::unique_lock<io::Mutex> wait_for_turn(const Outgoing& outgoing) {
    try {
      turn_.lock(outgoing.stop.token());
    } catch (const Error& cancellation) {
      throw Error{kTransportError, "The message was not sent. " + cancellation.message()};
    }
    return {turn_, std::adopt_lock};
  }

  Endpoint::Reply initialize(const Message& request, const CancellationToken& cancellation) {
    Endpoint::Reply reply = endpoint_.ask(request, {{}, cancellation});
    const Value& revision = reply.answer.result()["protocolVersion"];
    if (revision.is_string()) {
      session_ = {std::string{reply.response.headers()[header::kSessionId]},
                  std::string{revision.as_string()}};
      greeting_ = request.params();
    }
    return reply;
  }

  // Whatever goes wrong here, the request that waits for it has not been carried out.
  void renew_session(std::string_view forgotten, const Outgoing& waiting) {
    const std::unique_lock turn = wait_for_turn(waiting);
    if (session_.id != forgotten) return;
    listener_.log.warn("The MCP server has forgotten its session, so a new one is opened");
    const Session former = session_;
    const CancellationToken& cancellation = waiting.stop.token();
    try {
      const Message answer =
          initialize(Message::request(own_id(), "initialize", greeting_), cancellation).answer;
      if (answer.error().is_map()) throw Error{kSessionInvalid, rpc::Fault::from(answer.error()).message};
      endpoint_.tell(Message::notification("notifications/initialized", Map{}),
                     {session_headers(), cancellation});
      start_listening();
    } catch (const Error& error) {
      session_ = former;
      throw Error{
          kSessionInvalid,
          fmt::format("The MCP server has forgotten its session, and opens no other: {}", error.message())};
    }
  }

  void start_listening() {
    std::exchange(listening_, CancellationSource{closing_.token()}).cancel();
    io::spawn([this, errand = Endpoint::Errand{session_headers(), listening_.token()}] {
      endpoint_.listen(errand);
      fibers_.done();
    }).detach();
    fibers_.add();
  }

  void end_session(io::Deadline deadline) {
    if (session_.id.empty()) return;
    const CancellationSource patience;
    patience.cancel_at(deadline);
    try {
      endpoint_.end_session({session_headers(), patience.token()});
    } catch (const Error& error) {
      listener_.log.debug("The session could not be ended", {{"reason", error.message()}});
    }
    session_ = {};
  }

  void stop_all() {
    closing_.cancel("The link to the MCP server was closed");
    dispatcher_.join();
    fibers_.wait();
  }

  http::Headers session_headers() const {
    http::Headers headers;
    if (!session_.id.empty()) headers.set(header::kSessionId, session_.id);
    if (!session_.revision.empty()) headers.set(header::kProtocolVersion, session_.revision);
    return headers;
  }

  // A notification need not name its revision.
  Endpoint::Errand errand_for(const Outgoing& outgoing) const {
    const Message& message = outgoing.message;
    Endpoint::Errand errand{session_headers(), outgoing.stop.token(), outgoing.options.may_send};
    const Value& named = message.revision();
    if (named.is_string() ||
        (!message.is_request() && session_.revision.empty() && !latest_modern_revision_.empty())) {
      errand.headers = mirrored_.of(message);
      errand.headers.set(header::kProtocolVersion,
                         named.is_string() ? named.as_string() : latest_modern_revision_);
    }
    if (!outgoing.options.session_id.empty())
      errand.headers.set(header::kSessionId, outgoing.options.session_id);
    return errand;
  }

  Value own_id() { return fmt::format("ebb-link-{}", ++own_requests_); }

  void deliver(Message message) const {
    if (!is_silent_) listener_.on_message(std::move(message));
  }

  void report(const Outgoing& outgoing, const Error& error) const {
    if (is_silent_ || outgoing.is_withdrawn) return;
    if (outgoing.message.is_request()) {
      listener_.on_unanswered(outgoing.message.id(), std::make_exception_ptr(error));
    } else {
      listener_.log.warn("A message did not reach the MCP server", error,
                         {{"method", outgoing.message.method()}});
    }
  }

  Listener listener_;
  bool is_silent_ = false;
  Endpoint endpoint_;
  CancellationSource closing_;
  Mailbox<Outgoing> outbox_;

  std::list<Outgoing> in_hand_;
  /// Those of them that are not yet answered, reported or delivered.
  io::WaitGroup unsettled_;
  io::WaitGroup fibers_;
  int own_requests_ = 0;

  io::Mutex turn_;
  Session session_;
  /// The parameters of the `initialize` that opened it.
  Value greeting_;
  CancellationSource listening_;

  std::string latest_modern_revision_;
  MirroredHeaders mirrored_;

  io::Task dispatcher_;
};

}  // namespace

std::unique_ptr<Link> link_to_url(http::Url url, http::Headers headers, Listener listener) {
  return std::make_unique<HttpLink>(std::move(url), std::move(headers), std::move(listener));
}

}  // namespace ebb::mcp
