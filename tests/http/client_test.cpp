#include "http/client.hpp"

#include <gmock/gmock.h>

#include "http/listener.hpp"
#include "tests/http/loopback.hpp"
#include "tests/support/errors.hpp"

namespace ebb::http::test {
namespace {

using ebb::testing::error_of;

Url url_of(std::uint16_t port, const std::string& rest = "/") {
  return Url::parse("http://127.0.0.1:" + std::to_string(port) + rest);
}

std::string fetch(Client& client, ClientRequest request, io::Deadline deadline = io::kNoDeadline,
                  const CancellationToken& cancellation = {}) {
  return client.send(std::move(request), deadline, cancellation).read_body(deadline, cancellation);
}

/// A peer that a test plays by hand.
struct ScriptedPeer {
  Wire accept() {
    io::wait_ready(listeners[0].get(), io::Interest::Read);
    return Wire{std::move(accept_from(listeners[0])->socket)};
  }
  /// Answers one request, then takes another on the same connection and closes it unanswered.
  void answer_then_drop() {
    Wire wire = accept();
    wire.read_until("\r\n\r\n");
    wire.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
    wire.read_until("\r\n\r\n");
  }

  std::uint16_t port = 0;
  std::vector<io::Descriptor> listeners = listen_on("127.0.0.1", port);
};

TEST(Client, SendsWhatItIsGivenFromAFiberOrAThread) {
  const TestServer server{[](Exchange& exchange) {
    const RequestHead& head = exchange.request();
    const bool typed = head.headers.find("content-type") != nullptr;
    exchange.respond({.body = to_json(List{head.method, head.target, head.headers["x-one"], typed,
                                           exchange.read_body()})});
  }};
  Client client;
  const auto check = [&] {
    ClientRequest request{.method = "PUT", .url = url_of(server.port(), "/a b?q=é"), .body = {{"a\0b", 3}}};
    request.headers.add("X-One", "1");
    EXPECT_EQ(fetch(client, request), R"(["PUT","/a%20b?q=%C3%A9","1",false,"a\u0000b"])");
    EXPECT_EQ(fetch(client, {.method = "HEAD", .url = url_of(server.port())}), "");
  };
  check();
  io::run(check);
}

TEST(Client, StreamsBothWays) {
  const TestServer server{[](Exchange& exchange) {
    std::size_t left = 0;
    while (const auto piece = exchange.read_piece()) left += piece->size();
    exchange.stream(200, {}, std::nullopt, [&]() -> std::optional<std::string> {
      if (left == 0) return std::nullopt;
      left -= 50'000;
      return std::string(50'000, 'y');
    });
  }};
  io::run([&] {
    int pieces = 0;
    const auto upload = [&] {
      return ++pieces > 40 ? std::nullopt : std::optional{std::string(100'000, 'x')};
    };
    ClientResponse response = Client{}.send(
        {.method = "POST", .url = url_of(server.port()), .next_piece = upload}, io::kNoDeadline, {});
    std::size_t received = 0;
    while (const auto piece = response.read_piece(io::kNoDeadline, {})) received += piece->size();
    EXPECT_EQ(received, 4'000'000);
  });
}

TEST(Client, ARefusedConnectionIsNotInDoubtAndHidesTheQuery) {
  const std::uint16_t closed_port = ScriptedPeer{}.port;
  Client client;
  const Error error = error_of([&] { fetch(client, {.url = url_of(closed_port, "/p?key=hush")}); });
  EXPECT_EQ(error.code(), "CONNECTION_REFUSED");
  EXPECT_FALSE(error.in_doubt());
  EXPECT_THAT(to_json(error.to_value()), ::testing::Not(::testing::HasSubstr("hush")));
}

TEST(Client, ATimeoutAfterSendingIsInDoubt) {
  const ScriptedPeer silent;
  Client client;
  const Error error = error_of(
      [&] { fetch(client, {.url = url_of(silent.port)}, io::after(std::chrono::milliseconds{500})); });
  EXPECT_EQ(error.code(), "TIMEOUT");
  EXPECT_TRUE(error.in_doubt());
}

TEST(Client, ACancellationIsInDoubtOnlyAfterSending) {
  ScriptedPeer peer;
  const CancellationSource source;
  const io::Task script = io::spawn([&] {
    Wire wire = peer.accept();
    wire.read_until("\r\n\r\n");
    source.cancel();
    wire.read_to_end();
  });
  Client client;
  for (const bool sent : {true, false}) {
    const Error error =
        error_of([&] { fetch(client, {.url = url_of(peer.port)}, io::kNoDeadline, source.token()); });
    EXPECT_EQ(error.code(), "ERR_INVOKE_CANCELLED");
    EXPECT_EQ(error.in_doubt(), sent);
  }
}

TEST(Client, NeverResendsOnItsOwn) {
  ScriptedPeer peer;
  io::Task script = io::spawn([&] {
    peer.answer_then_drop();
    EXPECT_EQ(peer.accept().read_until("\r\n"), "");
  });
  Client client;
  fetch(client, {.url = url_of(peer.port)});
  const Error error = error_of([&] { fetch(client, {.method = "POST", .url = url_of(peer.port)}); });
  EXPECT_EQ(error.code(), "CONNECTION_REFUSED");
  EXPECT_TRUE(error.in_doubt());
  const Wire unblock{peer.port};
}

TEST(Client, ResendsWhenAllowed) {
  ScriptedPeer peer;
  const io::Task script = io::spawn([&] {
    peer.answer_then_drop();
    Wire wire = peer.accept();
    wire.read_until("\r\n\r\n");
    wire.send("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nagain");
  });
  Client client;
  fetch(client, {.url = url_of(peer.port)});
  EXPECT_EQ(fetch(client, {.url = url_of(peer.port), .may_resend = true}), "again");
}

TEST(Client, ATruncatedResponseIsInDoubt) {
  ScriptedPeer peer;
  const io::Task script = io::spawn([&] {
    Wire wire = peer.accept();
    wire.read_until("\r\n\r\n");
    wire.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
  });
  Client client;
  EXPECT_TRUE(error_of([&] { fetch(client, {.url = url_of(peer.port)}); }).in_doubt());
}

TEST(Client, RefusesAnEndlessResponse) {
  const TestServer server{[](Exchange& exchange) {
    exchange.stream(200, {}, std::nullopt, [] { return std::string(std::size_t{1} << 20, 'x'); });
  }};
  Client client;
  EXPECT_EQ(error_of([&] { fetch(client, {.url = url_of(server.port())}); }).code(),
            "ERR_HTTP_RESPONSE_TOO_LARGE");
}

}  // namespace
}  // namespace ebb::http::test
