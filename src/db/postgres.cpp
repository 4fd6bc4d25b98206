#include "db/postgres.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <poll.h>

#include "db/libpq.hpp"
#include "db/postgres_connect.hpp"
#include "db/postgres_parameters.hpp"
#include "db/postgres_result.hpp"
#include "ebb/error.hpp"
#include "io/descriptor.hpp"
#include "value/text.hpp"

namespace ebb::db {
namespace {

constexpr std::size_t kMaxPreparedStatements = 256;

using PgReplies = std::vector<PqOwned<PGresult>>;

void refuse_nul_in_statement(std::string_view sql) {
  if (sql.find('\0') == std::string_view::npos) return;
  throw Error{"ERR_SQL_STATEMENT", "The SQL text holds a NUL character. Pass such values as parameters."};
}

/// Errs towards true, since the word may stand after a comment or another statement.
bool may_end_transaction(std::string_view sql) {
  const std::string lower = to_lower_ascii(trim(sql));
  return lower.starts_with("end") || lower.find("commit") != std::string::npos;
}

bool has_status(const PqOwned<PGresult>& reply, ExecStatusType status) {
  return pq().PQresultStatus(reply.get()) == status;
}

bool is_commit(const PqOwned<PGresult>& reply) {
  return std::string_view{pq().PQcmdStatus(reply.get())} == "COMMIT";
}

}  // namespace

struct PgConnection::State {
  PgUrl url;
  PqOwned<PGconn> handle;  // null once closed
  /// The server's name for each text that it has prepared.
  std::map<std::string, std::string, std::less<>> prepared;
  std::uint64_t names_used = 0;
};

/// One round trip. If it cannot be finished, the connection is closed.
class PgConnection::Exchange {
 public:
  Exchange(PgConnection& connection, const PgCall& call, std::span<const PgStatement> statements)
      : state_{*connection.state_},
        call_{call},
        statements_{statements},
        began_in_transaction_{connection.in_transaction()} {
    for (const PgStatement& statement : statements) refuse_nul_in_statement(statement.sql);
    call.cancellation.throw_if_cancelled();
    if (!state_.handle) lose("it had been closed");
    if (io::Clock::now() >= call.deadline) time_out();
  }

  std::vector<PgResult> run_pipeline() {
    std::vector<PgParameters> parameters;
    parameters.reserve(statements_.size());
    for (const PgStatement& statement : statements_) parameters.emplace_back(statement.parameters);

    check(pq().PQenterPipelineMode(handle()));
    sent_ = true;
    for (std::size_t index = 0; index < statements_.size(); ++index)
      send(statements_[index], parameters[index]);
    check(pq().PQpipelineSync(handle()));
    const PgReplies replies = receive_until_sync();
    check(pq().PQexitPipelineMode(handle()));

    forget_failed_preparations(replies);
    throw_first_failure(replies);
    std::vector<PgResult> results;
    for (std::size_t index = 0; index < requests_.size(); ++index) {
      if (!requests_[index].is_preparation) results.push_back(read(replies.at(index)));
    }
    return results;
  }

  PgResult run_script() {
    sent_ = true;
    check(pq().PQsendQuery(handle(), std::string{statements_.front().sql}.c_str()));
    PgReplies replies;
    while (PqOwned<PGresult> reply = next_reply()) replies.push_back(std::move(reply));
    throw_first_failure(replies);
    PgResult last = read(replies.at(replies.size() - 1));
    last.committed = std::ranges::any_of(replies, is_commit);
    return last;
  }

  /// Takes in what has arrived, without waiting.
  void take_input() { check(pq().PQconsumeInput(handle())); }

 private:
  struct Request {
    std::string_view sql;
    bool is_preparation = false;
  };

  PGconn* handle() const { return state_.handle.get(); }

