// The stdio transport: one message to a line, on a child's standard input and output.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>
#include <sys/socket.h>

#include "mcp/link.hpp"
#include "mcp/mailbox.hpp"
#include "rpc/lines.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::mcp {
namespace {

/// For a server to act on the end of its input, or to follow the end of its output.
constexpr std::chrono::milliseconds kTimeToExit{1000};
constexpr std::size_t kLongestLoggedLine = 200;

io::Command with_descriptors(io::Command command, std::vector<int> descriptors) {
  command.descriptors = std::move(descriptors);
  return command;
}

class ChildLink final : public Link {
 public:
  ChildLink(io::Command command, io::SocketPair input, io::SocketPair output, int error_output,
            Listener listener)
      : listener_{std::move(listener)},
        child_{with_descriptors(std::move(command), {input.childs.get(), output.childs.get(), error_output})},
        childs_input_{input.ours.get()},
        childs_output_{output.ours.get()},
        lines_{std::move(output.ours), std::move(input.ours), kLongestMessage} {}

  ~ChildLink() override {
    is_silent_ = true;
    child_.kill();
    unsent_.close();
  }

  void start() {
    watcher_ = io::spawn([this] { watch_exit(); });
    reader_ = io::spawn([this] { read_to_the_end(); });
    reporter_ = io::spawn([this] {
      while (const std::optional<Unsent> request = unsent_.take()) {
        report(request->id, {kTransportError, "The request was not sent: " + request->reason});
      }
    });
  }

  void close(std::chrono::milliseconds grace) override {
    const io::Deadline deadline = io::after(grace);
    stop_sending();
    lines_.flush(deadline);
    shutdown(childs_input_, SHUT_WR);
    // A server that is at work has all of the grace. One that only fails to see the end of its input has not.
    if (!child_.wait(std::min(deadline, io::after(std::min(grace / 2, kTimeToExit))))) {
      wait_for_answers(deadline);
      child_.kill(SIGTERM);
    }
    if (!child_.wait(deadline)) {
      listener_.log.warn("The MCP server did not exit in time, and is killed", {{"grace_ms", grace.count()}});
      child_.kill();
    }
    reader_.join();
    unsent_.close();
    reporter_.join();
  }

 private:
  struct Unsent {
    Value id;
    std::string reason;
  };

  void carry(const Message& message, SendOptions options) override {
    const bool may_send = !options.may_send || options.may_send();
    const std::lock_guard lock{mutex_};
    if (!is_sending_ || !may_send) {
      if (message.is_request()) unsent_.put({message.id(), "the MCP server, or its caller, has stopped"});
      return;
    }
    if (message.is_request() && lines_.backlog() > kLongestMessage) {
      unsent_.put(
          {message.id(), fmt::format("the MCP server has over {} MiB still to read, which is the limit",
                                     kLongestMessage >> 20)});
      return;
    }
    if (message.is_request()) {
      std::string key = to_json(message.id());
      given_up_.erase(key);
      in_hand_.emplace(std::move(key), message.id());
    } else if (message.method() == "notifications/cancelled") {
      in_hand_.erase(to_json(message.params()["requestId"]));
    }
    lines_.send(message.text());
  }

  /// False if it had stopped already.
  bool stop_sending() {
    const std::lock_guard lock{mutex_};
    return std::exchange(is_sending_, false);
  }

  void wait_for_answers(io::Deadline deadline) {
    std::unique_lock lock{mutex_};
    settled_.wait_until(lock, deadline, [this] { return in_hand_.empty(); });
  }

  // What the server has started may hold its output open. What it wrote itself can still be read.
  void watch_exit() {
    child_.wait();
    shutdown(childs_output_, SHUT_RD);
    shutdown(childs_input_, SHUT_WR);
  }

  void read_to_the_end() {
    while (const std::optional<std::string_view> line = next_line()) take_line(*line);
    take_line(lines_.take_unfinished_line());

    const bool is_unasked = stop_sending();
    const std::optional<io::Exit> exit = child_.wait(is_unasked ? io::after(kTimeToExit) : io::kNoDeadline);
    child_.kill();
    const std::string why = fmt::format("The MCP server {}", exit ? exit->describe() : "closed its output");
    give_up({kTransportError, why + " before it answered", {.in_doubt = true}});
    if (is_unasked && !is_silent_) listener_.on_end(why);
  }

  std::optional<std::string_view> next_line() {
    try {
      return lines_.receive();
    } catch (const Error& too_long) {
      give_up_on_unreadable(too_long);
      return "";
    }
  }

  void take_line(std::string_view line) {
    for (Message& message : messages_in(line)) {
      if (!is_silent_ && (!message.is_answer() || settle(message.id())))
        listener_.on_message(std::move(message));
    }
  }

  std::vector<Message> messages_in(std::string_view line) {
    if (trim(line).empty()) return {};
    try {
      return Message::parse_all(std::string{line});
    } catch (const Error& error) {
      if (is_json_too_deep(error) || is_json_too_large(error)) {
        give_up_on_unreadable(error);
      } else {
        // Censored first, or the cut could leave half of a secret.
        listener_.log.warn("The MCP server printed a line that is no message",
                           {{"line", cut_utf8(repair_utf8(redact_secrets(line)), kLongestLoggedLine)}});
      }
      return {};
    }
  }

  /// False if the request has been reported as unanswered.
  bool settle(const Value& id) {
    const std::string key = to_json(id);
    const std::lock_guard lock{mutex_};
    in_hand_.erase(key);
    settled_.notify_all();
    return given_up_.erase(key) == 0;
  }

  // It may have been the answer to any request in hand, which would then wait for ever.
  void give_up_on_unreadable(const Error& error) {
    const Error unreadable{kProtocolError,
                           fmt::format("The MCP server wrote what cannot be read: {}", error.message()),
                           {.in_doubt = true}};
    listener_.log.warn(unreadable.message());
    give_up(unreadable);
  }

  void give_up(const Error& error) {
    std::unique_lock lock{mutex_};
    const auto lost = std::exchange(in_hand_, {});
    for (const auto& [key, id] : lost) given_up_.insert(key);
    settled_.notify_all();
    lock.unlock();
    for (const auto& [key, id] : lost) report(id, error);
  }

  void report(const Value& id, const Error& error) const {
    if (!is_silent_) listener_.on_unanswered(id, std::make_exception_ptr(error));
  }

  Listener listener_;
  bool is_silent_ = false;
  io::Child child_;
  // `lines_` owns both.
  int childs_input_;
  int childs_output_;
  rpc::Lines lines_;
  Mailbox<Unsent> unsent_;

  std::mutex mutex_;  // guards the next four
  bool is_sending_ = true;
  /// Both are keyed by an id's JSON.
  std::unordered_map<std::string, Value> in_hand_;
  std::unordered_set<std::string> given_up_;
  io::ConditionVariable settled_;

  io::Task watcher_;
  io::Task reader_;
  io::Task reporter_;
};

}  // namespace

std::unique_ptr<Link> link_to_child(io::Command command, int error_output, Listener listener) {
  auto link = std::make_unique<ChildLink>(std::move(command), io::make_socket_pair(), io::make_socket_pair(),
                                          error_output, std::move(listener));
  link->start();
  return link;
}

}  // namespace ebb::mcp
