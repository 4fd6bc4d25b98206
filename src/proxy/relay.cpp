#include "proxy/relay.hpp"

#include <map>
#include <mutex>

#include <fmt/core.h>

#include "ebb/work.hpp"
#include "mcp/revisions.hpp"
#include "mcp/standard_streams.hpp"
#include "proxy/own_tools.hpp"
#include "proxy/recorder.hpp"
#include "proxy/results.hpp"
#include "value/text.hpp"

namespace ebb::proxy {
namespace {

using mcp::Message;

constexpr std::size_t kMostRequestsInHand = 10'000;
/// For the requests in hand once the client has hung up, as a pipe does after its last line.
constexpr std::chrono::seconds kGraceAfterHangUp{30};
/// Clients send SIGKILL two seconds after SIGTERM.
constexpr std::chrono::milliseconds kGraceAfterSignal{800};
constexpr std::chrono::seconds kGraceOfTheServer{1};
constexpr std::chrono::seconds kTimeForLastAnswers{5};

class Relay {
 public:
  Relay(const Options& options, const CancellationToken& stop)
      : options_{options},
        stop_{stop},
        server_{options,
                {.on_message = std::bind_front(&Relay::take_from_server, this),
                 .on_unanswered = std::bind_front(&Relay::report_loss, this),
                 .on_end = [this](const std::string& why) {
                   why_server_ended_ = why;
                   reading_.cancel();
                 }}} {}

  void run() {
    read_client();
    const std::optional<std::string> why_server_ended = why_server_ended_;
    wait_for_requests_in_hand();
    ending_.cancel("The proxy is stopping");
    server_.close(kGraceOfTheServer);
    fibers_.wait();
    recorder_.reset();
    client_.flush(io::after(stop_.is_cancelled() ? kGraceAfterSignal : kTimeForLastAnswers));
    if (why_server_ended) throw Error{"ERR_MCP_SERVER_ENDED", *why_server_ended};
  }

 private:
  struct InHand {
    Value method;
    bool has_cursor = false;
    /// Of the fiber that serves a call here, and answers it. A request that has been passed on has none.
    std::optional<CancellationSource> fiber{};
    bool is_given_up = false;
  };

  void read_client() {
    try {
      while (const std::optional<std::string_view> line = client_.receive(reading_.token())) take_line(*line);
    } catch (const Error& error) {
      if (error.code() != kCancelledCode) Logger::global().error("the client cannot be read", error);
    }
  }

  void take_line(std::string_view line) {
    std::optional<Message> message;
    try {
      message = Message::parse(std::string{line});
    } catch (const Error& error) {
      const int code = error.code() == "ERR_INVALID_JSON" ? rpc::kParseError : rpc::kInvalidRequest;
      return tell_client(Message::failure(nullptr, {code, error.message()}));
    }
    if (message->is_request()) return take_request(std::move(*message));
    if (message->method() == "tools/call")
      return Logger::global().warn(
          "a tools/call without an id is dropped, since nothing would tell its outcome");
    if (message->method() == "notifications/cancelled") return cancel(*message);
    server_.pass(*message);
    if (message->method() == "notifications/initialized") open_early();
  }

  void take_request(Message request) {
    const std::string key = to_json(request.id());
    const bool is_call = request.method() == "tools/call";
    const Value& tool = request.params()["name"];
    const auto refuse = [&](int code, std::string why) {
      tell_client(Message::failure(request.id(), {code, std::move(why)}));
    };
    if (in_hand_.contains(key))
      return refuse(rpc::kInvalidRequest, "a request with this id is still in hand");
    if (in_hand_.size() >= kMostRequestsInHand)
      return refuse(rpc::kServerError,
                    fmt::format("{} requests are in hand, which is the limit", kMostRequestsInHand));
    if (is_call && (!tool.is_string() || tool == ""))
      return refuse(rpc::kInvalidParams, "tools/call needs the tool's name");

    server_.follow(request);
    InHand& in_hand = in_hand_[key] = {request.method(), !request.params()["cursor"].is_null()};
    if (!is_call || (is_left_to_server(tool) && server_.is_known_read_only(tool.as_string()))) {
      server_.pass(request);
      // A client may probe a legacy server in this way.
      if (server_.is_modern() && request.method() != "server/discover") open_early();
      return;
    }
    spawn(in_hand.fiber.emplace(ending_.token()).token(), [this, key, request = std::move(request)] {
      const std::optional<Message> answer = serve_call(request);
      if (!answer) return in_hand_.at(key).fiber.reset();
      if (!finish(key).is_given_up) tell_client(*answer);
    });
  }

  /// True if the server's word decides whether the tool is read-only.
  bool is_left_to_server(const Value& tool) const {
    return recorder_ && !is_own_tool(tool) && !recorder_->recipe().action_for(tool.as_string());
  }