  void send(const PgStatement& statement, const PgParameters& parameters) {
    auto prepared = statement.prepare ? state_.prepared.find(statement.sql) : state_.prepared.end();
    if (prepared == state_.prepared.end() && statement.prepare &&
        state_.prepared.size() < kMaxPreparedStatements) {
      prepared = state_.prepared.emplace(statement.sql, fmt::format("ebb_{}", ++state_.names_used)).first;
      check(pq().PQsendPrepare(handle(), prepared->second.c_str(), prepared->first.c_str(), 0, nullptr));
      requests_.push_back({statement.sql, true});
    }
    if (prepared == state_.prepared.end()) {
      check(pq().PQsendQueryParams(handle(), std::string{statement.sql}.c_str(), parameters.count(), nullptr,
                                   parameters.data(), parameters.lengths(), parameters.formats(), 0));
    } else {
      check(pq().PQsendQueryPrepared(handle(), prepared->second.c_str(), parameters.count(),
                                     parameters.data(), parameters.lengths(), parameters.formats(), 0));
    }
    requests_.push_back({statement.sql});
  }

  /// One reply for each request, and one more if the commit at the end failed.
  PgReplies receive_until_sync() {
    PgReplies replies;
    for (;;) {
      // A null follows each request's reply; two in a row mean that libpq expects nothing more.
      PqOwned<PGresult> reply = next_reply();
      if (!reply) reply = next_reply();
      if (!reply) lose("the server's answer ended early");
      if (has_status(reply, PGRES_PIPELINE_SYNC)) return replies;
      replies.push_back(std::move(reply));
    }
  }

  PqOwned<PGresult> next_reply() {
    // Reading while we write keeps a long pipeline from filling the buffers in both directions.
    while (pq().PQisBusy(handle()) != 0) {
      const int unsent = pq().PQflush(handle());
      if (unsent < 0) lose(last_failure(handle()));
      if (pq().PQisBusy(handle()) == 0) break;
      wait(unsent > 0 ? io::Interest::ReadOrWrite : io::Interest::Read);
      take_input();
    }
    PqOwned<PGresult> reply{pq().PQgetResult(handle())};
    if (pq().PQstatus(handle()) != CONNECTION_OK) lose(last_failure(handle()));
    if (reply) refuse_if_unfinished(reply);
    return reply;
  }

