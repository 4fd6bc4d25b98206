#include "cel/budget.hpp"

#include <fmt/format.h>

#include "cel/objects.hpp"
#include "ebb/error.hpp"

namespace ebb::cel {

void Budget::expand(const Value& value) {
  if (value.is_string()) {
    build(value.as_string().size());
  } else if (value.is_bytes()) {
    build(value.as_bytes().size());
  } else if (value.is_list()) {
    build_elements(value.as_list().size());
    for (const Value& element : value.as_list()) expand(element);
  } else if (value.is_map()) {
    build_elements(value.as_map().size());
    for (const auto& entry : value.as_map()) {
      expand(entry.key);
      expand(entry.value);
    }
  } else if (const auto* optional = value.object_if<Optional>(); optional && optional->content()) {
    expand(*optional->content());
  }
}

void Budget::throw_out_of_steps() {
  throw Error{"ERR_CEL_LIMIT",
              fmt::format("the expression takes more than {} steps; give it less data at a time", kMaxSteps)};
}

void Budget::throw_out_of_memory() {
  throw Error{"ERR_CEL_LIMIT",
              fmt::format("the expression builds more than {} MiB; give it less data at a time",
                          kMaxBuiltBytes >> 20U)};
}

}  // namespace ebb::cel
