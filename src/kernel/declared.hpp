// What the manifest says of a place in a config, beyond its value.
#pragma once

#include "ebb/config.hpp"
#include "manifest/node.hpp"

namespace ebb::kernel {

struct Declared {
  /// Null if the place is absent, or a value that has been computed.
  static const manifest::Node* node(const Config& config) { return config.lexical_ ? config.node_ : nullptr; }
};

}  // namespace ebb::kernel