  /// Throws for the replies after which the connection is of no more use.
  void refuse_if_unfinished(const PqOwned<PGresult>& reply) {
    if (has_status(reply, PGRES_COPY_IN) || has_status(reply, PGRES_COPY_OUT)) {
      state_.handle.reset();
      throw Error{"ERR_SQL_STATEMENT", "COPY from or to the client is not supported. Use INSERT or SELECT."};
    }
    if (!has_status(reply, PGRES_FATAL_ERROR)) return;
    // No severity means that libpq made the error up, and FATAL that the server is ending the session.
    const char* severity = pq().PQresultErrorField(reply.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
    if (severity == nullptr || std::string_view{severity} != "ERROR")
      lose(read_error(reply.get(), state_.url).message());
  }

  void wait(io::Interest interest) {
    try {
      if (io::wait_ready(pq().PQsocket(handle()), interest, call_.deadline, call_.cancellation)) return;
    } catch (const Error& cancelled) {
      abandon();
      throw Error{cancelled.code(),
                  cancelled.message(),
                  {.data = cancelled.data(), .in_doubt = may_have_committed()}};
    }
    abandon();
    time_out();
  }

  /// A statement is prepared anew after its preparation failed, or the server dropped or outdated it.
  void forget_failed_preparations(const PgReplies& replies) {
    for (std::size_t index = 0; index < std::min(requests_.size(), replies.size()); ++index) {
      if (has_status(replies[index], PGRES_COMMAND_OK) || has_status(replies[index], PGRES_TUPLES_OK))
        continue;
      const char* field = pq().PQresultErrorField(replies[index].get(), PG_DIAG_SQLSTATE);
      const std::string_view sqlstate = field == nullptr ? "" : field;
      if (requests_[index].is_preparation || sqlstate == "26000" || sqlstate == "0A000") {
        state_.prepared.erase(std::string{requests_[index].sql});
      }
    }
  }

  void throw_first_failure(const PgReplies& replies) const {
    for (const PqOwned<PGresult>& reply : replies) {
      if (!has_status(reply, PGRES_FATAL_ERROR)) continue;
      const Error failure = read_error(reply.get(), state_.url);
      // A script's own COMMIT stands.
      throw Error{failure.code(),
                  failure.message(),
                  {.data = failure.data(), .in_doubt = std::ranges::any_of(replies, is_commit)}};
    }
  }

  PgResult read(const PqOwned<PGresult>& reply) const {
    try {
      return read_result(reply.get());
    } catch (const Error& unreadable) {
      throw Error{unreadable.code(), unreadable.message(), {.in_doubt = may_have_committed()}};
    }
  }

  bool may_have_committed() const {
    if (!sent_ || call_.read_only) return false;
    return !began_in_transaction_ || std::ranges::any_of(statements_, may_end_transaction, &PgStatement::sql);
  }

  void abandon() {
    request_cancel(handle());
    state_.handle.reset();
  }

  void check(int succeeded) {
    if (succeeded == 0) lose(last_failure(handle()));
  }

  [[noreturn]] void lose(std::string_view cause) {
    state_.handle.reset();
    throw Error{"ERR_POSTGRES_CONNECTION_LOST",
                fmt::format("Lost the connection to PostgreSQL at {}: {}", state_.url.display(), cause),
                {.in_doubt = may_have_committed()}};
  }

  [[noreturn]] void time_out() {
    state_.handle.reset();
    throw Error{"ERR_POSTGRES_TIMEOUT",
                fmt::format("PostgreSQL at {} did not answer in time.", state_.url.display()),
                {.in_doubt = may_have_committed()}};
  }

  State& state_;
  const PgCall& call_;
  std::span<const PgStatement> statements_;
  std::vector<Request> requests_;
  bool began_in_transaction_;
  bool sent_ = false;
};

PgConnection::PgConnection(const PgUrl& url, const PgCall& call)
    : state_{std::make_unique<State>(State{url, connect_to_postgres(url, call)})} {}

PgConnection::~PgConnection() = default;

PgResult PgConnection::execute(const PgStatement& statement, const PgCall& call) {
  return std::move(pipeline({&statement, 1}, call).front());
}

std::vector<PgResult> PgConnection::pipeline(std::span<const PgStatement> statements, const PgCall& call) {
  return Exchange{*this, call, statements}.run_pipeline();
}

PgResult PgConnection::run_script(std::string_view sql, const PgCall& call) {
  const PgStatement script{sql};
  return Exchange{*this, call, {&script, 1}}.run_script();
}

std::vector<PgNotification> PgConnection::wait_for_notifications(const PgCall& call) {
  const PgCall without_deadline{.cancellation = call.cancellation};
  Exchange exchange{*this, without_deadline, {}};
  std::vector<PgNotification> notifications;
  do {
    exchange.take_input();
    while (const PqOwned<PGnotify> notification{pq().PQnotifies(state_->handle.get())}) {
      notifications.push_back({notification->relname, notification->extra});
    }
  } while (notifications.empty() && io::wait_ready(pq().PQsocket(state_->handle.get()), io::Interest::Read,
                                                   call.deadline, call.cancellation));
  return notifications;
}

bool PgConnection::in_transaction() const {
  const PGTransactionStatusType status = pq().PQtransactionStatus(state_->handle.get());
  return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

int PgConnection::backend_pid() const { return pq().PQbackendPID(state_->handle.get()); }

bool PgConnection::is_open() const { return state_->handle != nullptr; }

bool PgConnection::is_usable() {
  // A server that hangs up says why first, so the end of the stream may show only at a later read.
  pollfd socket{.fd = pq().PQsocket(state_->handle.get()), .events = POLLIN};
  while (is_open() && poll(&socket, 1, 0) > 0) {
    if (pq().PQconsumeInput(state_->handle.get()) == 0) state_->handle.reset();
  }
  return is_open();
}

std::string quote_identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char character : name) quoted.append(character == '"' ? 2 : 1, character);
  quoted += '"';
  return quoted;
}

}  // namespace ebb::db
