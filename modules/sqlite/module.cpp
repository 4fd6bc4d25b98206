#include "kernel/modules.hpp"
#include "modules/sql/schema/schema_controller.hpp"
#include "modules/sqlite/connection.hpp"
#include "modules/sqlite/engine.hpp"

namespace ebb::modules::sqlite {

void install(kernel::Modules& modules) {
  modules.add_controller<Connection>("sqlite/Connection");
  modules.add_controller("sqlite/Table", [](ResourceContext& ctx) {
    return std::make_unique<sql::TableController>(ctx, check_column);
  });
  modules.add_controller("sqlite/Schema", [](ResourceContext& ctx) {
    return std::make_unique<sql::SchemaController>(ctx, make_engine());
  });
}

}  // namespace ebb::modules::sqlite
