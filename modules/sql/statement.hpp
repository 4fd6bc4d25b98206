// SQL text with its parameters, and the place where a resource runs it.
#pragma once

#include <string>

#include "kernel/sql_template.hpp"
#include "modules/sql/connection.hpp"

namespace ebb::modules::sql {

/// The parameters of a statement whose text is being written.
class Bindings {
 public:
  explicit Bindings(const Connection& connection) : connection_{connection} {}

  Dialect dialect() const { return connection_.dialect(); }
  const List& parameters() const { return parameters_; }

  /// Adds a parameter, and returns the placeholder that the caller must write next.
  [[nodiscard]] std::string bind(Value value);
  /// The same for each value of a `!sql`; returns its text.
  [[nodiscard]] std::string bind_template(const kernel::SqlTemplate& sql);

 private:
  const Connection& connection_;
  List parameters_;
};

/// The fields `connection` and `transaction` of a Query, Command or Selection.
class Destination {
 public:
  explicit Destination(ResourceContext& ctx);

  const Connection& connection() const { return *connection_; }
  /// Throws ERR_ZONE_REQUIRED if the resource names a transaction and none is open.
  Result execute(ResourceContext& ctx, std::string_view sql, const List& parameters) const;

 private:
  Connection* connection_;
  bool requires_transaction_;
};

/// ERR_INVALID_INPUT, naming the resource.
Error invalid_input(const ResourceContext& ctx, std::string_view problem);

}  // namespace ebb::modules::sql
