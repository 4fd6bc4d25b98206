#include <utility>

#include "cel/program.hpp"

namespace ebb::cel {

void Environment::define_constant(std::string name, Value value) {
  bindings_.insert_or_assign(std::move(name), std::move(value));
}

void Environment::define_slot(std::string name, std::size_t index) {
  bindings_.insert_or_assign(std::move(name), Slot{index});
}

const Environment::Binding* Environment::find(std::string_view name) const {
  const auto found = bindings_.find(name);
  return found == bindings_.end() ? nullptr : &found->second;
}

}  // namespace ebb::cel
