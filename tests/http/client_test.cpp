#include "http/client.hpp"

#include <array>
#include <atomic>
#include <filesystem>

#include <gmock/gmock.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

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

std::ptrdiff_t open_descriptors() {
  return std::ranges::distance(std::filesystem::directory_iterator{"/proc/self/fd"});
}

TEST(Client, AWaitingCallHoldsOneDescriptorAndGivesItBack) {
  constexpr int kCalls = 300;
  ScriptedPeer peer;
  io::run([&] {
    const auto before = open_descriptors();
    {
      Client client;
      std::vector<io::Task> calls(kCalls);
      for (io::Task& call : calls) {
        call = io::spawn([&] { EXPECT_EQ(fetch(client, {.url = url_of(peer.port)}), "ok"); });
      }
      std::vector<Wire> wires;
      while (wires.size() < kCalls) wires.emplace_back(peer.accept()).read_until("\r\n\r\n");
      EXPECT_LT(open_descriptors() - before - std::ssize(wires), kCalls * 11 / 10);
      for (Wire& wire : wires) wire.send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
      calls.clear();
    }
    EXPECT_EQ(open_descriptors(), before);
  });
}

TEST(Client, CallsGoOnWhenThoseBesideThemAreCancelled) {
  const TestServer server{[](Exchange& exchange) { exchange.respond({.body = exchange.read_body()}); }};
  const ScriptedPeer silent;
  Client client;
  const auto call_often = [&] {
    for (int turn = 0; turn < 20; ++turn) {
      const CancellationSource source;
      const io::Task stuck = io::spawn([&] {
        const auto call = [&] {
          fetch(client, {.url = url_of(silent.port)}, io::kNoDeadline, source.token());
        };
        EXPECT_EQ(error_of(call).code(), "ERR_INVOKE_CANCELLED");
      });
      const std::string body = std::to_string(turn);
      EXPECT_EQ(fetch(client, {.method = "PUT", .url = url_of(server.port()), .body = body}), body);
      source.cancel();
    }
  };
  const std::array threads{io::spawn(call_often), io::spawn(call_often)};
  io::run([&] { const std::array fibers{io::spawn(call_often), io::spawn(call_often)}; });
}

TEST(Client, AnUnreadResponseIsHeldBackWhileOtherCallsRun) {
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  constexpr std::size_t kPieces = 80;
  std::atomic<std::size_t> sent = 0;
  const TestServer server{[&](Exchange& exchange) {
    if (exchange.request().target == "/") return exchange.respond({.body = "ok"});
    exchange.stream(200, {}, std::nullopt, [&] {
      return ++sent > kPieces ? std::nullopt : std::optional{std::string(kPiece, 'x')};
    });
  }};
  Client client;
  ClientResponse unread = client.send({.url = url_of(server.port(), "/long")}, io::kNoDeadline, {});
  for (int turn = 0; turn < 500; ++turn) ASSERT_EQ(fetch(client, {.url = url_of(server.port())}), "ok");
  EXPECT_LT(sent, kPieces / 2);
  std::size_t received = 0;
  while (const auto piece = unread.read_piece(io::kNoDeadline, {})) {
    EXPECT_LT(piece->size(), kPiece);
    received += piece->size();
  }
  EXPECT_EQ(received, kPiece * kPieces);
}

TEST(Client, AnUploadThatWaitsHoldsUpNoOtherCall) {
  const TestServer server{[](Exchange& exchange) { exchange.respond({.body = exchange.read_body()}); }};
  Client client;
  int pieces = 0;
  const auto relay = [&]() -> std::optional<std::string> {
    if (++pieces > 3) return std::nullopt;
    return fetch(client, {.method = "PUT", .url = url_of(server.port()), .body = pieces == 2 ? "" : "ab"});
  };
  EXPECT_EQ(fetch(client, {.method = "PUT", .url = url_of(server.port()), .next_piece = relay}), "abab");
}

/// Lets the process open no descriptor while it lives.
class DescriptorsUsedUp {
 public:
  DescriptorsUsedUp() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlim_t lowest_free = io::Descriptor{eventfd(0, 0)}.get();
    const rlimit none_left{.rlim_cur = lowest_free, .rlim_max = usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none_left);
  }
  ~DescriptorsUsedUp() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

TEST(Client, RunningOutOfDescriptorsIsNamedAndNotInDoubt) {
#ifdef EBB_UBSAN
  GTEST_SKIP() << "UBSan opens a pipe to check an object's type, and calls the object invalid if it cannot";
#endif
  const Url url = url_of(ScriptedPeer{}.port);
  Client fresh;
  Client used;
  const auto call = [&](Client& client) { return error_of([&] { fetch(client, {.url = url}); }); };
  EXPECT_EQ(call(used).code(), "CONNECTION_REFUSED");
  for (Client* client : {&fresh, &used}) {
    const DescriptorsUsedUp limit;
    const Error error = call(*client);
    EXPECT_EQ(error.code(), "ERR_OUT_OF_DESCRIPTORS");
    EXPECT_FALSE(error.in_doubt());
  }
  EXPECT_EQ(call(fresh).code(), "CONNECTION_REFUSED");
}

}  // namespace
}  // namespace ebb::http::test
