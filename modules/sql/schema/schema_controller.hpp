// SQLite.Schema and Postgres.Schema.
//
// Each stage is a transaction under one lock and starts from what the database holds, so any number of
// processes may run it at once, and a crash between two stages is made good by the next start.
#pragma once

#include <memory>

#include "modules/sql/schema/reclaim.hpp"

namespace ebb::modules::sql {

class SchemaController final : public Controller {
 public:
  SchemaController(ResourceContext& ctx, std::unique_ptr<const Engine> engine);
  Chain init(ResourceContext& ctx) override;
  Chain run(ResourceContext& ctx) override;

 private:
  void refuse_contradictions(const ResourceContext& ctx) const;
  std::vector<Table> claim_tables(const ResourceHandle& owner);
  void create_history(ResourceContext& ctx) const;
  bool declares_migration(const std::string& key) const;
  /// Removes the tombstones of what is declared again, and adds those objects to `revived`.
  void revive(Transaction& transaction, const std::vector<Table>& tables, List& revived) const;
  /// Returns the members of the status that it determines.
  Map record_release(Transaction& transaction, const std::vector<Table>& tables) const;

  Connection& connection_;
  std::unique_ptr<const Engine> engine_;
  History history_;
  std::vector<Ref> tables_;
  Migrations before_;
  Migrations after_;
  std::string version_;
  std::optional<ReclaimPolicy> policy_;
};

}  // namespace ebb::modules::sql
