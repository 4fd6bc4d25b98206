#include "db/postgres_connect.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <thread>

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "io/descriptor.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "value/text.hpp"

namespace ebb::db {
namespace {

constexpr int kDefaultConnectSeconds = 10;
constexpr std::chrono::milliseconds kCancelPatience{200};

/// Checks the URL, and returns when its connect_timeout passes. libpq honours that only in blocking mode.
io::Deadline connect_deadline(const PgUrl& url) {
  char* complaint = nullptr;
  const PqOwned<PQconninfoOption> options{pq().PQconninfoParse(url.with_password().c_str(), &complaint)};
  const PqOwned<char> owned_complaint{complaint};
  if (!options) {
    // What libpq quotes may be the password.
    const std::string_view cause = complaint == nullptr ? "out of memory" : complaint;
    throw Error{"ERR_POSTGRES_URL", fmt::format("The PostgreSQL URL {} is malformed: {}.", url.display(),
                                                trim(cause.substr(0, cause.find_first_of(":\""))))};
  }
  int seconds = kDefaultConnectSeconds;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr || std::string_view{option->keyword} != "connect_timeout") continue;
    const std::string_view text = option->val;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (error != std::errc{} || end != text.data() + text.size()) {
      throw Error{"ERR_POSTGRES_URL", "connect_timeout in a PostgreSQL URL is a whole number of seconds."};
    }
  }
  return seconds > 0 ? io::after(std::chrono::seconds{seconds}) : io::kNoDeadline;
}

PqOwned<PGconn> start_connecting(const PgUrl& url) {
  // Of two settings the later wins, so the URL overrides those before it and not the one after.
  // The keep-alives find a vanished server within a minute.
  const std::array<const char*, 7> keywords{"fallback_application_name",
                                            "keepalives_idle",
                                            "keepalives_interval",
                                            "keepalives_count",
                                            "dbname",
                                            "client_encoding",
                                            nullptr};
  const std::array<const char*, 7> values{"ebb",  "30",   "10", "3", url.with_password().c_str(),
                                          "UTF8", nullptr};
  PqOwned<PGconn> connection{pq().PQconnectStartParams(keywords.data(), values.data(), /*expand_dbname=*/1)};
  if (!connection) throw std::bad_alloc{};
  pq().PQsetNoticeProcessor(connection.get(), [](void* /*argument*/, const char* /*notice*/) {}, nullptr);
  // While connecting, the verbose form of a message is the only place where libpq gives the SQLSTATE.
  pq().PQsetErrorVerbosity(connection.get(), PQERRORS_VERBOSE);
  return connection;
}

/// True if the server said that the login or the database is wrong, rather than that it is busy or starting.
bool is_lasting_refusal(PGconn* connection, std::string_view message) {
  constexpr std::array kSqlstateClasses{":  28", ":  3D", ":  42", ":  22", ":  55"};
  const auto mentions = [&](const char* marker) { return message.find(marker) != std::string_view::npos; };
  return pq().PQconnectionNeedsPassword(connection) != 0 || std::ranges::any_of(kSqlstateClasses, mentions);
}

[[noreturn]] void fail_to_connect(const PgUrl& url, bool lasting, std::string_view cause) {
  throw Error{lasting ? "ERR_POSTGRES_REJECTED" : "ERR_POSTGRES_UNAVAILABLE",
              fmt::format("Cannot connect to PostgreSQL at {}: {}", url.display(), cause)};
}

}  // namespace

PqOwned<PGconn> connect_to_postgres(const PgUrl& url, const PgCall& call) {
  call.cancellation.throw_if_cancelled();
  PqOwned<PGconn> connection;
  io::Deadline deadline;
  io::run_blocking([&] {
    deadline = std::min(call.deadline, connect_deadline(url));
    connection = start_connecting(url);
  });

  auto progress =
      pq().PQstatus(connection.get()) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  while (progress == PGRES_POLLING_READING || progress == PGRES_POLLING_WRITING) {
    const auto interest = progress == PGRES_POLLING_READING ? io::Interest::Read : io::Interest::Write;
    if (!io::wait_ready(pq().PQsocket(connection.get()), interest, deadline, call.cancellation)) {
      fail_to_connect(url, false, "the server did not answer in time.");
    }
    // A step may look up the next host, read certificates or hash the password.
    io::run_blocking([&] { progress = pq().PQconnectPoll(connection.get()); });
  }
  if (progress != PGRES_POLLING_OK) {
    const std::string cause = last_failure(connection.get());
    fail_to_connect(url, is_lasting_refusal(connection.get(), cause), cause);
  }
  pq().PQsetErrorVerbosity(connection.get(), PQERRORS_TERSE);
  pq().PQsetnonblocking(connection.get(), 1);
  return connection;
}

void request_cancel(PGconn* connection) {
  PqOwned<PGcancel> cancel{pq().PQgetCancel(connection)};
  if (!cancel) return;
  // A thread of its own, because a frozen server keeps PQcancel waiting and nobody may wait with it.
  const auto sent = std::make_shared<io::Event>();
  std::thread{[cancel = std::move(cancel), sent] {
    std::array<char, 256> failure{};
    pq().PQcancel(cancel.get(), failure.data(), failure.size());
    sent->set();
  }}.detach();
  sent->wait_until(io::after(kCancelPatience));
}

std::string last_failure(const PGconn* connection) {
  std::string_view lines = pq().PQerrorMessage(connection);
  std::string message;
  while (!lines.empty()) {
    const std::size_t end = std::min(lines.find('\n'), lines.size() - 1);
    const std::string_view line = trim(lines.substr(0, end + 1));
    lines.remove_prefix(end + 1);
    if (line.empty() || line.starts_with("LOCATION:")) continue;
    if (!message.empty()) message += "; ";
    message += line;
  }
  return message;
}

}  // namespace ebb::db
