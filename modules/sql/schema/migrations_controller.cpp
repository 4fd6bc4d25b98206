// Sql.Migrations keeps the tables and the lock of Kysely, which runs it in Telo, so that either runtime can
// follow the other on one database.
#include <algorithm>

#include <fmt/format.h>

#include "kernel/host.hpp"
#include "manifest/graph.hpp"
#include "modules/sql/schema/migrations.hpp"

namespace ebb::modules::sql {
namespace {

bool is_sql_kind(const manifest::Resource& resource, std::string_view name) {
  return resource.kind->name == name && resource.kind->module->builtin_name == "sql";
}

/// Adds the Sql.Migration resources of the module. An entry of the map wins over one with the same key.
void add_standalone_migrations(const manifest::Module& module, Migrations& migrations) {
  Migrations standalone;
  for (const manifest::Resource* resource : module.scope->resources) {
    if (!is_sql_kind(*resource, "Migration")) continue;
    if (!resource->config->is_constant) {
      throw failure(
          fmt::format("{} holds an expression. Move it into the 'migrations' map, which takes them.",
                      resource->describe()));
    }
    const std::string_view version = resource->config->text_of("version");
    const std::string key = version.empty() ? resource->name : std::string{version};
    if (!standalone.emplace(key, std::vector{std::string{resource->config->text_of("sql")}}).second) {
      throw failure(fmt::format("Two Sql.Migration resources have the version '{}'.", key));
    }
  }
  migrations.merge(standalone);
}

}  // namespace

std::set<std::string> keys_of_sql_migrations(Transaction& transaction, Dialect dialect) {
  const char* both_tables =
      dialect == Dialect::Postgres
          ? "SELECT 1 WHERE to_regclass('migrations') IS NOT NULL AND to_regclass('migration_locks') IS NOT "
            "NULL"
          : "SELECT 1 FROM pragma_table_info('migrations'), pragma_table_info('migration_locks')";
  std::set<std::string> keys;
  if (transaction.execute(both_tables, {}).rows.empty()) return keys;
  for (const Value& row : transaction.execute("SELECT name FROM migrations", {}).rows) {
    keys.emplace(row["name"].as_string());
  }
  return keys;
}

bool declares_sql_migrations(ResourceContext& ctx) {
  return std::ranges::any_of(kernel::Host::of(ctx).graph().resources, [](const manifest::Resource* resource) {
    return is_sql_kind(*resource, "Migrations");
  });
}

MigrationsController::MigrationsController(ResourceContext& ctx)
    : log_{ctx.config()["connection"].ref().as<Connection>(),
           {.table = "migrations",
            .key_column = "name",
            .time_column = "\"timestamp\"",
            .lock = "3853314791062309107"}},
      migrations_{read_migrations(ctx.config()["migrations"])} {
  add_standalone_migrations(*kernel::declaration_of(ctx).module, migrations_);
}

Chain MigrationsController::run(ResourceContext& ctx) {
  log_.exclusively([](Transaction& transaction) {
    transaction.run_script(R"(
        CREATE TABLE IF NOT EXISTS migrations (
          name varchar(255) NOT NULL PRIMARY KEY, "timestamp" varchar(255) NOT NULL);
        CREATE TABLE IF NOT EXISTS migration_locks (
          id varchar(255) NOT NULL PRIMARY KEY, is_locked integer DEFAULT 0 NOT NULL))");
  });
  List ran;
  log_.apply(migrations_, ctx.log(), ran);
  return {};
}

}  // namespace ebb::modules::sql
