// What a link does for a proxy. The mcp-client module's tests reach the rest.
#include "mcp/link.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "http/server.hpp"
#include "io/loop_group.hpp"
#include "mcp/mailbox.hpp"
#include "mcp/revisions.hpp"

namespace ebb::mcp {
namespace {

using namespace std::chrono_literals;

/// All that a listener is told, in short.
class Heard {
 public:
  Listener listener() {
    return {[this](const Message& message) {
              add(message.is_answer() ? "answer " + to_json(message.id())
                                      : std::string{message.method().as_string()});
            },
            [this](const Value& id, std::exception_ptr error) {
              add((Error::from(error).in_doubt() ? "lost " : "unsent ") + to_json(id));
            },
            [this](const std::string& why) { add(why); }, Logger{}.with_sink([](std::string_view) {})};
  }
  void add(std::string what) { events_.put(std::move(what)); }
  std::string next() { return events_.take().value_or("nothing"); }
  void expect_no_more() {
    events_.close();
    EXPECT_EQ(next(), "nothing");
  }

 private:
  Mailbox<std::string> events_;
};

void on_a_loop(const std::function<void(Heard&)>& test) {
  io::run(
      [&] {
        Heard heard;
        test(heard);
      },
      1);
}

std::unique_ptr<Link> link_to_script(const std::string& script, Heard& heard) {
  return link_to_child({"/bin/sh", {"-c", script}, {{"PATH", "/usr/bin:/bin"}}}, -1, heard.listener());
}

std::unique_ptr<Link> link_to_server(const http::Server& server, Heard& heard) {
  return link_to_url(http::Url::parse(fmt::format("http://127.0.0.1:{}/", server.port())), {},
                     heard.listener());
}

Message legacy(int id, const char* method) { return Message::request(id, method, Map{}); }
Message modern(int id, const char* method) {
  return Message::request(id, method, Map{{"_meta", Map{{meta::kProtocolVersion, kModernRevision}}}});
}
Message cancellation_of(int id) {
  return Message::notification("notifications/cancelled", Map{{"requestId", id}});
}

void respond(http::Exchange& exchange, const Message& answer) {
  http::Response response{.body = answer.text()};
  response.headers.set("content-type", "application/json");
  response.headers.set(header::kSessionId, "one");
  exchange.respond(response);
}

/// Sends the text, and then ends the stream or holds it until the client goes.
void stream(http::Exchange& exchange, std::optional<std::string> text, bool holds) {
  http::Headers headers;
  headers.set("content-type", "text/event-stream");
  exchange.stream(200, headers, std::nullopt, [&] {
    if (!text && holds) io::wait_for_cancellation(exchange.cancellation());
    return std::exchange(text, std::nullopt);
  });
}

std::string event_of(const Message& message) { return fmt::format("data: {}\n\n", message.text()); }

TEST(ChildLink, ReportsEachRequestOfAServerThatHasGone) {
  on_a_loop([](Heard& heard) {
    // What it leaves behind holds its output open.
    const auto link = link_to_script(
        R"(sleep 100 & read a; read b; printf '{"jsonrpc":"2.0","id":1,"result":1}'; exit 3)", heard);
    link->send(legacy(1, "a"));
    link->send(legacy(2, "b"));
    EXPECT_EQ(heard.next(), "answer 1");
    EXPECT_EQ(heard.next(), "lost 2");
    EXPECT_EQ(heard.next(), "The MCP server exited with 3");
    link->send(legacy(3, "c"));
    EXPECT_EQ(heard.next(), "unsent 3");
  });
}

TEST(ChildLink, QueuesOnlySoMuchForAServerThatDoesNotRead) {
  on_a_loop([](Heard& heard) {
    const auto link = link_to_script("exec sleep 100", heard);
    const Message large = Message::notification("a", Map{{"text", std::string(std::size_t{1} << 20, 'x')}});
    for (std::size_t sent = 0; sent < kLongestMessage; sent += large.text().size()) link->send(large);
    link->send(legacy(1, "b"));
    link->close(0s);
    EXPECT_EQ(heard.next(), "unsent 1");
  });
}

TEST(ChildLink, HearsAnswersWhileItCloses) {
  on_a_loop([](Heard& heard) {
    const auto link = link_to_script(R"(cat >/dev/null; echo '{"jsonrpc":"2.0","id":1,"result":1}')", heard);
    link->send(legacy(1, "a"));
    link->send(legacy(2, "b"));
    link->close(60s);
    EXPECT_EQ(heard.next(), "answer 1");
    EXPECT_EQ(heard.next(), "lost 2");
    heard.expect_no_more();
  });
}

TEST(ChildLink, SendsNothingWithoutLeave) {
  on_a_loop([](Heard& heard) {
    const auto link = link_to_script("cat", heard);
    link->send(legacy(1, "held"), {.may_send = [] { return false; }});
    EXPECT_EQ(heard.next(), "unsent 1");
    link->send(legacy(2, "echoed"));
    EXPECT_EQ(heard.next(), "echoed");
  });
}

TEST(HttpLink, LetsNothingOvertakeTheHandshake) {
  on_a_loop([](Heard& heard) {
    std::vector<std::string> seen;
    const http::Server server{
        {}, [&](http::Exchange& exchange) {
          if (exchange.request().method != "POST") return exchange.respond({.status = 405});
          const Message message = Message::parse(exchange.read_body());
          if (message.method() != "ping") io::sleep_for(20ms);
          seen.push_back(fmt::format("{} {}", message.method().as_string(),
                                     exchange.request().headers[header::kSessionId]));
          respond(exchange, Message::answer(message.id(), Map{{"protocolVersion", kLatestLegacyRevision}}));
        }};
    const auto link = link_to_server(server, heard);
    link->send(legacy(1, "initialize"));
    link->send(Message::notification("notifications/initialized", Map{}));
    link->send(legacy(2, "ping"));
    link->close(60s);
    EXPECT_EQ(seen, (std::vector<std::string>{"initialize ", "notifications/initialized one", "ping one"}));
    EXPECT_EQ(heard.next(), "answer 1");
    EXPECT_EQ(heard.next(), "answer 2");
  });
}

TEST(HttpLink, CarriesASessionsOwnStreamAcrossABreak) {
  on_a_loop([](Heard& heard) {
    const http::Server server{
        {}, [&](http::Exchange& exchange) {
          const http::RequestHead& head = exchange.request();
          if (head.method == "GET" && head.headers[header::kLastEventId] == "7") {
            return stream(exchange, event_of(legacy(9, "roots/list")), true);
          }
          if (head.method == "GET")
            return stream(exchange, "id: 7\nretry: 1\n" + event_of(legacy(8, "ping")), false);
          const Message message = Message::parse(exchange.read_body());
          if (message.is_answer())
            heard.add(fmt::format("{} in {}", message.text(), head.headers[header::kSessionId]));
          respond(exchange, Message::answer(message.id(), Map{{"protocolVersion", kLatestLegacyRevision}}));
        }};
    const auto link = link_to_server(server, heard);
    link->send(legacy(1, "initialize"));
    link->send(Message::notification("notifications/initialized", Map{}));
    EXPECT_EQ(heard.next(), "answer 1");
    EXPECT_EQ(heard.next(), "ping");
    EXPECT_EQ(heard.next(), "roots/list");
    link->send(Message::answer(9, 1));
    EXPECT_EQ(heard.next(), R"({"jsonrpc":"2.0","id":9,"result":1} in one)");
  });
}

TEST(HttpLink, CancelsAModernRequestByClosingItsStream) {
  on_a_loop([](Heard& heard) {
    const http::Server server{
        {}, [&](http::Exchange& exchange) {
          const Message message = Message::parse(exchange.read_body());
          const CancellationCallback on_close{exchange.cancellation(),
                                              [&] { heard.add("closed " + to_json(message.id())); }};
          stream(exchange, event_of(Message::notification("notifications/progress", Map{})), true);
        }};
    const auto link = link_to_server(server, heard);
    link->send(modern(1, "subscriptions/listen"));
    link->send(modern(2, "tools/call"));
    EXPECT_EQ(heard.next(), "notifications/progress");
    EXPECT_EQ(heard.next(), "notifications/progress");
    link->send(cancellation_of(1));
    EXPECT_EQ(heard.next(), "closed 1");
    link->close(10ms);
    EXPECT_EQ(heard.next(), "lost 2");
    EXPECT_EQ(heard.next(), "closed 2");
    heard.expect_no_more();
  });
}

}  // namespace
}  // namespace ebb::mcp
