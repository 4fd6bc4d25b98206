// The kinds that run statements.
#pragma once

#include "modules/sql/statement.hpp"

namespace ebb::modules::sql {

/// Sql.Query and Sql.Command, which differ in what `rowCount` counts.
class StatementController final : public Controller {
 public:
  enum class Counts : std::uint8_t { ReturnedRows, ChangedRows };
  StatementController(ResourceContext& ctx, Counts counts);
  Value invoke(ResourceContext& ctx, const Value& inputs) override;

 private:
  Result run_statement(ResourceContext& ctx, const Value& sql, const Value& bindings) const;

  Destination destination_;
  Formula declared_;
  Counts counts_;
};

class TransactionController final : public Controller {
 public:
  explicit TransactionController(ResourceContext& ctx);
  Value invoke(ResourceContext& ctx, const Value& inputs) override;
  Connection& connection() const { return connection_; }

 private:
  Ref database_;
  Connection& connection_;
  Ref body_;
  Formula inputs_;
};

class SelectionController final : public Controller {
 public:
  explicit SelectionController(ResourceContext& ctx);
  Value invoke(ResourceContext& ctx, const Value& inputs) override;

 private:
  Destination destination_;
  // The parts of the text that no call changes.
  std::string select_from_;
  std::string group_by_;
  std::string order_by_;
  Formula where_;
  Formula having_;
  Formula limit_;
  Formula offset_;
};

}  // namespace ebb::modules::sql
