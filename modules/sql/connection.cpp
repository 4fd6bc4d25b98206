#include "modules/sql/connection.hpp"

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "io/sync.hpp"
#include "modules/sql/waiting_transactions.hpp"

namespace ebb::modules::sql {
namespace {

/// Manifests written for Telo expect a driver's failures as INTERNAL_ERROR, so its own code moves to
/// `error.data.code`.
Error as_manifests_see_it(const Error& error) {
  if (error.code() == kCancelledCode || error.code() == kZoneViolated || error.code() == "INTERNAL_ERROR")
    return error;
  Map data{{"code", error.code()}};
  for (const char* name : {"sqlstate", "constraint"}) {
    if (!error.data()[name].is_null()) data.set(name, error.data()[name]);
  }
  return {"INTERNAL_ERROR", error.message(), {.data = std::move(data), .in_doubt = error.in_doubt()}};
}

template <class Call>
auto through_driver(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    const std::exception_ptr failure = std::make_exception_ptr(as_manifests_see_it(error));
    report_failure(failure, error.in_doubt() ? Mark::InDoubt : Mark::None);
    std::rethrow_exception(failure);
  }
}

}  // namespace

/// A transaction whose body may run statements on several fibers.
struct Connection::Open {
  Result execute(std::string_view sql, const List& parameters) {
    return in_turn([&] { return transaction->execute(sql, parameters); });
  }

  Result execute_own(std::string_view sql, const List& parameters) {
    return in_turn([&] {
      transaction->require_durable_commit();
      return transaction->execute(sql, parameters);
    });
  }

  Result in_turn(const std::function<Result()>& statement) {
    return through_driver([&] {
      turn.lock(InvokeContext::current().cancellation());
      const std::lock_guard held{turn, std::adopt_lock};
      if (!transaction) throw_transaction_ended();
      return statement();
    });
  }

  std::shared_ptr<Transaction> take() {
    const std::lock_guard held{turn};
    return std::move(transaction);
  }

  io::Mutex turn;
  std::shared_ptr<Transaction> transaction;
};

std::string Connection::placeholder(std::size_t position) const {
  return dialect_ == Dialect::Postgres ? fmt::format("${}", position) : "?";
}

Result Connection::execute(std::string_view sql, const List& parameters) {
  if (const auto open = find_open(InvokeContext::current())) return open->execute(sql, parameters);
  return through_driver([&] { return execute_alone(sql, parameters); });
}

Result Connection::execute_own(std::string_view sql, const List& parameters) {
  if (const auto open = find_open(InvokeContext::current())) return open->execute_own(sql, parameters);
  return through_driver([&] { return execute_own_alone(sql, parameters); });
}

Result Connection::execute_in(const ZoneEntry& zone, std::string_view sql, const List& parameters) {
  if (const auto open = find_open(&zone)) return open->execute(sql, parameters);
  throw Error{
      "ERR_SQL_ZONE_FOREIGN",
      fmt::format("The connection '{}' has no transaction open for the zone of '{}'. The statement was "
                  "not run, because it would have been outside any transaction.",
                  self_.name(), zone.provider.name())};
}

Value Connection::transact(const ZoneEntry& zone, const std::function<Value()>& body) {
  const auto open = std::make_shared<Open>();
  open->transaction = through_driver([&] { return begin(); });
  const TransactionListing listing{zone, open->transaction};
  {
    const std::lock_guard lock{mutex_};
    open_.emplace(&zone, open);
  }
  const auto close = [&] {
    std::shared_ptr<Transaction> transaction = open->take();
    const std::lock_guard lock{mutex_};
    open_.erase(&zone);
    return transaction;
  };
  Value result;
  try {
    result = body();
  } catch (...) {
    close().reset();
    throw;
  }
  through_driver([&] { close()->commit(); });
  return result;
}

Value Connection::join(const ZoneEntry& zone, const std::function<Value()>& body) {
  const std::shared_ptr<Open> open = find_open(InvokeContext::current());
  if (!open) throw_transaction_ended();
  {
    const std::lock_guard lock{mutex_};
    open_.emplace(&zone, open);
  }
  const std::shared_ptr<void> joined{nullptr, [&](void*) {
                                       const std::lock_guard lock{mutex_};
                                       open_.erase(&zone);
                                     }};
  return body();
}

void Connection::transact(const std::function<void(Transaction&)>& body) {
  // Checked here because a second transaction would wait for the first, which waits for this call.
  if (has_open_transaction(InvokeContext::current())) {
    throw failure("A schema cannot be changed from inside a Sql.Transaction on the same connection.");
  }
  through_driver([&] {
    const std::unique_ptr<Transaction> transaction = begin();
    body(*transaction);
    transaction->commit();
  });
}

void Connection::claim(const std::string& what, const ResourceHandle& owner, std::string_view remedy) {
  const std::lock_guard lock{mutex_};
  const ResourceHandle& holder = claims_.try_emplace(what, owner).first->second;
  if (holder == owner) return;
  throw failure(fmt::format("Two schema resources on the connection '{}', '{}' and '{}', share the {}. {}",
                            self_.name(), holder.name(), owner.name(), what, remedy));
}

void Connection::release_claims(const ResourceHandle& owner) {
  const std::lock_guard lock{mutex_};
  std::erase_if(claims_, [&](const auto& claim) { return claim.second == owner; });
}

std::shared_ptr<Connection::Open> Connection::find_open(const ZoneEntry* zone) const {
  const std::lock_guard lock{mutex_};
  const auto found = open_.find(zone);
  return found == open_.end() ? nullptr : found->second;
}

std::shared_ptr<Connection::Open> Connection::find_open(const InvokeContext& context) const {
  for (const ZoneEntry* zone : context.zones_for(self_)) {
    if (auto open = find_open(zone)) return open;
  }
  return nullptr;
}

Error failure(std::string message) { return {"INTERNAL_ERROR", std::move(message)}; }

void throw_transaction_by_hand() {
  throw failure(
      "A statement may not open a transaction, since other calls share its connection. It was rolled back. "
      "Use Sql.Transaction.");
}

void throw_transaction_ended() {
  throw failure(
      "The transaction has already ended: an earlier statement in it failed, committed or rolled back. "
      "Nothing more can run in it.");
}

}  // namespace ebb::modules::sql
