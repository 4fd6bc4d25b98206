// What an Effect.Action is known by in the ledger.
#pragma once

#include <cstdint>
#include <string>

#include "ebb/config.hpp"
#include "manifest/graph.hpp"

namespace ebb::modules::effect {

struct ActionIdentity {
  std::string id;
  std::int64_t version = 1;
};

/// `config` is what its controller sees, and `name` is the instance's.
inline ActionIdentity action_identity(const Config& config, const manifest::Resource& declared,
                                      const std::string& name) {
  return {config["id"].text(declared.module->name + "." + name), config["version"].integer(1)};
}

}  // namespace ebb::modules::effect
