// The effects that this process can execute and undo. Any thread may use it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ebb/detail/effect_definition.hpp"
#include "ledger/tree/units.hpp"

namespace ebb::ledger {

class Definitions {
 public:
  /// Throws EFFECT_DUPLICATE_ID, or EFFECT_INVALID for a definition that contradicts itself.
  void add(std::shared_ptr<const Definition> definition);
  /// The same for one of an earlier program. It collides with none, and is found only where no other is.
  void add_fallback(std::shared_ptr<const Definition> definition);
  /// For a program that makes effects up as it goes. An irreversible receipt that has no definition then
  /// finds one without safeguards, so a doubt about it goes to a person instead of waiting for a deploy.
  void add_fallback_for_irreversible();
  void remove(const Definition& definition);

  /// The definition that made the receipt, or else one with exactly its id and version. Null if there is
  /// none.
  std::shared_ptr<const Definition> find(const Receipt& receipt) const;
  /// Each as `id@version`.
  std::vector<std::string> keys() const;

  /// Orders the making of short-lived definitions against the opening of scopes: see Definition::generation.
  std::uint64_t generation() const { return generation_; }
  std::uint64_t next_generation() { return ++generation_; }

 private:
  std::atomic<std::uint64_t> generation_ = 0;
  mutable std::mutex mutex_;
  std::multimap<std::string, std::shared_ptr<const Definition>> by_key_;
  std::multimap<std::string, std::shared_ptr<const Definition>> fallbacks_;
  std::shared_ptr<const Definition> for_irreversible_;
};

}  // namespace ebb::ledger
