// Makes the database's tables hold all that is declared. It adds and alters, and never drops data.
#pragma once

#include "modules/sql/schema/engine.hpp"

namespace ebb::modules::sql {

/// `previous` is what the last start declared. After a refusal the caller rolls the transaction back.
void reconcile(Transaction& transaction, const Engine& engine, const std::vector<Table>& tables,
               const Declaration& previous);

}  // namespace ebb::modules::sql
