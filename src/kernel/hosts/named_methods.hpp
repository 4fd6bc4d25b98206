// The methods that an abstract kind asks of its heirs beside those of every controller, where the heir's
// controller is in a file. Find them with `ref.as_if<NamedMethods>()`.
#pragma once

#include <string_view>

#include "ebb/value.hpp"

namespace ebb::kernel::hosts {

class NamedMethods {
 public:
  virtual bool has(std::string_view method) const = 0;
  /// On the current context.
  virtual Value call(std::string_view method, const Value& inputs) = 0;

 protected:
  ~NamedMethods() = default;
};

}  // namespace ebb::kernel::hosts
