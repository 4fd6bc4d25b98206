#include "kernel/modules.hpp"
#include "modules/postgres/connection.hpp"
#include "modules/postgres/engine.hpp"
#include "modules/postgres/types.hpp"
#include "modules/sql/schema/schema_controller.hpp"

namespace ebb::modules::postgres {

void install(kernel::Modules& modules) {
  modules.add_controller<Connection>("postgres/Connection");
  modules.add_controller("postgres/Table", [](ResourceContext& ctx) {
    return std::make_unique<sql::TableController>(ctx, check_column);
  });
  modules.add_controller("postgres/Schema", [](ResourceContext& ctx) {
    return std::make_unique<sql::SchemaController>(ctx, make_engine(ctx.config()["schema"]));
  });
}

}  // namespace ebb::modules::postgres