  /// Nothing if it has passed the call on, as a read. Calls go on from here in the order in which they came.
  std::optional<Message> serve_call(const Message& request) {
    const CancellationToken& cancellation = InvokeContext::current().cancellation();
    const Value& tool = request.params()["name"];
    try {
      std::unique_lock in_line{admission_};
      if (const std::optional<rpc::Fault> refusal = open()) return Message::failure(request.id(), *refusal);
      const bool is_read = is_left_to_server(tool) && server_.is_read_only(tool.as_string(), cancellation);
      in_line.unlock();
      cancellation.throw_if_cancelled();
      if (is_own_tool(tool))
        return answer_with(request, call_own_tool(*recorder_, tool, request.params()["arguments"]));
      if (!is_read) return recorder_->call(request);
      server_.pass(request);
      return std::nullopt;
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      if (error.code() != kCancelledCode)
        Logger::global().error("a call failed in the proxy", error, {{"tool", tool}});
      return answer_with(request, text_result("Ebb: " + error.message(), true));
    }
  }

  /// Starts the recipe, unless the server refuses to say who it is. It needs `admission_`.
  std::optional<rpc::Fault> open() {
    if (recorder_) return std::nullopt;
    std::optional<rpc::Fault> refusal = server_.identify(InvokeContext::current().cancellation());
    if (!refusal) recorder_ = std::make_unique<Recorder>(options_, server_);
    return refusal;
  }

  /// So that what an earlier process left is settled, and a person's requests are served, without a call.
  void open_early() {
    if (std::exchange(has_opened_early_, true)) return;
    spawn(ending_.token(), [this] {
      try {
        std::unique_lock in_line{admission_};
        if (open()) return;
        in_line.unlock();
        if (!options_.recipes.empty()) warn_of_idle_actions();
      } catch (...) {
        const Error error = Error::from(std::current_exception());
        if (!ending_.token().is_cancelled()) Logger::global().error("the history cannot be opened", error);
      }
    });
  }

  void warn_of_idle_actions() {
    for (const auto& [tool, action] : recorder_->recipe().actions()) {
      if (!server_.has_tool(tool, ending_.token()))
        Logger::global().warn("the recipe has an action for a tool that the server does not list",
                              {{"tool", tool}});
    }
  }

  void spawn(const CancellationToken& cancellation, std::function<void()> work) {
    io::spawn([this, cancellation, work = std::move(work)] {
      const ContextScope scope{ResourceContext::root_context(cancellation)};
      work();
      fibers_.done();
    }).detach();
    fibers_.add();
  }

  void cancel(const Message& notification) {
    const auto found = in_hand_.find(to_json(notification.params()["requestId"]));
    if (found == in_hand_.end()) return server_.pass(notification);
    InHand& in_hand = found->second;
    if (!in_hand.fiber) {
      finish(found->first);
      return server_.pass(notification);
    }
    server_.offer_cancellation(notification);
    in_hand.is_given_up = true;
    in_hand.fiber->cancel("The client cancelled the call");
  }

  void take_from_server(Message message) {
    const auto found = message.is_answer() ? in_hand_.find(to_json(message.id())) : in_hand_.end();
    if (found != in_hand_.end()) {
      // It comes too late for a call whose fiber has stopped waiting, and answers by itself.
      if (found->second.fiber) return;
      const InHand request = finish(found->first);
      if (request.method == "tools/list")
        return tell_client(with_own_tools(std::move(message), !request.has_cursor));
    }
    tell_client(message);
  }

  void report_loss(const Value& id, const std::exception_ptr& error) {
    const auto found = in_hand_.find(to_json(id));
    if (found == in_hand_.end() || found->second.fiber) return;
    finish(found->first);
    tell_client(Message::failure(id, {mcp::kInternalError, redact_secrets(Error::from(error).message())}));
  }

  InHand finish(const std::string& key) {
    has_finished_one_.set();
    return std::move(in_hand_.extract(key).mapped());
  }

  void tell_client(const Message& message) { client_.send(message.text(), ending_.token()); }

  void wait_for_requests_in_hand() {
    const CancellationSource out_of_grace;
    out_of_grace.cancel_after(kGraceAfterHangUp);
    const CancellationCallback on_stop{stop_, [&] { out_of_grace.cancel_after(kGraceAfterSignal); }};
    const CancellationCallback wake{out_of_grace.token(), [this] { has_finished_one_.set(); }};
    const auto will_end = [](const auto& entry) { return entry.second.method != "subscriptions/listen"; };
    for (;;) {
      has_finished_one_.reset();
      if (out_of_grace.token().is_cancelled() || std::ranges::none_of(in_hand_, will_end)) return;
      has_finished_one_.wait();
    }
  }

  const Options& options_;
  CancellationToken stop_;
  CancellationSource reading_{stop_};
  CancellationSource ending_;
  std::optional<std::string> why_server_ended_;

  /// The client's requests, by their ids as JSON.
  std::map<std::string, InHand> in_hand_;
  io::Event has_finished_one_;
  io::WaitGroup fibers_;

  mcp::StandardStreams client_;
  Upstream server_;
  Mutex admission_;
  bool has_opened_early_ = false;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace

void relay(const Options& options, const CancellationToken& stop) { Relay{options, stop}.run(); }

}  // namespace ebb::proxy
