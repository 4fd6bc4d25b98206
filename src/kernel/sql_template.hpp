// What a `!sql` field evaluates to: text that its author wrote, and values that must be bound.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::kernel {

struct SqlTemplate final : Object {
  /// `values[i]` goes between `(*texts)[i]` and `(*texts)[i + 1]`. One `!sql` always gives the same `texts`.
  std::shared_ptr<const std::vector<std::string>> texts;
  List values;

  std::string_view type_name() const override { return "sql"; }
};

}  // namespace ebb::kernel
