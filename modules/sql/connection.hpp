// What the controller of every kind that extends SQL.Connection inherits.
//
// A statement runs inside a transaction only if the call's context holds that transaction's zone. The
// transaction itself lives here, keyed on the zone's entry, so no other call can reach it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "ebb/controller.hpp"

namespace ebb::modules::sql {

enum class Dialect : std::uint8_t { Sqlite, Postgres };

struct Result {
  /// A map for each row.
  List rows;
  /// How many rows the statement returned or, if it returns none, changed.
  std::int64_t count = 0;
};

/// An open transaction, for one fiber at a time. Destroying it uncommitted rolls it back.
/// Its calls honour the current context's cancellation and its right to send. If it wrote, its commit marks
/// the change that it is in as applied.
class Transaction {
 public:
  virtual ~Transaction() = default;
  virtual Result execute(std::string_view sql, const List& parameters) = 0;
  /// Any number of statements.
  virtual void run_script(std::string_view sql) = 0;
  /// Its commit will be durable, whatever the server's defaults.
  virtual void require_durable_commit() {}
  virtual void commit() = 0;
};

class Connection : public Controller {
 public:
  Dialect dialect() const { return dialect_; }
  /// The text that stands for the next parameter, which is number `position`, counting from 1.
  std::string placeholder(std::size_t position) const;

  /// In the transaction that the current context has open on this connection, if any.
  Result execute(std::string_view sql, const List& parameters = {});
  /// The same for one statement of Ebb's own. Its commit is durable whatever the server's defaults, and if it
  /// is alone it takes no isolation from them.
  Result execute_own(std::string_view sql, const List& parameters);
  /// In the transaction of `zone`. Throws ERR_SQL_ZONE_FOREIGN if this connection has none open for it.
  Result execute_in(const ZoneEntry& zone, std::string_view sql, const List& parameters);

  bool has_open_transaction(const InvokeContext& context) const { return find_open(context) != nullptr; }
  /// Runs `body` in a new transaction, which statements under `zone` join.
  Value transact(const ZoneEntry& zone, const std::function<Value()>& body);
  /// Lets `zone` stand for the transaction that the current context has open, while `body` runs.
  Value join(const ZoneEntry& zone, const std::function<Value()>& body);
  /// Runs `body` in a new transaction that nothing else joins.
  void transact(const std::function<void(Transaction&)>& body);

  /// Makes `owner` the one resource that manages `what` here, until it releases its claims. Throws if
  /// another one is; `remedy` ends that message.
  void claim(const std::string& what, const ResourceHandle& owner, std::string_view remedy);
  void release_claims(const ResourceHandle& owner);

 protected:
  Connection(ResourceContext& ctx, Dialect dialect) : self_{ctx.self()}, dialect_{dialect} {}

  /// Outside any transaction. It must leave none open: see throw_transaction_by_hand(). It marks a write as
  /// applied, and throws an error in doubt if one may have been made.
  virtual Result execute_alone(std::string_view sql, const List& parameters) = 0;
  virtual Result execute_own_alone(std::string_view sql, const List& parameters) {
    return execute_alone(sql, parameters);
  }
  virtual std::unique_ptr<Transaction> begin() = 0;

 private:
  struct Open;
  std::shared_ptr<Open> find_open(const ZoneEntry* zone) const;
  std::shared_ptr<Open> find_open(const InvokeContext& context) const;

  ResourceHandle self_;
  Dialect dialect_;
  mutable std::mutex mutex_;
  std::map<const ZoneEntry*, std::shared_ptr<Open>> open_;
  std::map<std::string, ResourceHandle> claims_;
};

/// A failure that has no code of its own in Telo, so that manifests catch it as INTERNAL_ERROR.
Error failure(std::string message);
[[noreturn]] void throw_transaction_by_hand();
[[noreturn]] void throw_transaction_ended();

}  // namespace ebb::modules::sql
