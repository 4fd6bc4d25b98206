#include "kernel/expression.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "kernel/lexical.hpp"
#include "kernel/live_module.hpp"
#include "kernel/live_scope.hpp"
#include "kernel/place.hpp"

namespace ebb::kernel {
namespace {

cel::Program compile_in_place(const cel::Ast& ast, const Lexical& lexical, const Names& names) {
  cel::Environment environment;
  for (const std::string& name : cel::free_variables(ast)) {
    if (const auto given = std::ranges::find(names, name); given != names.end()) {
      environment.define_slot(name, given - names.begin());
    } else if (name == "resources") {
      environment.define_slot(name, names.size());
    } else if (name == "self" && lexical.self) {
      environment.define_constant(name, lexical.self->view_for(ast));
    } else if (const Value* global = lexical.scope.module().globals().find(name)) {
      environment.define_constant(name, *global);
    }
  }
  return cel::compile(ast, environment);
}

}  // namespace

Expression::Expression(const manifest::Expression& source, const Lexical& lexical, const Names& names)
    : source_{source},
      scope_{lexical.scope},
      chains_{cel::member_chains(source.ast)},
      program_{compile_in_place(source.ast, lexical, names)},
      resources_slot_{names.size()},
      reads_resources_{reads("resources", {})} {}

Value Expression::evaluate(Arguments arguments) const {
  try {
    return reads_resources_ ? evaluate_with_resources(arguments) : program_.evaluate(arguments);
  } catch (const Error& failure) {
    if (!failure.code().starts_with("ERR_CEL_")) throw;
    if (reads_resources_) scope_.require_status(chains_);
    throw Error{failure.code(), fmt::format("{} (at {})", failure.message(), place_of(source_.position))};
  }
}

Value Expression::evaluate_with_resources(Arguments arguments) const {
  const Value resources = scope_.published(chains_);
  std::vector<const Value*> slots{arguments.begin(), arguments.end()};
  slots.resize(resources_slot_);
  slots.push_back(&resources);
  return program_.evaluate(slots);
}

bool Expression::reads(std::string_view name, std::string_view member) const {
  return std::ranges::any_of(chains_, [&](const cel::MemberChain& chain) {
    return chain.names[0] == name && (member.empty() || chain.names.size() == 1 || chain.names[1] == member);
  });
}

}  // namespace ebb::kernel
