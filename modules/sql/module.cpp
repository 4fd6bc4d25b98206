#include "kernel/modules.hpp"
#include "modules/sql/controllers.hpp"
#include "modules/sql/schema/migrations.hpp"

namespace ebb::modules::sql {

void install(kernel::Modules& modules) {
  modules.add_controller("sql/Query", [](ResourceContext& ctx) {
    return std::make_unique<StatementController>(ctx, StatementController::Counts::ReturnedRows);
  });
  modules.add_controller("sql/Command", [](ResourceContext& ctx) {
    return std::make_unique<StatementController>(ctx, StatementController::Counts::ChangedRows);
  });
  modules.add_controller<TransactionController>("sql/Transaction");
  modules.add_controller<SelectionController>("sql/Selection");
  modules.add_controller<MigrationsController>("sql/Migrations");
  // A Migration does nothing itself: Migrations reads its declaration.
  modules.add_controller<Controller>("sql/Migration");
}

}  // namespace ebb::modules::sql
